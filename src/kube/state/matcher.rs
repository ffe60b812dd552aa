//! Matches selectors with labels in both directions, without trying every pair.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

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

    /// The buckets in which all pods that meet `rule` lie; without a rule, all pods in reach.
    fn buckets(&self, rule: Option<&Requirement>) -> Vec<Bucket> {
        let namespaces = match &self.namespaces {
            Some(names) => names.iter().map(Some).collect(),
            None => vec![None],
        };
        let labels = match rule {
            Some(rule) => rule.values.iter().map(|value| Some((&rule.key, value))).collect(),
            None => vec![None],
        };
        itertools::iproduct!(namespaces, labels).map(|(name, label)| bucket(name, label)).collect()
    }
}

/// The hash of a namespace and a label, either of which may be "any". Two may share one, so all
/// that is found in a bucket is matched again.
type Bucket = u64;

fn bucket(namespace: Option<&Text>, label: Option<(&Text, &Text)>) -> Bucket {
    FxBuildHasher.hash_one((namespace, label))
}

/// Sets of labels and filters, each known by the order in which it was added.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    labelled: Vec<(Text, Labels)>,
    filters: Vec<PodFilter>,
    buckets: FxHashMap<Bucket, Contents>,
}

#[derive(Clone, Debug, Default)]
struct Contents {
    labelled: Vec<usize>,
    filters: Vec<usize>,
}

impl Matcher {
    /// The filters that match these labels, in order.
    pub fn filters_matching(&self, namespace: &Text, labels: &Labels) -> Vec<usize> {
        let near = buckets_for(namespace, labels).filter_map(|bucket| self.buckets.get(&bucket));
        let mut found: Vec<usize> = near.flat_map(|contents| &contents.filters).copied().collect();
        found.retain(|&filter| self.filters[filter].matches(namespace, labels));
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn add_labels(&mut self, namespace: &Text, labels: &Labels) {
        for bucket in buckets_for(namespace, labels) {
            self.buckets.entry(bucket).or_default().labelled.push(self.labelled.len());
        }
        self.labelled.push((namespace.clone(), labels.clone()));
    }

    /// Adds a filter, and gives the sets of labels that it matches so far, in order.
    pub fn add_filter(&mut self, filter: PodFilter) -> Vec<usize> {
        let size = |buckets: &Vec<Bucket>| -> usize {
            let used = buckets.iter().filter_map(|bucket| self.buckets.get(bucket));
            used.map(|contents| contents.labelled.len() + contents.filters.len()).sum()
        };
        let narrowing = filter.requirements.iter().filter(|rule| rule.operator == Operator::In);
        let emptiest = narrowing.map(|rule| filter.buckets(Some(rule))).min_by_key(size);
        let mut found = Vec::new();
        for bucket in emptiest.unwrap_or_else(|| filter.buckets(None)) {
            let contents = self.buckets.entry(bucket).or_default();
            contents.filters.push(self.filters.len());
            found.extend(contents.labelled.iter().filter(|&&at| {
                let (namespace, labels) = &self.labelled[at];
                filter.matches(namespace, labels)
            }));
        }
        self.filters.push(filter);
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn buckets_for(namespace: &Text, labels: &Labels) -> impl Iterator<Item = Bucket> {
    let labels = labels.iter().map(Some).chain([None]);
    labels.flat_map(move |label| [bucket(Some(namespace), label), bucket(None, label)])
}
