//! Where a pod spec is written, and edits to its rules.

use itertools::Itertools;

use crate::edit::{Edit, Fix, KeyPath, Safety, Target, Value};
use crate::kube::analysis::pod_sets::PodSet;
use crate::kube::model::{HOSTNAME, Objects, PREFERRED, PodSpec, PodTerm, PodTerms, REQUIRED};
use crate::kube::state::{Cluster, WorkloadId, WorkloadState};
use crate::meta::{Located, Metadata, ObjectName, Operator, Requirement, Selector, Taint, Text};
use crate::source::Span;

const SPREAD: &str = "topologySpreadConstraints";
/// The kinds that have their pod spec under `spec.template.spec`.
const TEMPLATE_KINDS: [&str; 5] =
    ["daemonset", "deployment", "replicaset", "rollout", "statefulset"];

pub fn object(meta: &Metadata) -> Target {
    Target::object(&meta.name, meta.span)
}

/// The object that has this one's pod template: a Canary's target, or the one in a `workloadRef`.
pub fn written_name<'a>(objects: &'a Objects, name: &'a ObjectName) -> &'a ObjectName {
    let target = objects.release_of(name).map(|release| &release.canary.target.value);
    target.or_else(|| objects.workloads.get(name)?.argo()?.referenced()).unwrap_or(name)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Preferred,
    Required,
}

pub struct PodTemplate<'a> {
    pub target: Target,
    /// To the pod spec.
    path: KeyPath,
    spec: &'a PodSpec,
}

impl<'a> PodTemplate<'a> {
    /// `None` if the input has no manifest with the template.
    pub fn for_workload(cluster: &'a Cluster, id: WorkloadId) -> Option<Self> {
        let (objects, state) = (cluster.objects(), cluster.workload(id));
        let written = objects.workloads.get(written_name(objects, state.name()))?;
        let has_template = TEMPLATE_KINDS.contains(&&*written.meta.name.kind)
            || objects.operated.get(&written.meta.name).is_some();
        (!state.inferred && has_template).then(|| Self {
            target: object(&written.meta),
            path: "spec.template.spec".into(),
            spec: &written.template.spec,
        })
    }

    pub fn for_set(cluster: &'a Cluster, set: &PodSet) -> Option<Self> {
        if let Some(id) = set.workload {
            return Self::for_workload(cluster, id);
        }
        let pod = cluster.objects().pods.get(&set.name).filter(|pod| !pod.meta.live)?;
        Some(Self { target: object(&pod.meta), path: "spec".into(), spec: &pod.spec })
    }

