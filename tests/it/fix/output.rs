//! `--dry-run`, and SARIF's `fixes`.

use serde_json::Value;

use super::{PDB, fixed, web};
use crate::run::Scratch;

#[test]
fn a_dry_run_prints_a_diff_without_context_and_writes_nothing() {
    let text = format!("{}\n{}", &PDB[4..], web(2, "").replacen("api", "---\napi", 1).trim_end());
    let scratch = Scratch::new(&[("my app.yaml", &text)]);
    let ran = scratch.run("lint . --fix --dry-run");
    let expected = "\
--- a/my app.yaml\t
+++ b/my app.yaml\t
@@ -5 +5 @@
-  minAvailable: 2  # both, please
+  maxUnavailable: 1  # both, please
@@ -21 +21,9 @@
-        image: web
\\ No newline at end of file
+        image: web
+      topologySpreadConstraints:
+      - topologyKey: kubernetes.io/hostname
+        maxSkew: 1
+        whenUnsatisfiable: ScheduleAnyway
+        labelSelector:
+          matchLabels:
+            app: web
+        matchLabelKeys: [pod-template-hash]
\\ No newline at end of file
";
    assert_eq!((&ran.stdout[..], ran.status), (expected, 0));
    assert!(ran.stderr.starts_with("Would fix 2 findings in 1 file"), "{ran:?}");
    let json = scratch.json("lint . --fix --dry-run");
    assert!(json.json()["fixes"]["diff"] == expected && json.codes().len() == 2);
    assert_eq!(scratch.read("my app.yaml"), text);
    for flags in ["--dry-run", "--unsafe-fixes", "--fix --dry-run --format sarif"] {
        assert_eq!(scratch.run(&format!("lint . {flags}")).status, 2, "{flags}");
    }
}

#[test]
fn no_output_shows_a_secret_beside_the_change() {
    let env = web(2, "        env:\n        - name: hunter2\n          value: hunter2");
    let one_line = serde_yaml::from_str::<Value>(&env).unwrap().to_string();
    let script = web(2, "        args:\n        - |\n          login\n          hunter2");
    let other_field = web(2, "      subdomain: hunter2");
    let moved =
        env.replace("  selector", "  nodeSelector: {kubernetes.io/os: linux}\n  selector") + "\n";
    let rule = "node-affinity: bb\n\tresources vm:102\n\tnodes node1\n\nresource-affinity: aa\n\tresources vm:101\n\taffinity negative\n\ttoken hunter2\n";
    for text in [&env, &one_line, &script, &other_field, &moved, rule] {
        let scratch = Scratch::new(&[("input", text)]);
        let fix = "--fix --unsafe-fixes";
        for flags in
            ["--format sarif", &format!("{fix} --dry-run"), &format!("{fix} --format json")]
        {
            let ran = scratch.run(&format!("lint input --nodes 3 {flags}"));
            assert!(ran.stdout.contains("@@") || ran.stdout.contains("artifactChanges"), "{ran:?}");
            assert!(!format!("{ran:?}").contains("hunter2"), "{ran:?}");
        }
        assert_eq!(scratch.read("input").contains("hunter2"), text != rule);
    }
}

#[test]
fn the_fixes_of_sarif_make_the_same_text() {
    let misplaced = web(1, "").replace("  selector", "  nodeSelector: {a: b} # é\n  selector");
    for text in [web(1, "") + PDB, web(2, "").replace('\n', "\r\n"), misplaced] {
        let log = Scratch::new(&[("app.yaml", &text)]).run("lint . --format sarif").json();
        let change = &log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
        assert_eq!(change["artifactLocation"]["uri"], "app.yaml");
        let offset = |region: &Value, which: &str| {
            let [line, column] = ["Line", "Column"]
                .map(|it| region[format!("{which}{it}")].as_u64().unwrap() as usize - 1);
            let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
            start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
        };
        let mut after = text.clone();
        for it in change["replacements"].as_array().unwrap().iter().rev() {
            let range = offset(&it["deletedRegion"], "start")..offset(&it["deletedRegion"], "end");
            after.replace_range(range, it["insertedContent"]["text"].as_str().unwrap());
        }
        assert_eq!(after, fixed("app.yaml", &text, "").0);
    }
    let dump = web(1, "") + &PDB.replace("{name: web}", "{name: web, uid: u1}");
    let log = Scratch::new(&[("dump.yaml", dump)]).run("lint . --format sarif").json();
    let result = &log["runs"][0]["results"][0];
    assert!(result["ruleId"] == "drain-blocked" && result["fixes"].is_null());
}
