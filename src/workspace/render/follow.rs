//! Follows the Flux and Argo CD objects that rendering brings, until no new ones come.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::context::{Context, Record};
use super::flux::Objects;
use super::tree::Tree;
use super::{argo, flux};
use crate::finding::RenderReason;
use crate::workspace::kinds::Deployer;

/// A chart can make Applications with ever new names.
const MOST_ROUNDS: usize = 50;
const MOST_FOLLOWED: usize = 10_000;

/// What one root, Kustomization, HelmRelease or Application brings.
#[derive(Default)]
pub struct Deployed {
    /// `None` for the cluster that the root is applied to.
    pub destination: Option<String>,
    pub objects: Vec<Tree>,
    pub record: Record,
}

/// `sources` stand in for those that no rendering brings.
pub fn follow(context: &Context, first: Deployed, sources: &Objects) -> Vec<Deployed> {
    if first.objects.iter().all(|object| object.deployer().is_none()) {
        return vec![first];
    }
    let (mut known, mut seen) = (sources.clone(), FxHashSet::default());
    let (mut all, mut fresh, mut pending) = (Vec::new(), vec![first], Vec::new());
    for round in 0.. {
        for Deployed { destination, objects, .. } in &fresh {
            objects.iter().for_each(|object| known.add(object));
            let new = objects.iter().filter(|it| {
                it.deployer().is_some()
                    && seen.insert((it.id(), argo::destination(it).or(destination.clone())))
            });
            pending.extend(new.map(|object| (object.clone(), destination.clone())));
        }
        all.append(&mut fresh);
        let turn = |object: &Tree| match object.deployer() {
            Some(Deployer::HelmRelease) => 2,
            Some(Deployer::Kustomization) if !flux::has_its_inputs(context, &known, object) => 1,
            _ => 0,
        };
        let Some(next) = pending.iter().map(|(object, _)| turn(object)).min() else { break };
        let due: Vec<_> = pending.extract_if(.., |(object, _)| turn(object) == next).collect();
        let limits = [
            (round + 1, MOST_ROUNDS, "levels of Flux and Argo CD objects"),
            (seen.len(), MOST_FOLLOWED, "Flux and Argo CD objects from one root"),
        ];
        let passed = limits.into_iter().find(|(count, most, _)| count > most);
        fresh = (due.into_par_iter())
            .map(|(object, destination)| match passed {
                Some((_, most, what)) => {
                    let unchecked = vec![(object.id(), RenderReason::past_limit(most, what))];
                    Deployed {
                        destination,
                        objects: Vec::new(),
                        record: Record { unchecked, ..Record::default() },
                    }
                }
                None => deploy(context, &known, &object, destination),
            })
            .collect();
    }
    all
}

fn deploy(
    context: &Context,
    known: &Objects,
    object: &Tree,
    inherited: Option<String>,
) -> Deployed {
    let mut record = Record::default();
    let objects = match object.deployer() {
        Some(Deployer::Kustomization) => flux::build(context, known, object, &mut record),
        Some(Deployer::HelmRelease) => flux::render_release(context, known, object, &mut record),
        Some(Deployer::Application) => Ok(argo::render_application(context, object, &mut record)),
        _ => Ok(argo::applications(context, object, &mut record)),
    };
    let other_cluster =
        object.at("spec.kubeConfig").entries().find_map(|(_, it)| it.get("name").text());
    let destination = argo::destination(object).or(other_cluster.map(str::to_owned)).or(inherited);
    Deployed { destination, objects: record.or_unchecked(object.id(), objects), record }
}
