//! Turns each custom resource that has a mapping into ordinary workloads, budgets and needs.

use std::sync::Arc;

use itertools::Itertools;

use super::existing::Existing;
use super::manifests::{Generated, Manifest, generate};
use super::mapping::Mapping;
use super::path::Place;
use super::resources::CustomResources;
use super::scope::Scope;
use super::{eck, joins, kubevirt, rook};
use crate::kube::model::{
    Controller, CustomResource, ForeignPods, Objects, Operated, OperatorGap, OperatorNeed, Other,
    Pdb, QuorumMembership, Workload,
};
use crate::kube::read;
use crate::meta::{Labels, Located, Metadata, ObjectName};
use crate::source::{Node, Result, Tree};
use crate::verify::Need;

/// What the operators make.
#[derive(Default)]
pub struct Expansion {
    made: Objects,
    /// PodDisruptionBudgets of a dump that follow a role, which the operator would move.
    replaced: Vec<ObjectName>,
}

impl Expansion {
    /// Expands the custom resources of `change`. `existing` has what they refer to, and may be the same.
    pub fn new(change: &Objects, existing: &Objects) -> Result<Self> {
        let own: Vec<_> = existing.operator_mappings.iter().map(Mapping::read).try_collect()?;
        let mut expansion = Self::default();
        if change.custom_resources.is_empty() {
            return Ok(expansion);
        }
        let mut expander = Expander {
            others: CustomResources::new(change, existing),
            existing: Existing::new(existing),
            objects: existing,
            context: read::Context::default(),
        };
        for resource in change.custom_resources.iter() {
            let mut mappings = own.iter().chain(Mapping::built_in());
            let Some(mapping) =
                mappings.find(|it| *it.kind == *resource.kind && *it.group == *resource.group)
            else {
                continue;
            };
            let (name, mut one) = (&resource.meta.name, Self::default());
            if let Err(error) = expander.expand(mapping, resource, &mut one) {
                one = Self::default();
                let gap = Located::new(
                    OperatorGap::UnexpectedShape,
                    error.span.unwrap_or(resource.meta.span),
                );
                one.made.operator_gaps.insert(name.clone(), false, gap);
            }
            one.made.others.insert(name.clone(), resource.meta.live, Other::Inert);
            expansion.made.extend(&one.made);
            expansion.replaced.extend(one.replaced);
        }
        Ok(expansion)
    }

    pub fn add_to(self, objects: &mut Objects) {
        self.replaced.iter().for_each(|name| objects.pdbs.remove(name));
        objects.apply(&self.made);
    }
}

struct Expander<'a> {
    others: CustomResources<'a>,
    existing: Existing<'a>,
    objects: &'a Objects,
    context: read::Context,
}

