//! `verify` against brute force, on seeded clusters with sizes, disks and every scheduler.

use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::json;

use crate::finding::Notes;
use crate::platform::{Options, Platform, StandIn};
use crate::proxmox::PLATFORM;
use crate::sim::{Event, Outcome, Seeded};
use crate::source::Sources;
use crate::verify::tests::{Subject, assert_varied, question, read, seeds};
use crate::verify::{Question, Require, Verdict};

type Read = (Box<dyn Platform>, Sources);

const STORAGE: &str = "dir: local\n\tcontent iso\n\nzfspool: tank\n\tcontent images\n\n\
    nfs: nas\n\tcontent images\n\nrbd: ceph\n\tcontent images\n";

const ATTACHED: [&str; 7] = [
    "scsi0: tank:disk",
    "scsi0: ceph:disk",
    "scsi0: ceph:disk",
    "hostpci0: 0000:01:00",
    "hostpci0: mapping=gpu",
    "ide2: local:iso/a.iso,media=cdrom",
    "lock: backup",
];

const OPTIONS: [&str; 5] = [
    "ha: shutdown_policy=migrate",
    "ha: shutdown_policy=freeze\ncrs: ha=static",
    "crs: ha=dynamic",
    "crs: ha=static,ha-auto-rebalance=1",
    "crs: ha=dynamic,ha-auto-rebalance=1,ha-auto-rebalance-method=topsis",
];

fn some(rng: &mut Rng, from: &[String], count: RangeInclusive<usize>) -> Vec<String> {
    let count = rng.usize(count);
    rng.choose_multiple(from.iter().cloned(), count)
}

fn rule(rng: &mut Rng, number: usize, nodes: &[String], guests: &[String]) -> String {
    let (kind, resources, rest) = match rng.u8(..6) {
        0 => ("resource", some(rng, guests, 2..=2), "affinity positive".to_owned()),
        1 | 2 => ("resource", some(rng, guests, 2..=3), "affinity negative".to_owned()),
        3 => {
            let avoided = some(rng, nodes, 1..=2).join(",");
            (
                "node",
                some(rng, guests, 1..=2),
                format!("affinity negative\n\tnodes {avoided}\n\tstrict {}", rng.u8(..2)),
            )
        }
        _ => {
            let (listed, is_ranked) = (some(rng, nodes, 1..=4), rng.u8(..3) == 0);
            let rank = |node| format!("{node}:{}", rng.u8(..=u8::from(is_ranked)));
            let listed = listed.iter().map(rank).join(",");
            ("node", some(rng, guests, 1..=2), format!("nodes {listed}\n\tstrict {}", rng.u8(..2)))
        }
    };
    format!("{kind}-affinity: r{number}\n\tresources {}\n\t{rest}\n", resources.join(","))
}

struct Input {
    stand_in: StandIn,
    files: Vec<(String, String)>,
}

impl Input {
    fn rules_only(rng: &mut Rng, most_nodes: usize, guests: &[String]) -> Self {
        let names = (0..rng.usize(3..=most_nodes)).map(|node| format!("node{node}")).collect_vec();
        let rules = (0..rng.usize(1..4)).map(|number| rule(rng, number, &names, guests)).join("\n");
        let stand_in = StandIn { names, zones: Some(3), ..StandIn::default() };
        Self { stand_in, files: vec![("rules.cfg".to_owned(), rules)] }
    }

