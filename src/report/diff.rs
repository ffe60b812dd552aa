//! The words for `diff` that every format shares.

use indexmap::IndexMap;
use itertools::Itertools;

use super::notes::Wording;
use super::{cause, impact};
use crate::diff::{Diff, Difference, DifferenceKind, GradeChange, NoLongerChecked};
use crate::finding::{Finding, Label, Notes, Severity};
use crate::source::Sources;
use crate::triage::Triaged;
use crate::verify::Grade;
use crate::words;

/// All that `diff` has to say, in any format.
pub struct DiffReport<'a> {
    pub diff: &'a Diff,
    /// The paths and flags that name the new side, ready for a shell.
    pub input: &'a str,
    pub sources: &'a Sources,
    pub notes: &'a Notes,
}

impl DiffReport<'_> {
    /// The last line.
    pub fn summary(&self) -> String {
        let diff = self.diff;
        let worse = diff
            .worse
            .iter()
            .map(|it| &it.id)
            .chain(diff.no_longer_checked.iter().map(|it| &it.id));
        let new = |severity| diff.findings.new.iter().filter(|it| it.severity == severity).count();
        let age = if diff.is_base_unreadable { "" } else { "new " };
        let counted = |parts: &[(usize, &str, &str)]| {
            let parts = parts.iter().filter(|part| part.0 > 0);
            parts.map(|(count, noun, rest)| words::count(count, noun) + rest).join(", ")
        };
        let bad = counted(&[
            (worse.unique().count(), "service", " worse"),
            (new(Severity::Error), &format!("{age}error"), ""),
            (new(Severity::Warning), &format!("{age}warning"), ""),
        ]);
        let good = counted(&[
            (diff.better.iter().map(|it| &it.id).unique().count(), "service", " better"),
            (diff.findings.fixed.len(), "finding", " fixed"),
            (diff.findings.known, "finding", " as before"),
        ]);
        let bad = match (&bad[..], diff.is_base_unreadable) {
            ("", true) => "The base could not be read. The new side has no findings".to_owned(),
            (_, true) => format!("The base could not be read. The new side has {bad}"),
            ("", _) if self.notes.unchecked().len() > 0 => {
                "Nothing that was checked is worse".into()
            }
            ("", _) => "Nothing is worse".to_owned(),
            _ => bad,
        };
        if good.is_empty() { format!("{bad}.") } else { format!("{bad}; {good}.") }
    }

    /// `app.yaml:7:3: spec.replicas of deployment/web goes from 2 to 1`
    pub fn difference(&self, difference: &Difference) -> String {
        let side = if difference.kind == DifferenceKind::Removed { " in the base" } else { "" };
        format!(
            "{}{side}: {}",
            self.sources.file_line_and_column(difference.span),
            what(difference)
        )
    }

    /// For the formats that know only findings: all that is worse, and then the new findings.
    pub fn as_findings(&self) -> Triaged {
        let worse = by_service(&self.diff.worse).into_iter().map(|changes| {
            let GradeChange { id, example, causes, platform, environments, .. } = changes[0].1;
            let label = |it: &Difference| Label { span: it.span, text: what(it) };
            let loss = example.loss.iter().flat_map(|loss| cause::places(&loss.cause));
            let mut labels = causes.iter().take(1).map(label).collect_vec();
            labels.extend(loss.map(|(span, text)| Label { span, text }));
            let mut details = vec![format!("Effect: {}.", impact::effect(*platform, example))];
            details.extend(
                example.loss.iter().map(|it| format!("Cause: {}.", cause::summary(&it.cause))),
            );
            if let [only] = &causes[..] {
                details.push(format!("Change: {}.", what(only)));
            }
            Finding {
                labels,
                details,
                environments: environments.clone(),
                help: "`ha-rules impact` on the new side proposes fixes".to_owned(),
                ..Finding::error("worse-impact", heading(&changes, self.notes))
                    .subject(id)
                    .subjects(environments)
            }
        });
        let unchecked = self.diff.no_longer_checked.iter().map(|it| Finding {
            labels: Vec::from_iter(it.entry.span.map(|span| Label { span, text: String::new() })),
            environments: it.environments.clone(),
            help: Wording::from(&it.entry.reason).help,
            ..Finding::error("no-longer-checked", format!("{} is no longer checked", it.id))
                .subject(&it.id)
                .subjects(&it.environments)
                .detail(why_unchecked(it))
        });
        let findings = worse.chain(unchecked).chain(self.diff.findings.new.iter().cloned());
        Triaged { findings: findings.collect(), ..Triaged::default() }
    }
}

/// The changes of one service that share their environments and cause, each with its position.
pub fn by_service(changes: &[GradeChange]) -> Vec<Vec<(usize, &GradeChange)>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (position, change) in changes.iter().enumerate() {
        let cause = (change.causes.len(), change.causes.first().map(|it| it.span));
        groups
            .entry((&change.id, &change.environments, cause))
            .or_default()
            .push((position, change));
    }
    groups.into_values().collect()
}

/// `deployment/shop/api goes from ok to down if a node fails, or a zone fails`
pub fn heading(changes: &[(usize, &GradeChange)], notes: &Notes) -> String {
    let moves = changes.iter().map(|it| it.1).chunk_by(|it| (it.before, it.after));
    let moves = moves.into_iter().map(|((before, after), changes)| {
        let changes = changes.collect_vec();
        let grades = match before {
            Some(before) => format!("goes from {} to {}", before.name(), after.name()),
            None => format!("is new, and {}", after.name()),
        };
        if changes.iter().all(|it| it.example.run.events.is_empty()) {
            return format!("{grades} before anything fails");
        }
        let when = changes.iter().map(|it| impact::when(it.platform, it.column));
        format!("{grades} if {}", when.format(", or "))
    });
    format!("{} {}", notes.titled(&changes[0].1.id), moves.format("; it "))
}

pub fn before(change: &GradeChange) -> &'static str {
    change.before.map_or("new", Grade::name)
}

/// `` `spec.replicas` of deployment/web goes from 2 to 1 ``
pub fn what(Difference { kind, object, field, before, after, .. }: &Difference) -> String {
    let subject = match (&field[..], object) {
        ("", Some(object)) => object.clone(),
        ("", None) => "this".to_owned(),
        (field, Some(object)) => format!("`{field}` of {object}"),
        (field, None) => format!("`{field}`"),
    };
    match (kind, before, after) {
        (_, Some(before), Some(after)) => format!("{subject} goes from {before} to {after}"),
        (DifferenceKind::Added, _, Some(after)) => format!("{subject} is set to {after}"),
        (DifferenceKind::Added, ..) => format!("{subject} is added"),
        (DifferenceKind::Removed, ..) => format!("{subject} is removed"),
        (DifferenceKind::Changed, ..) => format!("{subject} is changed"),
    }
}

pub fn why_unchecked(NoLongerChecked { id, entry, .. }: &NoLongerChecked) -> String {
    let reason = Wording::from(&entry.reason).reason;
    match *id == entry.id {
        true => format!("{reason}."),
        false => format!("It is gone from what was checked, and may be in {}. {reason}.", entry.id),
    }
}

pub fn unchanged(diff: &Diff) -> Option<String> {
    let names = words::list(&diff.unchanged);
    (!names.is_empty()).then(|| format!("The same on both sides, and not judged: {names}."))
}
