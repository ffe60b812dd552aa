//! The objects of one cluster that Flux's objects refer to.

use std::collections::BTreeMap;

use base64::Engine;
use indexmap::IndexMap;

use crate::workspace::render::object::{UNKNOWN, is_encrypted};
use crate::workspace::render::tree::{Data, Tree};

#[derive(Clone, Default)]
pub struct Objects {
    /// By kind and name.
    all: BTreeMap<(String, String), Vec<Tree>>,
    /// Addresses that are known to be this repository's.
    pub own_urls: Vec<String>,
}

/// The source that `flux bootstrap` and the Flux Operator make for the repository that they sync.
pub const OWN_SOURCE: &str = "flux-system";

impl Objects {
    /// Takes the source that `user` refers to as this repository.
    pub fn trust(&mut self, reference: &Tree, user: &Tree) {
        let url = self.find(reference, user).and_then(|source| source.at("spec.url").text());
        self.own_urls.extend(url.map(str::to_owned));
    }

    pub fn add(&mut self, object: &Tree) {
        if object.kind() == "GitRepository" && object.name() == OWN_SOURCE {
            self.own_urls.extend(object.at("spec.url").text().map(str::to_owned));
        }
        let (kind, name) = match object.kind() {
            // Each stands for the Secret that its controller makes.
            "ExternalSecret" | "SealedSecret" => {
                ("Secret", object.at("spec.target.name").text().unwrap_or(object.name()))
            }
            kind @ ("ConfigMap" | "Secret") => (kind, object.name()),
            kind if object.group().starts_with("source.") => (kind, object.name()),
            _ => return,
        };
        self.all.entry((kind.to_owned(), name.to_owned())).or_default().push(object.clone());
    }

    /// What a `{kind, name, namespace}` in `user` names. An object without a namespace is in any.
    pub fn find(&self, reference: &Tree, user: &Tree) -> Option<&Tree> {
        let namespace = reference.get("namespace").text().or(user.namespace());
        let all = self
            .all
            .get(&(reference.kind().to_owned(), reference.get("name").text()?.to_owned()))?;
        let exact = all.iter().rfind(|it| it.namespace() == namespace);
        exact.or_else(|| all.iter().rfind(|it| it.namespace().and(namespace).is_none()))
    }

    pub fn with_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Tree> {
        let from = self.all.range((kind.to_owned(), String::new())..);
        from.take_while(move |((own, _), _)| own == kind).flat_map(|(_, objects)| objects)
    }

    /// Whether it names a Secret that will exist, with data that the repository does not have.
    pub fn is_made_in_cluster(&self, reference: &Tree, user: &Tree) -> bool {
        self.find(reference, user).is_some_and(|it| it.kind() != reference.kind())
    }

    /// The data of a ConfigMap or Secret. What SOPS has encrypted is [`UNKNOWN`].
    pub fn data(&self, reference: &Tree, user: &Tree) -> Option<IndexMap<String, Tree>> {
        let object = self.find(reference, user).filter(|it| it.kind() == reference.kind())?;
        let entries = ["data", "stringData"].into_iter().flat_map(|field| {
            object.get(field).entries().map(move |(key, value)| {
                let text = value.scalar().unwrap_or_default();
                let is_encoded = object.kind() == "Secret" && field == "data";
                let plain = if is_encoded { decode(&text) } else { Some(text) };
                let value = match plain.filter(|text| !is_encrypted(text)) {
                    None => UNKNOWN.into(),
                    // No line of a Secret is ever shown.
                    Some(text) if object.kind() == "Secret" => text[..].into(),
                    Some(text) => Tree { data: Data::Text(text), place: value.place.clone() },
                };
                (key.to_owned(), value)
            })
        });
        Some(entries.collect())
    }
}

fn decode(text: &str) -> Option<String> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(text.replace(['\n', '\r'], ""));
    String::from_utf8(bytes.ok()?).ok()
}
