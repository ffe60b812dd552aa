//! What is measured.

use std::path::Path;

use crate::inputs::{Input, fleet, kube, other, proxmox};

pub struct Row {
    pub name: String,
    /// `{}` stands for the input.
    pub command: String,
    pub input: Input,
}

/// A row is named by its command and what it runs on.
fn row(command: &str, what: &str, input: Input) -> Row {
    let shown = command.replace(" {}/", " ").replace(" {}", "");
    Row { name: format!("`{shown}`: {what}"), command: command.to_owned(), input }
}

pub fn reference_cluster(shared: &Path, nodes: usize, pods: usize) -> Input {
    Input::printed_by(shared.join("bench/kube.py"), [nodes, pods])
}

pub fn all(shared: &Path) -> Vec<Row> {
    let references = shared.join("bench").is_dir().then(|| [reference(shared), at_scale(shared)]);
    references
        .into_iter()
        .flatten()
        .chain([ordinary(), changes(), shapes_that_hurt()])
        .flatten()
        .collect()
}

fn reference(shared: &Path) -> Vec<Row> {
    let stored = |path: &str| Input::Stored(shared.join(path));
    let hundred_nodes = || Input::printed_by(shared.join("bench/realistic.py"), ["100", "0.7"]);
    let largest = |command| {
        row(command, "reference kube.py 5000 150000", reference_cluster(shared, 5000, 150_000))
    };
    vec![
        row("rules {} --nodes 32", "reference pve-rules-3000", stored("bench/pve-rules-3000")),
        row("simulate {} --event 'fail node3'", "reference pve-1000", stored("bench/pve-1000")),
        row("verify {} --failures 2", "reference pve-1000", stored("bench/pve-1000")),
        row("impact {}", "reference pve-1000", stored("bench/pve-1000")),
        row(
            "impact {}",
            "reference realistic.py 100 0.7, on 16 Proxmox hosts",
            proxmox::under(hundred_nodes(), 16),
        ),
        row("size {}", "reference realistic.py 100 0.7", hundred_nodes()),
        row(
            "verify {} --upgrade --ties sampled",
            "reference realistic.py 100 0.7",
            hundred_nodes(),
        ),
        row("lint {} --nodes 3", "reference argo-cd-ha.yaml", stored("real/argo-cd-ha.yaml")),
        row("simulate {}", "reference kube.py 500 2000", reference_cluster(shared, 500, 2000)),
        largest("simulate {}"),
        largest("lint {}"),
        largest("verify {} --failures 1 --ties seeded"),
    ]
}

/// Clusters whose workloads all differ, and many objects of one kind.
fn at_scale(shared: &Path) -> Vec<Row> {
    let on = |command: &str, script: &str, arguments @ [first, second]: [&str; 2]| {
        let input = Input::printed_by(shared.join("bench").join(script), arguments);
        row(command, &format!("reference {script} {first} {second}"), input)
    };
    let failure = "simulate {} --event 'fail member-1'";
    let page = format!("{failure} --format html");
    let mut rows = vec![
        on("lint {}", "realistic.py", ["100", "0.7"]),
        on("lint {}", "realistic.py", ["5000", "0.7"]),
        on("verify {}", "realistic.py", ["100", "0.7"]),
        on("verify {}", "realistic.py", ["1000", "0.7"]),
        row(
            "verify {}",
            "reference realistic.py 100 0.5 --manifests",
            Input::printed_by(shared.join("bench/realistic.py"), ["100", "0.5", "--manifests"]),
        ),
        on("impact {}", "realistic.py", ["100", "0.7"]),
        on("impact {}", "realistic.py", ["1000", "0.7"]),
        on("impact {}", "realistic.py", ["5000", "0.7"]),
        on("lint {} --nodes 300", "tenants.py", ["200", "1000"]),
        on("lint {} --nodes 5", "many.py", ["rollouts", "1000"]),
        on("lint {} --nodes 5", "many.py", ["rollouts", "10000"]),
        on("verify {} --nodes 500", "many.py", ["daemons", "8"]),
        on("verify {} --nodes 5000", "many.py", ["daemons", "8"]),
        on("lint {}", "many.py", ["placements", "3000"]),
        on(failure, "many.py", ["placements", "3000"]),
        on(&page, "many.py", ["placements", "3000"]),
        // Just within the limit on member clusters times placements.
        on(&page, "many.py", ["placements", "5475"]),
    ];
    let drains = (0..100).map(|at| at % 40);
    let events: String = drains
        .map(|at| format!(" --event 'drain general-{at}' --event 'undrain general-{at}'"))
        .collect();
    for nodes in ["100", "1000"] {
        let long = on("simulate {} --format html", "realistic.py", [nodes, "0.7"]);
        rows.push(Row {
            name: format!("{}, 200 events", long.name),
            command: long.command + &events,
            ..long
        });
    }
    rows
}

