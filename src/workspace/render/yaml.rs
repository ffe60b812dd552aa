//! Writes trees as YAML with one value a line, so that a line's number tells its value.

use super::tree::{Data, Tree};
use crate::words::yaml_string;

pub fn text<'a>(documents: impl IntoIterator<Item = &'a Tree>) -> String {
    let mut out = String::new();
    documents.into_iter().for_each(|document| write(document, &mut out, &mut |_| {}));
    out
}

/// Appends one document, and calls `on_line` with the value of each line.
pub fn write<'a>(document: &'a Tree, out: &mut String, on_line: &mut impl FnMut(&'a Tree)) {
    line("---", document, 0, out, on_line);
}

fn line<'a>(
    lead: &str,
    tree: &'a Tree,
    depth: usize,
    out: &mut String,
    on_line: &mut impl FnMut(&'a Tree),
) {
    let value = match &tree.data {
        Data::Null => " null".to_owned(),
        Data::Text(text) => format!(" {}", yaml_string(text)),
        Data::List(items) => if items.is_empty() { " []" } else { "" }.to_owned(),
        Data::Map(entries) => if entries.is_empty() { " {}" } else { "" }.to_owned(),
        _ => format!(" {}", tree.scalar().unwrap_or_default()),
    };
    out.extend(std::iter::repeat_n("  ", depth.saturating_sub(1)).chain([lead, &value, "\n"]));
    on_line(tree);
    tree.items().iter().for_each(|item| line("-", item, depth + 1, out, on_line));
    for (key, value) in tree.entries() {
        line(&format!("{}:", yaml_string(key)), value, depth + 1, out, on_line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back_the_same() {
        let written = "a: [1, 1.5, '1', no, 'no', [], {}, ~, [x, {'k: y': \"two\\nlines\"}]]";
        let parse = |text: &str| Tree::parse_output(text).unwrap().remove(0).0;
        assert!(parse(&text([&parse(written)])) == parse(written));
    }
}
