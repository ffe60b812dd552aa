//! A tree as a Kubernetes object.

use super::tree::Tree;
use crate::meta::ObjectName;
use crate::workspace::kinds::{self, Deployer};

/// Stands for a value that is not in the repository. It is valid wherever a name or label is.
pub const UNKNOWN: &str = "ha-rules-unknown-value";

/// Whether SOPS wrote this in place of a value.
pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[") && text.trim_end().ends_with(']')
}

impl Tree {
    pub fn kind(&self) -> &str {
        self.get("kind").text().unwrap_or_default()
    }

    pub fn group(&self) -> &str {
        let version = self.get("apiVersion").text().unwrap_or_default();
        version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn name(&self) -> &str {
        self.at("metadata.name").text().unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.at("metadata.namespace").text()
    }

    pub fn is_object(&self) -> bool {
        !self.kind().is_empty() && self.get("apiVersion").text().is_some()
    }

    /// `None` in a dump too, which has what it deployed.
    pub fn deployer(&self) -> Option<Deployer> {
        kinds::deployer(self.group(), self.kind()).filter(|_| self.at("metadata.uid").is_null())
    }

    pub fn id(&self) -> String {
        let namespace = self.namespace().unwrap_or(ObjectName::DEFAULT_NAMESPACE);
        ObjectName::namespaced(self.kind().to_lowercase(), namespace, self.name()).to_string()
    }

    pub fn set_default_namespace(&mut self, namespace: &str) {
        if self.namespace().is_none()
            && !self.get("metadata").is_null()
            && kinds::takes_namespace(self.kind())
        {
            *self.entry("metadata").entry("namespace") = namespace.into();
        }
    }

    pub fn makes_pods(&self) -> bool {
        let keys =
            ["containers", "template.spec.containers", "jobTemplate", "replicas", "instances"];
        keys.iter().any(|key| !self.get("spec").at(key).is_null())
    }
}