    pub fn spec(&self) -> &'a PodSpec {
        self.spec
    }

    fn terms(&self) -> [(KeyPath, &'a PodTerms); 2] {
        [("podAffinity", &self.spec.affinity), ("podAntiAffinity", &self.spec.anti_affinity)]
            .map(|(key, terms)| (self.path.clone().key("affinity").key(key), terms))
    }

    /// To the term or spread constraint that is written at `rule`.
    pub fn rule(&self, rule: Span) -> Option<KeyPath> {
        let spread = self.spec.spread.iter().map(|it| (it.span, &it.topology_key.value));
        let in_terms = |(path, terms): (KeyPath, &'a PodTerms)| {
            let keyed = |term: &'a Located<PodTerm>| (term.span, &term.topology_key.value);
            let (required, preferred) = (terms.required.iter(), terms.preferred.iter());
            item(path.clone().key(REQUIRED), "topologyKey", required.map(keyed), rule).or_else(
                || {
                    let (field, all) =
                        ("podAffinityTerm.topologyKey", preferred.map(|it| keyed(&it.term)));
                    Some(item(path.key(PREFERRED), field, all, rule)?.key("podAffinityTerm"))
                },
            )
        };
        item(self.path.clone().key(SPREAD), "topologyKey", spread, rule)
            .or_else(|| self.terms().into_iter().find_map(in_terms))
    }

    pub fn set(&self, rule: Span, field: &str, value: impl Into<Value>) -> Option<Edit> {
        Some(self.target.set(self.rule(rule)?.key(field), value))
    }

    /// Makes the rule match only the pods that have the same value of this label as the pod itself.
    pub fn match_label_key(&self, rule: Span, had: &[Text], key: &str) -> Option<Edit> {
        let keys = had.iter().map(|key| &**key).chain([key]).unique();
        self.set(rule, "matchLabelKeys", Value::list(keys))
    }

    pub fn make_preferred(&self, rule: Span) -> Option<Fix> {
        let (target, path) = (&self.target, self.rule(rule)?);
        if let Some(spread) = self.spec.spread.iter().find(|it| it.span == rule) {
            let soft = target.set(path.clone().key("whenUnsatisfiable"), "ScheduleAnyway");
            let min_domains = spread.min_domains.map(|_| target.remove(path.key("minDomains")));
            return Some(Fix::new(Safety::Unsafe, [soft].into_iter().chain(min_domains)));
        }
        self.terms().into_iter().find_map(|(parent, terms)| {
            let term = terms.required.iter().find(|term| term.span == rule)?;
            let old =
                if terms.required.len() == 1 { parent.clone().key(REQUIRED) } else { path.clone() };
            let new = Value::map([("weight", 100.into()), ("podAffinityTerm", pod_term(term)?)]);
            Some(Fix::new(
                Safety::Unsafe,
                [target.remove(old), target.append(parent.key(PREFERRED), new)],
            ))
        })
    }

    pub fn tolerate(&self, taint: &Taint) -> Edit {
        let fields = [
            ("key", (&*taint.key).into()),
            ("operator", "Exists".into()),
            ("effect", format!("{:?}", taint.effect).into()),
        ];
        self.target.append(self.path.clone().key("tolerations"), Value::map(fields))
    }

    /// Spreads each revision of the workload over the values of `key`, in place of a constraint that has it.
    pub fn spread(&self, workload: &WorkloadState, key: &str, strength: Strength) -> Edit {
        let is_hard = strength == Strength::Required;
        let when = if is_hard { "DoNotSchedule" } else { "ScheduleAnyway" };
        let revision = workload.revision_label().filter(|_| workload.is_sized());
        let fields = [
            Some(("topologyKey", key.into())),
            Some(("maxSkew", 1.into())),
            Some(("whenUnsatisfiable", when.into())),
            (is_hard && key == HOSTNAME).then(|| ("nodeTaintsPolicy", "Honor".into())),
            Some(("labelSelector", selector(&workload.spec.selector))),
            revision.map(|label| ("matchLabelKeys", Value::list([label]))),
        ];
        let constraint = Value::map(fields.into_iter().flatten());
        // The API server refuses two constraints with the same key and `whenUnsatisfiable`.
        let twin = self
            .spec
            .spread
            .iter()
            .find(|it| &*it.topology_key.value == key && it.hard.value == is_hard);
        match twin.and_then(|twin| self.rule(twin.span)) {
            Some(path) => self.target.set(path, constraint),
            None => self.target.append(self.path.clone().key(SPREAD), constraint),
        }
    }

    /// Writes `new` wherever a rule looks at the node label `old`.
    pub fn rename_node_label(&self, old: &str, new: &str) -> Vec<Edit> {
        let (spec, target) = (self.spec, &self.target);
        let terms = spec.pod_terms().map(|term| (term.span, &term.topology_key.value));
        let rules = terms.chain(spec.spread.iter().map(|it| (it.span, &it.topology_key.value)));
        let rules = rules.filter(|(_, key)| &***key == old);
        let mut edits =
            rules.filter_map(|(rule, _)| self.set(rule, "topologyKey", new)).collect_vec();
        if spec.node_selector.iter().any(|rule| &*rule.key == old) {
            let path = self.path.clone().key("nodeSelector");
            edits.push(target.move_key(path.clone().key(old), path.key(new)));
        }
        let nodes = self.path.clone().keys("affinity.nodeAffinity");
        let required =
            spec.node_affinity.iter().flat_map(|it| &it.terms).enumerate().map(|(at, term)| {
                (nodes.clone().key(REQUIRED).key("nodeSelectorTerms").index(at), &term.labels)
            });
        let preferred = spec.preferred_nodes.iter().enumerate().map(|(at, it)| {
            (nodes.clone().key(PREFERRED).index(at).key("preference"), &it.term.labels)
        });
        for (term, labels) in required.chain(preferred) {
            let places = labels.iter().positions(|rule| &*rule.key == old);
            let paths = places.map(|at| term.clone().key("matchExpressions").index(at).key("key"));
            edits.extend(paths.map(|path| target.set(path, new)));
        }
        edits
    }
}

/// The item of `list` that is written at `rule`: by its topology key, unless another has the same.
fn item<'t>(
    list: KeyPath,
    field: &str,
    items: impl Iterator<Item = (Span, &'t Text)> + Clone,
    rule: Span,
) -> Option<KeyPath> {
    let (at, (_, key)) = items.clone().find_position(|(span, _)| *span == rule)?;
    let is_unique = items.filter(|(_, other)| *other == key).count() == 1;
    Some(if is_unique { list.item(field, &**key) } else { list.index(at) })
}

fn pod_term(term: &PodTerm) -> Option<Value> {
    let list = |key, items: &[Text]| {
        (!items.is_empty()).then(|| (key, Value::list(items.iter().map(|item| &**item))))
    };
    let fields = [
        Some(("topologyKey", (&*term.topology_key.value).into())),
        Some(("labelSelector", selector(term.pods.selector.as_ref()?))),
        list("matchLabelKeys", &term.pods.match_label_keys),
        list("mismatchLabelKeys", &term.pods.mismatch_label_keys),
        list("namespaces", &term.namespaces),
        term.namespace_selector.as_ref().map(|it| ("namespaceSelector", selector(it))),
    ];
    Some(Value::map(fields.into_iter().flatten()))
}

pub fn selector(selector: &Selector) -> Value {
    let mut rules = selector.requirements.iter().map(|rule| &rule.value).unique().collect_vec();
    let keys = rules.iter().counts_by(|rule| rule.key.clone());
    let is_label = |rule: &mut &Requirement| {
        rule.operator == Operator::In && rule.values.len() == 1 && keys[&rule.key] == 1
    };
    let labels = rules.extract_if(.., is_label).map(|rule| (&*rule.key, (&*rule.values[0]).into()));
    let labels = labels.collect_vec();
    let expression = |rule: &&Requirement| {
        let values = Value::list(rule.values.iter().map(|value| &**value));
        let fields =
            [("key", (&*rule.key).into()), ("operator", format!("{:?}", rule.operator).into())];
        Value::map(
            fields.into_iter().chain((!rule.values.is_empty()).then_some(("values", values))),
        )
    };
    let parts = [
        (!labels.is_empty()).then(|| ("matchLabels", Value::map(labels))),
        (!rules.is_empty())
            .then(|| ("matchExpressions", Value::list(rules.iter().map(expression)))),
    ];
    Value::map(parts.into_iter().flatten())
}
