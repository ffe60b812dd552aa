use itertools::Itertools;

use super::*;
use crate::source::Sources;

fn show(node: &Node) -> String {
    match node.value() {
        Value::Null => "null".to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => value.to_string(),
        Value::Text(text) => format!("'{text}'"),
        Value::List(items) => format!("[{}]", items.iter().map(show).join(" ")),
        Value::Map(entries) => {
            format!("{{{}}}", entries.iter().map(|e| format!("{}={}", e.key(), show(e))).join(" "))
        }
    }
}

/// The documents of `text` in a short notation, or the error and its line.
fn read(text: &str) -> String {
    let (sources, id) = Sources::with_file("f", text);
    let mut shown = Vec::new();
    let visit = |document: Document| {
        shown.push(show(&document.root));
        Ok(())
    };
    match for_each_document(sources.file(id), visit) {
        Ok(()) => shown.join(" "),
        Err(error) => format!("{}: {}", sources.file_and_line(error.span.unwrap()), error.message),
    }
}

#[test]
fn a_stray_carriage_return_loses_no_item() {
    assert_eq!(
        read("kind: List\nitems:\n- a: 1\n\r- a: 2\n- a: 3\r- a: 4\n"),
        "{a=1} {a=2} {a=3} {a=4}"
    );
}

#[test]
fn scalars_mean_what_they_do_to_kubectl() {
    assert_eq!(
        read("a: [yes, 'yes', off, N, 0755, 1_000, '1_000', 0.5, !!str no]"),
        "{a=[true 'yes' false false 493 1000 '1_000' 0.5 'no']}"
    );
}

#[test]
fn the_last_key_wins_and_merges_apply_in_written_order() {
    assert_eq!(read("a: {x: 1}\na: {z: 2}"), "{a={z=2}}");
    assert_eq!(read("a: &a {q: 2}\nb: {q: 3, <<: *a}"), "{a={q=2} b={q=2}}");
    assert_eq!(read("a: &a {q: 2}\nb: {<<: [*a, {q: 4, r: 1}], r: 3}"), "{a={q=2} b={q=2 r=3}}");
}

