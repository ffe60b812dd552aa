//! `--fix` fixes each check's bad example, however that is saved.

use serde::Deserialize;
use serde_json::Value;

use super::applied;
use crate::checks::{catalogue, unpack};
use crate::run::Scratch;

type Save = fn(&str) -> Vec<u8>;

/// Each keeps the lines as they are, so the fixed file must be the plain one, saved the same way.
const FORMS: [(&str, Save); 6] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16", |text| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()
    }),
    ("no final newline", |text| text.trim_end().into()),
    ("spaces for tabs", |text| text.replace('\t', "    ").into()),
];

fn documents(text: &str) -> impl Iterator<Item = Value> {
    serde_yaml::Deserializer::from_str(text).map(|it| Value::deserialize(it).unwrap())
}

/// Block YAML with four spaces a level.
fn wide(text: &str) -> Vec<u8> {
    let yaml: Vec<_> = documents(text).map(|it| serde_yaml::to_string(&it).unwrap()).collect();
    let widen = |line: &str| {
        let content = line.trim_start().trim_start_matches("- ");
        let lead = line[..line.len() - content.len()].replace(' ', "  ").replace('-', "- ");
        format!("{lead}{content}\n")
    };
    yaml.join("---\n").lines().map(widen).collect::<String>().into()
}

fn json(text: &str) -> Vec<u8> {
    documents(text).map(|it| format!("{it:#}\n")).collect::<String>().into()
}

#[test]
fn each_bad_example_that_has_a_fix_is_fixed_in_every_saved_form() {
    let mut count = 0;
    for check in catalogue() {
        let (code, example) = (check["code"].as_str().unwrap(), &check["bad"]);
        let (plain, lint) = (unpack(example), example["command"].as_str().unwrap());
        let findings = plain.json(lint).json()["findings"].as_array().unwrap().clone();
        let Some(finding) = findings.iter().find(|it| it["code"] == code && it["fix"].is_object())
        else {
            continue;
        };
        let text = finding["fix"]["text"].as_str().unwrap();
        if text.starts_with("ha-manager ") {
            // A command, since the example has no file that the change belongs in.
            continue;
        }
        let flag = if finding["fix"]["safe"] == true { "" } else { "--unsafe-fixes" };
        let fix = |scratch: &Scratch, form: &str| {
            let ran = scratch.json(&format!("{lint} --fix {flag}"));
            // Proxmox itself misreads some of the forms, which is a finding on the file.
            let is_left = |it: &Value| it["code"] == code && it["subjects"] == finding["subjects"];
            let is_gone = !ran.json()["findings"].as_array().unwrap().iter().any(is_left);
            assert!(is_gone && applied(&ran).contains(&code.into()), "{code}, {form}: {ran:#?}");
        };
        fix(&plain, "as it is");
        assert_eq!(applied(&plain.json(&format!("{lint} --fix {flag}"))), [""; 0], "{code}");

        let files = example["files"].as_object().unwrap();
        let saved = |save: Save| {
            let files = files.iter().map(|(name, text)| (&name[..], save(text.as_str().unwrap())));
            Scratch::new(&files.collect::<Vec<_>>())
        };
        // Proxmox reads one section of a file with other line ends, so no rule is added to it.
        let adds_rule = finding["fix"].to_string().contains("ha-manager rules add");
        for (form, save) in
            FORMS.into_iter().filter(|(form, _)| !(adds_rule && form.starts_with("CR")))
        {
            let scratch = saved(save);
            fix(&scratch, form);
            for name in files.keys() {
                let bytes = std::fs::read(scratch.path().join(name)).unwrap();
                let [is, should] =
                    [bytes, save(&plain.read(name))].map(|it| it.escape_ascii().to_string());
                assert_eq!(is, should, "{code}, {form}");
            }
        }
        if files.keys().all(|name| name.ends_with(".yaml")) {
            fix(&saved(wide), "four spaces");
            fix(&saved(json), "JSON");
        }
        count += 1;
    }
    assert!(count > 30, "{count}");
}
