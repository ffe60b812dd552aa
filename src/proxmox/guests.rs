//! The guests as the input gives them, for what runs inside them.

use std::sync::Arc;

use super::Proxmox;
use super::cluster::Cluster;
use super::manager::{Service, State};
use super::verify::ProxmoxWorld;
use crate::finding::ProxmoxReason;
use crate::sim::Seeded;
use crate::verify::World;

pub struct GuestFacts<'a> {
    pub id: &'a str,
    pub vmid: &'a str,
    pub name: Option<&'a str>,
    /// In lower case.
    pub uuid: Option<&'a str>,
    pub host: Option<&'a str>,
    /// The input shows that it does not run, and HA will not start it.
    pub is_stopped: bool,
    /// It leaves a node for maintenance without stopping.
    pub migrates_live: bool,
    /// Proxmox judges it only with the other members of its service.
    pub is_in_service: bool,
}

impl Proxmox {
    pub fn cluster_name(&self) -> Option<&str> {
        self.cluster.declared.cluster_name.as_deref()
    }

    pub fn host_names(&self) -> impl Iterator<Item = &str> {
        self.cluster.nodes.iter().map(|node| &node.name[..])
    }

    /// All but the templates.
    pub fn guests(&self) -> Vec<GuestFacts<'_>> {
        let cluster = &*self.cluster;
        let facts = cluster.resource_ids().filter_map(|resource| {
            let (id, service) =
                (cluster.resource_name(resource), Service::given(cluster, resource));
            let guest = cluster.declared.guests.get(id);
            (!guest.is_some_and(|it| it.is_template)).then(|| GuestFacts {
                id,
                vmid: cluster.vmid(resource),
                name: cluster.guest_name(resource),
                uuid: guest.and_then(|it| it.uuid.as_deref()),
                host: service.node.map(|node| cluster.node_name(node)),
                is_stopped: match service.is_managed() {
                    true => !service.should_run() || service.state == State::Error,
                    false => guest.is_some_and(|it| it.running == Some(false)),
                },
                migrates_live: service.is_managed() && !cluster.is_container(resource),
                is_in_service: cluster.is_judged_with_others(resource),
            })
        });
        facts.collect()
    }

    /// Takes it as given that these guests run, where the input does not say.
    pub fn with_running<'i>(&self, ids: impl Iterator<Item = &'i str>) -> Self {
        let mut declared = self.cluster.declared.clone();
        let cluster = &self.cluster;
        let is_managed =
            |id| cluster.find_resource(id).is_some_and(|it| cluster.resources[it].is_managed());
        for id in ids.filter(|&id| !is_managed(id)) {
            if let Some(guest) = declared.guests.get_mut(id) {
                guest.running.get_or_insert(true);
            }
        }
        Self { cluster: Arc::new(Cluster::new(declared)), changes: self.changes.clone() }
    }

    /// The id of the service or guest that a `depends-on` names.
    pub fn dependency_named(&self, typed: &str) -> Result<String, ProxmoxReason> {
        match self.cluster.nodes.is_empty() {
            true => Err(ProxmoxReason::NoNodes),
            false => self.cluster.dependency_named(typed),
        }
    }

    /// The cluster as given.
    pub fn world(&self) -> ProxmoxWorld<'_> {
        ProxmoxWorld::new(&self.cluster, &self.changes)
    }

    pub fn settled(&self) -> ProxmoxWorld<'_> {
        let mut world = self.world();
        world.settle(&mut Seeded::default());
        world
    }
}