/// Most come in two sizes, to show how time and memory grow.
fn ordinary() -> Vec<Row> {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/tour/app.yaml");
    let mut rows = vec![row("lint {} --nodes 3", "a small chart", Input::Stored(fixture))];
    for count in [3000, 30_000] {
        rows.push(row(
            "lint {} --nodes 32",
            &format!("{count} Proxmox rules"),
            proxmox::rules(count),
        ));
    }
    for (nodes, pods) in [(500, 15_000), (5000, 15_000), (5000, 150_000)] {
        let what = format!("{nodes} nodes, {pods} pods");
        rows.push(row("simulate {}", &what, kube::manifests(nodes, pods)));
        rows.push(row("lint {}", &what, kube::manifests(nodes, pods)));
    }
    for pods in [1500, 15_000] {
        let what = format!("{pods} pods on a pool that starts empty");
        rows.push(row("simulate {}", &what, kube::autoscaled(pods)));
    }
    let placed = kube::dump(5000, 150_000, kube::Dump::Yaml);
    rows.push(row("verify {} --failures 1", "a dump of 5000 nodes, 150000 pods", placed));
    for (form, what) in [
        (kube::Dump::Yaml, "YAML"),
        (kube::Dump::YamlOfUnknownKinds, "YAML, of an unknown kind"),
        (kube::Dump::Json, "JSON"),
        (kube::Dump::JsonOfUnknownKinds, "JSON, of an unknown kind"),
    ] {
        rows.push(row(
            "lint {}",
            &format!("a dump of 30000 pods, {what}"),
            kube::dump(1000, 30_000, form),
        ));
    }
    rows.push(row("simulate {}", "1000 member clusters, 1000 placements", fleet::hub(1000, 1000)));
    for count in [1000, 10_000] {
        rows.push(row("lint {}", &format!("{count} files of other kinds"), other::files(count)));
    }
    rows
}

/// `diff` should cost no more than two runs of `impact`, which is the row before it.
fn changes() -> Vec<Row> {
    const EDITS: &[(&str, &str)] = &[("image: ", "image: new-"), ("replicas: ", "replicas: 1 # ")];
    let mut rows = Vec::new();
    for (nodes, pods) in [(20, 300), (100, 3000), (1000, 30_000)] {
        for (is_running, kind) in [(false, "manifests"), (true, "a dump")] {
            for command in ["impact {}/after", "diff {}/before {}/after"] {
                let input = kube::sampled(nodes, pods, is_running, 1).edited("change", EDITS);
                let what = format!("two changed lines in {kind} of {nodes} nodes, {pods} pods");
                rows.push(row(command, &what, input));
            }
        }
    }
    rows
}

fn shapes_that_hurt() -> Vec<Row> {
    let mut rows = Vec::new();
    for count in [1000, 10_000] {
        let chain = format!("a positive chain of {count} under a negative rule");
        rows.push(row("lint {} --nodes 3", &chain, proxmox::chain(count)));
        rows.push(row("lint {} --nodes 3", &format!("{count} findings"), kube::unspread(count)));
    }
    for count in [100, 1000] {
        let command = "lint {} --nodes 3 --fix --dry-run";
        rows.push(row(command, &format!("{count} fixes"), kube::unspread(count)));
    }
    for command in ["simulate {} --nodes 5000", "lint {} --nodes 5000"] {
        rows.push(row(command, "5000 replicas kept apart", kube::kept_apart(5000)));
    }
    rows.push(row("lint {} --nodes 3", "a single line of 20 MB", kube::one_line(20_000_000)));
    rows
}
