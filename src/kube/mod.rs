//! Kubernetes: the default scheduler and the workload controllers of version 1.34, on files.
//!
//! `read` fills the `model`, from which `state` builds a cluster. The `scheduler` and the `controllers`
//! act on that cluster as `events` happen to it, and `simulation` and `why` put the result into words.

mod analysis;
mod assumptions;
#[macro_use]
mod check_examples;
mod checks;
mod controllers;
mod dependencies;
mod limits;
mod model;
mod operators;
mod read;
mod rules;
mod scheduler;
mod simulation;
mod sizing;
mod state;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod verify;
mod why;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use self::analysis::{Analysis, Changes};
use self::model::{Flagger, Objects};
use self::operators::Expansion;
use self::simulation::Simulator;
use self::state::Cluster;
use crate::answer::{RuleSet, Why};
use crate::finding::{Checked, Finding, InputNote, KubeNote, Notes};
use crate::meta::TypeMeta;
use crate::platform::{
    Options, Platform, PlatformKind, ReadContext, Reader, Recognised, Registration, SizeRequest,
    Sizing,
};
use crate::sim::{LookupError, Simulation};
use crate::source::{self, Node, Result, SourceFile, Sources, Tree};
use crate::verify::impact::{self, Grid};
use crate::verify::{Question, Watcher};

pub use self::model::Node as KubeNode;
pub use self::operators::{operator_kinds, read_mappings};
pub use self::read::pools::describes_pools;
pub use self::verify::{KubeChange, KubeWorld, Replicas};

pub const PLATFORM: Registration = Registration {
    kind: PlatformKind::Kubernetes,
    reader: || Box::<Input>::default(),
    checks: checks::docs,
};

/// Refuses a list of pools that is not sound, and keeps one that is.
pub fn read_pools(list: &Node) -> Result<Tree> {
    read::pools::list(list).map(|_| list.to_tree())
}

#[derive(Default)]
struct Input {
    objects: Objects,
    changes: Changes,
    context: read::Context,
}

impl Reader for Input {
    fn begin(&mut self, options: &Options) {
        let own = options.operator_mappings.clone();
        let kinds = LazyCell::new(move || operator_kinds(&own).unwrap_or_default());
        self.context.is_unmapped = Some(Box::new(move |of| {
            !kinds.iter().any(|(group, kind)| group == of.group && kind == of.kind)
        }));
    }

    fn read_document(
        &mut self,
        root: &Node,
        _: &SourceFile,
        read_context: &mut ReadContext,
    ) -> Result<Recognised> {
        let objects = self.changes.last_mut().map_or(&mut self.objects, |(_, change)| change);
        if read::pools::document(root, objects, read_context)? {
            return Ok(Recognised::Yes);
        }
        let Some(of) = TypeMeta::read(root) else { return Ok(Recognised::No) };
        read::object(root, of, objects, &mut self.context, read_context)?;
        Ok(Recognised::Yes)
    }

    fn shows_marks(&self, text: &str) -> bool {
        // Azure's templates have both keys too, with a date for the version.
        source::declared(text, "apiVersion").any(|word| word.starts_with(char::is_alphabetic))
            && source::declared_kinds(text).next().is_some()
    }

    fn begin_change(&mut self, name: &str) {
        self.changes.push((name.to_owned(), Objects::default()));
    }

