//! Finds in the input what an operator has made already, so that nothing is counted twice.

use std::collections::HashMap;

use itertools::Itertools;

use crate::kube::model::{Objects, Pdb};
use crate::meta::{Labels, ObjectName, Selector, Text};

pub struct Existing<'a> {
    objects: &'a Objects,
    /// By namespace, each workload of a dump with the labels of its pods.
    workloads: HashMap<Text, Vec<(&'a ObjectName, &'a Labels)>>,
    pdbs: HashMap<Text, Vec<&'a Pdb>>,
}

impl<'a> Existing<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        let is_part = |name: &ObjectName| {
            let owner = objects.workloads.get(name).and_then(|it| it.meta.owner.as_ref());
            &*name.kind == "replicaset" && owner.is_some()
        };
        let listed = objects.workloads.iter().filter(|it| it.meta.live || it.live.is_some());
        let listed = listed.map(|it| (&it.meta.name, &it.template.labels.value));
        let pods = objects.pods.iter().filter(|pod| pod.meta.live && !pod.finished);
        let inferred = pods.filter_map(|pod| Some((pod.meta.owner.as_ref()?, &pod.meta.labels)));
        // An operator's one-off Jobs carry the labels of its cluster.
        let all = listed.chain(inferred).filter(|(name, _)| !is_part(name) && &*name.kind != "job");
        let pdbs = objects.pdbs.iter().map(|it| &**it).filter(|pdb| pdb.meta.live);
        Self {
            objects,
            workloads: all
                .unique_by(|(name, _)| *name)
                .into_group_map_by(|(name, _)| name.namespace()),
            pdbs: pdbs.into_group_map_by(|pdb| pdb.meta.name.namespace()),
        }
    }

    /// The workloads that have this name, or else these labels on their pods.
    pub fn workloads(&self, name: &ObjectName, selector: &Selector) -> Vec<ObjectName> {
        let dumped = self.workloads.get(&name.namespace()).map_or(&[][..], Vec::as_slice);
        let is_written =
            self.objects.workloads.get(name).is_some() && self.objects.operated.get(name).is_none();
        if is_written || dumped.iter().any(|(own, _)| *own == name) {
            return vec![name.clone()];
        }
        dumped
            .iter()
            .filter(|(_, labels)| selector.matches(labels))
            .map(|(name, _)| (*name).clone())
            .collect()
    }

    /// Whether a dump, and not just a manifest, has the workload.
    pub fn is_live(&self, name: &ObjectName) -> bool {
        self.workloads.get(&name.namespace()).into_iter().flatten().any(|(own, _)| *own == name)
    }

    /// The PodDisruptionBudgets of the dump that have this name, or an owner and these pods.
    pub fn pdbs(&self, name: &ObjectName, pods: &[Labels]) -> Vec<&'a Pdb> {
        let selects = |pdb: &Pdb| {
            pdb.selector.as_ref().is_some_and(|it| pods.iter().any(|labels| it.matches(labels)))
        };
        let all = self.pdbs.get(&name.namespace()).into_iter().flatten().copied();
        all.filter(|pdb| pdb.meta.name == *name || pdb.meta.owner.is_some() && selects(pdb))
            .collect()
    }
}
