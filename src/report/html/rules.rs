//! The page of `rules`.

use askama::Template;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::chip::Palette;
use super::diagram::Diagram;
use super::frame::{self, Context, Frame, Tone};
use super::rule_list::{self, RuleItem};
use crate::answer::{DroppedRule, Origin, Rule, RuleKind, RuleSet};
use crate::finding::Finding;
use crate::solve::Groups;
use crate::source::Result;
use crate::words;

/// What the rules of each section may weigh, counted in chips.
const GROUP_BUDGET: usize = 4000;
const NODE_RULE_BUDGET: usize = 2000;
const MOST_DROPPED: usize = 500;

#[derive(Template)]
#[template(path = "rules.html")]
struct Page<'a> {
    frame: Frame<'a>,
    dropped: Vec<Dropped<'a>>,
    rule_groups: Vec<RuleGroup<'a>>,
    node_rules: Vec<RuleItem<'a>>,
    /// What was left out, if anything was.
    summary: Option<String>,
}

/// Rules that are connected through their members.
struct RuleGroup<'a> {
    items: Vec<RuleItem<'a>>,
    diagram: Option<Diagram<'a>>,
}

/// Rules that are dropped for the same causes.
struct Dropped<'a> {
    /// Each rule's id and place.
    rules: Vec<(&'a str, String)>,
    /// Each check that drops them, with what it found.
    causes: Vec<(&'static str, Option<&'a Finding>)>,
}

/// `findings` word the causes of dropped rules.
pub fn rules(set: &RuleSet, findings: &[Finding], context: Context) -> Result<String> {
    let palette = Palette::new([], set, context.notes);
    let items = |rules: Vec<_>, budget: &mut usize| {
        let fitting = rule_list::fitting(rules, budget).into_iter();
        fitting.map(|rule| RuleItem::new(rule, context.sources, &palette)).collect_vec()
    };
    let (on_nodes, related): (Vec<_>, Vec<_>) =
        set.rules.iter().partition(|rule| matches!(rule.kind, RuleKind::Nodes { .. }));
    let node_rules = items(on_nodes, &mut context.limit(NODE_RULE_BUDGET));
    let mut budget = context.limit(GROUP_BUDGET);
    let rule_groups = connected(&related).into_iter().filter_map(|rules| {
        let size = rules.len();
        let items = items(rules, &mut budget);
        let diagram = if items.len() == size { Diagram::new(&items) } else { None };
        (!items.is_empty()).then_some(RuleGroup { items, diagram })
    });
    let rule_groups = rule_groups.collect_vec();
    let listed = &set.dropped[..set.dropped.len().min(context.limit(MOST_DROPPED))];
    let in_groups: usize = rule_groups.iter().map(|group| group.items.len()).sum();
    let omitted = set.rules.len() + set.dropped.len() - in_groups - node_rules.len() - listed.len();

    let in_force = format!("{} in force", words::count(set.rules.len(), "rule"));
    let (tone, headline) = match set.dropped.len() {
        0 => (Tone::Good, in_force),
        dropped => (Tone::Doubtful, format!("{in_force}, {dropped} dropped")),
    };
    frame::render(&Page {
        frame: Frame::new("rules", tone, headline, context),
        dropped: dropped(listed, findings, context),
        rule_groups,
        node_rules,
        summary: (omitted > 0).then(|| format!("It leaves out {}.", words::count(omitted, "rule"))),
    })
}

/// Declared rules come before those that follow from them.
fn connected<'a>(rules: &[&'a Rule]) -> Vec<Vec<&'a Rule>> {
    let mut ids = IndexSet::new();
    let members =
        |rule: &&'a Rule| rule.members.iter().map(|id| ids.insert_full(id).0).collect_vec();
    let groups = Groups::new(rules.iter().map(members));
    let rule_groups = groups.all().iter().map(|group| {
        let rules = group.sets.iter().map(|&set| rules[set]);
        rules.sorted_by_key(|rule| rule.origin == Origin::Implicit).collect()
    });
    rule_groups.collect()
}

fn dropped<'a>(
    rules: &'a [DroppedRule],
    findings: &'a [Finding],
    context: Context,
) -> Vec<Dropped<'a>> {
    let by_subject = findings.iter().enumerate().rev().flat_map(|(index, finding)| {
        finding.subjects.iter().map(move |subject| ((finding.code, subject), index))
    });
    let found: FxHashMap<_, _> = by_subject.collect();
    let mut by_causes: IndexMap<Vec<_>, Vec<_>> = IndexMap::new();
    for rule in rules {
        let causes = rule.codes.iter().map(|&code| (code, found.get(&(code, &rule.id)).copied()));
        let place = context.sources.file_and_line(rule.span);
        by_causes.entry(causes.collect()).or_default().push((&rule.id[..], place));
    }
    let rows = by_causes.into_iter().map(|(causes, rules)| {
        let causes = causes.into_iter().map(|(code, index)| (code, index.map(|i| &findings[i])));
        Dropped { rules, causes: causes.collect() }
    });
    rows.collect()
}
