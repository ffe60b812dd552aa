//! Finds placement fields that are misspelt or at the wrong depth, which Kubernetes drops or refuses.

use super::Context;
use crate::kube::model::{ForeignPods, Objects, PREFERRED, REQUIRED, UnknownField, UnknownFields};
use crate::meta::{Labels, Metadata, TypeMeta};
use crate::source::{Node, Value};
use crate::words;

const POD: &[&str] = &[
    "affinity",
    "nodeName",
    "nodeSelector",
    "priorityClassName",
    "tolerations",
    "topologySpreadConstraints",
];
const AFFINITY: &[&str] = &["nodeAffinity", "podAffinity", "podAntiAffinity"];
const STRENGTH: &[&str] = &[REQUIRED, PREFERRED];
const SELECTOR: &[&str] = &["matchLabels", "matchExpressions"];
const PACE: &[&str] = &["maxSurge", "maxUnavailable"];
const TERM: &[&str] = &[
    "labelSelector",
    "matchLabelKeys",
    "mismatchLabelKeys",
    "namespaces",
    "namespaceSelector",
    "topologyKey",
];
const SPREAD: &[&str] = &[
    "labelSelector",
    "matchLabelKeys",
    "maxSkew",
    "minDomains",
    "nodeAffinityPolicy",
    "nodeTaintsPolicy",
    "topologyKey",
    "whenUnsatisfiable",
];