    fn finish(
        self: Box<Self>,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Option<Box<dyn Platform>>> {
        if self.objects.is_empty() && self.changes.iter().all(|(_, change)| change.is_empty()) {
            return Ok(None);
        }
        Ok(Some(Box::new(self.into_platform(options, notes)?)))
    }
}

impl Input {
    fn into_platform(self, options: &Options, notes: &mut Notes) -> Result<Kubernetes> {
        let Self { mut objects, mut changes, context } = self;
        if let Some(list) = &options.pools {
            read::pools::list(list)?.into_iter().for_each(|it| objects.add_pool(it, false));
        }
        notes.about(KubeNote::KindClusterUnused, objects.drop_kind_cluster());
        objects.fill_pools()?;
        match &options.stand_in {
            Some(stand_in) if objects.nodes.is_empty() => objects.add_stand_ins(stand_in),
            Some(_) => notes.add(InputNote::StandInFlagsUnused),
            None => {}
        }
        objects.flagger = Flagger::new(&options.flagger_selector_labels);
        objects.dead_nodes = options.dead_nodes;

        objects.volume_scope = options.volumes;
        objects.operator_mappings = options.operator_mappings.clone().into();
        Expansion::new(&objects, &objects)?.add_to(&mut objects);
        objects.derive_workloads(|_| true);
        objects.find_unknown_labels();
        for (_, change) in &mut changes {
            Expansion::new(change, &objects)?.add_to(change);
        }
        assumptions::not_modelled(&objects, &objects, notes);
        // `verify` must know what a change leaves unchecked before it applies that.
        let mut changed = Cow::Borrowed(&objects);
        for (_, change) in changes.iter().filter(|(_, change)| !change.is_empty()) {
            let (all, names) = (changed.to_mut(), change.names());
            all.apply(change);
            all.derive_workloads(|name| names.contains(&name));
            assumptions::not_modelled(change, all, notes);
        }
        assumptions::note_storage(&context.unmodelled_storage, &changed, notes);
        objects.control_plane = objects.find_control_plane();
        let all: Vec<_> = [&objects].into_iter().chain(changes.iter().map(|(_, it)| it)).collect();
        let found = dependencies::find(&all, notes);

        objects.dependencies = found.within.into_iter().collect();
        let workloads = assumptions::judged_workloads(&objects, notes);
        let checked = Checked { workloads, nodes: objects.nodes.len() };
        Ok(Kubernetes {
            depends_on_proxmox: found.on_proxmox,
            objects: Arc::new(objects),
            changes,
            checked,
        })
    }
}

#[derive(Clone)]
pub struct Kubernetes {
    /// What workloads depend on that only Proxmox can have, by the names as they are typed.
    pub depends_on_proxmox: Vec<crate::verify::Dependency>,
    objects: Arc<Objects>,
    changes: Changes,
    checked: Checked,
}

impl Kubernetes {
    pub fn nodes(&self) -> impl Iterator<Item = &KubeNode> {
        self.objects.nodes.iter().map(|node| &**node)
    }

    /// The cluster as given, to simulate scenarios on.
    pub fn world<'a>(&'a self, sources: &'a Sources) -> Result<KubeWorld<'a>> {
        Ok(KubeWorld { cluster: self.cluster()?, sources, changes: &self.changes })
    }

    /// The cluster as given.
    fn cluster(&self) -> Result<Cluster> {
        Cluster::new(self.objects.clone())
    }
}

impl Platform for Kubernetes {
    fn kind(&self) -> PlatformKind {
        PlatformKind::Kubernetes
    }

    fn checked(&self) -> Checked {
        self.checked
    }

    fn lint(&self, sources: &Sources, notes: &mut Notes) -> Result<Vec<Finding>> {
        let cluster = self.cluster()?;
        assumptions::for_placement(&cluster, notes);
        let log = cluster.growth_log.clone();
        let findings = checks::run(&Analysis::new(cluster, sources), notes);
        assumptions::after_growth(&self.objects, &log, notes);
        Ok(findings)
    }

    fn rules(&self, notes: &mut Notes) -> Result<Option<RuleSet>> {
        rules::in_force(self.cluster()?, notes).map(Some)
    }

    fn why(&self, id: &str, notes: &mut Notes) -> Result<Why, LookupError> {
        let (cluster, mut assumed) = (self.cluster()?, Notes::default());
        assumptions::for_placement(&cluster, &mut assumed);
        let log = cluster.growth_log.clone();
        let why = why::answer(cluster, id, notes)?;
        assumptions::after_growth(&self.objects, &log, notes);
        notes.extend(&assumed);
        Ok(why)
    }

    fn simulation(&self, notes: &mut Notes) -> Result<Option<Box<dyn Simulation + '_>>> {
        let all = || self.changes.iter().map(|(_, change)| change).chain([&*self.objects]);
        if all().all(|objects| !objects.has_nodes() && objects.pools.is_empty()) {
            if all().any(Objects::has_pods) {
                notes.add(KubeNote::NoNodesToSimulate);
            }
            return Ok(None);
        }
        Ok(Some(Box::new(Simulator::new(self.cluster()?, &self.changes))))
    }

    fn impact(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<Grid>> {
        if !self.objects.has_nodes() {
            assumptions::without_nodes(&self.objects, notes);
            return Ok(None);
        }
        let grid =
            |world: &KubeWorld, notes: &mut Notes| impact::grid(world, question, watcher, notes);
        Ok(Some(self.world(sources)?.graded(question, notes, grid)))
    }

    fn verify(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<crate::verify::PlatformResult>, LookupError> {
        if !self.objects.has_nodes() {
            assumptions::without_nodes(&self.objects, notes);
            return Ok(None);
        }
        let cluster = self.cluster()?;

        verify::run(cluster, sources, &self.changes, question, watcher, notes).map(Some)
    }

    fn sizing(&self, request: &SizeRequest) -> Result<Option<Box<dyn Sizing>>> {
        Ok(Some(Box::new(sizing::Resizer::new(self, request)?)))
    }
}
