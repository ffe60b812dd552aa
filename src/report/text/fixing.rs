//! What `lint --fix` changed, and what it left.

use indexmap::IndexMap;
use itertools::Itertools;

use super::page::{Look, Page, Tone};
use crate::edit::EditedFile;
use crate::finding::{Applied, Fixing, Skipped};
use crate::report::fixing::{instead, reason};
use crate::report::unified_diff::hunks;
use crate::words;

/// Values and patches that are drawn unless `--full` is given.
const MOST_OVERRIDES: usize = 20;

/// For standard error. `inexact` names the files that a printed diff does not apply to.
pub fn fixing(fixing: &Fixing, inexact: &[String], look: Look) -> String {
    let mut page = Page::new(look);
    draw(&mut page, fixing);
    if !inexact.is_empty() {
        let note = format!(
            "`patch` cannot apply the diff to {}: it has `…` for each value that may be secret, \
             and is UTF-8 with LF or CRLF line ends. --fix keeps all those as they are.",
            words::list(inexact)
        );
        page.gap();
        page.paragraph("note: ", &note);
    }
    page.finish()
}

pub(super) fn draw(page: &mut Page, Fixing { is_dry_run, applied, skipped, files }: &Fixing) {
    let (findings, in_files) =
        (words::count(applied.len(), "finding"), words::count(files.len(), "file"));
    match (applied.len(), is_dry_run) {
        (0, _) if skipped.is_empty() => page.heading(Tone::Plain, "Nothing to fix automatically."),
        (0, _) => page.heading(Tone::Plain, "No file was changed."),
        (_, true) => page.heading(Tone::Plain, &format!("Would fix {findings} in {in_files}:")),
        (_, false) => page.heading(Tone::Good, &format!("Fixed {findings} in {in_files}:")),
    }
    let rows = applied.iter().map(|Applied { code, subjects, files }| {
        vec![(*code).into(), words::list(subjects).into(), words::list(files).into()]
    });
    page.table(&["Check", "Subject", "File"], rows);
    if !is_dry_run && !files.is_empty() {
        page.gap();
        let rows =
            files.iter().map(|it| vec![it.name.clone().into(), page.list(changes(it)).into()]);
        page.table(&["File", "Changed lines"], rows.collect_vec().into_iter());
    }

    let mut by_reason = IndexMap::<_, Vec<_>>::new();
    skipped.iter().for_each(|it| by_reason.entry((it.code, &it.reason)).or_default().push(it));
    let most = if page.look.full { usize::MAX } else { MOST_OVERRIDES };
    for ((code, why), all) in by_reason {
        let subjects = page.list(all.iter().filter_map(|it| it.subjects.first().cloned()).unique());
        page.gap();
        page.paragraph("not fixed: ", &format!("{code} on {subjects}: {}.", reason(why)));
        let changes = all.iter().filter_map(|Skipped { instead, .. }| instead.as_ref());
        let mut changes = changes.map(instead).unique();
        for (place, yaml) in changes.by_ref().take(most) {
            page.paragraph("  help: ", &format!("{place}:"));
            page.verbatim("      ", &yaml);
        }
        page.more(changes.count());
    }
}

/// In the numbers of the new text.
fn changes(file: &EditedFile) -> impl Iterator<Item = String> {
    hunks(file).into_iter().map(|hunk| match &hunk.lines {
        [old, new] if new.is_empty() => format!("{} removed after {}", old.len(), new.start),
        [_, new] if new.len() == 1 => new.end.to_string(),
        [_, new] => format!("{}-{}", new.start + 1, new.end),
    })
}
