//! The platforms that input is offered to, and all their checks.

use itertools::Itertools;

use super::duplicate_definition;
use crate::finding::Catalogue;
use crate::platform::{PlatformKind, Registration};

/// In the order that they are offered input: Kubernetes takes any object, so it comes last.
pub const PLATFORMS: &[Registration] =
    &[crate::proxmox::PLATFORM, crate::fleet::PLATFORM, crate::kube::PLATFORM];

pub fn catalogue() -> Catalogue {
    let docs = PLATFORMS.iter().sorted_by_key(|platform| platform.kind).flat_map(|platform| {
        (platform.checks)().into_iter().map(|doc| (platform.kind.name(), doc))
    });
    let layers = (PlatformKind::KubernetesOnProxmox.name(), &crate::layers::CHECK);
    Catalogue::new(docs.chain([layers, ("Any platform", &duplicate_definition::DOC)]))
}
