//! Properties of whole commands on seeded clusters.

use clap::Parser;
use serde_json::Value;

use super::{Cli, Command, Session, diff};
use crate::kube::testing::RandomCluster;

/// A ConfigMap that only the second side has keeps the sides from being equal, so both are judged.
#[test]
fn no_cluster_differs_from_itself_in_any_order() {
    for seed in 0..60 {
        let folder = tempfile::tempdir().unwrap();
        let [before, after] = ["before", "after"].map(|name| folder.path().join(name));
        let text = RandomCluster::new(seed, 3).text();
        let mut documents: Vec<_> = text.split("---\n").collect();
        documents.push("{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}\n");
        fastrand::Rng::with_seed(seed).shuffle(&mut documents);
        std::fs::write(&before, &text).unwrap();
        std::fs::create_dir(&after).unwrap();
        for (at, some) in documents.chunks(3).enumerate() {
            std::fs::write(after.join(format!("{at}.yaml")), some.join("---\n")).unwrap();
        }
        let flags = "ha-rules diff --no-config --format json --budget 20000".split(' ');
        let cli = Cli::parse_from(flags.chain([&before, &after].map(|it| it.to_str().unwrap())));
        let Command::Diff(arguments) = cli.command else { unreachable!() };
        let output = diff::run(&arguments, &mut Session::new(cli.color, false)).ok().unwrap();
        let json: Value = serde_json::from_str(&output.text).unwrap();
        for list in ["findings", "fixed", "worse", "better"] {
            assert_eq!(json[list], Value::Array(Vec::new()), "seed {seed}: {text}");
        }
    }
}
