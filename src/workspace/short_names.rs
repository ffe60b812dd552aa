//! Lets `--namespace` decide between objects that share a short name.

use itertools::Itertools;

use crate::meta::ObjectName;

/// Empty without `--namespace`.
#[derive(Default)]
pub struct ShortNames {
    namespace: String,
    /// The objects of that namespace.
    own: Vec<ObjectName>,
}

impl ShortNames {
    pub fn new(namespace: Option<&str>) -> Self {
        Self { namespace: namespace.unwrap_or_default().to_owned(), own: Vec::new() }
    }

    pub fn add<'a>(&mut self, ids: impl Iterator<Item = &'a str>) {
        if self.namespace.is_empty() {
            return;
        }
        let parts = ids.filter_map(|id| id.splitn(3, '/').collect_tuple());
        let own = parts.filter(|(_, namespace, _)| *namespace == self.namespace);
        self.own.extend(
            own.map(|(kind, namespace, name)| ObjectName::namespaced(kind, namespace, name)),
        );
    }

    /// `api` as `shop/api`, and `deploy/api` as `deploy/shop/api`, if the namespace has such an
    /// object, or a workload with such a pod. Anything else stays as it is.
    pub fn qualify(&self, typed: &str) -> String {
        let (kind, name) = typed.rsplit_once('/').unwrap_or(("", typed));
        let numbered = name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
        let workload =
            numbered.filter(|_| ["", "po", "pod", "pods"].contains(&kind)).map(|it| it.0);
        let is_meant = |own: &ObjectName| own.answers_to(typed) || Some(&*own.name) == workload;
        match kind {
            _ if kind == self.namespace && !kind.is_empty()
                || kind.contains('/')
                || !self.own.iter().any(is_meant) =>
            {
                typed.to_owned()
            }
            "" => format!("{}/{name}", self.namespace),
            _ => format!("{kind}/{}/{name}", self.namespace),
        }
    }
}
