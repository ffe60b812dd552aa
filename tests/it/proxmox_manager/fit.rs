//! A guest runs only where its memory, disks and devices are. And what `verify` makes of guesses.

use serde_json::json;

use super::lab::{end_of, lab, outcomes, rule, simulate, unchecked};
use crate::run::Scratch;

fn verdict(scratch: &Scratch, flags: &str) -> String {
    scratch.json(&format!("verify . {flags}")).json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn the_guests_that_arrive_on_a_full_node_are_lost() {
    let scratch =
        lab(&[(101, "a", 40, ""), (102, "b", 40, ""), (103, "c", 8, ""), (104, "c", 8, "")]);
    let ran = simulate(&scratch, &["fail a"]);
    assert_eq!((end_of(&ran, "vm:101").as_str(), ran.status), ("started b", 1));
    assert_eq!(ran.json()["memory"]["b"], json!({"used": 80_u64 << 30, "total": 64_u64 << 30}));
    let units = &ran.json()["units"];
    assert!(units["vm:101"]["reason"].as_str().unwrap().contains("need 80 GiB"));
    assert_eq!(units["vm:102"]["reason"], json!(null));
    assert_eq!(scratch.json("lint .").codes(), ["no-failover"]);
    assert!(scratch.run("why 101 .").stdout.contains("80 GiB"));
    assert_eq!(verdict(&scratch, "--failures 1"), "fails");
    assert_eq!(verdict(&scratch, "--upgrade"), "fails");
    assert_eq!(simulate(&scratch, &["upgrade all"]).status, 1);
    assert_eq!(verdict(&scratch, "--failures 1 --overcommit 1.25"), "holds");
}

#[test]
fn a_failed_start_is_relocated_up_to_max_relocate_times() {
    for (disk, max_relocate, end) in [
        ("nas:d", 0, "started b"),
        ("tank:d", 0, "error b"),
        ("tank:d", 1, "started c"),
        ("tank:d,replicate=0", 1, "error c"),
        ("thin:d", 9, "error c"),
    ] {
        let scratch = lab(&[(101, "a", 4, &format!("scsi0: {disk}"))]);
        scratch.write("replication.cfg", "local: 101-0\n\ttarget c\n");
        scratch.write("resources.cfg", format!("vm: 101\n\tmax_relocate {max_relocate}\n"));
        assert_eq!(
            end_of(&simulate(&scratch, &["fail a"]), "vm:101"),
            end,
            "{disk} {max_relocate}"
        );
    }
}

#[test]
fn a_migration_takes_a_local_disk_along() {
    let scratch = lab(&[(101, "a", 4, "scsi0: thin:d")]);
    assert_eq!(end_of(&simulate(&scratch, &["drain a"]), "vm:101"), "started b");
    assert_eq!(end_of(&simulate(&scratch, &["drain a", "undrain a"]), "vm:101"), "started a");
    assert_eq!(simulate(&scratch, &["migrate 101 b", "fail b"]).status, 1);
}

#[test]
fn some_lines_of_a_guest_block_a_drain_or_a_recovery() {
    for (line, drain, failure) in [
        ("ide2: none,media=cdrom", "done", "holds"),
        ("ide2: thin:vm-101-cloudinit,media=cdrom", "done", "holds"),
        ("ide2: nas:iso/a.iso,media=cdrom", "done", "holds"),
        ("ide2: local:iso/a.iso,media=cdrom", "blocked", "unknown"),
        ("cicustom: user=local:snippets/a.yaml", "done", "unknown"),
        ("lock: backup", "blocked", "holds"),
        ("hostpci0: 0000:01:00", "blocked", "fails"),
        ("hostpci0: mapping=gpu", "blocked", "holds"),
        ("hostpci0: mapping=vgpu", "done", "holds"),
        ("usb0: mapping=gpu", "done", "unknown"),
        ("scsi0: other:d", "done", "unknown"),
        ("scsi0: ceph:d", "done", "unknown"),
    ] {
        let scratch = lab(&[(101, "a", 4, line)]);
        let maps = "\tmap node=a,path=0000:01:00\n\tmap node=b,path=0000:01:00\n";
        scratch.write(
            "mapping/pci.cfg",
            format!("gpu\n{maps}\nvgpu\n\tlive-migration-capable 1\n{maps}"),
        );
        assert_eq!(outcomes(&simulate(&scratch, &["drain a"])), [drain], "{line}");
        assert_eq!(verdict(&scratch, "--failures 1"), failure, "{line}");
    }
}

#[test]
fn a_disk_on_ceph_needs_most_monitors() {
    let scratch = lab(&[(101, "c", 4, "scsi0: ceph:d")]);
    scratch.write("ceph.conf", "[global]\n[mon.a]\n[mon.b]\n");
    assert_eq!(simulate(&scratch, &["fail a"]).status, 1);
    assert_eq!(simulate(&scratch, &["fail a", "recover a"]).status, 0);
    assert_eq!(scratch.json("lint .").codes(), ["no-failover"]);
    assert_eq!(verdict(&scratch, "--drains"), "holds");
    assert_eq!(verdict(&scratch, "--upgrade"), "fails");
    scratch.write("ceph.conf", "[global]\n[mon.a]\n[mon.b]\n[mon.c]\n");
    assert_eq!(verdict(&scratch, "--failures 1 --upgrade"), "holds");
}

#[test]
fn guests_without_places_hold_only_if_every_valid_start_does() {
    let apart = rule("apart", "negative", "vm:1,vm:2,vm:3");
    let scratch = Scratch::new(&[("rules.cfg", &apart)]);
    assert_eq!(verdict(&scratch, "--nodes 4"), "holds");
    assert_eq!(verdict(&scratch, "--nodes 3"), "fails");
    let pin = "node-affinity: pin\n\tnodes node1,node3\n\tresources vm:1\n\tstrict 1\n";
    scratch.write("rules.cfg", rule("apart", "negative", "vm:1,vm:2") + pin);
    assert_eq!(unchecked(&scratch.json("verify . --nodes 3")), json!(["vm:1", "vm:2"]));
    assert_eq!(verdict(&scratch, "--nodes 3"), "unknown");
}

#[test]
fn a_majority_in_a_comment_makes_one_service() {
    let scratch = lab(&[(101, "a", 4, ""), (102, "b", 4, ""), (103, "c", 4, "")]);
    let needs = |needs| {
        rule("etcd", "negative", &format!("vm:101,vm:102,vm:103\n\tcomment ha-rules/needs {needs}"))
    };
    scratch.write("rules.cfg", needs("majority"));
    assert_eq!(verdict(&scratch, "--failures 1 --require available"), "holds");
    assert_eq!(verdict(&scratch, "--failures 1"), "fails");
    scratch.write("rules.cfg", needs("most"));
    assert_eq!(scratch.run("verify .").status, 2);
}

const STATUS: &str = "quorum OK\nmaster a (active, Mon Jan  4 10:00:00 2027)\n\
    lrm a (active, watchdog active, Mon Jan  4 10:00:00 2027)\n\
    lrm b (maintenance mode, watchdog standby, Mon Jan  4 10:00:00 2027)\n\
    lrm c (idle, watchdog standby, Mon Jan  4 10:00:00 2027)\n\
    service vm:101 (a, started)\nservice ct:102 (a, disabled)\n";

#[test]
fn the_text_of_ha_manager_status_is_read_but_holds_no_rules() {
    for text in
        [STATUS.to_owned(), format!("root@a:~# ha-manager status\n{STATUS}").replace('\n', "\r\n")]
    {
        let scratch = Scratch::new(&[("status.txt", text)]);
        let ran = simulate(&scratch, &["fail a"]);
        assert_eq!([end_of(&ran, "vm:101"), end_of(&ran, "ct:102")], ["started c", "disabled a"]);
        assert_eq!(unchecked(&ran), json!(["ha/rules.cfg"]));
        scratch.write("rules.cfg", "");
        assert_eq!(verdict(&scratch, "--failures 1"), "holds");
    }
}

#[test]
fn a_pvereport_is_read_and_never_quoted() {
    let node = |name| {
        format!("- cpu: 0.1\n  maxcpu: 8\n  maxmem: 8589934592\n  node: {name}\n  status: online\n")
    };
    let report = format!(
        "\n==== general system info ====\n\n# hostname\na\n\n# date -R\nMon\n\n\
         # pvesh get /cluster/resources --type node --output-format=yaml\n---\n{}\n\
         ==== info about storage ====\n\n# cat /etc/pve/storage.cfg\nlvmthin: thin\n\tcontent images\n\n\
         # pvesm status\nName Type\n\n==== info about virtual guests ====\n\n\
         # cat /etc/pve/qemu-server/101.conf\n# a note\ncipassword: hunter2\nscsi0: thin:d\nname: mail\nmemory: 1024\n\n\
         # pct list\n\n==== info about cluster ====\n\n# ha-manager status\n{STATUS}\n\
         # cat /etc/pve/datacenter.cfg\nhttp_proxy: http://me:hunter2@proxy\nha: shutdown_policy=migrat\n",
        ["a", "b", "c"].map(node).concat()
    );
    for text in [report.clone(), report.replace('\n', "\r\n")] {
        let scratch = Scratch::new(&[("report.txt", text)]);
        let codes = scratch.json("lint .").codes();
        assert!(
            ["guest-tied-to-node", "ignored-by-proxmox"]
                .iter()
                .all(|it| codes.contains(&it.to_string())),
            "{codes:?}"
        );
        assert_eq!(end_of(&simulate(&scratch, &["fail a"]), "vm:101"), "error c");
        for command in
            ["lint .", "lint . --format sarif", "verify .", "verify . --format html", "why 101 ."]
        {
            let ran = scratch.run(command);
            assert!(
                ran.stdout.contains("mail") && !format!("{ran:?}").contains("hunter2"),
                "{ran:?}"
            );
        }
    }
}
