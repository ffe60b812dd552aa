//! The same objects, saved another way, give the same answer.

use serde_json::{Value, json};

use crate::run::{Ran, Scratch, command, finish, repository};
use crate::samples::{DEADLOCKED, unspread};

fn answer(ran: &Ran) -> Vec<String> {
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    let mut answer: Vec<_> =
        findings.iter().map(|f| format!("{} {}", f["code"], f["message"])).collect();
    answer.sort();
    answer
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn the_form_of_the_files_changes_no_finding() {
    let web = unspread("name: web");
    let stream = format!("{DEADLOCKED}{web}");
    let objects = [DEADLOCKED, &web].map(|text| serde_yaml::from_str::<Value>(text).unwrap());
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let anchored = stream
        .replacen("matchLabels: {app: api}", "matchLabels: &api {app: api}", 1)
        .replace("labels: {app: api}", "labels: {<<: *api}")
        .replace("matchLabels: {app: api}", "matchLabels: *api");
    let lint = |files: &[(&str, Vec<u8>)]| answer(&Scratch::new(files).json("lint . --nodes 3"));
    let expected = lint(&[("all.yaml", stream.clone().into())]);
    assert_eq!(expected.len(), 3);

    let forms: [(&str, Vec<u8>); 12] = [
        ("crlf.yaml", stream.replace('\n', "\r\n").into()),
        ("bom.yml", format!("\u{feff}{stream}").into()),
        ("joined.yaml", format!("{DEADLOCKED}\u{feff}{web}").into()),
        ("parted.yaml", format!("{web}---\r\n\u{feff}{DEADLOCKED}").into()),
        ("little.yaml", utf16(&stream.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("big.json", utf16(&list.to_string(), u16::to_be_bytes)),
        ("list.json", format!("{list:#}").into()),
        ("stream.json", format!("{}\n{}", objects[0], objects[1]).into()),
        ("list.yaml", serde_yaml::to_string(&list).unwrap().into()),
        ("anchors.yaml", anchored.into()),
        ("empty.yaml", format!("---\n---\n# none\n---\n{stream}---\nnull\n---").into()),
        ("déjà vu/no extension", stream.clone().into()),
    ];
    for (name, bytes) in forms {
        assert_eq!(lint(&[(name, bytes)]), expected, "{name}");
    }
    assert_eq!(lint(&[("z/api.yaml", DEADLOCKED.into()), ("a.yaml", web.into())]), expected);
    let piped = finish(command(repository(), "lint - --nodes 3 --format json"), stream.as_bytes());
    assert_eq!(answer(&piped), expected);
}
