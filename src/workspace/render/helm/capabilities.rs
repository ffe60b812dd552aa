//! What a chart is told of the cluster, as `.Capabilities`.
//!
//! `helm template` lists every API version that Helm knows, removed ones too, and `--api-versions`
//! only adds to those. Argo CD and Kustomize run it, so their charts see the same. An installed
//! release sees what the cluster serves, so there the templates get the end of the list alone.

use std::path::Path;

use itertools::Itertools;

use crate::workspace::kinds;
use crate::workspace::render::repository::Repository;
use crate::workspace::render::tools::{Content, Files};
use crate::workspace::render::tree::Tree;

/// The version that the scheduler is modelled on.
const KUBE_VERSION: &str = "1.34.0";
/// What it serves by default, besides the versions of [`kinds::known`].
const OTHER_SERVED: [&str; 12] = [
    "apiextensions.k8s.io/v1",
    "apiregistration.k8s.io/v1",
    "authentication.k8s.io/v1",
    "authorization.k8s.io/v1",
    "autoscaling/v1",
    "certificates.k8s.io/v1",
    "coordination.k8s.io/v1",
    "discovery.k8s.io/v1",
    "events.k8s.io/v1",
    "flowcontrol.apiserver.k8s.io/v1",
    "networking.k8s.io/v1",
    "rbac.authorization.k8s.io/v1",
];
/// Many charts refuse to render without these, once their metrics are switched on.
const COMMON_APIS: [&str; 2] =
    ["monitoring.coreos.com/v1", "monitoring.coreos.com/v1/ServiceMonitor"];
const LIST: &str = ".Capabilities.APIVersions";

pub enum Capabilities {
    /// By Flux or `helm install`.
    Installed,
    /// By Argo CD or Kustomize, with what the repository says of the cluster.
    Templated { kube_version: Option<String>, api_versions: Vec<String> },
}

impl Capabilities {
    /// Argo CD and Kustomize use the same keys.
    pub fn read(options: &Tree) -> Self {
        let api_versions = options.get("apiVersions").items().iter().flat_map(Tree::scalar);
        Self::Templated {
            kube_version: options.get("kubeVersion").scalar().filter(|it| !it.is_empty()),
            api_versions: api_versions.collect(),
        }
    }

    pub fn arguments(&self) -> [String; 2] {
        let (version, more) = match self {
            Self::Installed => (None, &[][..]),
            Self::Templated { kube_version, api_versions } => {
                (kube_version.as_deref(), &api_versions[..])
            }
        };
        [
            format!("--kube-version={}", version.unwrap_or(KUBE_VERSION)),
            format!("--api-versions={}", served().iter().chain(more).join(",")),
        ]
    }

    /// Changes the templates among `files`. Returns whether some may still see removed versions.
    pub fn hide_removed_versions(&self, files: &mut Files, repository: &Repository) -> bool {
        if matches!(self, Self::Templated { .. }) {
            return false;
        }
        let is_template = |path: &Path| path.iter().any(|part| part == "templates");
        let mut may_see = files.keys().any(|path| path.extension().is_some_and(|it| it == "tgz"));
        for (_, content) in files.iter_mut().filter(|(path, _)| is_template(path)) {
            let text = match &*content {
                Content::Text(text) => Some(text.clone()),
                Content::Copy(path) => repository.file(path).map(|file| file.text.clone()),
            };
            if let Some(text) = text.filter(|text| text.contains(".APIVersions")) {
                let (new, changes) = with_last_versions(&text, served().len());
                may_see |= changes < text.matches(".APIVersions").count();
                *content = Content::Text(new);
            }
        }
        may_see
    }
}

/// With the kinds too, since a chart that does not find one leaves its PodDisruptionBudget out.
fn served() -> Vec<String> {
    let built_in = kinds::known().filter(|it| kinds::is_built_in(it.group));
    let known =
        built_in.flat_map(|it| [it.api_version.into(), format!("{}/{}", it.api_version, it.kind)]);
    known.chain(OTHER_SERVED.into_iter().chain(COMMON_APIS).map(String::from)).unique().collect()
}

/// The template with each mention of the list cut to its last `count` items, and how many there are.
fn with_last_versions(template: &str, count: usize) -> (String, usize) {
    let (mut new, mut changes) = (String::new(), 0);
    for part in template.split_inclusive(LIST) {
        let before = part.trim_end_matches(|c: char| c.is_alphanumeric() || "$._".contains(c));
        let list = &part[before.len()..];
        // `(pipeline).Capabilities` begins somewhere earlier.
        if list.ends_with(LIST) && list.starts_with(['$', '.']) && !before.ends_with(')') {
            new += &format!("{before}(slice {list} (sub (len {list}) {count}))");
            changes += 1;
        } else {
            new += part;
        }
    }
    (new, changes)
}

/// Whether it is of a kind that is read, in an alpha or beta version of a built-in group.
pub fn has_removed_version(object: &Tree) -> bool {
    let version = object.get("apiVersion").text().unwrap_or_default();
    kinds::is_built_in(object.group())
        && kinds::known().any(|it| it.kind == object.kind())
        && ["alpha", "beta"].iter().any(|stage| version.contains(stage))
}
