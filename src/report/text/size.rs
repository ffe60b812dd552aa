//! The number of nodes that is needed, and what breaks with one fewer.

use super::page::{Look, Page, Tone};
use super::verify::{draw_cause, draw_group, tone};
use crate::finding::Notes;
use crate::report::{size as wording, verdict};
use crate::size::{Answer, Shortfall, Size};
use crate::source::Sources;
use crate::verify::Verdict;

/// How many causes are shown unless `--full` is given.
const MOST_GROUPS: usize = 3;

pub fn size(size: &Size, sources: &Sources, notes: &Notes, look: Look) -> String {
    let mut page = Page::new(look);
    let answer = size.needed().map(|count| wording::nodes(size, count));
    let answer = answer.unwrap_or_else(|| "no number of nodes".to_owned());
    let verb = if size.verdict() == Verdict::Unknown { "may" } else { "will" };
    page.heading(tone(size.verdict()), &format!("{}: {answer} {verb} do", size.platform));
    if let Answer::Needed { verified, .. } = &size.answer {
        page.paragraph("  ", &verdict::statement(&verified.result, &size.question));
        verdict::undecided(&verified.result, &size.question)
            .iter()
            .for_each(|it| page.paragraph("  ", it));
    }
    wording::sentences(size).iter().for_each(|sentence| page.paragraph("  ", sentence));
    if let Some((count, shortfall)) = &size.shortfall {
        let heading = format!("What breaks with {}, and why", wording::nodes(size, *count));
        page.heading(Tone::Plain, &heading);
        match shortfall {
            Shortfall::DropsRule(cause) => draw_cause(&mut page, cause, sources),
            Shortfall::Fails(verified) => {
                let groups = verified.result.groups();
                let shown = if look.full { groups.len() } else { MOST_GROUPS };
                groups.iter().take(shown).for_each(|it| draw_group(&mut page, it, sources, notes));
                page.more(groups.len().saturating_sub(shown));
                page.ties(shortfall.counterexample().map_or(&[], |it| &it.choices));
            }
        }
    }
    page.notes(notes);
    page.heading(tone(size.verdict()), &wording::summary(size));
    page.finish()
}