#[test]
fn json_values_follow_one_another_whatever_their_shape() {
    let list = r#"{"items": [{"a": 1}, {"a": 2}], "kind": "List"}"#;
    assert_eq!(
        read(&format!(r#"{list}["List"] {{"kind": 1, "items": null}} {list}"#)),
        "{a=1} {a=2} ['List'] {kind=1 items=null} {a=1} {a=2}"
    );
    let cut_short = format!("{list}\n{list}\n{{\"items\": [");
    assert_eq!(read(&cut_short), "f:3: not valid JSON: EOF while parsing a list");
}

#[test]
fn only_written_keys_count_as_repeated() {
    let (sources, id) = Sources::with_file("f", "a: &a {q: 1}\nb: {<<: *a, q: 2}\nc: 1\nc: 2\n");
    let mut repeated = Vec::new();
    let visit = |document: Document| {
        repeated.extend(document.repeated_keys);
        Ok(())
    };
    for_each_document(sources.file(id), visit).unwrap();
    let lines = |key: &RepeatedKey| [key.first, key.second].map(|s| sources.position(s).line);
    assert_eq!(repeated.iter().map(lines).collect_vec(), [[3, 4]]);
}

#[test]
fn every_kind_of_scalar_is_placed() {
    let text = "é: plain\nb: -12 # c\n\"c\": true\nd: \"x\\ty\"\ne:\n- 1\n- 22\nf: {g: 1.5}\nh: &n !!int 3\n";
    let (sources, id) = Sources::with_file("f", text);
    let root = single_document(sources.file(id)).unwrap().unwrap();
    let at = |path: &[&str]| &text[root.at(path).unwrap().span().range()];
    assert_eq!(
        [at(&["é"]), at(&["b"]), at(&["d"]), at(&["e"]), at(&["f", "g"])],
        ["é: plain", "b: -12", "d: \"x\\ty\"", "e", "g: 1.5"]
    );
    assert_eq!(&text[root.get("c").unwrap().value_span().range()], "true");
    assert_eq!(&text[root.get("h").unwrap().value_span().range()], "3");
    assert_eq!(&text[root.items_of("e").unwrap()[1].span().range()], "22");
}

#[test]
fn lists_give_their_items_however_they_are_saved() {
    for text in [
        "items:\n- a: 1\n\n# c\n- a: 2\nkind: List\n",
        "kind: List\r\nitems:\r\n  - a: 1\r\n  - a: 2\r\n",
        "--- {kind: List, items: [{a: 1}, {a: 2}]}\n",
        "{kind: List, items: [{a: 1}, {kind: List, items: [{a: 2}]}]}",
        r#"{"items": [{"a": 1}, {"a": 2}], "kind": "List"}"#,
        r#"{"a": 1} {"a": 2}"#,
        "%YAML 1.1\n---\na: 1\n...\n---\n# empty\n---\na: 2\n",
    ] {
        assert_eq!(read(text), "{a=1} {a=2}", "{text}");
    }
}

#[test]
fn a_wrong_cut_is_read_again_whole() {
    assert_eq!(
        read("kind: List\nitems:\n- a: &x {k: 1}\n- <<: *x\n  b: 2\n- c: 3\n---\nd: 4"),
        "{a={k=1}} {k=1 b=2} {c=3} {d=4}"
    );
    assert_eq!(read("kind: List\nitems:\n- a: 1\n- b: \"x\n- y\"\n"), "{a=1} {b='x - y'}");
}

#[test]
fn items_of_a_typed_list_get_its_kind() {
    assert_eq!(
        read(r#"{"kind": "PodList", "apiVersion": "v1", "items": [{"a": "\ud83d\ude00"}]}"#),
        "{a='😀' kind='Pod' apiVersion='v1'}"
    );
}

#[test]
fn errors_name_the_line_in_the_file() {
    assert_eq!(
        read("a: 1\n---\né: é\nb: c: d\n"),
        "f:4: not valid YAML: mapping values are not allowed in this context"
    );
    assert_eq!(read("{\n\"a\": 1\n\"b\": 2}"), "f:3: not valid JSON: expected `,` or `}`");
}

#[test]
fn bombs_are_refused_by_name() {
    assert!(read(&"[".repeat(100_000)).contains("past the limit of 128 levels"));
    let wide = format!("a: &a [{}]\nb: [{}]", "x,".repeat(2000), "*a,".repeat(2000));
    assert!(read(&wide).contains("what aliases add to this document is past the limit"));
}

#[test]
fn values_count_toward_the_limit_however_they_are_written() {
    for text in [
        format!("a: [{}]", "[[[1]]],".repeat(500_001)),
        format!("a:\n{}", "- - - 1\n".repeat(500_001)),
        format!("{{\"a\": [{}1]}}", "{\"b\":{\"c\":{}}},".repeat(500_001)),
    ] {
        assert!(read(&text).contains("values in this document is past the limit of 2000000"));
    }
}

#[test]
fn a_cached_document_is_the_same_at_any_place() {
    let yaml = "---\nkind: List\nitems:\n- {a: [x, 1, ~], '': \"é\\t\"}\n---\nb: &b {c: 1.5}\nd: *b\nd: e\n";
    for (text, before) in [(yaml, "first: é\n"), (r#"{"a": ["x\n", true]}"#, "[1] ")] {
        let read = |mut sources: Sources| {
            let mut all = Vec::new();
            for text in [text, &format!("{before}{text}"), text] {
                let id = sources.add("f".into(), "f".into(), text.as_bytes().to_vec().into());
                let visit = |it: Document| {
                    all.push(format!("{:?}", (it.root, it.extent, it.repeated_keys)));
                    Ok(())
                };
                for_each_document(sources.file(id), visit).unwrap();
            }
            all
        };
        let mut caching = Sources::default();
        caching.cache_parsing();
        assert_eq!(read(caching), read(Sources::default()));
    }
}
