//! Fills in `${VARIABLES}`, as a Kustomization's `postBuild` does.

use indexmap::IndexMap;

use super::objects::Objects;
use crate::finding::RenderReason;
use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::{Data, Tree};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// What substitution may add to one object, and how deep defaults may nest.
const MOST_BYTES: usize = 4 << 20;
const MOST_DEPTH: usize = 16;

pub struct Variables {
    known: IndexMap<String, Tree>,
    /// Some come from an object that is not in the repository, so no default can be trusted.
    is_incomplete: bool,
}

impl Variables {
    /// `None` if nothing is substituted, not even defaults.
    pub fn for_kustomization(objects: &Objects, flux: &Tree) -> Option<Self> {
        let settings = flux.at("spec.postBuild");
        let mut this = Self { known: IndexMap::new(), is_incomplete: false };
        for reference in settings.get("substituteFrom").items() {
            let data = objects.data(reference, flux);
            this.is_incomplete |= data.is_none();
            this.known.extend(data.unwrap_or_default());
        }
        this.known
            .extend(settings.get("substitute").entries().map(|(key, it)| (key.into(), it.clone())));
        let is_forced = settings.get("substituteStrategy").text() == Some("Always");
        (is_forced || this.is_incomplete || !this.known.is_empty()).then_some(this)
    }

    pub fn substitute_in(&self, object: &mut Tree) -> Rendering<()> {
        let switch = |field| object.get("metadata").get(field).get(SWITCH).text();
        if [switch("labels"), switch("annotations")].contains(&Some("disabled")) {
            return Ok(());
        }
        let mut bytes_left = MOST_BYTES;
        object.for_each(&mut |tree| match &mut tree.data {
            Data::Text(text) if text.contains("${") => {
                let whole = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
                let variable = whole.and_then(|inside| self.known.get(split_name(inside).0));
                let is_unquoted = text.starts_with('$');
                *text = self.expand(text, 0, &mut bytes_left);
                if let Some(place) = variable.and_then(|it| it.place.as_ref()) {
                    tree.place = Some(place.as_override());
                }
                if is_unquoted {
                    retype(tree);
                }
            }
            Data::Map(entries) if entries.keys().any(|key| key.contains("${")) => {
                *entries = entries
                    .drain(..)
                    .map(|(key, it)| (self.expand(&key, 0, &mut bytes_left), it))
                    .collect();
            }
            _ => {}
        });
        let what = "MiB that Flux's variables add to one object";
        if bytes_left == 0 { Err(RenderReason::past_limit(MOST_BYTES >> 20, what)) } else { Ok(()) }
    }

    fn expand(&self, mut text: &str, depth: usize, bytes_left: &mut usize) -> String {
        let mut out = String::new();
        while let Some(start) = text.find('$').filter(|_| *bytes_left > 0) {
            out += &text[..start];
            text = &text[start + 1..];
            let Some(end) = closing_brace(text) else {
                out.push('$');
                text = text.strip_prefix('$').unwrap_or(text);
                continue;
            };
            let value = self.value(&text[1..end], depth, bytes_left);
            *bytes_left = bytes_left.saturating_sub(value.len());
            out += &value;
            text = &text[end + 1..];
        }
        out + text
    }

    /// Of what stands between the braces.
    fn value(&self, inside: &str, depth: usize, bytes_left: &mut usize) -> String {
        let (name, operation) = split_name(inside);
        let value =
            self.known.get(name).map(|it| it.scalar().unwrap_or_default().replace('\n', ""));
        let default = [":=", ":-", "="].iter().find_map(|sign| operation.strip_prefix(sign));
        match (value, operation, default) {
            (None, ..) if self.is_incomplete => UNKNOWN.to_owned(),
            (value, _, Some(default)) if depth < MOST_DEPTH => value
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| self.expand(default, depth + 1, bytes_left)),
            (Some(value), "", _) => value,
            (Some(value), "^^", _) if value != UNKNOWN => value.to_uppercase(),
            (Some(value), ",,", _) => value.to_lowercase(),
            _ => UNKNOWN.to_owned(),
        }
    }
}

fn split_name(inside: &str) -> (&str, &str) {
    inside.split_at(
        inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len()),
    )
}

/// Where the brace that `text` starts with is closed.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.starts_with('{').then_some(text)?.bytes().take(4096).position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// Kustomize drops the quotes around `"${N}"`, so the result is read as YAML again.
fn retype(tree: &mut Tree) {
    let Data::Text(text) = &tree.data else { return };
    if text.contains('\n') {
        return;
    }
    if let Some([(parsed, _)]) = Tree::parse_output(&format!("value: {text}")).as_deref() {
        tree.data = parsed.get("value").data.clone();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_expand_as_in_flux() {
        let known = IndexMap::from([("A".to_owned(), "a".into()), ("EMPTY".to_owned(), "".into())]);
        let mut variables = Variables { known, is_incomplete: false };
        let expand = |variables: &Variables, text| variables.expand(text, 0, &mut 1000);
        let text = "${A} $A $${A} ${A:=d} ${EMPTY:-d} ${B=${A^^}}";
        assert_eq!(expand(&variables, text), "a $A ${A} a d A");
        assert_eq!(expand(&variables, "${B}"), UNKNOWN);
        variables.is_incomplete = true;
        assert_eq!(expand(&variables, "${B:=4}"), UNKNOWN);
    }
}
