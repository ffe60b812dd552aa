//! What the API server's built-in admission plugins make of a new pod.

use std::sync::Arc;

use super::containers::Containers;
use super::objects::Objects;
use super::pod::PodSpec;
use super::policy::{PriorityClass, RuntimeClass};
use super::quota::Quota;
use super::refusal::Refusal;
use super::resources::Resources;
use super::validation::invalid_field;
use crate::meta::{Labels, Located, ObjectName, Text};

const BUILT_IN_PRIORITIES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

/// Every DeviceClass can be requested under this prefix.
const DEVICE_CLASS_PREFIX: &str = "deviceclass.resource.kubernetes.io/";

/// What admission gives a pod. It stays when the classes change later.
#[derive(Clone, Debug)]
pub struct Admitted {
    pub priority: i32,
    pub preempts: bool,
    pub overhead: Resources,
    /// Why such a pod is never created, however much of its quotas is free.
    pub refusal: Option<Refusal>,
}

impl Objects {
    /// The value of a priority class and whether its pods preempt, if the class is known.
    pub fn priority_class(&self, name: &Text) -> Option<(i32, bool)> {
        let built_in = BUILT_IN_PRIORITIES.iter().find(|(known, _)| *known == &**name);
        let defined = self.defined_priority_class(name).map(|class| (class.value, class.preempts));
        defined.or(built_in.map(|(_, value)| (*value, true)))
    }

    pub fn lists_priority_classes(&self) -> bool {
        self.links.lists_priority_classes
    }

    pub fn lists_runtime_classes(&self) -> bool {
        self.links.lists_runtime_classes
    }

    fn defined_priority_class(&self, name: &Text) -> Option<&Arc<PriorityClass>> {
        self.priority_classes.get(&ObjectName::cluster_scoped("priorityclass", name.clone()))
    }

    pub fn runtime_class(&self, spec: &PodSpec) -> Option<&Arc<RuntimeClass>> {
        let name = spec.runtime_class.as_ref()?.value.clone();
        self.runtime_classes.get(&ObjectName::cluster_scoped("runtimeclass", name))
    }

