//! Finds placement fields that are misspelt or at the wrong depth, which Kubernetes drops or refuses.

use super::Context;
use crate::edit::KeyPath;
use crate::kube::model::{ForeignPods, Objects, PREFERRED, REQUIRED, UnknownField, UnknownFields};
use crate::meta::{Labels, Metadata, TypeMeta};
use crate::source::{Node, Span, Value};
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
const ROLLING_UPDATE: &[&str] = &["maxSurge", "maxUnavailable"];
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

/// Fields that belong elsewhere, with that place.
type MisplacedFields<'a> = &'a [(&'static [&'static str], Home<'a>)];

#[derive(Clone, Copy)]
enum Home<'a> {
    /// This path from the object's root.
    At(&'a str),
    /// This key of the same mapping.
    Under(&'a str),
    /// One level up, in a mapping of this description.
    Above(&'a str),
    /// One of several places.
    Somewhere(&'a str),
}

use Home::{Above, At, Somewhere, Under};

/// Keeps the unknown fields of a manifest, and the pod labels of a kind that is not simulated.
pub fn keep(root: &Node, of: TypeMeta, objects: &mut Objects, context: &mut Context) {
    let mut finder = Finder { root, found: Vec::new() };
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
    if finder.found.is_empty() && labels.is_none() && objects.unknown_fields.is_empty() {
        return;
    }
    let Ok(meta) = Metadata::read(root, of.kind, true, &mut context.texts) else { return };
    let name = meta.name.clone();
    if let Some(labels) = labels {
        objects.foreign_pods.insert(name, false, ForeignPods { meta, labels });
    } else if written && (!finder.found.is_empty() || objects.unknown_fields.get(&name).is_some()) {
        objects.unknown_fields.insert(name, false, UnknownFields { meta, fields: finder.found });
    }
}

struct Finder<'a> {
    root: &'a Node<'a>,
    found: Vec<UnknownField>,
}

impl Finder<'_> {
    fn add(&mut self, entry: &Node, meant: &'static str, home: Option<Home>) {
        let (key, span) = (entry.key(), entry.key_span());
        let moved = parents(self.root, KeyPath::default(), span).and_then(|mut parents| {
            let parent = parents.pop()?;
            let to = match home {
                None => parent.clone(),
                Some(At(path)) => path.into(),
                Some(Under(key)) => parent.clone().key(key),
                Some(Above(_)) => parents.pop()?,
                Some(Somewhere(_)) => return None,
            };
            Some((parent.key(key), to.key(meant)))
        });
        let home =
            home.map(|(At(name) | Under(name) | Above(name) | Somewhere(name))| name.to_owned());
        self.found.push(UnknownField { key: key.into(), span, meant, home, moved });
    }

    /// Looks for near misses of the fields that belong `here`, and for those that belong elsewhere.
    fn mapping(&mut self, node: &Node, here: &[&'static str], elsewhere: MisplacedFields) {
        for entry in node.entries().unwrap_or_default() {
            let key = entry.key();
            if here.contains(&key) || is_blank(entry) {
                continue;
            }
            let misplaced = elsewhere.iter().find_map(|(fields, home)| {
                Some((*fields.iter().find(|field| **field == key)?, Some(*home)))
            });
            let misspelt = || Some((meant(key, here)?, None));
            if let Some((meant, home)) = misplaced.or_else(misspelt) {
                self.add(entry, meant, home);
            }
        }
    }

    fn workload(&mut self, spec: &Node, kind: &str) {
        let (strategy, other) = match kind {
            "StatefulSet" | "DaemonSet" => ("updateStrategy", "strategy"),
            _ => ("strategy", "updateStrategy"),
        };
        let (pod, affinity) = ("spec.template.spec", "spec.template.spec.affinity");
        let (update, rolling) =
            (format!("spec.{strategy}"), format!("spec.{strategy}.rollingUpdate"));
        // An Argo Rollout has them under `canary`.
        let limits =
            if kind == "Rollout" { Somewhere("spec.strategy.canary") } else { At(&rolling) };
        let elsewhere: MisplacedFields = &[
            (POD, At(pod)),
            (AFFINITY, At(affinity)),
            (ROLLING_UPDATE, limits),
            (&["rollingUpdate"], At(&update)),
        ];
        self.mapping(spec, &["replicas", strategy], elsewhere);
        if let Some(wrong) = spec.get(other).filter(|wrong| !is_blank(wrong)) {
            self.add(wrong, strategy, None);
        }
        if let Some(update) = spec.get(strategy).filter(|_| kind != "Rollout") {
            self.mapping(update, &["rollingUpdate"], &[(ROLLING_UPDATE, limits)]);
            members(update, "rollingUpdate")
                .for_each(|node| self.mapping(node, ROLLING_UPDATE, &[]));
        }
        if let Some(template) = spec.get("template")
            && let Some(pod_spec) = template.get("spec")
        {
            self.pod(template, pod_spec, pod);
            let outer: MisplacedFields =
                &[(&["replicas", "strategy", "updateStrategy"], At("spec"))];
            [template, pod_spec].into_iter().for_each(|node| self.mapping(node, &[], outer));
        }
    }

    fn pdb(&mut self, spec: &Node) {
        let fields = ["maxUnavailable", "minAvailable", "selector"];
        self.mapping(spec, &fields, &[(SELECTOR, At("spec.selector"))]);
        members(spec, "selector").for_each(|node| self.selector(node));
    }

    /// `outer` is the Pod or the template, and `path` leads to its `spec`.
    fn pod(&mut self, outer: &Node, spec: &Node, path: &str) {
        let affinity = format!("{path}.affinity");
        let elsewhere: MisplacedFields = &[(POD, At(path)), (AFFINITY, At(&affinity))];
        let around = [outer].into_iter().chain(members(outer, "metadata"));
        for node in around.chain(members(spec, "containers")).chain(members(spec, "initContainers"))
        {
            self.mapping(node, &[], elsewhere);
        }
        self.mapping(spec, POD, &elsewhere[1..]);
        for spread in members(spec, "topologySpreadConstraints") {
            self.term(spread, SPREAD);
        }
        let Some(node) = spec.get("affinity") else { return };
        let kinds = "podAntiAffinity, podAffinity or nodeAffinity";
        self.mapping(node, AFFINITY, &[(POD, At(path)), (STRENGTH, Somewhere(kinds))]);
        for rules in AFFINITY.iter().filter_map(|kind| node.get(kind)) {
            self.mapping(
                rules,
                STRENGTH,
                &[
                    (POD, At(path)),
                    (AFFINITY, At(&affinity)),
                    (TERM, Somewhere(REQUIRED)),
                    (&["nodeSelectorTerms"], Under(REQUIRED)),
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
            self.mapping(weighted, &[], &[(TERM, Under("podAffinityTerm"))]);
            members(weighted, "podAffinityTerm").for_each(|term| self.term(term, TERM));
        }
    }

    fn term(&mut self, term: &Node, fields: &[&'static str]) {
        self.mapping(term, fields, &[(SELECTOR, Under("labelSelector"))]);
        if let Some(wrong) = term.get("selector") {
            self.add(wrong, "labelSelector", None);
        }
        members(term, "labelSelector").for_each(|node| self.selector(node));
    }

    fn selector(&mut self, node: &Node) {
        self.mapping(
            node,
            SELECTOR,
            &[
                (TERM, Above("the term, beside labelSelector")),
                (SPREAD, Above("the constraint, beside labelSelector")),
            ],
        );
    }
}

/// The paths of the mappings and lists around the key at `span`, from the outermost.
fn parents(node: &Node, path: KeyPath, span: Span) -> Option<Vec<KeyPath>> {
    let inner = match node.value() {
        Value::Map(entries) if entries.iter().any(|entry| entry.key_span() == span) => Vec::new(),
        Value::Map(entries) => {
            entries.iter().find_map(|it| parents(it, path.clone().key(it.key()), span))?
        }
        Value::List(items) => items
            .iter()
            .enumerate()
            .find_map(|(at, it)| parents(it, path.clone().index(at), span))?,
        _ => return None,
    };
    Some([vec![path], inner].concat())
}

/// The field that `key` is a typo for. No real field beside these is within two letters of one.
fn meant(key: &str, fields: &[&'static str]) -> Option<&'static str> {
    let strength = |field: &&str| {
        STRENGTH.contains(field) && field.get(..5).is_some_and(|start| key.starts_with(start))
    };
    let near = |field: &&str| strsim::osa_distance(&key.to_lowercase(), &field.to_lowercase()) <= 2;
    let as_long = |field: &&str| field.len().abs_diff(key.chars().count()) <= 2;
    let shortened = |field: &&str| key == "antiAffinity" && *field == "podAntiAffinity";
    (fields.iter().copied().find(|field| strength(field) || shortened(field)))
        .or_else(|| words::closest(key, fields.iter().copied().filter(as_long)).filter(near))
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
