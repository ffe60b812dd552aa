use itertools::Itertools;

use super::*;
use crate::source::{Node, Sources, Span, Text, for_each_document};

/// The file after the edits of the object or section in which `web` is written.
fn edited(text: &str, edits: impl Fn(&Target) -> Vec<Edit>) -> Result<String, Refusal> {
    let (sources, id) = Sources::with_file("f", text);
    let file = sources.file(id);
    let at = file.text().find("web").unwrap();
    let new = if text.contains("-affinity:") { Target::section } else { Target::object };
    let content =
        replaced(file.text(), &replacements(file, &edits(&new("web", file.span(at..at + 3))))?);
    Ok(String::from_utf8(Text { content, saved_as: file.saved_as() }.to_bytes()).unwrap())
}

#[track_caller]
fn assert_edit(before: &str, edit: impl Fn(&Target) -> Edit, after: &str) {
    let edit = |text: &str| edited(text, |web| vec![edit(web)]);
    assert_eq!(edit(before).as_deref(), Ok(after));
    if before.contains('\n') {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(edit(&windows(before)), Ok(windows(after)));
    }
}

#[test]
fn a_value_is_set_in_the_style_around_it() {
    let set = |web: &Target| web.set("a.b", "x");
    assert_edit("n1: web\na:\n  b: 'old' # why\n", set, "n1: web\na:\n  b: 'x' # why\n");
    assert_edit("n1: web\na:   # why\n    c: 1", set, "n1: web\na:   # why\n    c: 1\n    b: x");
    assert_edit("n1: web\na: {} # why\n", set, "n1: web\na: # why\n  b: x\n");
    assert_edit("n1: web\nc:\n    d: 1\n", set, "n1: web\nc:\n    d: 1\na:\n    b: x\n");
    assert_edit("n1: web\na:\n  b:\n  - 1\n  - 2\nz: 1\n", set, "n1: web\na:\n  b: x\nz: 1\n");
    assert_edit("{n1: web, a: {c: 1}}", set, "{n1: web, a: {c: 1, b: x}}");
    assert_edit(
        "{\n  \"n\": \"web\"\n}\n",
        set,
        "{\n  \"n\": \"web\",\n  \"a\": {\"b\": \"x\"}\n}\n",
    );
}

#[test]
fn list_items_are_found_added_and_removed() {
    let text = "n1: web\nl:\n- k: a\n  v: 1\n# on b\n- k: b\n";
    let item = |key| KeyPath::from("l").item("k", key);
    assert_edit(text, |web| web.set(item("a").key("v"), 2), &text.replace("v: 1", "v: 2"));
    assert_edit(text, |web| web.remove(item("a")), "n1: web\nl:\n# on b\n- k: b\n");
    assert_edit(text, |web| web.remove(item("a").key("k")), &text.replace("k: a\n  ", ""));
    let new = Value::map([("k", "c".into()), ("v", 3.into())]);
    assert_edit(text, |web| web.append("l", new.clone()), &format!("{text}- k: c\n  v: 3\n"));
    assert_eq!(edited(text, |web| vec![web.set(item("z"), 1)]), Err(Refusal::NotFound));
    let twice = text.replace("k: b", "k: a");
    assert_eq!(edited(&twice, |web| vec![web.remove(item("a"))]), Err(Refusal::Ambiguous));
}

#[test]
fn a_key_moves_with_its_comments() {
    let text = "n1: web\nold: # why\n  x: 1 # one\nspec:\n  z: 2\n";
    assert_edit(text, |web| web.move_key("old", "new"), &text.replace("old", "new"));
    let moved = "n1: web\nspec:\n  z: 2\n  new: # why\n    x: 1 # one\n";
    assert_edit(text, |web| web.move_key("old", "spec.new"), moved);
    assert_eq!(edited(text, |web| vec![web.move_key("old", "spec")]), Err(Refusal::KeyExists));
}

#[test]
fn a_key_that_replaces_another_keeps_its_line() {
    let text = "n1: web\nspec:\n  'min': 2 # why\n  z: 2\n";
    let edits = |web: &Target| vec![web.remove("spec.min"), web.set("spec.max", 1)];
    assert_eq!(edited(text, edits), Ok(text.replace("min': 2", "max': 1")));
}

