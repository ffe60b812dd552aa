//! The pods of the input in the sets that users write, and the rules that tie the sets to one another.

use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::kube::controllers;
use crate::kube::model::{Autoscaler, Job, PodSpec, PodTerm, PodTerms};
use crate::kube::state::{AdmittedPod, ClassId, Cluster, PodId, QueryId, WorkloadId};
use crate::meta::{Located, ObjectName};
use crate::source::Span;
use crate::words;

/// How many links of required affinity are followed from one set.
const LONGEST_CHAIN: usize = 64;

pub type SetId = usize;

/// A workload, alike pods that have none, or a Job that has no pods yet.
pub struct PodSet {
    pub name: ObjectName,
    pub workload: Option<WorkloadId>,
    /// That of a new pod.
    pub class: ClassId,
    pub spec: Arc<PodSpec>,
    /// How many it wants. A number that is not written is located at its name.
    pub pods: Located<u32>,
    pub autoscaler: Option<Arc<Autoscaler>>,
    /// Its pods belong to their nodes.
    pub daemon: bool,
    /// They belong to a Job.
    pub job: bool,
    pub rules: Vec<PodRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aim {
    Together,
    Apart,
    Spread,
}

/// A term or spread constraint, even one whose key the nodes leave unknown.
#[derive(Clone)]
pub struct PodRule {
    pub aim: Aim,
    pub hard: bool,
    pub term: Located<PodTerm>,
    pub query: QueryId,
    /// The sets whose new pods it matches, sorted.
    pub selected: Arc<[SetId]>,
}

/// Each pod of `from` needs a pod of `to` in its domain.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub from: SetId,
    pub to: SetId,
    pub rule: &'a PodRule,
}

pub struct PodSets {
    sets: Vec<PodSet>,
    by_workload: FxHashMap<WorkloadId, SetId>,
    by_class: FxHashMap<ClassId, SetId>,
}

impl PodRule {
    pub fn key(&self) -> &str {
        &self.term.topology_key
    }

    pub fn selects(&self, set: SetId) -> bool {
        self.selected.binary_search(&set).is_ok()
    }

    pub fn selector_span(&self) -> Span {
        self.term.pods.selector.as_ref().map_or(self.term.span, |selector| selector.span)
    }
}

impl PodSet {
    pub fn required(&self, aim: Aim) -> impl Iterator<Item = &PodRule> + Clone {
        self.rules.iter().filter(move |rule| rule.hard && rule.aim == aim)
    }

    /// Whether it is a Job or CronJob that will have pods later.
    pub fn is_idle_job(&self) -> bool {
        self.job && self.workload.is_none() && self.pods.value == 0
    }

    /// `3 replicas`, or `3 pods` where there is no such field.
    pub fn count(&self, pods: u32) -> String {
        words::count(pods, if self.workload.is_some() && !self.daemon { "replica" } else { "pod" })
    }

    /// Its autoscaler's maximum, if that is more than it has.
    pub fn grows_to(&self) -> Option<Located<u32>> {
        let max = self.autoscaler.as_ref()?.max;
        (self.pods.value > 0 && max.value > self.pods.value).then_some(max)
    }

    /// The required term by which it keeps out of `other`'s domains of this key.
    pub fn avoids(&self, other: SetId, key: &str) -> Option<&PodRule> {
        self.required(Aim::Apart).find(|rule| rule.key() == key && rule.selects(other))
    }
}

impl PodSets {
    /// Changes nothing in the cluster but the queries that its pod index knows.
    pub fn new(cluster: &mut Cluster) -> Self {
        let mut sets = cluster.workload_ids().map(|id| workload_set(cluster, id)).collect_vec();
        sets.extend(without_workloads(cluster));
        sets.extend(idle_jobs(cluster));
        let by_workload = (sets.iter().zip(0..)).filter_map(|(set, id)| Some((set.workload?, id)));
        let by_class: FxHashMap<_, _> = sets.iter().map(|set| set.class).zip(0..).collect();
        let by_workload = by_workload.collect();
        let mut selections = FxHashMap::<_, Arc<[SetId]>>::default();
        for set in &mut sets {
            for (aim, hard, term) in terms(&set.spec) {
                let query = cluster.query_for(&term, set.class);
                let classes = cluster.pod_index().query(query).classes.iter();
                let selected = classes.filter_map(|class| by_class.get(class).copied());
                let selected =
                    selections.entry(query).or_insert_with(|| selected.sorted().collect());
                set.rules.push(PodRule { aim, hard, term, query, selected: selected.clone() });
            }
        }
        Self { sets, by_workload, by_class }
    }

    pub fn iter(&self) -> impl Iterator<Item = (SetId, &PodSet)> + Clone {
        self.sets.iter().enumerate()
    }

    pub fn with_workload(&self, id: WorkloadId) -> Option<SetId> {
        self.by_workload.get(&id).copied()
    }

    /// The set of the pods of this class, whichever revision they are of.
    pub fn with_class(&self, cluster: &Cluster, class: ClassId) -> Option<SetId> {
        match cluster.class(class).admitted_pod.workload {
            Some(workload) => self.with_workload(workload),
            None => self.by_class.get(&class).copied(),
        }
    }

    pub fn with_pod(&self, cluster: &Cluster, pod: PodId) -> Option<SetId> {
        self.with_class(cluster, cluster.pod(pod).class)
    }

    pub fn names(&self, sets: impl IntoIterator<Item = SetId>) -> Vec<String> {
        sets.into_iter().map(|id| self[id].name.to_string()).unique().collect()
    }

