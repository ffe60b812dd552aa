//! Says why a volume keeps a pod off a node, or from starting.

use super::rejection::Rejection;
use crate::kube::scheduler::rejection::VolumeRejection;
use crate::kube::state::{Class, Cluster, MountedClaim, NodeId, PodId, VolumeFault, VolumePlace};
use crate::source::Span;
use crate::words;

pub fn cause(
    cluster: &Cluster,
    class: &Class,
    node: NodeId,
    rejection: &Rejection,
) -> Option<(String, Option<Span>)> {
    let (claim, fault) = match *rejection {
        Rejection::VolumeAffinity(VolumeRejection::Claim(at, fault)) => (&class.claims[at], fault),
        Rejection::VolumeAffinity(VolumeRejection::Limit(at)) => {
            let limits = &cluster.attach_limits()[class.claims[at].limited_driver?];
            let limit = limits.limits[node.index()]?;
            let most = words::count(limit.value, "volume");
            return Some((
                format!("it can attach at most {most} of {}", limits.driver),
                Some(limit.span),
            ));
        }
        _ => return None,
    };
    let (name, unbound) = (&claim.name, claim.unbound.as_ref()?);
    Some(match (fault, &unbound.allowed_topologies) {
        (VolumeFault::Elsewhere, _) => {
            let other = || format!("{} binds to a volume that this node cannot reach", name.value);
            (tie_in_words(cluster, claim).unwrap_or_else(other), Some(name.span))
        }
        (_, Some(allowed)) if unbound.tie.is_some() => (
            format!("the StorageClass of {} does not allow a volume for this node", name.value),
            Some(allowed.span),
        ),
        _ => (
            format!("no free PersistentVolume for this node matches {}", name.value),
            Some(name.span),
        ),
    })
}

/// Where the volume is that the claim got in this simulation.
pub fn tie_in_words(cluster: &Cluster, claim: &MountedClaim) -> Option<String> {
    let place = match &cluster.binding(&claim.name)?.place {
        VolumePlace::Node(node) => format!("is on {}", cluster.node(*node).name()),
        VolumePlace::Domains { key, values } => format!("is in {key}={}", values.join(" and ")),
        VolumePlace::Existing(volume) => format!("is {}", volume.spec.meta.name),
        VolumePlace::Anywhere => return None,
    };
    let is_assumed = claim.unbound.as_ref().is_some_and(|unbound| unbound.is_assumed);
    let source = if is_assumed { " (assumed: see --volumes)" } else { "" };
    Some(format!("the volume of {} {place}{source}", claim.name.value))
}

/// Why a bound pod has not started, if it waits for a volume, and where it mounts that.
pub fn volume_wait(cluster: &Cluster, pod: PodId) -> Option<(String, Span)> {
    let node = cluster.pod(pod).node().filter(|_| cluster.pod(pod).awaits_volume)?;
    let (claim, holder) = cluster.volume_holder(cluster.class_of(pod), node)?;
    let text = format!(
        "{} cannot start on {} (Multi-Attach error): {} is ReadWriteOnce, and {} has it on {}",
        cluster.pod_name(pod),
        cluster.node(node).name(),
        claim.name.value,
        cluster.pod_name(holder),
        cluster.node(cluster.pod(holder).node()?).name(),
    );
    Some((text, claim.name.span))
}