#[test]
fn a_new_list_is_indented_like_the_others() {
    let add = |web: &Target| web.append("new", Value::map([("k", 1.into())]));
    for (list, new) in [("l:\n- a\n", "new:\n- k: 1\n"), ("l:\n   - a\n", "new:\n   - k: 1\n")] {
        assert_edit(&format!("n1: web\n{list}"), add, &format!("n1: web\n{list}{new}"));
    }
}

#[test]
fn a_block_scalar_that_ends_the_file_gets_no_line_break() {
    let text = "n1: web\na:\n  b: |\n    text";
    assert_edit(text, |web| web.set("a.c", 1), &text.replace("  b:", "  c: 1\n  b:"));
}

#[test]
fn an_item_that_holds_the_target_is_edited_alone() {
    let web = "  - nodes:\n    - a\n    # why\n    id: web\n\n    z: 1\n";
    let text = format!("rules:\n  - {{id: a}}\n{web}  # next\n  - id: b\nlast: 1\n");
    let item = || KeyPath::from("rules").item("id", "web");
    assert_edit(&text, |it| it.remove(item()), &text.replace(web, ""));
    assert_edit(&text, |it| it.set(item().key("z"), 2), &text.replace("z: 1", "z: 2"));
    assert_edit(
        &text,
        |it| it.append(item().key("nodes"), "b"),
        &text.replace("- a\n", "- a\n    - b\n"),
    );
}

#[test]
fn other_documents_and_items_stay() {
    let text = "a: 1\n---\nkind: List\nitems:\n- {a: 1}\n- n1: web\n  a: 1\n- a: 1\n---\na: 1\n";
    assert_edit(text, |web| web.set("a", 2), &text.replace("web\n  a: 1", "web\n  a: 2"));
    let flow = "{kind: List, items: [{a: 1}, {n1: web, a: 1}]}";
    assert_edit(flow, |web| web.set("a", 2), &flow.replace("web, a: 1", "web, a: 2"));
    let add = |web: &Target| web.add_object(Value::map([("b", 2.into())]));
    assert_edit("n1: web\n---\nc: 3\n", add, "n1: web\n---\nb: 2\n---\nc: 3\n");
}

#[test]
fn what_an_anchor_shares_is_refused() {
    let text = "n1: web\na: &x {k: 1}\nb: *x\nc:\n  <<: *x\nd: &unused 1\ne: {f: &z 1}\ng: *z\n";
    for path in ["a.k", "b.k", "b", "c.k", "e"] {
        assert_eq!(edited(text, |web| vec![web.set(path, 2)]), Err(Refusal::Shared), "{path}");
    }
    assert_edit(text, |web| web.set("d", 2), &text.replace("unused 1", "unused 2"));
    let list = "kind: List\nitems:\n- {n1: web, a: &x 1}\n- {a: *x}\n";
    assert_eq!(edited(list, |web| vec![web.set("a", 2)]), Err(Refusal::Shared));
}

#[test]
fn sections_keep_their_other_lines() {
    let web = "node-affinity: web\n    nodes a:1,b\n    # why\n    strict 1\n";
    let other = "node-affinity: db\n\tnodes c\n";
    let text = &format!("{web}\n{other}");
    assert_edit(text, |web| web.set("nodes", Value::list(["a", "b"])), &text.replace("a:1", "a"));
    assert_edit(text, |web| web.append("nodes", "z"), &text.replace(",b", ",b,z"));
    assert_edit(text, |web| web.remove("strict"), &text.replace("    strict 1\n", ""));
    assert_edit(text, |web| web.set("disable", true), &format!("{web}    disable 1\n\n{other}"));
    assert_edit(text, |web| web.remove(""), other);
    let add = |web: &Target| web.add_section("node-affinity", "new", [("nodes", "d".into())]);
    assert_edit(text, add, &format!("{web}\nnode-affinity: new\n    nodes d\n\n{other}"));
    assert_eq!(edited(text, |web| vec![web.set("nodes", "a\nb")]), Err(Refusal::Unsupported));
}

