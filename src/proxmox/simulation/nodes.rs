//! The events on nodes and on the HA stack.

use super::{Attempt, Moment, ProxmoxSimulation, steps};
use crate::proxmox::commands::{Commands, Phase};
use crate::proxmox::ids::NodeId;
use crate::proxmox::lookup::Voters;
use crate::proxmox::manager::{Manager, Service, Settling};
use crate::sim::{Chooser, DisarmMode, Step, Tie, TieKind};

impl ProxmoxSimulation<'_> {
    /// `event` returns the nodes that are blocked. If it `comes_back`, what is down for a while is
    /// told too, since the end state will not show it.
    fn run(&mut self, comes_back: bool, event: impl FnOnce(&mut Commands) -> Vec<NodeId>) -> Step {
        let mut step = Step::default();
        let observer = &mut |manager: &Manager, phase, nodes: &[NodeId], mut settling: Settling| {
            if let Some(history) = &mut self.history {
                history.push(Moment::new(manager, Some((phase, nodes)), &settling));
            }
            if self.is_only_judged {
                settling.moves.clear();
            }
            steps::add_moves(&mut step, manager, &settling, None);
            step.details.extend(steps::frozen(manager, nodes).filter(|_| phase == Phase::Frozen));
            if comes_back {
                step.details.extend(steps::while_away(manager, phase, nodes));
                let is_away = !matches!(phase, Phase::Back | Phase::Undrained);
                self.ran_out_of_memory |=
                    is_away && steps::memory_shortages(manager).next().is_some();
            }
        };
        let blocked = event(&mut Commands { manager: &mut self.manager, observer });
        self.explain_blocked(&mut step, &blocked);
        self.conclude(&mut step);
        step
    }

    pub(super) fn set_up(&mut self, Voters { nodes, qdevice }: Voters, up: bool) -> Step {
        let had_quorum = self.manager.has_quorum();
        let outside_ha = if up { None } else { outside_ha(&self.manager, &nodes) };
        if qdevice {
            self.manager.set_qdevice_up(up);
        }
        let mut step = match nodes[..] {
            [] => self.settle_after(None),
            _ => self.run(false, |commands| {
                if up {
                    commands.recover(&nodes)
                } else {
                    commands.fail(&nodes)
                }
                Vec::new()
            }),
        };
        if !had_quorum && self.manager.has_quorum() {
            step.details.insert(0, "Quorum is back, and the resources start again.".to_owned());
        }
        step.details.extend(outside_ha);
        step
    }

    /// What runs on these nodes cannot leave while HA is disarmed.
    fn require_maintenance_mode(&mut self, nodes: &[NodeId]) -> Result<(), String> {
        self.undrainable.extend(nodes.iter().filter(|_| self.manager.disarmed().is_some()));
        self.require_active()
    }

    pub(super) fn drain(&mut self, nodes: &[NodeId]) -> Attempt {
        self.require_maintenance_mode(nodes)?;
        let is_known_to_manager = |node| self.manager.node(node).maintenance;
        self.require_up(nodes.iter().copied().filter(|&node| !is_known_to_manager(node)))?;
        Ok(self.run(false, |commands| commands.drain(nodes)))
    }

    pub(super) fn undrain(&mut self, nodes: &[NodeId]) -> Attempt {
        self.require_quorum()?;
        nodes.iter().for_each(|&node| self.manager.set_maintenance(node, false));
        Ok(self.settle_after(None))
    }

    pub(super) fn power_off(&mut self, nodes: &[NodeId], reboot: bool) -> Attempt {
        self.require_up(nodes.iter().copied())?;
        let before = self.manager.clone();
        let mut step =
            self.run(reboot, |it| if reboot { it.reboot(nodes) } else { it.shutdown(nodes) });
        let went_down = nodes.iter().copied().filter(|&node| !self.manager.is_blocked(node));
        step.details.extend(outside_ha(&before, &went_down.collect::<Vec<_>>()));
        Ok(step)
    }

    pub(super) fn upgrade(&mut self, mut left: Vec<NodeId>, chooser: &mut dyn Chooser) -> Attempt {
        self.require_maintenance_mode(&left)?;
        self.require_up(left.iter().copied())?;
        let (before, mut done) = (self.manager.clone(), Vec::new());
        let cluster = before.cluster();
        let mut step = self.run(true, |commands| {
            while !left.is_empty() {
                let name = &|option: usize| cluster.node_name(left[option]).to_owned();
                let tie =
                    Tie { kind: TieKind::Order, subject: Tie::UPGRADE, options: left.len(), name };
                let next = if left.len() > 1 { chooser.pick(&tie) } else { 0 };
                let node = left.remove(next);
                let blocked = commands.upgrade(node);
                if !blocked.is_empty() {
                    return blocked;
                }
                done.push(node);
            }
            Vec::new()
        });
        if !left.is_empty() {
            let left = cluster.node_names(left);
            step.details.push(format!("The upgrade stops there, and does not reach {left}."));
        }
        step.details.extend(outside_ha(&before, &done));
        Ok(step)
    }

    pub(super) fn disarm(&mut self, mode: DisarmMode) -> Attempt {
        self.require_quorum()?;
        if self.manager.disarmed().is_none() {
            self.manager.disarm(mode);
        }
        let mut step = self.settle_after(None);
        let waiting = self.manager.resources_where(Service::is_in_transit);
        step.details.push(match self.manager.cluster().resource_names(waiting) {
            none if none.is_empty() => {
                "The guests keep running. Until `arm`, HA fences, recovers and moves nothing."
                    .to_owned()
            }
            waiting => format!("Disarming does not finish until HA has recovered {waiting}."),
        });
        Ok(step)
    }

    pub(super) fn arm(&mut self) -> Attempt {
        self.require_quorum()?;
        self.manager.arm();
        Ok(self.settle_after(None))
    }

    fn require_up(&self, mut nodes: impl Iterator<Item = NodeId>) -> Result<(), String> {
        match nodes.find(|&node| !self.manager.node(node).up) {
            Some(node) => Err(format!("{} is down", self.manager.cluster().node_name(node))),
            None => Ok(()),
        }
    }
}

fn outside_ha(before: &Manager, nodes: &[NodeId]) -> Option<String> {
    let guests = before.resources_where(|it| {
        !it.is_managed() && it.is_running() && it.node.is_some_and(|it| nodes.contains(&it))
    });
    let guests = before.cluster().resource_names(guests);
    (!guests.is_empty()).then(|| format!("Not under HA, and down with their node: {guests}."))
}
