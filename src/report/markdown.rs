//! The check reference, which is `docs/checks.md`.

use itertools::Itertools;

use crate::finding::{Catalogue, Entry, Example};

pub fn reference(catalogue: &Catalogue) -> String {
    let row = |entry: &Entry| {
        let (code, severity) = (entry.code, entry.severity().name());
        format!(
            "| [`{code}`](#{code}) | {severity} | {} | {} |",
            entry.platforms(),
            entry.summary()
        )
    };
    format!(
        "# Checks\n\n\
         This page is the output of `ha-rules explain --format markdown`. \
         Tests lint every example on it.\n\n\
         | Code | Severity | Platform | Fires when |\n| --- | --- | --- | --- |\n{}\n\n{}",
        catalogue.entries().iter().map(row).join("\n"),
        catalogue.entries().iter().map(check).join("\n"),
    )
}

pub fn check(entry: &Entry) -> String {
    let sections = entry.docs.iter().map(|(platform, doc)| {
        format!(
            "**{platform}, {}.** {}.\n\n{}\n\n<details><summary>Example</summary>\n\n{}\n{}\n</details>\n",
            doc.severity.name(),
            doc.summary,
            doc.explanation.trim(),
            example("Bad", &doc.bad),
            example("Good", &doc.good),
        )
    });
    format!("## {}\n\n{}", entry.code, sections.format("\n"))
}

fn example(title: &str, example: &Example) -> String {
    let files = example.files.iter().map(|(name, text)| {
        let language = if name.ends_with(".yaml") { "yaml" } else { "text" };
        format!("```{language}\n# {name}\n{}\n```\n", text.trim_matches('\n'))
    });
    format!("{title}, with `{}`:\n\n{}", example.command(), files.format("\n"))
}
