//! What the pods that exist use of each ResourceQuota.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{AdmittedPod, ClassId, Cluster};
use crate::kube::model::{Amount, PodRequest, Quota, QuotaLimit, Refusal};
use crate::meta::ObjectName;

/// What one pod uses of one limit of a quota.
#[derive(Clone, Debug)]
pub struct QuotaCharge {
    pub quota: Arc<Quota>,
    limit: usize,
    /// The same for all charges to this limit.
    pub slot: usize,
    pub amount: Amount,
}

impl QuotaCharge {
    pub fn limit(&self) -> &QuotaLimit {
        &self.quota.limits[self.limit]
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct QuotaUse {
    first_slots: FxHashMap<ObjectName, usize>,
    by_slot: Vec<Amount>,
}

impl QuotaUse {
    pub(super) fn add(&mut self, charges: &[QuotaCharge], sign: i32) {
        charges.iter().for_each(|it| self.by_slot[it.slot] += it.amount * Amount::from(sign));
    }

    fn first_slot(&mut self, quota: &Quota) -> usize {
        *self.first_slots.entry(quota.meta.name.clone()).or_insert_with(|| {
            let first = self.by_slot.len();
            self.by_slot.resize(first + quota.limits.len(), 0);
            first
        })
    }
}

impl Cluster {
    pub(super) fn quota_charges(&mut self, pod: &AdmittedPod) -> Vec<QuotaCharge> {
        let mut charges = Vec::new();
        let quotas = self.objects.quotas_for(&pod.namespace, &pod.spec);
        for quota in quotas.filter(|_| pod.admitted.refusal.is_none()) {
            let first = self.index.quota_use.first_slot(quota);
            charges.extend(quota.limits.iter().enumerate().filter_map(|(at, limit)| {
                let amount = limit.charge(&pod.spec, &pod.admitted.overhead);
                let quota = quota.clone();
                (amount > 0).then_some(QuotaCharge { quota, limit: at, slot: first + at, amount })
            }));
        }
        charges
    }

    /// What the pods use of the quota's limit at this position.
    pub fn quota_used(&self, quota: &Quota, limit: usize) -> Amount {
        let used = &self.index.quota_use;
        used.first_slots.get(&quota.meta.name).map_or(0, |first| used.by_slot[first + limit])
    }

    /// Why the API server would now refuse a new pod of this class, webhooks aside.
    pub fn pod_refusal(&self, class: ClassId) -> Option<Refusal> {
        let class = &self.classes[class];
        class.admitted_pod.admitted.refusal.clone().or_else(|| {
            let used = |charge: &QuotaCharge| self.index.quota_use.by_slot[charge.slot];
            let over =
                class.quota_charges.iter().find(|it| used(it) + it.amount > it.limit().hard)?;
            Some(over.quota.exceeded(over.limit(), over.amount, used(over)))
        })
    }

    /// The class for a Pod manifest: this one, or a copy that is marked as refused.
    pub(super) fn within_quota(&mut self, class: ClassId) -> ClassId {
        let Some(refusal) = self.pod_refusal(class) else { return class };
        let mut pod = self.classes[class].admitted_pod.clone();
        pod.admitted.refusal = Some(refusal);
        self.add_class(pod)
    }

    /// Whether a controller's request for a pod of this class would now succeed.
    pub fn admits(&self, class: ClassId) -> bool {
        self.pod_refusal(class).is_none() && self.refusing(PodRequest::Create, class).is_none()
    }

    /// Why the API server refuses the pods that this workload's controller still asks for.
    pub fn workload_refusal(&self, id: super::WorkloadId) -> Option<Refusal> {
        let refused = self.work_queue.refused.range((id, ClassId::at(0))..);
        let own = refused.take_while(|(workload, _)| *workload == id);
        // Class ids depend on what was tried before, so their order must not decide.
        own.filter_map(|&(_, class)| self.pod_refusal(class)).min_by_key(Refusal::to_string)
    }
}