impl Expander<'_> {
    /// The custom resource, with the fields that its mapping needs and only code can work out.
    fn completed(&self, resource: &CustomResource, root: &Tree) -> Result<Tree> {
        let (mut root, others) = (root.clone(), &self.others);
        match (&*resource.group, &*resource.kind) {
            ("kafka.strimzi.io", "KafkaNodePool") => joins::add_kafka(&mut root, others),
            ("kafka.strimzi.io", "Kafka") => joins::count_pools(&mut root, others),
            ("acid.zalan.do", "postgresql") => joins::add_zalando_settings(&mut root, others),
            ("elasticsearch.k8s.elastic.co", "Elasticsearch") => eck::compute(&mut root)?,
            ("ceph.rook.io", "CephCluster") => rook::compute(&mut root)?,
            ("kubevirt.io", "VirtualMachine") => {
                kubevirt::compute(&mut root, &resource.meta.name, others, self.objects)?
            }
            _ => {}
        }
        let namespace = Tree::text(&*resource.meta.name.namespace(), resource.meta.span);
        root.set(&["metadata", "namespace"], namespace);
        Ok(root)
    }

    fn expand(
        &mut self,
        mapping: &Mapping,
        resource: &CustomResource,
        into: &mut Expansion,
    ) -> Result<()> {
        let root = self.completed(resource, &resource.root)?;
        let (generated, scope) = (generate(mapping, &root)?, Scope::new(Place::root(&root)));
        let mut gaps = Vec::new();
        for gap in &mapping.unchecked {
            gaps.extend(gap.condition.holds(&scope)?.then_some(gap));
        }
        let (hides_rules, mut is_dumped) = (gaps.iter().any(|gap| gap.hides_rules), false);
        for one in &generated {
            is_dumped |= self.add(one, resource, hides_rules, into)?;
        }
        let declared = gaps.iter().find(|gap| !(gap.unless_dumped && is_dumped));
        let live = self.live_version(resource);
        let is_running = || into.made.operated.names().any(|name| self.existing.is_live(name));
        let gap = match declared {
            _ if is_dumped && live.is_none() && is_running() => OperatorGap::NotDumped,
            _ if is_dumped && self.is_changed(mapping, resource, live, &generated)? => {
                OperatorGap::ChangeNotApplied
            }
            Some(gap) => {
                OperatorGap::Declared { reason: gap.reason.clone(), help: gap.help.clone() }
            }
            None => return Ok(()),
        };
        let Metadata { name, span, .. } = &resource.meta;
        into.made.operator_gaps.insert(name.clone(), false, Located::new(gap, *span));
        Ok(())
    }

    /// The custom resource as a dump has it. One of a file to apply does not know that itself.
    fn live_version(&self, resource: &CustomResource) -> Option<Arc<Tree>> {
        let known =
            self.objects.custom_resources.get(&resource.meta.name).map_or(resource, |it| it);
        known.live.clone().or(known.meta.live.then(|| known.root.clone()))
    }

    /// Whether a manifest asks for other pods than the same custom resource of the dump.
    fn is_changed(
        &mut self,
        mapping: &Mapping,
        resource: &CustomResource,
        live: Option<Arc<Tree>>,
        new: &[Generated],
    ) -> Result<bool> {
        let Some(live) = live.filter(|it| !Arc::ptr_eq(it, &resource.root)) else {
            return Ok(false);
        };
        let old = generate(mapping, &self.completed(resource, &live)?)?;
        // A digest leaves requests and host ports to the pod spec.
        let mut summary = |one: &Generated| -> Result<_> {
            let spec = self.workload(one, resource)?.template.spec.clone();
            let budget = one.budget.as_ref().map(|(it, _)| read::digest(&it.root));
            Ok((read::digest(&one.workload.root), spec, budget))
        };
        let old: Vec<_> = old.iter().map(&mut summary).try_collect()?;
        let new: Vec<_> = new.iter().map(&mut summary).try_collect()?;
        Ok(old != new)
    }

    /// Returns whether the input has the workload already.
    fn add(
        &mut self,
        one: &Generated,
        resource: &CustomResource,
        hides_rules: bool,
        into: &mut Expansion,
    ) -> Result<bool> {
        let (workload, rollout) =
            (self.workload(one, resource)?, one.rollout.as_ref().and_then(Node::as_str));
        let name = workload.meta.name.clone();
        let existing = self.existing.workloads(&name, &workload.selector);
        let is_dumped = !existing.is_empty();
        let base = Operated {
            resource: Located::new(resource.meta.name.clone(), resource.meta.span),
            sources: Vec::new(),
            help: None,
            need: None,
            rolls_by_eviction: false,
            migrates: None,
            hides_rules: false,
        };
        let operated = Operated {
            sources: if is_dumped { Vec::new() } else { one.workload.sources.clone() },
            need: need(one, resource)?,
            rolls_by_eviction: rollout == Some("Eviction"),
            migrates: one
                .drain
                .as_ref()
                .filter(|it| it.as_str() == Some("Migrate"))
                .map(Node::span),
            hides_rules: hides_rules && !is_dumped,
            ..base.clone()
        };
        let roles = self.roles(one, &workload)?;
        for name in if is_dumped { existing } else { vec![name.clone()] } {
            into.made.operated.insert(name, false, operated.clone());
        }
        if let Some((manifest, mapping)) = &one.budget {
            let pdb: Pdb = self.read(manifest, resource, read::pdb)?;
            let plain = [workload.template.labels.value.clone()];
            let dumped =
                self.existing.pdbs(&pdb.meta.name, if roles.is_empty() { &plain } else { &roles });
            if dumped.is_empty() || !roles.is_empty() {
                into.replaced.extend(dumped.iter().map(|it| it.meta.name.clone()));
                let (sources, help) = (manifest.sources.clone(), mapping.help.clone());
                into.made.operated.insert(
                    pdb.meta.name.clone(),
                    false,
                    Operated { sources, help, ..base },
                );
                into.made.pdbs.insert(pdb.meta.name.clone(), false, pdb);
            }
        }
        if !is_dumped {
            self.add_roles(&workload, roles, into);
            into.made.workloads.insert(name, false, workload);
        }
        Ok(is_dumped)
    }

    fn read<T: Named>(
        &mut self,
        manifest: &Manifest,
        resource: &CustomResource,
        read: fn(Metadata, &Node, &mut read::Context) -> Result<T>,
    ) -> Result<T> {
        let kind = manifest.root.require("kind")?.str()?;
        let meta = Metadata::read(&manifest.root, kind, true, &mut self.context.texts)?;
        let mut object = read(
            Metadata { movable: resource.meta.movable, ..meta },
            &manifest.root,
            &mut self.context,
        )?;
        object.name_mut().kind = manifest.kind.to_lowercase().into();
        Ok(object)
    }

    fn workload(&mut self, one: &Generated, resource: &CustomResource) -> Result<Workload> {
        let mut workload = self.read(&one.workload, resource, read::workload)?;
        let ways = [("Automatic", false), ("Eviction", false), ("Manual", true)];
        if let Some(rollout) = &one.rollout
            && rollout.one_of(&ways)?
        {
            match &mut workload.controller {
                Controller::StatefulSet(set) => set.on_delete = Some(rollout.span()),
                Controller::Deployment { paused, .. } => *paused = Some(rollout.span()),
                _ => {}
            }
        }
        Ok(workload)
    }

    /// The labels of a pod in each of its roles.
    fn roles(&mut self, one: &Generated, workload: &Workload) -> Result<Vec<Labels>> {
        let labels = one.role_labels.iter().map(|role| {
            let metadata = Tree::map([("labels", role.clone())], role.span());
            Ok(workload.template.labels.merged(&Labels::read(&metadata, &mut self.context.texts)?))
        });
        labels.collect()
    }

    /// Roles move from pod to pod, so the model's pods have none, and whatever selects one is not judged.
    fn add_roles(&self, workload: &Workload, roles: Vec<Labels>, into: &mut Expansion) {
        let name = &workload.meta.name;
        for (index, labels) in roles.into_iter().enumerate() {
            for pdb in
                self.objects.pdbs.iter().filter(|it| it.meta.name.namespace == name.namespace)
            {
                if let Some(selector) = &pdb.selector
                    && selector.matches(&labels)
                    && !selector.matches(&workload.template.labels)
                {
                    let gap = selector.with(OperatorGap::SelectsByRole);
                    into.made.operator_gaps.insert(pdb.meta.name.clone(), false, gap);
                }
            }
            let key = name.sibling(name.kind.clone(), format!("{}/{index}", name.name));
            into.made.foreign_pods.insert(
                key,
                false,
                ForeignPods { meta: workload.meta.clone(), labels },
            );
        }
    }
}

trait Named {
    fn name_mut(&mut self) -> &mut ObjectName;
}

impl Named for Workload {
    fn name_mut(&mut self) -> &mut ObjectName {
        &mut self.meta.name
    }
}

impl Named for Pdb {
    fn name_mut(&mut self) -> &mut ObjectName {
        &mut self.meta.name
    }
}

fn need(one: &Generated, resource: &CustomResource) -> Result<Option<OperatorNeed>> {
    let (need, membership) = match one.needs.as_ref().map(|needs| (needs, needs.as_str())) {
        Some((_, Some("majority-after-crash"))) => {
            (Need::Majority, QuorumMembership::LeavesOnCleanStop)
        }
        Some((_, Some("majority-to-recover"))) => {
            (Need::Majority, QuorumMembership::ReplacedByMajority)
        }
        Some((needs, _)) => (Need::read(needs)?, QuorumMembership::Fixed),
        None if one.service.is_some() || resource.meta.needs.is_some() => {
            (Need::One, QuorumMembership::Fixed)
        }
        None => return Ok(None),
    };
    let span = one.needs.as_ref().map_or(resource.meta.span, Node::span);
    Ok(Some(OperatorNeed {
        need: Located::new(need, span),
        membership,
        service: one.service.clone(),
    }))
}
