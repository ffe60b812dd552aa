//! The guests that did not end where they began, and the commands that move them back.

use itertools::Itertools;

use super::ProxmoxSimulation;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::Manager;
use crate::sim::Moved;
use crate::words;

/// Each try runs the manager, so beyond this many the commands are given untried.
const MOST_TRIED: usize = 200;

struct Away {
    resource: ResourceId,
    home: NodeId,
    /// Why it cannot go back.
    obstacle: Option<String>,
}

impl ProxmoxSimulation<'_> {
    /// The commands come in an order in which Proxmox takes them: one guest may have to make way
    /// for another.
    pub(super) fn moved_since(&self, start: &Manager) -> Vec<Moved> {
        let mut waiting = self.away_from(start);
        let mut ordered =
            if waiting.len() > MOST_TRIED { std::mem::take(&mut waiting) } else { Vec::new() };
        let mut trial = self.clone();
        loop {
            waiting.iter_mut().for_each(|it| it.obstacle = trial.move_back(it).err());
            let before = ordered.len();
            ordered.extend(waiting.extract_if(.., |it| it.obstacle.is_none()));
            if ordered.len() == before {
                break;
            }
        }
        ordered.into_iter().chain(waiting).map(|away| self.describe(away)).collect()
    }

    fn away_from(&self, start: &Manager) -> Vec<Away> {
        let (old, new) = (start.cluster(), self.manager.cluster());
        let away = start.resources_where(|it| it.is_managed()).filter_map(|was| {
            let resource = new.find_resource(old.resource_name(was))?;
            let home = new.find_node(old.node_name(start.service(was).node?))?;
            let service = self.manager.service(resource);
            (service.is_managed() && service.node? != home).then_some(Away {
                resource,
                home,
                obstacle: None,
            })
        });
        away.collect_vec()
    }

    /// Leaves the cluster as it was if the guest does not end at home.
    fn move_back(&mut self, away: &Away) -> Result<(), String> {
        let mut after = self.clone();
        after.migrate(away.resource, away.home)?;
        if after.manager.service(away.resource).node != Some(away.home) {
            return Err("the migration would fail, or the manager would undo it".to_owned());
        }
        *self = after;
        Ok(())
    }

    fn describe(&self, Away { resource, home, obstacle }: Away) -> Moved {
        let cluster = self.manager.cluster();
        let (id, home) = (cluster.resource_name(resource), cluster.node_name(home));
        let verb = if cluster.is_container(resource) { "relocate" } else { "migrate" };
        let command =
            || format!("ha-manager {verb} {} {}", words::shell_word(id), words::shell_word(home));
        Moved {
            id: id.to_owned(),
            from: home.to_owned(),
            to: cluster.node_names(self.manager.service(resource).node),
            way_back: obstacle.map_or_else(|| Ok(command()), Err),
        }
    }
}
