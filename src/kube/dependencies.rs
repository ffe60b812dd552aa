//! Finds the workloads that `ha-rules/depends-on` is written on, and those that it names.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{CONTROL_PLANE, Objects};
use super::state::owners;
use crate::finding::{KubeReason, Notes};
use crate::meta::{Metadata, ObjectName, Text};
use crate::verify::Dependency;

/// A workload or custom resource, and the ids of the workloads that serve for it.
type Named = (ObjectName, BTreeSet<String>);

/// What depends on a name that Kubernetes lacks may depend on a Proxmox guest or service.
#[derive(Default)]
pub struct Found {
    pub within: Vec<Dependency>,
    pub on_proxmox: Vec<Dependency>,
}

/// `all` are the input and the changes to it. To be called once `notes` has what is not modelled.
pub fn find(all: &[&Objects], notes: &mut Notes) -> Found {
    let mut found = Found::default();
    let mut annotated = all.iter().flat_map(|objects| annotated(objects)).peekable();
    if annotated.peek().is_none() {
        return found;
    }
    let index = index(all);
    let unchecked: FxHashSet<_> = notes.unchecked().map(|entry| entry.id.clone()).collect();
    for meta in annotated {
        let Some(written) = &meta.depends_on else { continue };
        let own = index.get(&meta.name.name).into_iter().flatten().filter(|it| it.0 == meta.name);
        let own: BTreeSet<_> = own.flat_map(|(_, services)| services).collect();
        let on = |on: &str| {
            let others = own.iter().filter(|&&service| service != on);
            let dependency = |service: &&String| Dependency {
                service: service.to_string(),
                on: on.to_owned(),
                span: written.span,
            };
            others.map(dependency).collect_vec()
        };
        for typed in written.split([',', ' ', '\n', '\t']).filter(|typed| !typed.is_empty()) {
            match resolve(&index, &meta.name.namespace(), typed) {
                // What is not checked is no ground for a counterexample.
                Ok(services) => found.within.extend(
                    services.iter().filter(|it| !unchecked.contains(*it)).flat_map(|it| on(it)),
                ),
                Err(_) if typed == CONTROL_PLANE && !all[0].control_plane.is_empty() => {
                    found.within.extend(on(typed));
                }
                Err(_) if ["vm:", "ct:", "service/"].iter().any(|it| typed.starts_with(it)) => {
                    found.on_proxmox.extend(on(typed));
                }
                Err(reason) => {
                    let namespace =
                        (!typed.contains('/')).then(|| format!("{}/", meta.name.namespace()));
                    let id = format!("{}{typed}", namespace.unwrap_or_default());
                    notes.not_checked(id, Some(written.span), reason);
                }
            }
        }
    }
    found
}

fn annotated(objects: &Objects) -> impl Iterator<Item = &Metadata> {
    // A Deployment's annotations are copied to its ReplicaSets.
    let workloads =
        objects.workloads.iter().filter(|it| !owners::belongs_to_deployment(it, objects));
    let custom = objects.custom_resources.iter().map(|it| &it.meta);
    workloads.map(|it| &it.meta).chain(custom).filter(|meta| meta.depends_on.is_some())
}

/// By the last part of the name.
fn index(all: &[&Objects]) -> FxHashMap<Text, Vec<Named>> {
    let mut named = FxHashMap::<ObjectName, BTreeSet<String>>::default();
    for objects in all {
        // A Canary's primary serves for its target.
        let serving = |name: &ObjectName| {
            objects.release_of(name).map_or(name, |release| &release.primary).to_string()
        };
        // An owner reference has the kind without its group.
        let by_reference: FxHashMap<_, _> = objects
            .custom_resources
            .names()
            .map(|it| {
                (it.sibling(it.kind.split('.').next().unwrap_or_default(), it.name.clone()), it)
            })
            .collect();
        let written =
            objects.workloads.iter().filter(|it| !owners::belongs_to_deployment(it, objects));
        let written = written.map(|it| (it.meta.name.clone(), it.meta.owner.clone()));
        let owners = objects.pods.iter().filter(|pod| !pod.finished);
        let owners = owners.map(|pod| owners::workload_name(pod, objects)).dedup();
        let inferred = owners.filter(|it| !matches!(&*it.kind, "pod" | "job"));
        for (name, owner) in written.chain(inferred.map(|it| (it.clone(), Some(it)))) {
            let operated = objects.operated.get(&name).map(|it| &it.resource.value);
            let resource = operated.or_else(|| by_reference.get(&owner?).copied());
            for known_as in resource.into_iter().chain([&name]) {
                named.entry(known_as.clone()).or_default().insert(serving(&name));
            }
        }
    }
    named.into_iter().into_group_map_by(|(name, _)| name.name.clone()).into_iter().collect()
}

/// A name without a namespace is in that of the object which names it.
fn resolve<'a>(
    index: &'a FxHashMap<Text, Vec<Named>>,
    namespace: &str,
    typed: &str,
) -> Result<&'a BTreeSet<String>, KubeReason> {
    let parts = typed.split('/').collect_vec();
    let is_in_reach = |name: &ObjectName| match parts[..] {
        [_] => *name.namespace() == *namespace,
        [first, _] => [namespace, first].contains(&&*name.namespace()),
        _ => true,
    };
    let namesakes = index.get(parts[parts.len() - 1]).into_iter().flatten();
    let meant = namesakes.filter(|(name, _)| is_in_reach(name) && name.answers_to(typed));
    let meant = meant.map(|(_, services)| services).collect_vec();
    // A custom resource often shares its name with a workload that its operator makes.
    let widest = meant.iter().max_by_key(|it| it.len()).ok_or(KubeReason::UnknownDependency)?;
    let is_one = meant.iter().all(|services| services.is_subset(widest));
    is_one.then_some(*widest).ok_or(KubeReason::AmbiguousDependency)
}
