//! What the volumes of well-known provisioners are tied to. `docs/volumes.md` shows the same table.

use super::node::ZONE;
use super::storage::StorageClass;
use crate::meta::{Located, Text};

pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

/// The nodes that can use a volume, given the node that it was made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Everywhere,
    Node,
    /// Those with the same value of a label: the first of these that any node has.
    Label(&'static [&'static str]),
    NamedLabel(Text),
    /// Those of its zone and of one other.
    TwoZones,
}

pub const ZONE_LABELS: &[&str] = &[ZONE, "failure-domain.beta.kubernetes.io/zone"];
pub const ZONAL: Reach = Reach::Label(ZONE_LABELS);

/// How a parameter of the StorageClass changes the reach.
enum Effect {
    /// If its value, in lower case, ends in this.
    If(&'static str, Reach),
    /// Its value is the node label that the volume is tied to.
    NamesLabel,
    /// Its value is the zone that the volume is made in.
    NamesZone,
}

pub struct Provisioner {
    /// The first is the name of its CSI driver. A `*` at the start stands for any prefix.
    names: &'static [&'static str],
    reach: Reach,
    /// Whether a volume must be attached to a node before it is mounted.
    pub attaches: bool,
    parameters: &'static [(&'static str, Effect)],
}

const fn disk(
    names: &'static [&'static str],
    reach: Reach,
    parameters: &'static [(&'static str, Effect)],
) -> Provisioner {
    Provisioner { names, reach, attaches: true, parameters }
}

const fn mount(
    names: &'static [&'static str],
    reach: Reach,
    parameters: &'static [(&'static str, Effect)],
) -> Provisioner {
    Provisioner { names, reach, attaches: false, parameters }
}

static PROVISIONERS: [Provisioner; 14] = [
    disk(&["ebs.csi.aws.com", "kubernetes.io/aws-ebs"], ZONAL, &[]),
    disk(&["ebs.csi.eks.amazonaws.com"], ZONAL, &[]),
    disk(
        &["pd.csi.storage.gke.io", "kubernetes.io/gce-pd"],
        ZONAL,
        &[
            ("replication-type", Effect::If("regional-pd", Reach::TwoZones)),
            ("type", Effect::If("hyperdisk-balanced-high-availability", Reach::TwoZones)),
        ],
    ),
    disk(
        &["disk.csi.azure.com", "kubernetes.io/azure-disk"],
        ZONAL,
        &[
            ("skuname", Effect::If("zrs", Reach::Everywhere)),
            ("storageaccounttype", Effect::If("zrs", Reach::Everywhere)),
        ],
    ),
    disk(
        &["cinder.csi.openstack.org", "kubernetes.io/cinder"],
        ZONAL,
        &[("availability", Effect::NamesZone)],
    ),
    disk(
        &["csi.hetzner.cloud"],
        Reach::Label(&["csi.hetzner.cloud/location", "topology.kubernetes.io/region", ZONE]),
        &[],
    ),
    disk(
        &["driver.longhorn.io"],
        Reach::Everywhere,
        &[
            ("datalocality", Effect::If("strict-local", Reach::Node)),
            ("volumetopology", Effect::If("zonal", ZONAL)),
        ],
    ),
    disk(
        &["*rbd.csi.ceph.com"],
        Reach::Everywhere,
        &[("topologyconstrainedpools", Effect::If("", ZONAL))],
    ),
    mount(
        &["*cephfs.csi.ceph.com"],
        Reach::Everywhere,
        &[("topologyconstrainedpools", Effect::If("", ZONAL))],
    ),
    mount(&["rancher.io/local-path"], Reach::Node, &[("nodeaffinitykey", Effect::NamesLabel)]),
    mount(
        &[
            "openebs.io/local",
            "*local.csi.openebs.io",
            "zfs.csi.openebs.io",
            "topolvm.io",
            "topolvm.cybozu.com",
            NO_PROVISIONER,
        ],
        Reach::Node,
        &[],
    ),
    mount(&["nfs.csi.k8s.io"], Reach::Everywhere, &[]),
    mount(&["file.csi.azure.com", "kubernetes.io/azure-file"], Reach::Everywhere, &[]),
    mount(
        &["efs.csi.aws.com"],
        Reach::Everywhere,
        &[("enforcezoneaffinity", Effect::If("true", ZONAL))],
    ),
];

impl Provisioner {
    pub fn named(name: &str) -> Option<&'static Self> {
        let matches = |known: &&str| {
            known.strip_prefix('*').map_or(*known == name, |end| name.ends_with(end))
        };
        PROVISIONERS.iter().find(|it| it.names.iter().any(matches))
    }

    /// The CSI driver behind a provisioner's name. In-tree provisioners have been migrated to one.
    pub fn driver(name: &Text) -> Option<Text> {
        match Self::named(name) {
            _ if &**name == NO_PROVISIONER => None,
            Some(known) if name.starts_with("kubernetes.io/") => Some(known.names[0].into()),
            _ => Some(name.clone()),
        }
    }

    /// Whether a parameter, in lower case, is one that is read.
    pub fn reads(&self, parameter: &str) -> bool {
        self.parameters.iter().any(|(key, _)| *key == parameter)
    }

    fn effects<'a>(
        &'a self,
        class: &'a StorageClass,
    ) -> impl Iterator<Item = (&'a Effect, &'a Located<Text>)> {
        self.parameters.iter().filter_map(|(key, effect)| {
            Some((effect, &class.parameters.iter().find(|(name, _)| &**name == *key)?.1))
        })
    }

    pub fn reach(&self, class: &StorageClass) -> Reach {
        let changed = self.effects(class).find_map(|(effect, value)| match effect {
            Effect::If(end, reach) => value.to_lowercase().ends_with(end).then(|| reach.clone()),
            Effect::NamesLabel => Some(Reach::NamedLabel(value.value.clone())),
            Effect::NamesZone => None,
        });
        changed.unwrap_or_else(|| self.reach.clone())
    }

    /// The zone that the class's parameters pick.
    pub fn fixed_zone<'a>(&'a self, class: &'a StorageClass) -> Option<&'a Located<Text>> {
        self.effects(class).find(|(effect, _)| matches!(effect, Effect::NamesZone)).map(|it| it.1)
    }
}