    /// The sets whose pods meet all of its required affinity terms, as one pod must.
    pub fn partners(&self, id: SetId) -> impl Iterator<Item = SetId> {
        let terms = self[id].required(Aim::Together);
        let candidates = terms.clone().take(1).flat_map(|first| first.selected.iter().copied());
        candidates.filter(move |&other| {
            self[other].pods.value > 0 && terms.clone().all(|rule| rule.selects(other))
        })
    }

    /// Follows required affinity for as long as it leaves no choice of partner, and `binds` its key.
    pub fn chain(&self, from: SetId, binds: impl Fn(&str) -> bool) -> Vec<Link<'_>> {
        let (mut links, mut at) = (Vec::<Link>::new(), from);
        while links.len() < LONGEST_CHAIN
            && links.iter().all(|link| link.from != at)
            && let Some(rule) = self[at].required(Aim::Together).find(|rule| binds(rule.key()))
            && let Ok(to) = self.partners(at).exactly_one()
        {
            links.push(Link { from: at, to, rule });
            at = to;
        }
        links
    }

    /// The chain as far as a set whose pods are all in one domain, which gathers all that lead to it.
    pub fn gathering<'a>(
        &self,
        from: SetId,
        chain: &'a [Link<'a>],
    ) -> Option<(SetId, &'a [Link<'a>])> {
        let reached = [from].into_iter().chain(chain.iter().map(|link| link.to)).enumerate();
        let gathers = |&(at, set): &(usize, SetId)| {
            self[set].pods.value == 1 || at > 0 && chain[at - 1].from == set
        };
        reached.filter(gathers).last().map(|(at, set)| (set, &chain[..at]))
    }
}

impl Index<SetId> for PodSets {
    type Output = PodSet;

    fn index(&self, id: SetId) -> &PodSet {
        &self.sets[id]
    }
}

fn workload_set(cluster: &Cluster, id: WorkloadId) -> PodSet {
    let (state, class, pods) =
        (cluster.workload(id), cluster.current_class(id), controllers::desired(cluster, id));
    let autoscaler = cluster.objects().autoscaler(state.name()).cloned();
    let sources = state.spec.replicas.into_iter().chain(autoscaler.as_ref().map(|it| it.min));
    let written = sources.into_iter().find(|written| written.value == pods);
    PodSet {
        name: state.name().clone(),
        workload: Some(id),
        class,
        spec: state.spec.template.spec.value.clone(),
        pods: written.unwrap_or(Located::new(pods, state.spec.meta.span)),
        autoscaler,
        daemon: state.spec.is_daemon_set(),
        job: state.spec.is_job(),
        rules: Vec::new(),
    }
}

fn without_workloads(cluster: &Cluster) -> impl Iterator<Item = PodSet> + use<> {
    let mut sets = IndexMap::<_, _, rustc_hash::FxBuildHasher>::default();
    for pod in cluster.pod_ids().map(|id| cluster.pod(id)) {
        let unowned = cluster.class(pod.class).admitted_pod.workload.is_none();
        let Some(given) = pod.input().filter(|_| unowned) else { continue };
        let set = sets.entry(pod.class).or_insert_with(|| PodSet {
            name: given.meta.name.clone(),
            workload: None,
            class: pod.class,
            spec: given.spec.value.clone(),
            pods: Located::new(0, given.meta.span),
            autoscaler: None,
            daemon: pod.is_daemon(cluster),
            job: given.is_of_job(),
            rules: Vec::new(),
        });
        set.pods.value += 1;
        if let Some(owner) = given.meta.owner.as_ref().filter(|_| set.pods.value > 1) {
            set.name = owner.clone();
        }
    }
    sets.into_values()
}

/// They take no capacity, so each wants no pods.
fn idle_jobs(cluster: &mut Cluster) -> Vec<PodSet> {
    let objects = cluster.objects().clone();
    let idle = objects
        .jobs
        .iter()
        .filter(|job| job.wanted > 0 && cluster.workload_named(&job.meta.name).is_none());
    let sets = idle.collect_vec().into_iter().map(|job| PodSet {
        name: job.meta.name.clone(),
        workload: None,
        class: job_class(cluster, job),
        spec: job.template.spec.value.clone(),
        pods: Located::new(0, job.meta.span),
        autoscaler: None,
        daemon: false,
        job: true,
        rules: Vec::new(),
    });
    sets.collect()
}

fn job_class(cluster: &mut Cluster, job: &Job) -> ClassId {
    let (template, namespace) = (&job.template, job.meta.name.namespace());
    let (spec, admitted) = cluster.objects().admit(&namespace, &template.labels, &template.spec);
    cluster.add_class(AdmittedPod {
        namespace,
        labels: template.labels.value.clone(),
        spec,
        claims: template.spec.claims.clone(),
        node: template.node.clone(),
        workload: None,
        owner_selector: Vec::new(),
        foreign_owner: true,
        daemon: false,
        admitted,
    })
}

/// A spread constraint is about the same pods as a term that names no namespaces.
fn terms(spec: &PodSpec) -> Vec<(Aim, bool, Located<PodTerm>)> {
    let listed = |aim, terms: &PodTerms| {
        let hard = (0..).map(|at| at < terms.required.len());
        terms.iter().zip(hard).map(|(term, hard)| (aim, hard, term.clone())).collect_vec()
    };
    let spread = spec.spread.iter().map(|spread| {
        let (pods, topology_key) = (spread.pods.clone(), spread.topology_key.clone());
        let term = PodTerm { pods, topology_key, namespaces: Vec::new(), namespace_selector: None };
        (Aim::Spread, spread.hard.value, spread.with(term))
    });
    [
        listed(Aim::Together, &spec.affinity),
        listed(Aim::Apart, &spec.anti_affinity),
        spread.collect(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