    /// The quotas that such a pod is charged to.
    pub fn quotas_for<'a>(
        &'a self,
        namespace: &Text,
        spec: &'a PodSpec,
    ) -> impl Iterator<Item = &'a Arc<Quota>> + use<'a> {
        let default = self.links.default_priority.as_ref().map(|class| &class.meta.name.name);
        let class = spec.priority_class.as_deref().or(default);
        let all = self.links.quotas.get(namespace).into_iter().flatten();
        all.filter(move |quota| quota.applies_to(spec, class))
    }

    /// Whether dynamic resource allocation provides this resource, so that nodes do not list it.
    pub fn is_device_resource(&self, name: &str) -> bool {
        name.starts_with(DEVICE_CLASS_PREFIX)
            || self.device_classes.iter().any(|class| class.resource.as_deref() == Some(name))
    }

    /// A pod of a dump, which has passed admission already.
    pub fn already_admitted(
        &self,
        spec: &Located<Arc<PodSpec>>,
    ) -> (Located<Arc<PodSpec>>, Admitted) {
        (self.without_devices(spec.clone()), self.class_values(spec))
    }

    /// The spec of a new pod as the API server stores it, and what else it decides.
    pub fn admit(
        &self,
        namespace: &Text,
        labels: &Labels,
        written: &Located<Arc<PodSpec>>,
    ) -> (Located<Arc<PodSpec>>, Admitted) {
        let spec = self.with_limit_defaults(namespace, written);
        // A dump's pod has fields that the API server added, and would reject from anyone else.
        let is_written = !written.from_dump;
        let invalid = is_written.then(|| invalid_field(written, labels)).flatten();
        let ranges = self.links.limit_ranges.get(namespace).into_iter().flatten();
        let mut violations = ranges.filter_map(|range| range.violation(&spec.containers));
        let refusal = (invalid.map(Refusal::Invalid))
            .or_else(|| self.missing_class(written))
            .or_else(|| is_written.then(|| self.conflict_with_class(written))?)
            .or_else(|| Some(Refusal::LimitRange(Box::new(violations.next()?))))
            .or_else(|| self.quotas_for(namespace, &spec).find_map(|it| it.missing_value(&spec)));
        (self.without_devices(spec.clone()), Admitted { refusal, ..self.class_values(written) })
    }

    pub fn with_limit_defaults(
        &self,
        namespace: &Text,
        spec: &Located<Arc<PodSpec>>,
    ) -> Located<Arc<PodSpec>> {
        match self.links.limit_ranges.get(namespace) {
            Some(all) => edited(spec, |it| all.iter().for_each(|range| range.apply_defaults(it))),
            None => spec.clone(),
        }
    }

    /// Requests for devices are taken as met.
    fn without_devices(&self, spec: Located<Arc<PodSpec>>) -> Located<Arc<PodSpec>> {
        if !spec.requests.total.others().any(|(name, _)| self.is_device_resource(name)) {
            return spec;
        }
        edited(&spec, |containers| {
            for container in &mut containers.list {
                container.resources.requests.retain(|name| !self.is_device_resource(name));
            }
        })
    }

    /// `None` if the pod names a class that the input lacks.
    fn given_priority(&self, spec: &PodSpec) -> Option<(i32, bool)> {
        match (&spec.priority_class, &self.links.default_priority) {
            (Some(name), _) => self.priority_class(name),
            (None, Some(default)) => Some((default.value, default.preempts)),
            (None, None) => self.lists_priority_classes().then_some((0, true)),
        }
    }

    fn class_values(&self, spec: &PodSpec) -> Admitted {
        let (priority, preempts) = self.given_priority(spec).unwrap_or((0, true));
        let overhead =
            spec.overhead.as_deref().or_else(|| self.runtime_class(spec)?.overhead.as_ref());
        Admitted {
            priority: spec.priority.map_or(priority, |written| written.value),
            preempts: spec.preempts.map_or(preempts, |written| written.value),
            overhead: overhead.cloned().unwrap_or_default(),
            refusal: None,
        }
    }

    fn missing_class(&self, spec: &PodSpec) -> Option<Refusal> {
        let priority = (spec.priority_class.as_ref())
            .filter(|name| self.lists_priority_classes() && self.priority_class(name).is_none());
        let runtime = (spec.runtime_class.as_ref())
            .filter(|_| self.lists_runtime_classes() && self.runtime_class(spec).is_none());
        let (kind, name) =
            priority.map(|it| ("PriorityClass", it)).or(runtime.map(|it| ("RuntimeClass", it)))?;
        Some(Refusal::MissingClass { kind, name: name.clone() })
    }

    fn conflict_with_class(&self, spec: &PodSpec) -> Option<Refusal> {
        let priority = || {
            let (priority, preempts) = self.given_priority(spec)?;
            let value = spec.priority.filter(|it| **it != priority).map(|it| ("priority", it.span));
            let policy = spec.preempts.filter(|it| **it != preempts);
            let (field, span) = value.or(policy.map(|it| ("preemptionPolicy", it.span)))?;
            let class = match (&spec.priority_class, &self.links.default_priority) {
                (Some(name), _) => {
                    Some(name.with(ObjectName::cluster_scoped("priorityclass", name.value.clone())))
                }
                (None, default) => {
                    default.as_ref().map(|it| Located::new(it.meta.name.clone(), it.meta.span))
                }
            };
            Some(Refusal::DiffersFromClass { field, span, class })
        };
        let runtime = || {
            let class = self.runtime_class(spec)?;
            let overhead = spec.overhead.as_ref().filter(|it| {
                it.iter().next().is_some() && Some(&it.value) != class.overhead.as_ref()
            });
            let selector = spec.node_selector.iter().find(|own| {
                class.node_selector.iter().any(|rule| rule.key == own.key && rule != *own)
            });
            let (field, span) = (overhead.map(|it| ("overhead", it.span)))
                .or(selector.map(|it| ("nodeSelector", it.span)))?;
            let class = Some(Located::new(class.meta.name.clone(), class.meta.span));
            Some(Refusal::DiffersFromClass { field, span, class })
        };
        priority().or_else(runtime)
    }
}

fn edited(
    spec: &Located<Arc<PodSpec>>,
    edit: impl FnOnce(&mut Containers),
) -> Located<Arc<PodSpec>> {
    let mut new = PodSpec::clone(spec);
    edit(&mut new.containers);
    new.requests = new.containers.requests();
    spec.with(Arc::new(new))
}
