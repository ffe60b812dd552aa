//! Finds how many pods each service needs: by annotation, by operator, or as a known quorum system.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{
    Controller, NeedBasis, Objects, Other, QuorumMembership, QuorumSystem, ServiceNeed,
    ServiceNeeds, Workload,
};
use crate::meta::{Located, ObjectName, Text};
use crate::verify::Need;

/// Two releases of a chart in one namespace may give their clusters the same name.
const RELEASE_LABELS: [&str; 2] = ["app.kubernetes.io/instance", "release"];

#[derive(PartialEq, Eq, Hash)]
enum ServiceKey<'a> {
    Alone(&'a ObjectName),
    Operator(Text, &'a str),
    System(Text, QuorumSystem, u64, Option<&'a Text>),
}

impl Objects {
    pub fn service_need(&self, workload: &ObjectName) -> Option<&Arc<ServiceNeed>> {
        self.service_needs.get(workload)
    }

    pub(super) fn find_service_needs(&self) -> ServiceNeeds {
        let mut services = IndexMap::<ServiceKey, ServiceNeed>::new();
        let by_operator = self.operated.names().filter_map(|name| self.operator_need(name));
        let written = self.workloads.iter().filter_map(|workload| self.written_need(workload));
        for (key, own) in by_operator.chain(written) {
            let service = services
                .entry(key)
                .or_insert_with(|| ServiceNeed { members: Vec::new(), ..own.clone() });
            service.members.extend(own.members);
            if own.basis == NeedBasis::Annotation {
                (service.need, service.basis, service.membership) =
                    (own.need, own.basis, own.membership);
            }
        }
        let services = services.into_values().map(Arc::new);
        services
            .flat_map(|service| {
                service.members.clone().into_iter().map(move |it| (it, service.clone()))
            })
            .collect()
    }

    fn operator_need<'a>(&'a self, name: &'a ObjectName) -> Option<(ServiceKey<'a>, ServiceNeed)> {
        let operated = self.operated.get(name)?;
        let own = operated.need.as_ref()?;
        let key = (own.service.as_ref()).map_or(ServiceKey::Alone(name), |service| {
            ServiceKey::Operator(name.namespace(), service)
        });
        let members = vec![name.clone()];
        let need = ServiceNeed {
            need: own.need,
            basis: NeedBasis::Operator,
            membership: own.membership,
            members,
        };
        let annotated = self.custom_resources.get(&operated.resource).and_then(|it| it.meta.needs);
        Some((key, annotated.map_or(need, |need| by_annotation(need, name))))
    }

    fn written_need<'a>(&'a self, workload: &'a Workload) -> Option<(ServiceKey<'a>, ServiceNeed)> {
        let name = &workload.meta.name;
        // A Deployment's annotations are copied to its ReplicaSets.
        let is_copy = &*name.kind == "replicaset" && workload.meta.owner.is_some();
        if is_copy || self.operated.get(name).is_some_and(|it| it.need.is_some()) {
            return None;
        }
        let system = self.quorum_system(workload);
        match workload.meta.needs {
            Some(need) => Some((
                system.map_or(ServiceKey::Alone(name), |(key, _)| key),
                by_annotation(need, name),
            )),
            None => system,
        }
    }

    fn quorum_system<'a>(
        &'a self,
        workload: &'a Workload,
    ) -> Option<(ServiceKey<'a>, ServiceNeed)> {
        let (Controller::StatefulSet(set), name) = (&workload.controller, &workload.meta.name)
        else {
            return None;
        };
        let signs = |config_map: &Text| match **self
            .others
            .get(&name.sibling("configmap", config_map.clone()))?
        {
            Other::ClusterConfig(found) => Some(found),
            _ => None,
        };
        set.quorum_candidates.iter().find_map(|candidate| {
            let found = candidate.config_maps.iter().filter_map(signs);
            let (found, system) =
                (found.fold(candidate.clustering, |all, one| all.and(one)), candidate.system);
            system.votes(found).then_some(())?;
            let release =
                RELEASE_LABELS.into_iter().find_map(|key| workload.template.labels.get(key));
            // The chart of OpenSearch is installed once for each group of nodes.
            let release = release.filter(|_| system != QuorumSystem::OpenSearch);
            let key = (found.cluster).map_or(ServiceKey::Alone(name), |it| {
                ServiceKey::System(name.namespace(), system, it, release)
            });
            let need =
                system.need(self.replicas(workload), set.claim_templates.len() as u32, found);
            let membership = match system {
                QuorumSystem::Galera => QuorumMembership::LeavesOnCleanStop,
                _ => QuorumMembership::Fixed,
            };
            let (need, members) = (Located::new(need, candidate.span), vec![name.clone()]);
            Some((key, ServiceNeed { need, basis: NeedBasis::System(system), membership, members }))
        })
    }
}

fn by_annotation(need: Located<Need>, name: &ObjectName) -> ServiceNeed {
    let members = vec![name.clone()];
    ServiceNeed { need, basis: NeedBasis::Annotation, membership: QuorumMembership::Fixed, members }
}
