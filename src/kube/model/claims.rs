//! What a claim's volume is, or will be once it is provisioned.

use std::sync::Arc;

use super::objects::Objects;
use super::provisioners::{NO_PROVISIONER, Provisioner, Reach, ZONAL};
use super::storage::{ClaimSpec, Pvc, StorageClass, Volume, VolumeSource};
use super::workload::Workload;
use crate::meta::{ObjectName, Text};

use crate::platform::VolumeScope;

/// How a claim without a volume gets one.
#[derive(Clone, Debug)]
pub struct Storage<'a> {
    /// Empty if it has none.
    pub class_name: Text,
    pub class: Option<&'a Arc<StorageClass>>,
    /// That of a new volume. `None` if the claim can only bind to a volume of the input.
    pub reach: Option<Reach>,
    /// The input does not tell the reach, and `--volumes` was not given.
    pub is_assumed: bool,
    pub driver: Option<Text>,
    pub attaches: bool,
}

impl Objects {
    pub fn claim(&self, namespace: &Text, name: &Text) -> Option<&Arc<Pvc>> {
        self.claims.get(&claim_name(namespace, name))
    }

    /// What a claim asks for, from the input or else from a `volumeClaimTemplate` of the pod's owner.
    pub fn claim_spec<'a>(
        &'a self,
        namespace: &Text,
        name: &Text,
        owner: Option<&'a Workload>,
    ) -> Option<&'a ClaimSpec> {
        self.claim(namespace, name).map(|claim| &claim.spec).or_else(|| {
            let (owner, (stem, _)) = (owner?, name.rsplit_once('-')?);
            let template = stem.strip_suffix(&*owner.meta.name.name)?.strip_suffix('-')?;
            Some(&owner.claim_templates().iter().find(|it| &*it.name.value == template)?.spec)
        })
    }

    /// The volume that the claim names, or that is reserved for it.
    pub fn bound_volume(&self, namespace: &Text, claim: &Text) -> Option<&Arc<Volume>> {
        let name = claim_name(namespace, claim);
        match self.claims.get(&name) {
            Some(pvc) if let Some(volume) = &pvc.volume => {
                self.volumes.get(&ObjectName::cluster_scoped("persistentvolume", volume.clone()))
            }
            pvc => (self.links.reserved_volumes.get(&name))
                .filter(|volume| pvc.is_none_or(|pvc| volume.capacity >= pvc.spec.size)),
        }
    }

    /// A volume's CSI driver, and whether it is attached to a node before it is mounted.
    pub fn attachment(&self, volume: &Volume) -> (Option<Text>, bool) {
        match &volume.source {
            VolumeSource::Csi(driver) => (Some(driver.clone()), self.driver_attaches(driver)),
            VolumeSource::Disk => (None, true),
            VolumeSource::Mount => (None, false),
        }
    }

    fn driver_attaches(&self, driver: &Text) -> bool {
        let declared =
            self.csi_drivers.get(&ObjectName::cluster_scoped("csidriver", driver.clone()));
        let known = Provisioner::named(driver).map(|known| known.attaches);
        // A name with a slash is not that of a CSI driver, and only those attach.
        known != Some(false) && declared.map_or(!driver.contains('/'), |it| it.attach_required)
    }

    pub fn storage(&self, claim: &ClaimSpec) -> Storage<'_> {
        let class = match &claim.class {
            Some(name) => self
                .storage_classes
                .get(&ObjectName::cluster_scoped("storageclass", name.value.clone())),
            None => self.links.default_storage_class.as_ref(),
        };
        let class_name = claim.class.as_deref().or(class.map(|it| &it.meta.name.name));
        let class_name = class_name.cloned().unwrap_or_default();
        let provisioner = class.map(|class| &class.provisioner.value);
        let known = class.and_then(|it| Some(Provisioner::named(&it.provisioner)?.reach(it)));
        let is_assumed = known.is_none() && !claim.is_multi_node() && self.volume_scope.is_none();
        let reach = known.unwrap_or(match self.volume_scope.unwrap_or(VolumeScope::Zone) {
            _ if claim.is_multi_node() => Reach::Everywhere,
            VolumeScope::Zone => ZONAL,
            VolumeScope::Node => Reach::Node,
            VolumeScope::Shared => Reach::Everywhere,
        });
        // Manifests without volumes of the class may leave those to a discovery daemon.
        let is_static = provisioner.is_some_and(|name| &**name == NO_PROVISIONER)
            && (self.links.lists_volumes || self.links.classes_with_volumes.contains(&class_name));
        let driver = provisioner.and_then(Provisioner::driver);
        Storage {
            attaches: driver.as_ref().map_or(class.is_none(), |it| self.driver_attaches(it)),
            reach: (!is_static).then_some(reach),
            class_name,
            class,
            is_assumed,
            driver,
        }
    }
}

pub fn claim_name(namespace: &Text, name: &Text) -> ObjectName {
    ObjectName::namespaced("persistentvolumeclaim", namespace.clone(), name.clone())
}
