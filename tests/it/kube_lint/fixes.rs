//! Pastes each fix that a Kubernetes check offers, and sees its finding go.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::checks::{catalogue, unpack};
use crate::run::{Scratch, entries};

fn documents(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text);
    documents.map(|document| Value::deserialize(document).unwrap()).collect()
}

fn is_named(object: &Value, id: &str) -> bool {
    let text = |value: &Value| value.as_str().unwrap_or("default").to_owned();
    let (kind, name) = (text(&object["kind"]).to_lowercase(), text(&object["metadata"]["name"]));
    let namespace = text(&object["metadata"]["namespace"]);
    id == format!("{kind}/{namespace}/{name}") || id == format!("{kind}/{name}")
}

/// What tells a list item from the others.
fn identity(item: &Value) -> Option<&Value> {
    ["/name", "/topologyKey", "/podAffinityTerm/topologyKey"].iter().find_map(|at| item.pointer(at))
}

fn merge(old: &mut Value, patch: &Value) {
    match (old, patch) {
        (Value::Object(old), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() || key == "selector" || key == "labelSelector" {
                    old.remove(key);
                }
                if !value.is_null() {
                    merge(old.entry(key).or_insert(json!({})), value);
                }
            }
        }
        (Value::Array(old), Value::Array(patch)) => {
            for item in patch {
                let same = |other: &&mut Value| {
                    identity(item).is_some() && identity(other) == identity(item)
                };
                match old.iter_mut().find(same) {
                    Some(other) => merge(other, item),
                    None => old.push(item.clone()),
                }
            }
        }
        (old, patch) => *old = patch.clone(),
    }
}

/// A copy of the folder's YAML files with the fix pasted in.
fn pasted(folder: &Scratch, fix: &Value) -> Scratch {
    let (text, copy) = (fix["text"].as_str().unwrap(), Scratch::new::<&str>(&[]));
    let mut targets = 0;
    for path in entries(folder.path()) {
        let mut objects = documents(&std::fs::read_to_string(&path).unwrap());
        let target = fix["target"].as_str().unwrap_or_default();
        for object in objects.iter_mut().filter(|object| is_named(object, target)) {
            merge(object, &documents(text)[0]);
            targets += 1;
        }
        let texts: Vec<_> = objects.iter().map(|o| serde_yaml::to_string(o).unwrap()).collect();
        copy.write(path.file_name().unwrap().to_str().unwrap(), texts.join("---\n"));
    }
    if fix["target"].is_null() {
        copy.write("pasted.yaml", text);
    } else {
        assert_eq!(targets, 1, "{fix}");
    }
    copy
}

/// Holds each fix that `command` offers in the folder to its word. Gives how many there were.
pub fn assert_fixes_mend(folder: &Scratch, command: &str) -> usize {
    let findings = |folder: &Scratch| {
        let ran = folder.json(command);
        assert!(ran.status < 2, "{ran:?}");
        ran.json()["findings"].as_array().unwrap().clone()
    };
    // A move is no merge. `kube::checks::tests` applies those as edits.
    let can_be_pasted = |it: &&Value| it["fix"].is_object() && it["code"] != "misplaced-field";
    let before = findings(folder);
    let fixable: Vec<_> = before.iter().filter(can_be_pasted).collect();
    for finding in &fixable {
        let alike =
            |other: &&Value| ["code", "subjects"].iter().all(|key| other[key] == finding[key]);
        let after = findings(&pasted(folder, &finding["fix"]));
        let (was, is) = (before.iter().filter(alike).count(), after.iter().filter(alike).count());
        assert!(is < was, "the fix leaves {finding:#}");
    }
    fixable.len()
}

#[test]
fn each_fix_mends_its_example() {
    let checks = catalogue().into_iter().filter(|check| check["platform"] == "Kubernetes");
    let mend = |check: Value| {
        assert_fixes_mend(&unpack(&check["bad"]), check["bad"]["command"].as_str().unwrap())
    };
    assert!(checks.map(mend).sum::<usize>() > 0);
}
