//! The list of checks, and one check in full.

use super::page::{Cell, Look, Page, Tone};
use crate::finding::{Catalogue, Entry, Example};

pub fn check_list(catalogue: &Catalogue, look: Look) -> String {
    let mut page = Page::new(Look { full: true, ..look });
    let row = |entry: &Entry| -> Vec<Cell> {
        vec![entry.code.into(), entry.severity().name().into(), entry.summary().into()]
    };
    page.table(&["CODE", "SEVERITY", "FIRES WHEN"], catalogue.entries().iter().map(row));
    page.gap();
    page.paragraph("", "`ha-rules explain CODE` says more, with examples.");
    page.finish()
}

pub fn explain(entry: &Entry, look: Look) -> String {
    let mut page = Page::new(look);
    for (platform, doc) in &entry.docs {
        page.heading(Tone::Plain, &format!("{} ({platform}, {})", doc.code, doc.severity.name()));
        page.paragraph("", &format!("{}.", doc.summary));
        for paragraph in doc.explanation.trim().split("\n\n") {
            page.gap();
            draw_paragraph(&mut page, paragraph);
        }
        draw_example(&mut page, Tone::Bad, "Bad", &doc.bad);
        draw_example(&mut page, Tone::Good, "Good", &doc.good);
    }
    page.finish()
}

/// Markdown's line breaks mean nothing, except before an item of a list.
fn draw_paragraph(page: &mut Page, markdown: &str) {
    for (index, item) in format!("\n{markdown}").split("\n- ").enumerate() {
        let text = item.split_whitespace().collect::<Vec<_>>().join(" ");
        if !text.is_empty() {
            page.paragraph(if index == 0 { "" } else { "- " }, &text);
        }
    }
}

fn draw_example(page: &mut Page, tone: Tone, title: &str, example: &Example) {
    page.heading(tone, &format!("{title}, with `{}`:", example.command()));
    for (name, text) in example.files {
        page.gap();
        page.paragraph("    # ", name);
        page.verbatim("    ", text);
    }
}
