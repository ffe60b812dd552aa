//! Which files are rewritten, and how.

use super::{PDB, applied, fixed, skipped, web};
use crate::run::{Scratch, command, entries, finish};

fn blocked() -> String {
    web(1, "") + PDB
}

fn unblocked() -> String {
    blocked().replace("minAvailable: 2", "maxUnavailable: 1")
}

#[test]
fn only_the_lines_of_the_fix_change() {
    let around = |text| format!("# banner\n\n{text}\n\n---\n# other\nkind:   'Other'   \n...\n");
    assert_eq!(fixed("app.yaml", &around(blocked()), "").0, around(unblocked()));
}

#[test]
fn dumps_rendered_output_and_anchors_are_left_alone() {
    for (old, new, reason) in [
        ("{name: web}", "{name: web, uid: u1}", "in a dump"),
        ("---\n", "---\n# Source: web/templates/pdb.yaml\n", "rendered output"),
        ("spec:\n  minAvailable: 2", "x: &n 2\nspec:\n  minAvailable: *n", "YAML anchor"),
    ] {
        let text = blocked().replace(old, new);
        let (after, ran) = fixed("app.yaml", &text, "--unsafe-fixes");
        assert!(after == text && skipped(&ran).contains(reason), "{ran:?}");
    }
}

#[test]
fn standard_input_is_judged_with_the_files_and_never_written() {
    let scratch = Scratch::new(&[("pdb.yaml", PDB), ("web.yaml", &web(2, ""))]);
    let arguments = "lint pdb.yaml - --stdin-filename web.yaml --fix --format json";
    let ran = finish(command(scratch.path(), arguments), web(2, "").as_bytes());
    assert_eq!(
        (applied(&ran), ran.codes()),
        (vec!["drain-blocked".into()], vec!["replicas-not-spread".into()])
    );
    assert!(skipped(&ran).contains("web.yaml comes from standard input"), "{ran:?}");
    assert_eq!(scratch.read("web.yaml"), web(2, ""));
}

#[test]
fn a_file_that_could_not_be_saved_as_it_was_is_left_alone() {
    for bytes in
        [[b"# caf\xe9\n", blocked().as_bytes()].concat(), blocked().replacen('\n', "\r", 1).into()]
    {
        let scratch = Scratch::new(&[("app.yaml", &bytes)]);
        assert!(skipped(&scratch.json("lint . --fix")).contains("app.yaml is not valid UTF-8"));
        assert_eq!(std::fs::read(scratch.path().join("app.yaml")).unwrap(), bytes);
    }
}

#[test]
fn nothing_is_fixed_while_a_file_cannot_be_read() {
    let scratch =
        Scratch::new(&[("app.yaml", &blocked()[..]), ("bad.yaml", "apiVersion: v1\nkind: Pod\n[")]);
    let ran = scratch.run("lint . --fix");
    assert!(ran.status == 2 && ran.stderr.contains("nothing was fixed"), "{ran:?}");
    assert!(ran.stdout.contains("drain-blocked") && scratch.read("app.yaml") == blocked());
}

#[test]
fn a_manifest_under_a_kustomize_patch_needs_render() {
    let kustomization = "resources: [app.yaml]\npatches: [{path: patch.yaml}]\n";
    let scratch =
        Scratch::new(&[("app.yaml", &blocked()[..]), ("kustomization.yaml", kustomization)]);
    assert!(skipped(&scratch.json("lint . --fix")).contains("pass --render"));
    assert_eq!(scratch.read("app.yaml"), blocked());
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_kept_and_a_read_only_file_is_named() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new(&[("real/app.yaml", blocked())]);
    let (real, link) = (scratch.path().join("real/app.yaml"), scratch.path().join("link.yaml"));
    symlink("real/app.yaml", &link).unwrap();

    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o444)).unwrap();
    assert!(skipped(&scratch.json("lint link.yaml --fix")).contains("link.yaml is read-only"));
    assert_eq!(scratch.read("link.yaml"), blocked());

    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o750)).unwrap();
    assert_eq!(scratch.run("lint link.yaml --fix").status, 0);
    assert!(link.is_symlink() && scratch.read("real/app.yaml") == unblocked());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(entries(&scratch.path().join("real")), [real]);
}

#[test]
fn lines_that_end_in_a_carriage_return_are_counted() {
    let line = |text: String| {
        Scratch::new(&[("app.yaml", text)]).json("lint .").json()["findings"][0]["locations"][0]
            .clone()
    };
    assert_eq!(line(blocked())["line"], 19);
    assert_eq!(line(blocked().replace('\n', "\r")), line(blocked()));
}

#[test]
fn a_file_that_sops_would_no_longer_decrypt_is_left_alone() {
    let text = blocked() + "sops:\n  mac: ENC[AES256_GCM,data:AA==,type:str]\n";
    let (after, ran) = fixed("app.yaml", &text, "");
    assert!(after == text && skipped(&ran).contains("sops edit"), "{ran:?}");
}

#[test]
fn no_comment_is_lost_to_a_key_that_is_moved_or_added() {
    let selector = "nodeSelector: {kubernetes.io/os: linux}";
    for (replicas, pod, is_fixed) in [
        (1, format!("      affinity:\n        # why\n        {selector}\n"), true),
        (
            1,
            format!("      affinity: {{\n        {selector}, # why\n        podAffinity: {{}}}}\n"),
            false,
        ),
        (2, "      topologySpreadConstraints: [\n        # why\n        ]\n".to_owned(), false),
    ] {
        let text = web(replicas, &pod);
        let (after, ran) = fixed("app.yaml", &text, "--nodes 3");
        assert!(after.contains("# why\n") && (after != text) == is_fixed, "{after}");
        assert_eq!(skipped(&ran).contains("by hand"), !is_fixed, "{ran:?}");
    }
}
