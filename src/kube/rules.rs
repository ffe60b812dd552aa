//! The answer of `rules`: required affinity and anti-affinity, and what follows from the two.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::pod_sets::{Aim, Link, PodRule, PodSets, SetId};
use super::state::Cluster;
use crate::answer::{Origin, Rule, RuleKind, RuleSet};
use crate::finding::{KubeNote, Notes};
use crate::source::{Result, limits};

/// Terms that match many workloads make a rule for each pair. Past this many, nobody reads them.
const MOST_RULES: usize = 200_000;

/// A term, with the set that carries it.
type Source<'a> = (SetId, &'a PodRule);

/// What a rule asks: its aim, its key and its sorted members.
type Demand<'a> = (Aim, &'a str, Vec<SetId>);

struct RuleTable<'a> {
    sets: &'a PodSets,
    /// Terms that ask for the same are one rule.
    rules: IndexMap<Demand<'a>, (Origin, Vec<Source<'a>>)>,
}

pub fn in_force(mut cluster: Cluster, notes: &mut Notes) -> Result<RuleSet> {
    let sets = PodSets::new(&mut cluster);
    let mut table = RuleTable { sets: &sets, rules: IndexMap::new() };
    table.declare_together(notes);
    table.declare_apart()?;
    table.infer()?;
    if sets.iter().flat_map(|(_, set)| &set.rules).any(|rule| !rule.hard || rule.aim == Aim::Spread)
    {
        notes.add(KubeNote::SoftRulesNotListed);
    }
    let rules = table.rules.iter().map(|((aim, key, members), (origin, sources))| {
        let topology = Some((*key).to_owned());
        let from = sources.iter().map(|&source| table.id(source)).unique().collect_vec();
        let members = sets.names(members.iter().copied());
        let (kind, word) = match aim {
            Aim::Together => (RuleKind::Together { topology }, "together"),
            _ => (RuleKind::Apart { topology }, "apart"),
        };
        let (id, derived_from) = match origin {
            Origin::Declared => (from[0].clone(), Vec::new()),
            _ => (format!("{word}:{key}:{}", members.join("+")), from),
        };
        let spans = sources.iter().map(|(_, rule)| rule.term.span).unique().collect();
        Rule { id, kind, members, origin: *origin, derived_from, spans, comment: None }
    });
    let mut rules = rules.collect_vec();
    let mut uses = FxHashMap::<_, u32>::default();
    for rule in &mut rules {
        let nth = *uses.entry(rule.id.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        if nth > 1 {
            rule.id = format!("{}.{nth}", rule.id);
        }
    }
    Ok(RuleSet { rules, dropped: Vec::new() })
}

impl<'a> RuleTable<'a> {
    /// `deployment/shop/web#anti-affinity-1` is the first required anti-affinity term of that workload.
    fn id(&self, (set, rule): Source) -> String {
        let at = self.sets[set].required(rule.aim).position(|other| std::ptr::eq(other, rule));
        let kind = if rule.aim == Aim::Together { "affinity" } else { "anti-affinity" };
        format!("{}#{kind}-{}", self.sets[set].name, at.unwrap_or(0) + 1)
    }

    fn add(
        &mut self,
        aim: Aim,
        key: &'a str,
        members: &[SetId],
        origin: Origin,
        from: &[Source<'a>],
    ) {
        let members = members.iter().copied().sorted().dedup().collect();
        let (first, sources) =
            self.rules.entry((aim, key, members)).or_insert((origin, Vec::new()));
        if sources.is_empty() || (*first, origin) == (Origin::Declared, Origin::Declared) {
            sources.extend(from);
        }
    }

    fn within_limit(&self) -> Result<()> {
        if self.rules.len() > MOST_RULES {
            return Err(limits::passed("the number of Kubernetes rules", MOST_RULES));
        }
        Ok(())
    }

    fn declare_together(&mut self, notes: &mut Notes) {
        let (sets, mut open) = (self.sets, Vec::new());
        for (id, set) in sets.iter() {
            for rule in set.required(Aim::Together) {
                match sets.partners(id).exactly_one() {
                    Ok(to) => self.add(
                        Aim::Together,
                        rule.key(),
                        &[id, to],
                        Origin::Declared,
                        &[(id, rule)],
                    ),
                    Err(_) => open.push(id),
                }
            }
        }
        notes.about(KubeNote::AffinityWithoutGroup, sets.names(open));
    }

    /// Sets that all carry one term, and match it, are one rule. Otherwise only pairs are apart.
    fn declare_apart(&mut self) -> Result<()> {
        let sets = self.sets;
        let terms =
            sets.iter().flat_map(|(id, set)| set.required(Aim::Apart).map(move |rule| (id, rule)));
        let mut alike = IndexMap::<_, Vec<Source>>::new();
        terms.for_each(|(id, rule)| {
            alike.entry((rule.query, rule.key())).or_default().push((id, rule))
        });
        for ((_, key), carriers) in alike {
            let mutual =
                carriers.iter().copied().filter(|(id, rule)| rule.selects(*id)).collect_vec();
            let members = mutual.iter().map(|&(id, _)| id).collect_vec();
            if !members.is_empty() {
                self.add(Aim::Apart, key, &members, Origin::Declared, &mutual);
            }
            let inside = |id: &SetId| members.binary_search(id).is_ok();
            let all = &carriers[0].1.selected;
            let outside = all.iter().copied().filter(|id| !inside(id)).collect_vec();
            for &(id, rule) in &carriers {
                for &other in if inside(&id) { &outside[..] } else { all } {
                    self.add(Aim::Apart, key, &[id, other], Origin::Declared, &[(id, rule)]);
                }
                self.within_limit()?;
            }
        }
        Ok(())
    }

    /// A set is together with all that its chain leads to, and so apart from what they are apart from.
    fn infer(&mut self) -> Result<()> {
        let sets = self.sets;
        let mut apart = FxHashMap::<_, Vec<usize>>::default();
        for (at, (_, key, members)) in
            self.rules.keys().enumerate().filter(|(_, it)| it.0 == Aim::Apart)
        {
            members.iter().for_each(|&member| apart.entry((*key, member)).or_default().push(at));
        }
        let starts = sets
            .iter()
            .flat_map(|(id, set)| set.required(Aim::Together).map(move |rule| (id, rule.key())));
        let chains = starts
            .unique()
            .map(|(id, key)| (id, key, sets.chain(id, |other| other == key)))
            .collect_vec();
        self.merge(&chains);
        for (id, key, chain) in &chains {
            for (length, link) in (1..).zip(chain).filter(|(_, link)| link.to != *id) {
                for &at in apart.get(&(*key, link.to)).into_iter().flatten() {
                    let Some(((.., members), (_, terms))) = self.rules.get_index(at) else {
                        continue;
                    };
                    let from =
                        sources(&chain[..length]).chain(terms.first().copied()).collect_vec();
                    let others =
                        members.iter().copied().filter(|other| ![link.to, *id].contains(other));
                    for other in others.collect_vec() {
                        self.add(Aim::Apart, key, &[*id, other], Origin::Implicit, &from);
                    }
                    self.within_limit()?;
                }
            }
        }
        Ok(())
    }

    /// Chains that meet in one domain are one group. Any other is a group from its head on.
    fn merge(&mut self, chains: &[(SetId, &'a str, Vec<Link<'a>>)]) {
        let followed: FxHashSet<_> = (chains.iter())
            .filter_map(|(id, key, chain)| {
                chain.first().filter(|link| link.to != *id).map(|link| (*key, link.to))
            })
            .collect();
        let mut groups = IndexMap::<_, Vec<Link>>::new();
        for (id, key, chain) in chains {
            match self.sets.gathering(*id, chain).filter(|(_, links)| !links.is_empty()) {
                Some((meeting, _)) => groups.entry((*key, meeting)).or_default().extend(chain),
                None if followed.contains(&(*key, *id)) => {}
                None => groups.entry((*key, *id)).or_default().extend(chain),
            }
        }
        for ((key, _), links) in groups.into_iter().filter(|(_, links)| links.len() > 1) {
            let members = links.iter().flat_map(|link| [link.from, link.to]).collect_vec();
            self.add(Aim::Together, key, &members, Origin::Merged, &sources(&links).collect_vec());
        }
    }
}

fn sources<'a>(links: &[Link<'a>]) -> impl Iterator<Item = Source<'a>> {
    links.iter().map(|link| (link.from, link.rule))
}