/// Fields that stray, with the place where they belong.
type MisplacedFields<'a> = &'a [(&'static [&'static str], &'a str)];

/// Keeps the slips of a manifest, and the pod labels of a kind that is not simulated.
pub fn keep(root: &Node, of: TypeMeta, objects: &mut Objects, context: &mut Context) {
    let mut finder = Finder::default();
    let written = root.at(&["metadata", "uid"]).is_none();
    let job = root.at(&["spec", "jobTemplate"]).unwrap_or(root);
    let mut foreign = None;
    match (of.group, of.kind, job.get("spec")) {
        ("", "Pod", Some(spec)) if written => finder.pod(root, spec, "spec"),
        ("", ..) | (.., None) => {}
        ("policy", "PodDisruptionBudget", Some(spec)) => finder.pdb(spec),
        ("apps" | "extensions", _, Some(spec)) | ("argoproj.io", "Rollout", Some(spec)) => {
            if written {
                finder.workload(spec, of.kind);
            }
        }
        (.., Some(spec)) => foreign = spec.at(&["template", "metadata"]),
    }
    let labels = foreign.and_then(|metadata| Labels::read(metadata, &mut context.texts).ok());
    if finder.0.is_empty() && labels.is_none() && objects.slips.is_empty() {
        return;
    }
    let Ok(meta) = Metadata::read(root, of.kind, true, &mut context.texts) else { return };
    let name = meta.name.clone();
    if let Some(labels) = labels {
        objects.foreign_pods.insert(name, false, ForeignPods { meta, labels });
    } else if written && (!finder.0.is_empty() || objects.slips.get(&name).is_some()) {
        objects.slips.insert(name, false, UnknownFields { meta, fields: finder.0 });
    }
}

#[derive(Default)]
struct Finder(Vec<UnknownField>);

impl Finder {
    /// Looks for near misses of the fields that belong `here`, and for those that belong elsewhere.
    fn mapping(&mut self, node: &Node, here: &[&'static str], strays: MisplacedFields) {
        for entry in node.entries().unwrap_or_default() {
            let key = entry.key();
            if here.contains(&key) || is_blank(entry) {
                continue;
            }
            let stray = strays.iter().find_map(|(fields, home)| {
                Some((*fields.iter().find(|field| **field == key)?, Some((*home).to_owned())))
            });
            let misspelt = || Some((meant(key, here)?, None));
            if let Some((meant, home)) = stray.or_else(misspelt) {
                self.0.push(UnknownField { key: key.into(), span: entry.key_span(), meant, home });
            }
        }
    }

    fn workload(&mut self, spec: &Node, kind: &str) {
        let (strategy, other) = match kind {
            "StatefulSet" | "DaemonSet" => ("updateStrategy", "strategy"),
            _ => ("strategy", "updateStrategy"),
        };
        let (pod, affinity) = ("spec.template.spec", "spec.template.spec.affinity");
        let (update, pace) = (format!("spec.{strategy}"), format!("spec.{strategy}.rollingUpdate"));
        let strays: MisplacedFields =
            &[(POD, pod), (AFFINITY, affinity), (PACE, &pace), (&["rollingUpdate"], &update)];
        self.mapping(spec, &["replicas", strategy], strays);
        if let Some(wrong) = spec.get(other).filter(|wrong| !is_blank(wrong)) {
            self.0.push(UnknownField {
                key: other.into(),
                span: wrong.key_span(),
                meant: strategy,
                home: None,
            });
        }
        if let Some(update) = spec.get(strategy).filter(|_| kind != "Rollout") {
            self.mapping(update, &["rollingUpdate"], &[(PACE, &pace)]);
            members(update, "rollingUpdate").for_each(|node| self.mapping(node, PACE, &[]));
        }
        if let Some(template) = spec.get("template")
            && let Some(pod_spec) = template.get("spec")
        {
            self.pod(template, pod_spec, pod);
            let outer: MisplacedFields = &[(&["replicas", "strategy", "updateStrategy"], "spec")];
            [template, pod_spec].into_iter().for_each(|node| self.mapping(node, &[], outer));
        }
    }

    fn pdb(&mut self, spec: &Node) {
        let fields = ["maxUnavailable", "minAvailable", "selector"];
        self.mapping(spec, &fields, &[(SELECTOR, "spec.selector")]);
        members(spec, "selector").for_each(|node| self.selector(node));
    }

    /// `outer` is the Pod or the template, and `path` leads to its `spec`.
    fn pod(&mut self, outer: &Node, spec: &Node, path: &str) {
        let affinity = format!("{path}.affinity");
        let strays: MisplacedFields = &[(POD, path), (AFFINITY, &affinity)];
        let around = [outer].into_iter().chain(members(outer, "metadata"));
        for node in around.chain(members(spec, "containers")).chain(members(spec, "initContainers"))
        {
            self.mapping(node, &[], strays);
        }
        self.mapping(spec, POD, &strays[1..]);
        for spread in members(spec, "topologySpreadConstraints") {
            self.term(spread, SPREAD);
        }
        let Some(node) = spec.get("affinity") else { return };
        let kinds = "podAntiAffinity, podAffinity or nodeAffinity";
        self.mapping(node, AFFINITY, &[(POD, path), (STRENGTH, kinds)]);
        for rules in AFFINITY.iter().filter_map(|kind| node.get(kind)) {
            self.mapping(
                rules,
                STRENGTH,
                &[
                    (POD, path),
                    (AFFINITY, &affinity),
                    (TERM, REQUIRED),
                    (&["nodeSelectorTerms"], REQUIRED),
                ],
            );
            if rules.key() != "nodeAffinity" {
                self.pod_terms(rules);
            }
        }
    }

    fn pod_terms(&mut self, rules: &Node) {
        members(rules, REQUIRED).for_each(|term| self.term(term, TERM));
        for weighted in members(rules, PREFERRED) {
            self.mapping(weighted, &[], &[(TERM, "podAffinityTerm")]);
            members(weighted, "podAffinityTerm").for_each(|term| self.term(term, TERM));
        }
    }

    fn term(&mut self, term: &Node, fields: &[&'static str]) {
        self.mapping(term, fields, &[(SELECTOR, "labelSelector")]);
        if let Some(wrong) = term.get("selector") {
            let (key, span) = (wrong.key().into(), wrong.key_span());
            self.0.push(UnknownField { key, span, meant: "labelSelector", home: None });
        }
        members(term, "labelSelector").for_each(|node| self.selector(node));
    }

    fn selector(&mut self, node: &Node) {
        self.mapping(
            node,
            SELECTOR,
            &[
                (TERM, "the term, beside labelSelector"),
                (SPREAD, "the constraint, beside labelSelector"),
            ],
        );
    }
}

/// The field that `key` is a slip for. No real field beside these is within two letters of one.
fn meant(key: &str, fields: &[&'static str]) -> Option<&'static str> {
    let strength = |field: &&str| {
        STRENGTH.contains(field) && field.get(..5).is_some_and(|start| key.starts_with(start))
    };
    let near = |field: &&str| strsim::osa_distance(&key.to_lowercase(), &field.to_lowercase()) <= 2;
    let shortened = |field: &&str| key == "antiAffinity" && *field == "podAntiAffinity";
    (fields.iter().copied().find(|field| strength(field) || shortened(field)))
        .or_else(|| words::closest(key, fields.iter().copied()).filter(near))
}

/// Charts leave empty fields about, and nothing is lost with them.
fn is_blank(node: &Node) -> bool {
    match node.value() {
        Value::Null => true,
        Value::List(members) | Value::Map(members) => members.is_empty(),
        _ => false,
    }
}

/// The mapping under `key`, or each item of the list there.
fn members<'n>(parent: &'n Node<'n>, key: &str) -> impl Iterator<Item = &'n Node<'n>> + use<'n> {
    let found = parent.get(key).map(|node| node.items().unwrap_or(std::slice::from_ref(node)));
    found.unwrap_or_default().iter()
}