    fn whole(rng: &mut Rng, most_nodes: usize) -> Self {
        let guests = (100..107).map(|vmid| format!("vm:{vmid}")).collect_vec();
        let mut input = Self::rules_only(rng, most_nodes, &guests);
        let nodes = input.stand_in.names.clone();
        let entry = |kind, node: &str, gib: u64, rng: &mut Rng| json!({"type": kind, "node": node, "status": "running", "maxcpu": 4, "maxmem": gib << 30, "cpu": rng.f64(), "mem": rng.u64(..=gib) << 30});
        let smallest = [12, 24, 64][rng.usize(..3)];
        let mut listed =
            nodes.iter().map(|it| entry("node", it, rng.u64(smallest..=64), rng)).collect_vec();
        let (mut resources, mut services) = (String::new(), json!({}));
        // The last is not under HA.
        for vmid in 100..108 {
            let (node, gib) = (&nodes[rng.usize(..nodes.len())], rng.u64(1..=8));
            listed.push(entry("qemu", node, gib, rng));
            listed.last_mut().unwrap()["vmid"] = json!(vmid);
            let attached = ATTACHED.get(rng.usize(..60)).unwrap_or(&"scsi0: nas:disk");
            input.add(
                &format!("nodes/{node}/qemu-server/{vmid}.conf"),
                format!("memory: {}\n{attached}\n", gib * 1024),
            );
            if vmid < 107 {
                let state = if rng.u8(..8) == 0 { "stopped" } else { "started" };
                let (failback, tries) = (rng.u8(..4).min(1), rng.u8(..3));
                resources += &format!(
                    "vm: {vmid}\n\tstate {state}\n\tfailback {failback}\n\tmax_relocate {tries}\n\n"
                );
                services[format!("vm:{vmid}")] = json!({"node": node, "state": state});
            }
        }
        let job =
            |vmid| format!("local: {vmid}-0\n\ttarget {}\n\n", nodes[rng.usize(..nodes.len())]);
        input.add("replication.cfg", (100..107).map(job).collect());
        let maps = some(rng, &nodes, 2..=5)
            .iter()
            .map(|it| format!("\tmap node={it},path=0000:01:00\n"))
            .join("");
        input.add("pci.cfg", format!("gpu\n\tlive-migration-capable {}\n{maps}", rng.u8(..2)));
        input.add(
            "ceph.conf",
            some(rng, &nodes, 2..=3).iter().map(|it| format!("[mon.{it}]\n")).join(""),
        );
        input.add(
            "datacenter.cfg",
            OPTIONS.get(rng.usize(..8)).unwrap_or(&"keyboard: de").to_string(),
        );
        input.add("storage.cfg", STORAGE.to_owned());
        input.add("resources.cfg", resources);
        input.add("manager_status", json!({"service_status": services}).to_string());
        input.add("resources.json", json!(listed).to_string());
        input
    }

    fn add(&mut self, name: &str, text: String) {
        self.files.push((name.to_owned(), text));
    }

    fn platform(&self) -> Read {
        let files =
            self.files.iter().map(|(name, text)| (name.as_str(), text.clone())).collect_vec();
        read(
            &PLATFORM,
            &files,
            &Options { stand_in: Some(self.stand_in.clone()), ..Options::default() },
        )
    }

    fn text(&self) -> String {
        self.files.iter().map(|(name, text)| format!("--- {name}\n{text}")).join("\n")
    }
}

/// The verdict, and whether it rests on a guess.
fn verify(platform: &Read, question: &Question) -> (Verdict, bool) {
    let mut notes = Notes::default();
    let result = platform.0.verify(&platform.1, question, &|_| (), &mut notes).unwrap().unwrap();
    (result.verdict(), notes.guesses().next().is_some())
}

#[test]
fn the_verdict_is_that_of_brute_force() {
    let verdicts = seeds(200).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let input = Input::whole(rng, 6);
        let zones = (0..).filter_map(|at| input.stand_in.zone(at));
        let subject = Subject {
            platform: &input.platform(),
            question: &question(rng, true),
            nodes: &input.stand_in.names.iter().cloned().zip(zones).collect_vec(),
            has_drains: true,
            rollouts: &[],
            input: &input.text(),
        };
        subject.check(usize::MAX)
    });
    assert_varied(&verdicts.collect_vec());
}