#[test]
fn an_edit_of_an_item_never_goes_to_its_list() {
    // The alias makes the list one text, and the layout misreads an anchor in place of a key.
    let text = "&k: v\nitems:\n- b: &b 1\n- n1: web\n  a: 1\n  e: *b\nkind: List\n";
    assert_eq!(edited(text, |web| vec![web.remove("a")]), Err(Refusal::Unsupported));
    assert_eq!(edited(text, |web| vec![web.set("a", 2)]), Err(Refusal::Unsupported));
    let plain = text.replace("&k", "k");
    assert_edit(&plain, |web| web.set("a", 2), &plain.replace("a: 1", "a: 2"));
}

#[test]
fn an_object_is_read_again_with_the_spans_of_its_file() {
    for (text, keeps_spans) in [
        ("kind: PodList\nitems:\n- a: 0\n- a: 1\n  n1: web\n", true),
        ("kind: Pod\na: &x 1\nb: *x\nn1: web\n", false),
    ] {
        let (sources, id) = Sources::with_file("f", text);
        let at = text.find("n1").unwrap();
        let name = sources.file(id).span(at..text.len() - 1);
        let web = Target::object("web", name);
        let mut seen: Vec<(i64, String, Span)> = Vec::new();
        let read = |_: &Target, root: &Node| {
            let get = |key| root.get(key).unwrap();
            assert_eq!(get("a").span() < name, keeps_spans);
            seen.push((
                get("a").int().unwrap(),
                get("kind").str().unwrap().into(),
                get("n1").span(),
            ));
        };
        read_edited(&sources, &[web.set("a", 12345)], read).unwrap();
        assert_eq!(seen, [(12345, "Pod".to_owned(), name)]);
    }
}

fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
    property::some_value(&mut |count| random.usize(..count), depth)
}

/// A value somewhere inside of `value`, and the way to it.
fn random_place<'v>(
    random: &mut fastrand::Rng,
    path: KeyPath,
    value: &'v Value,
) -> (KeyPath, &'v Value) {
    let (path, inner) = match value {
        _ if random.usize(..4) == 0 => return (path, value),
        Value::Map(entries) if !entries.is_empty() => {
            let (key, inner) = &entries[random.usize(..entries.len())];
            (path.key(key), inner)
        }
        Value::List(items) if !items.is_empty() => {
            let index = random.usize(..items.len());
            (path.index(index), &items[index])
        }
        _ => return (path, value),
    };
    random_place(random, path, inner)
}

fn documents(text: &str) -> Vec<serde_json::Value> {
    let (sources, id) = Sources::with_file("f", text);
    let mut all = Vec::new();
    let visit = |document: crate::source::Document| {
        all.push(meaning::node_data(&document.root));
        Ok(())
    };
    for_each_document(sources.file(id), visit).unwrap();
    all
}

