//! Matches selectors with labels in both directions, without trying every pair.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::meta::{Labels, Operator, Requirement, Selector, Text};

/// Which pods a rule is about. Cheap to copy, since each copy of a cluster has every filter twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodFilter {
    /// Sorted; `None` is every namespace.
    namespaces: Option<Arc<[Text]>>,
    requirements: Arc<[Requirement]>,
}

fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> Arc<[T]> {
    items.into_iter().sorted().dedup().collect()
}

impl PodFilter {
    pub fn new(namespaces: Option<Vec<Text>>, selector: &Selector) -> Self {
        let requirements = selector.requirements.iter().map(|rule| rule.value.clone());
        Self { namespaces: namespaces.map(sorted_set), requirements: sorted_set(requirements) }
    }

    pub fn in_namespace(namespace: &Text, selector: &Selector) -> Self {
        Self::new(Some(vec![namespace.clone()]), selector)
    }

    pub fn nothing() -> Self {
        Self { namespaces: Some(Arc::default()), requirements: Arc::default() }
    }

    /// The pods that pass both filters.
    pub fn and(self, other: Self) -> Self {
        let namespaces = match (self.namespaces, other.namespaces) {
            (Some(mine), Some(theirs)) => Some(
                mine.iter().filter(|name| theirs.binary_search(name).is_ok()).cloned().collect(),
            ),
            (mine, theirs) => mine.or(theirs),
        };
        let requirements = self.requirements.iter().chain(other.requirements.iter()).cloned();
        Self { namespaces, requirements: sorted_set(requirements) }
    }

    pub fn matches(&self, namespace: &Text, labels: &Labels) -> bool {
        self.namespaces.as_ref().is_none_or(|names| names.binary_search(namespace).is_ok())
            && self.requirements.iter().all(|rule| rule.matches(labels))
    }

    /// The shelves on which all pods that meet `rule` lie; without a rule, all pods in reach.
    fn shelves(&self, rule: Option<&Requirement>) -> Vec<Shelf> {
        let namespaces = match &self.namespaces {
            Some(names) => names.iter().cloned().map(Some).collect(),
            None => vec![None],
        };
        let labels = match rule {
            Some(rule) => {
                rule.values.iter().map(|value| Some((rule.key.clone(), value.clone()))).collect()
            }
            None => vec![None],
        };
        itertools::iproduct!(namespaces, labels).collect()
    }
}

/// A namespace and a label, either of which may be "any".
type Shelf = (Option<Text>, Option<(Text, Text)>);

/// Sets of labels and filters, each known by the order in which it was added.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    labelled: Vec<(Text, Labels)>,
    filters: Vec<PodFilter>,
    shelves: FxHashMap<Shelf, Shelved>,
}

#[derive(Clone, Debug, Default)]
struct Shelved {
    labelled: Vec<usize>,
    filters: Vec<usize>,
}

impl Matcher {
    /// The filters that match these labels, in order.
    pub fn filters_matching(&self, namespace: &Text, labels: &Labels) -> Vec<usize> {
        let near = shelves_of(namespace, labels).filter_map(|shelf| self.shelves.get(&shelf));
        let mut found: Vec<usize> = near.flat_map(|shelved| &shelved.filters).copied().collect();
        found.retain(|&filter| self.filters[filter].matches(namespace, labels));
        found.sort_unstable();
        found
    }

    pub fn add_labels(&mut self, namespace: &Text, labels: &Labels) {
        for shelf in shelves_of(namespace, labels) {
            self.shelves.entry(shelf).or_default().labelled.push(self.labelled.len());
        }
        self.labelled.push((namespace.clone(), labels.clone()));
    }

    /// Adds a filter, and gives the sets of labels that it matches so far, in order.
    pub fn add_filter(&mut self, filter: PodFilter) -> Vec<usize> {
        let crowd = |shelves: &Vec<Shelf>| -> usize {
            let used = shelves.iter().filter_map(|shelf| self.shelves.get(shelf));
            used.map(|shelved| shelved.labelled.len() + shelved.filters.len()).sum()
        };
        let narrowing = filter.requirements.iter().filter(|rule| rule.operator == Operator::In);
        let emptiest = narrowing.map(|rule| filter.shelves(Some(rule))).min_by_key(crowd);
        let mut found = Vec::new();
        for shelf in emptiest.unwrap_or_else(|| filter.shelves(None)) {
            let shelved = self.shelves.entry(shelf).or_default();
            shelved.filters.push(self.filters.len());
            found.extend(shelved.labelled.iter().filter(|&&at| {
                let (namespace, labels) = &self.labelled[at];
                filter.matches(namespace, labels)
            }));
        }
        self.filters.push(filter);
        found.sort_unstable();
        found
    }
}

fn shelves_of(namespace: &Text, labels: &Labels) -> impl Iterator<Item = Shelf> {
    let labels = labels.iter().map(|(key, value)| Some((key.clone(), value.clone())));
    labels.chain([None]).flat_map(|label| [(Some(namespace.clone()), label.clone()), (None, label)])
}
