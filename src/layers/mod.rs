//! Kubernetes on Proxmox: Nodes that are guests, and workloads that depend on guests.
//!
//! The platforms know nothing of one another. `guests` tells which guest each Node is, and `hosts`
//! turns what Proxmox does to the guests into an event for Kubernetes. The rest are the commands.

mod guests;
mod hosts;
mod platform;
mod remedy;
mod replicas_share_a_host;
mod simulation;
mod sizing;
mod world;

use std::any::Any;

pub use self::replicas_share_a_host::DOC as CHECK;

use self::guests::Guests;
use crate::finding::{Notes, ProxmoxReason};
use crate::kube::Kubernetes;
use crate::platform::Platform;
use crate::proxmox::Proxmox;
use crate::verify::Dependency;

#[derive(Clone)]
struct KubernetesOnProxmox {
    kube: Kubernetes,
    proxmox: Proxmox,
    guests: Guests,
    /// Of workloads, on Proxmox services and guests.
    dependencies: Vec<Dependency>,
    /// What goes with the claim about the hosts where Proxmox makes no claim of its own: in `size`.
    host_notes: Notes,
}

/// If anything of Kubernetes rests on Proxmox, puts a platform that knows both in its place.
pub fn join(platforms: &mut [Box<dyn Platform>], notes: &mut Notes) {
    let Some((above, kube)) = find::<Kubernetes>(platforms) else { return };
    let proxmox = find::<Proxmox>(platforms);
    let dependencies = dependencies(kube, proxmox.map(|(_, proxmox)| proxmox), notes);
    let Some((below, proxmox)) = proxmox else { return guests::note_missing_hosts(kube, notes) };
    let guests = Guests::find(kube, proxmox, notes);
    if guests.is_empty() && dependencies.is_empty() || kube.nodes().next().is_none() {
        return;
    }
    let (kube, proxmox) = (kube.clone(), proxmox.with_running(guests.of_ready_nodes()));
    platforms[below] = Box::new(proxmox.clone());
    let host_notes = Notes::default();
    platforms[above] =
        Box::new(KubernetesOnProxmox { kube, proxmox, guests, dependencies, host_notes });
}

fn find<P: Platform>(platforms: &[Box<dyn Platform>]) -> Option<(usize, &P)> {
    let mut all = platforms.iter().enumerate();
    all.find_map(|(at, platform)| Some((at, (&**platform as &dyn Any).downcast_ref()?)))
}

/// Those of workloads on Proxmox services and guests.
fn dependencies(
    kube: &Kubernetes,
    proxmox: Option<&Proxmox>,
    notes: &mut Notes,
) -> Vec<Dependency> {
    let known = kube.depends_on_proxmox.iter().filter_map(|written| {
        let found = proxmox.ok_or(ProxmoxReason::UnknownDependency);
        match found.and_then(|proxmox| proxmox.dependency_named(&written.on)) {
            Ok(on) => return Some(Dependency { on, ..written.clone() }),
            Err(reason) => notes.not_checked(&written.on, Some(written.span), reason),
        }
        None
    });
    known.collect()
}
