//! Times whole commands on seeded inputs: `cargo bench`, or `cargo bench -- WORD` for some rows.
//! `BASELINE=path/to/ha-rules` times another build after each row.
//!
//! With the reference material in `../shared` it also times the inputs that the real programs were
//! measured on and, if a control plane is on `PATH`, kube-scheduler itself.

mod inputs;
mod measure;
mod rendering;
mod rows;
mod undecided;

use std::path::Path;
use std::process::Command;

use measure::{THIS_BUILD, measure};

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|a| !a.starts_with("--")).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|word| name.contains(word));
    let baseline = std::env::var("BASELINE").ok();
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
    std::fs::create_dir_all(&folder).expect("a folder for the inputs");

    println!("| Work | Input | CPU | Peak memory | Exit |\n| --- | --: | --: | --: | --: |");
    for row in rows::all(&shared).into_iter().filter(|row| is_wanted(&row.name)) {
        let input = row.input.make(&folder);
        let size = inputs::size(&input) as f64 / 1e6;
        let other = baseline.as_deref().map(|binary| ("The same, with the baseline", binary));
        for (name, binary) in [(&row.name[..], THIS_BUILD)].into_iter().chain(other) {
            let used = measure(binary, &row.command, &input);
            let (cpu, memory, status) = (seconds(used.cpu_seconds), used.peak_mib, used.status);
            println!("| {name} | {size:.2} MB | {cpu} | {memory} MiB | {status} |");
        }
    }
    if is_wanted("undecided") {
        undecided::print_shares(&folder);
    }
    if is_wanted("render") {
        rendering::print_share(&folder);
    }
    if is_wanted("kube-scheduler") {
        time_real_scheduler(&shared, &folder);
    }
}

fn seconds(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}

fn time_real_scheduler(shared: &Path, folder: &Path) {
    let script = shared.join("tools/kube-oracle/baseline.py");
    if !script.exists() || Command::new("kube-scheduler").arg("--version").output().is_err() {
        return println!("\nkube-scheduler was not timed: it needs ../shared and a control plane.");
    }
    let input = rows::reference_cluster(shared, 500, 2000).make(folder);
    let ran = Command::new("python3").arg("-B").arg(script).arg(&input).output().expect("python3");
    let report: serde_json::Value = serde_json::from_slice(&ran.stdout).expect("its report");
    let theirs = report["scheduler_cpu_seconds"].as_f64().expect("its CPU time");
    let ours = measure(THIS_BUILD, "simulate {}", &input).cpu_seconds;
    println!(
        "\nOn kube.py 500 2000, kube-scheduler took {} and simulate {}: {:.0} times less.",
        seconds(theirs),
        seconds(ours),
        theirs / ours
    );
}
