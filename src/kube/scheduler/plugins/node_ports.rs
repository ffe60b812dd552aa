//! `NodePorts`: a host port serves one pod.

use crate::kube::model::HostPort;
use crate::kube::scheduler::cycle_state::Shift;
use crate::kube::scheduler::{CycleState, Rejection};
use crate::kube::state::{Class, NodeId};

pub fn filter(cycle_state: &CycleState, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
    let (cluster, ports) = (cycle_state.cluster, &cycle_state.class.spec().host_ports);
    let in_use = ports
        .iter()
        .any(|port| cluster.port_users(port).is_some_and(|users| users.get(node).all > 0));
    let hosted = if in_use { &cluster.node(node).pods[..] } else { &[] };
    let rivals = || hosted.iter().map(|&pod| cluster.class_of(pod));
    if rivals().filter(|other| clash(cycle_state.class, other)).count() as i32 + shift.port_clashes
        <= 0
    {
        return Ok(());
    }
    Err(Rejection::Port(
        ports.iter().position(|port| rivals().any(|other| takes(other, port))).unwrap_or(0),
    ))
}

pub fn clash(one: &Class, other: &Class) -> bool {
    one.spec().host_ports.iter().any(|port| takes(other, port))
}

fn takes(class: &Class, port: &HostPort) -> bool {
    class.spec().host_ports.iter().any(|own| own.clashes_with(port))
}