/// Spells each node's upgrade out as plain events, and looks at the state after each.
fn upgrade_fails(platform: &Read, first: &[Event], order: &[&String]) -> bool {
    let mut simulation = platform.0.simulation(&mut Notes::default()).unwrap().unwrap();
    let settling = simulation.settle(&mut Seeded(0)).outcome;
    let last =
        first.iter().fold(settling, |_, it| simulation.apply(it, &mut Seeded(0)).unwrap().outcome);
    let mut steps = order.iter().cartesian_product(["drain", "shutdown", "recover", "undrain"]);
    last == Outcome::Stuck
        || !simulation.snapshot().is_all_placed()
        || steps.any(|(node, verb)| {
            let step = simulation.apply(&format!("{verb} {node}").parse().unwrap(), &mut Seeded(0));
            step.unwrap().outcome != Outcome::Done || !simulation.snapshot().is_all_placed()
        })
}

#[test]
fn an_upgrade_holds_if_every_order_does() {
    let verdicts = seeds(120).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let input = Input::whole(rng, 4);
        let (platform, nodes) = (input.platform(), &input.stand_in.names);
        let first = [
            &["reboot node0"][..],
            &["shutdown node1", "recover node1"],
            &["disarm freeze", "arm"],
            &["delete r0"],
        ];
        let events = first
            .get(rng.usize(..8))
            .copied()
            .unwrap_or_default()
            .iter()
            .map(|it| it.parse().unwrap())
            .collect_vec();
        let fails =
            nodes.iter().permutations(nodes.len()).any(|it| upgrade_fails(&platform, &events, &it));
        let question =
            Question { events, failures: 0, drains: false, upgrade: true, ..Question::default() };
        let truth = if fails { Verdict::Fails } else { Verdict::Holds };
        assert_eq!(verify(&platform, &question).0, truth, "{question:?}\n{}", input.text());
        Some(truth)
    });
    assert_varied(&verdicts.collect_vec());
}

#[test]
fn without_places_it_holds_only_if_every_valid_start_does() {
    let guests = (100..103).map(|vmid| format!("vm:{vmid}")).collect_vec();
    let proved = seeds(60).filter(|&seed| {
        let rng = &mut Rng::with_seed(seed);
        let mut input = Input::rules_only(rng, 4, &guests);
        input.add("resources.cfg", guests.iter().map(|id| format!("{id}\n\n")).collect());
        let require = if rng.u8(..4) == 0 { Require::Uptime } else { Require::Recovery };
        let question = Question { upgrade: true, require, ..Question::default() };
        if verify(&input.platform(), &question) != (Verdict::Holds, false) {
            return false;
        }
        for places in std::iter::repeat_n(input.stand_in.names.clone(), guests.len())
            .multi_cartesian_product()
        {
            let services = guests
                .iter()
                .zip(places)
                .map(|(id, node)| (id.clone(), json!({"node": node, "state": "started"})));
            input.add(
                "manager_status",
                json!({"service_status": serde_json::Map::from_iter(services)}).to_string(),
            );
            let platform = input.platform();
            let is_valid = platform
                .0
                .lint(&platform.1, &mut Notes::default())
                .unwrap()
                .iter()
                .all(|it| it.code != "rule-violated");
            assert!(
                !is_valid || verify(&platform, &question).0 == Verdict::Holds,
                "{}",
                input.text()
            );
            input.files.pop();
        }
        true
    });
    assert!(proved.count() > 10);
}

#[test]
fn lint_warns_of_a_failure_exactly_if_verify_finds_one() {
    for seed in seeds(200) {
        let input = Input::whole(&mut Rng::with_seed(seed), 6);
        let platform = input.platform();
        let codes = platform
            .0
            .lint(&platform.1, &mut Notes::default())
            .unwrap()
            .iter()
            .map(|it| it.code)
            .collect_vec();
        let question = Question { drains: false, ..Question::default() };
        let result = platform
            .0
            .verify(&platform.1, &question, &|_| (), &mut Notes::default())
            .unwrap()
            .unwrap();
        let fails = result.counterexamples.iter().any(|it| it.kind.failures() == 1);
        let stands_in = ["guest-tied-to-node", "unsatisfiable"].iter().any(|it| codes.contains(it));
        let warns = codes.contains(&"no-failover");
        assert!(warns == fails || fails && stands_in, "{codes:?}\n{}", input.text());
    }
}
