//! Gives claims their volumes, as the volume controller and the provisioners do.

use itertools::Itertools;

use crate::kube::state::{
    BindingAge, Cluster, MountedClaim, NodeId, PodId, Tie as VolumeTie, UnboundClaim, VolumePlace,
};
use crate::sim::{Chooser, Tie, TieKind};

/// Binds the claims of an `Immediate` class, which takes no notice of the pod's rules.
pub fn bind_immediate(cluster: &mut Cluster, pod: PodId, chooser: &mut dyn Chooser) {
    if !cluster.unbound_claims(cluster.class_of(pod)).any(|(_, it)| it.is_immediate) {
        return;
    }
    let class = cluster.class(cluster.pod(pod).class).clone();
    for (claim, unbound) in cluster.unbound_claims(&class).collect_vec() {
        if let Some(place) =
            unbound.is_immediate.then(|| anywhere(cluster, claim, unbound, chooser)).flatten()
        {
            cluster.bind_claim(&claim.name, place);
        }
    }
}

/// Binds the other claims, once the scheduler has picked the pod's node.
pub fn bind_for_node(cluster: &mut Cluster, pod: PodId, node: NodeId, chooser: &mut dyn Chooser) {
    if cluster.class_of(pod).claims.is_empty() {
        return;
    }
    let class = cluster.class(cluster.pod(pod).class).clone();
    for (claim, unbound) in cluster.unbound_claims(&class).collect_vec() {
        let place = match cluster.free_volume_for(unbound, node, &[], BindingAge::Any) {
            Some(volume) => VolumePlace::Existing(volume),
            None => provision(cluster, claim, unbound, node, chooser),
        };
        cluster.bind_claim(&claim.name, place);
    }
}

fn anywhere(
    cluster: &Cluster,
    claim: &MountedClaim,
    unbound: &UnboundClaim,
    chooser: &mut dyn Chooser,
) -> Option<VolumePlace> {
    let mut free = cluster.free_volumes(unbound, BindingAge::Any).peekable();
    if let Some(size) = free.peek().map(|smallest| smallest.spec.capacity) {
        let smallest = free.take_while(|it| it.spec.capacity == size);
        let options = smallest.unique_by(|it| &it.affinity).collect_vec();
        let volume = pick(
            &claim.name.to_string(),
            &options,
            |it| it.spec.meta.name.name.to_string(),
            chooser,
        )?;
        return Some(VolumePlace::Existing((*volume).clone()));
    }
    let nodes = one_node_per_place(cluster, unbound)?;
    let node =
        pick(&claim.name.to_string(), &nodes, |&it| cluster.node(it).name().to_string(), chooser)?;
    Some(provision(cluster, claim, unbound, *node, chooser))
}

/// A node for each place where the provisioner could make the volume. `None` without a provisioner.
fn one_node_per_place(cluster: &Cluster, claim: &UnboundClaim) -> Option<Vec<NodeId>> {
    let allowed = cluster.node_ids().filter(|&node| cluster.may_provision(claim, node));
    Some(match claim.tie? {
        VolumeTie::Nothing => allowed.take(1).collect(),
        VolumeTie::Node => allowed.collect(),
        VolumeTie::Domain(key) | VolumeTie::TwoDomains(key) => {
            let domain = |node: &NodeId| cluster.topology().key(key).domain(*node);
            allowed.filter(|node| domain(node).is_some()).unique_by(domain).collect()
        }
    })
}

fn provision(
    cluster: &Cluster,
    claim: &MountedClaim,
    unbound: &UnboundClaim,
    node: NodeId,
    chooser: &mut dyn Chooser,
) -> VolumePlace {
    let mut place = cluster.new_volume(unbound, node);
    if let (Some(VolumeTie::TwoDomains(_)), VolumePlace::Domains { key, values }) =
        (unbound.tie, &mut place)
    {
        let nodes = one_node_per_place(cluster, unbound).unwrap_or_default();
        let zones = nodes.iter().filter_map(|&it| cluster.node(it).spec.labels.get(key));
        let others = zones.filter(|zone| !values.contains(zone)).cloned().collect_vec();
        let subject = format!("{} (second zone)", claim.name.value);
        values.extend(pick(&subject, &others, ToString::to_string, chooser).cloned());
        values.sort();
    }
    place
}

fn pick<'a, T>(
    subject: &str,
    options: &'a [T],
    name: impl Fn(&T) -> String,
    chooser: &mut dyn Chooser,
) -> Option<&'a T> {
    if options.len() < 2 {
        return options.first();
    }
    let name = |at: usize| name(&options[at]);
    options.get(chooser.pick(&Tie {
        kind: TieKind::Node,
        subject,
        options: options.len(),
        name: &name,
    }))
}
