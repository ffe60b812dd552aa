//! Compares the time of `--render` with that of Helm and Kustomize alone.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use wait4::Wait4;

use crate::measure::{THIS_BUILD, run_once};

const ROOTS: usize = 20;
const WORKLOADS: usize = 20;

fn workloads(replicas: &str) -> String {
    let workload = |index| {
        format!(
            "---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: app{index}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: app{index}}}}}
  template:
    metadata: {{labels: {{app: app{index}}}}}
    spec:
      containers: [{{name: main, image: app, resources: {{requests: {{cpu: 100m}}}}}}]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {{matchLabels: {{app: app{index}}}}}
"
        )
    };
    (0..WORKLOADS).map(workload).collect()
}

/// The CPU seconds of one run, or `None` if the program is missing.
fn cpu_seconds(command: &str, folder: &Path) -> Option<f64> {
    let (program, arguments) = command.split_once(' ')?;
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null());
    let used = command.spawn().and_then(Wait4::wait4).ok()?.rusage;
    Some((used.utime + used.stime).as_secs_f64())
}

pub fn print_share(folder: &Path) {
    let folder = folder.join("rendering");
    let write = |name: &str, text: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(path, text))
            .expect("a file");
    };
    write(".git/HEAD", "");
    write("base/apps.yaml", &workloads("2"));
    write("base/kustomization.yaml", "resources: [apps.yaml]");
    write("chart/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}");
    write("chart/templates/apps.yaml", &workloads("{{ .Values.replicas }}"));
    let mut commands = Vec::new();
    for index in 0..ROOTS {
        write(
            &format!("overlays/k{index}/kustomization.yaml"),
            &format!("resources: [../../base]\nnamespace: k{index}"),
        );
        write(&format!("chart/values-h{index}.yaml"), &format!("replicas: 2\nsite: {index}"));
        commands.push(format!("kustomize build overlays/k{index}"));
        commands.push(format!("helm template apps chart -f chart/values-h{index}.yaml"));
    }
    let Some(theirs) = commands.iter().map(|it| cpu_seconds(it, &folder)).sum::<Option<f64>>()
    else {
        return println!("\n--render was not timed: it needs helm and kustomize.");
    };
    // The kernel counts the time of the children in.
    let all = run_once(THIS_BUILD, "lint {} --render --nodes 3", &folder).cpu_seconds;
    println!(
        "\nOn {ROOTS} overlays and {ROOTS} values files, Helm and Kustomize took {theirs:.2} s and \
         lint --render {all:.2} s with them: {:.0}% more.",
        (all / theirs - 1.0) * 100.0
    );
    let unchanged = run_once(THIS_BUILD, "diff {} {} --render --nodes 3", &folder).cpu_seconds;
    println!(
        "With no environment changed, diff --render took {unchanged:.2} s: {:.0}% more than Helm \
         and Kustomize on both sides.",
        (unchanged / (2.0 * theirs) - 1.0) * 100.0
    );
}
