//! The names of objects, and the short forms that users may type for them.

use std::fmt;

use itertools::Itertools;

use super::Text;
use crate::sim::LookupError;
use crate::source::InputError;
use crate::words;

/// kubectl's short names, and those of the custom kinds that are modelled.
const SHORT_KINDS: [(&str, &str); 20] = [
    ("po", "pod"),
    ("no", "node"),
    ("ns", "namespace"),
    ("deploy", "deployment"),
    ("rs", "replicaset"),
    ("sts", "statefulset"),
    ("ds", "daemonset"),
    ("pdb", "poddisruptionbudget"),
    ("hpa", "horizontalpodautoscaler"),
    ("pc", "priorityclass"),
    ("svc", "service"),
    ("quota", "resourcequota"),
    ("limits", "limitrange"),
    ("sc", "storageclass"),
    ("pv", "persistentvolume"),
    ("pvc", "persistentvolumeclaim"),
    ("ro", "rollout"),
    ("mc", "membercluster"),
    ("crp", "clusterresourceplacement"),
    ("rp", "resourceplacement"),
];

/// `kind/namespace/name`, or `kind/name` when cluster-scoped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectName {
    /// In lower case.
    pub kind: Text,
    pub namespace: Option<Text>,
    pub name: Text,
}

impl ObjectName {
    pub const DEFAULT_NAMESPACE: &str = "default";

    pub fn namespaced(
        kind: impl Into<Text>,
        namespace: impl Into<Text>,
        name: impl Into<Text>,
    ) -> Self {
        Self { kind: kind.into(), namespace: Some(namespace.into()), name: name.into() }
    }

    pub fn cluster_scoped(kind: impl Into<Text>, name: impl Into<Text>) -> Self {
        Self { kind: kind.into(), namespace: None, name: name.into() }
    }

    /// Another object of the same namespace.
    pub fn sibling(&self, kind: impl Into<Text>, name: impl Into<Text>) -> Self {
        Self { kind: kind.into(), namespace: self.namespace.clone(), name: name.into() }
    }

    /// The namespace of a namespaced object.
    pub fn namespace(&self) -> Text {
        self.namespace.clone().unwrap_or_else(|| Self::DEFAULT_NAMESPACE.into())
    }

    /// Whether `typed` is this name in full, or `kind/name`, `namespace/name` or `name`.
    pub fn answers_to(&self, typed: &str) -> bool {
        let Some(before) = typed.strip_suffix(&*self.name) else { return false };
        let Some(before) = before.strip_suffix('/') else { return before.is_empty() };
        let in_namespace = |word| self.namespace.as_deref() == Some(word);
        match before.split_once('/') {
            Some((kind, namespace)) => self.is_of_kind(kind) && in_namespace(namespace),
            None => self.is_of_kind(before) || in_namespace(before),
        }
    }

    /// Takes a kind as kubectl does: in any case, short or plural, with or without its group.
    fn is_of_kind(&self, typed: &str) -> bool {
        let typed = typed.to_lowercase();
        let bare = typed.split('.').next().unwrap_or_default();
        typed == *self.kind
            || bare
                .strip_prefix(&*self.kind)
                .is_some_and(|ending| matches!(ending, "" | "s" | "es"))
            || SHORT_KINDS.contains(&(bare, &self.kind))
    }

    /// The one candidate that `typed` names. `noun` says what they are, for the error.
    pub fn resolve<T>(
        typed: &str,
        noun: &str,
        candidates: impl IntoIterator<Item = (ObjectName, T)>,
    ) -> Result<T, LookupError> {
        let (mut named, others): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|(name, _)| name.answers_to(typed));
        if let Some(exact) = named.iter().position(|(name, _)| name.to_string() == typed) {
            return Ok(named.swap_remove(exact).1);
        }
        match named.into_iter().at_most_one() {
            Ok(Some((_, only))) => Ok(only),
            Ok(None) => {
                Err(unknown(typed, noun, &others.into_iter().map(|(name, _)| name).collect_vec()))
            }
            Err(several) => {
                let message = format!(
                    "`{}` could be {}",
                    words::excerpt(typed),
                    words::list(several.map(|(name, _)| name))
                );
                Err(InputError::new(message).help("write the one that you mean in full").into())
            }
        }
    }
}

fn unknown(typed: &str, noun: &str, known: &[ObjectName]) -> LookupError {
    let last = typed.rsplit('/').next().unwrap_or(typed);
    let near = words::closest(last, known.iter().map(|name| &*name.name));
    match known.iter().find(|name| Some(&*name.name) == near) {
        Some(meant) => {
            let message = format!("there is no {noun} `{}`", words::excerpt(typed));
            LookupError::Unknown(InputError::new(message).help(words::did_you_mean(meant)))
        }
        None => LookupError::unknown(noun, typed, known.iter().map(ObjectName::to_string)),
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{}/{namespace}/{}", self.kind, self.name),
            None => write!(f, "{}/{}", self.kind, self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(typed: &str) -> Result<usize, String> {
        let names = [
            ("deployment", "shop", "api"),
            ("deployment", "test", "api"),
            ("statefulset", "shop", "db"),
        ];
        let names =
            names.map(|(kind, namespace, name)| ObjectName::namespaced(kind, namespace, name));
        ObjectName::resolve(typed, "workload", names.into_iter().zip(0..)).map_err(|error| {
            match error {
                LookupError::Unknown(error)
                | LookupError::Invalid(error)
                | LookupError::Unsupported(error) => {
                    format!("{}: {}", error.message, error.help.unwrap_or_default())
                }
            }
        })
    }

    #[test]
    fn any_unambiguous_short_form_will_do() {
        for typed in ["db", "sts/db", "shop/db", "StatefulSets.apps/db", "statefulset/shop/db"] {
            assert_eq!(resolve(typed), Ok(2), "{typed}");
        }
        assert_eq!(resolve("deploy/test/api"), Ok(1));
    }

    #[test]
    fn other_forms_say_what_there_is() {
        let both = "`api` could be deployment/shop/api and deployment/test/api: write the one that you mean in full";
        assert_eq!(resolve("api"), Err(both.into()));
        let near = "there is no workload `deploy/db`: did you mean `statefulset/shop/db`?";
        assert_eq!(resolve("deploy/db"), Err(near.into()));
    }
}
