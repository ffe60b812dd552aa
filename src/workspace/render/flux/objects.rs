//! The objects of one cluster that Flux's objects refer to.

use std::collections::BTreeMap;

use base64::Engine;
use indexmap::IndexMap;

use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::tree::{Data, Tree};

#[derive(Clone, Default)]
pub struct Objects(BTreeMap<(String, String), Vec<Tree>>);

impl Objects {
    pub fn add(&mut self, object: &Tree) {
        if matches!(object.kind(), "ConfigMap" | "Secret") || object.group().starts_with("source.")
        {
            let key = (object.kind().to_owned(), object.name().to_owned());
            self.0.entry(key).or_default().push(object.clone());
        }
    }

    /// What a `{kind, name, namespace}` in `user` names. An object without a namespace is in any.
    pub fn find(&self, reference: &Tree, user: &Tree) -> Option<&Tree> {
        let namespace = reference.get("namespace").text().or(user.namespace());
        let all =
            self.0.get(&(reference.kind().to_owned(), reference.get("name").text()?.to_owned()))?;
        let exact = all.iter().rfind(|it| it.namespace() == namespace);
        exact.or_else(|| all.iter().rfind(|it| it.namespace().and(namespace).is_none()))
    }

    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Tree> {
        let from = self.0.range((kind.to_owned(), String::new())..);
        from.take_while(move |((own, _), _)| own == kind).flat_map(|(_, objects)| objects)
    }

    /// The data of a ConfigMap or Secret. What SOPS has encrypted is [`UNKNOWN`].
    pub fn data(&self, reference: &Tree, user: &Tree) -> Option<IndexMap<String, Tree>> {
        let object = self.find(reference, user)?;
        let entries = ["data", "stringData"].into_iter().flat_map(|field| {
            object.get(field).entries().map(move |(key, value)| {
                let text = value.scalar().unwrap_or_default();
                let is_encoded = object.kind() == "Secret" && field == "data";
                let value = match text.starts_with("ENC[") {
                    true => UNKNOWN.into(),
                    false if is_encoded => decode(&text).as_deref().unwrap_or(UNKNOWN).into(),
                    // No line of a Secret is ever shown.
                    false if object.kind() == "Secret" => text[..].into(),
                    false => Tree { data: Data::Text(text), place: value.place.clone() },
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
