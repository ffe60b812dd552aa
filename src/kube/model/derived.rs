//! The workloads that no manifest spells out: a Canary's primary, and the one that a Rollout amounts to.

use std::sync::Arc;

use super::{ArgoRollout, Autoscaler, Canary, Controller, Objects, PodSource, Workload};
use super::{Release, Releases, primary_name};
use crate::meta::{Definitions, Metadata, ObjectName};

impl Objects {
    /// The release that this workload is the target or the primary of.
    pub fn release_of(&self, workload: &ObjectName) -> Option<&Arc<Release>> {
        self.releases.get(workload)
    }

    /// In the order of their Canaries.
    pub fn all_releases(&self) -> impl Iterator<Item = &Arc<Release>> {
        self.canaries.iter().filter_map(|canary| {
            self.release_of(&canary.target).filter(|release| Arc::ptr_eq(&release.canary, canary))
        })
    }

    /// Whether this is a primary that the input lacks. Its spans then lie in its target.
    pub fn is_made_primary(&self, workload: &ObjectName) -> bool {
        self.release_of(workload).is_some_and(|release| {
            release.primary == *workload
                && (self.workloads.get(workload))
                    .is_some_and(|primary| primary.meta.span == release.promoted.meta.span)
        })
    }

    /// Of several Canaries that name one workload, the first counts.
    pub(super) fn find_releases(&self) -> Releases {
        let mut releases = Releases::default();
        for canary in self.canaries.iter().filter(|canary| !canary.suspended) {
            let (target, primary) = (canary.target.value.clone(), canary.primary());
            if let Some(promoted) = self.fresh_primary(canary).map(Arc::new)
                && !(releases.contains_key(&target) || releases.contains_key(&primary))
            {
                let release = Arc::new(Release {
                    canary: canary.clone(),
                    primary: primary.clone(),
                    promoted,
                });
                releases.extend([(target, release.clone()), (primary, release)]);
            }
        }
        releases
    }

    /// Adds the primaries that are missing, and the workloads of the Rollouts that are `changed`
    /// or take their template from a workload that is. Gives the names of all these.
    pub fn derive_workloads(&mut self, changed: impl Fn(&ObjectName) -> bool) -> Vec<ObjectName> {
        let (mut workloads, mut autoscalers) = (Definitions::default(), Definitions::default());
        for release in self.all_releases() {
            if self.workloads.get(&release.primary).is_none() {
                workloads.insert(
                    release.primary.clone(),
                    false,
                    Workload::clone(&release.promoted),
                );
            }
            if let Some(scaler) = self.primary_autoscaler(&release.canary)
                && self.autoscaler(&release.primary).is_none()
            {
                autoscalers.insert(scaler.meta.name.clone(), false, scaler);
            }
        }
        for rollout in self.rollouts.iter() {
            let name = &rollout.meta.name;
            if !(changed(name) || rollout.referenced().is_some_and(&changed)) {
                continue;
            }
            let live = rollout.live.as_ref().or(Some(rollout).filter(|rollout| rollout.meta.live));
            let running = live.and_then(|live| self.rollout_workload(live, true));
            if let Some(mut workload) = self.rollout_workload(rollout, false) {
                // Even a dump's Rollout has a proposed change, if the template of its `workloadRef` has one.
                let proposed = running.filter(|running| {
                    rollout.live.is_some() || !Arc::ptr_eq(&running.template, &workload.template)
                });
                if let Some(running) = proposed {
                    workload.meta.live = false;
                    workloads.insert(name.clone(), true, running);
                }
                workloads.insert(name.clone(), workload.meta.live, workload);
            }
        }
        if !(workloads.is_empty() && autoscalers.is_empty()) {
            self.workloads.apply(&workloads);
            self.autoscalers.apply(&autoscalers);
            self.link();
        }
        workloads.names().cloned().collect()
    }

    /// The primary that Flagger would make of this Canary's target as it now stands.
    fn fresh_primary(&self, canary: &Canary) -> Option<Workload> {
        let target = (self.workloads.get(&canary.target))
            .filter(|_| matches!(&*canary.target.kind, "deployment" | "daemonset"))?;
        let own = self.autoscaler(&canary.primary()).map(|scaler| scaler.min);
        let least = own.or(self.primary_autoscaler(canary).map(|it| it.min)).map_or(0, |min| *min);
        let mut primary = self.flagger.primary(target, self.replicas(target).max(least))?;
        primary.meta.owner = Some(canary.meta.name.clone());
        Some(primary)
    }

    /// Flagger's copy of the autoscaler that `autoscalerRef` names.
    fn primary_autoscaler(&self, canary: &Canary) -> Option<Autoscaler> {
        let scaler = self.autoscalers.get(canary.autoscaler.as_ref()?)?;
        let name = &scaler.meta.name;
        let name = name.sibling(name.kind.clone(), primary_name(&name.name));
        Some(Autoscaler {
            meta: Metadata { name, live: false, ..scaler.meta.clone() },
            target: scaler.target.with(canary.primary()),
            min: canary.primary_min.unwrap_or(scaler.min),
            max: canary.primary_max.unwrap_or(scaler.max),
        })
    }

    /// `None` if the input lacks its template. `as_running` takes that of `workloadRef` from the dump.
    fn rollout_workload(&self, rollout: &Arc<ArgoRollout>, as_running: bool) -> Option<Workload> {
        let (template, selector) = match &rollout.pods {
            PodSource::Template(template) => (template, rollout.selector.as_ref()?),
            PodSource::WorkloadRef { from, .. } => {
                let referenced = self.workloads.get(from).filter(|_| &*from.kind != "rollout")?;
                let referenced =
                    referenced.live.as_ref().filter(|_| as_running).unwrap_or(referenced);
                (&referenced.template, rollout.selector.as_ref().unwrap_or(&referenced.selector))
            }
        };
        Some(Workload {
            meta: rollout.meta.clone(),
            replicas: rollout.replicas,
            selector: selector.clone(),
            template: template.clone(),
            controller: Controller::Rollout(rollout.clone()),
            revision: None,
            update_revision: rollout.current_hash.clone(),
            live: None,
        })
    }
}