#[test]
fn an_edit_changes_only_its_key() {
    for seed in 0..1500 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let inner = random_value(random, 4);
        let object = Value::map([("name", "web".into()), ("spec", inner.clone()), ("z", 1.into())]);
        let indent = Indent { mapping: random.usize(2..5), list: random.usize(..5) };
        let commented = |line: String| if random.bool() { line + " # note" } else { line };
        let own = match seed % 4 {
            0 => object.one_line(crate::words::yaml_string),
            1 => object.one_line(crate::words::quoted),
            _ => object.yaml_lines(indent).into_iter().map(commented).join("\n"),
        };
        let (first, last) = if seed % 4 == 1 {
            ("{\"a\": 1}\n", "\n{\"a\": 2}")
        } else {
            ("a: 1\n---\n", "\n---\na: 2")
        };
        let line_break = if random.bool() { "\r\n" } else { "\n" };
        let before = format!("{first}{own}{last}").replace('\n', line_break);

        let (path, old) = random_place(random, "spec".into(), &inner);
        let new = random_value(random, 2);
        let is_key = matches!(path.steps().last(), Some(Step::Key(_)));
        let (path, operation) = match (random.usize(..4), old) {
            (0, _) => (path, Operation::Remove),
            (1, Value::List(_)) => (path, Operation::Append(new)),
            (1, Value::Map(_)) => (path.keys("new.inner"), Operation::Set(new)),
            (2, _) if is_key => (path, Operation::MoveTo("other.place".into())),
            _ => (path, Operation::Set(new)),
        };
        let edit = |web: &Target| {
            vec![Edit { target: web.clone(), path: path.clone(), operation: operation.clone() }]
        };
        let case = format!("seed {seed}: {operation:?} at {path} of\n{before}");
        let after = edited(&before, edit).unwrap_or_else(|refusal| panic!("{refusal:?}, {case}"));

        let mut expected = documents(&before);
        meaning::apply(&mut expected[1], path.steps(), &operation).unwrap();
        assert_eq!(documents(&after), expected, "{case}");
        let head = &before[..before.find("spec").unwrap() - 1].trim_end();
        assert!(after.starts_with(head), "{case}");
        assert!(after.ends_with(&last.replace('\n', line_break)), "{case}");
        assert_eq!(after.matches('\n').count(), after.matches(line_break).count(), "{case}");
        if matches!(operation, Operation::Append(_) | Operation::MoveTo(_))
            && !before.contains("{}")
        {
            assert_eq!(after.matches("# note").count(), before.matches("# note").count(), "{case}");
        }
    }
}

const RARE_SYNTAX: [&str; 6] = [
    "metadata: {name: a}\nspec:\n  a: &x {k: [1, 2]}\n  b: *x\n  c:\n    <<: *x\n    d: !!str 1\n",
    "%YAML 1.1\n---\nmetadata:\n  name: a\nspec:\n  t: |+\n    x: 1\n\n  u: >-\n    a\n    # b\n  v: a\n    b\n...\n",
    "kind: List\nitems:\n- metadata: {name: a}\n  spec:\n    l:\n    - - 1\n      - 2\n    -\n    - k:\n- metadata: {name: b}\n  spec: ~",
    "metadata: {name: a}\nspec: {\n  'k': 1, # one\n  \"é\": [a, {b: c},],\n  e: {},\n}\n---\n# none\n---\nmetadata: {name: b}\n",
    "{\"kind\": \"List\", \"items\": [\n\t{\"metadata\": {\"name\": \"a\"},\n\t \"spec\": {\"l\": [1, null], \"k\":\"\\\"\"}}]}",
    "  metadata:\n    name: a\n  spec:\n    k: 1\n    k: 2\n    ? q\n    : 3\n    'r': \"a\n      b\"\n",
];

/// With a few characters dropped or added.
fn mutated(text: &str, choose: property::Choose) -> String {
    let parts = [
        " ", "\n", "\r", "- ", ": ", "#", ",", "'", "\"", "[", "{", "}", "|", "&x ", "*x", "é",
        "{{",
    ];
    let mut text = text.to_owned();
    for _ in 0..choose(3) {
        let at = text.floor_char_boundary(choose(text.len()));
        match parts.get(choose(2 * parts.len())) {
            Some(part) => text.insert_str(at, part),
            None => drop(text.remove(at)),
        }
    }
    text
}

#[test]
fn an_edit_to_rare_syntax_is_refused_or_changes_only_its_key() {
    let rules =
        "# top\nnode-affinity: a\nnodes x\n\n\tstrict\n \n  vm: 1\n\t# why\n\tstate on \nct: 2";
    let mut applied = [0, 0];
    for seed in 0..3000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let choose: property::Choose = &mut |count| random.usize(..count);
        let line_break = ["\n", "\r\n"][choose(2)];
        let file = |text: String| Sources::with_file("f", &text.replace('\n', line_break));
        let (sources, id) = file(mutated(RARE_SYNTAX[choose(RARE_SYNTAX.len())], choose));
        applied[0] += usize::from(property::check_document_edit(sources.file(id), choose));
        let (sources, id) = file(mutated(rules, choose));
        applied[1] += usize::from(property::check_section_edit(sources.file(id), choose));
    }
    assert!(applied.iter().all(|&count| count > 500), "{applied:?}");
}
