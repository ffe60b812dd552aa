//! `services` in the configuration.

use itertools::Itertools;

use crate::platform::{GuestSelector, GuestService};
use crate::source::{InputError, Node, Result, Span};
use crate::verify::Need;

const SELECTORS: [&str; 3] = ["tag", "pool", "members"];

pub fn read(list: &Node) -> Result<Vec<GuestService>> {
    let services: Vec<_> = list.items()?.iter().map(service).try_collect()?;
    if let Some(again) = services.iter().duplicates_by(|it| &it.name).next() {
        return Err(InputError::at(again.span, "another service has this name"));
    }
    Ok(services)
}

fn service(item: &Node) -> Result<GuestService> {
    item.only_keys(&["name", "tag", "pool", "members", "needs", "depends-on"])?;
    let name = item.require("name")?;
    if name.str()?.is_empty() || name.str()?.contains(|c: char| c == ',' || c.is_whitespace()) {
        return Err(name.expected("a name without spaces or commas"));
    }
    let Ok(selector) = SELECTORS.iter().filter_map(|key| item.get(key)).exactly_one() else {
        return Err(item.error("a service needs exactly one of `tag`, `pool` and `members`"));
    };
    Ok(GuestService {
        name: name.str()?.to_owned(),
        span: name.span(),
        guests: match selector.key() {
            "tag" => GuestSelector::Tag(selector.text_or_number()?.into_owned()),
            "pool" => GuestSelector::Pool(selector.text_or_number()?.into_owned()),
            _ => GuestSelector::Members(names(selector)?),
        },
        need: item.optional("needs", Need::read)?.unwrap_or_default(),
        depends_on: item.optional("depends-on", names)?.unwrap_or_default(),
    })
}

/// A list, or one text with commas.
fn names(node: &Node) -> Result<Vec<(String, Span)>> {
    let mut names = Vec::new();
    for item in node.items().unwrap_or(std::slice::from_ref(node)) {
        let text = item.text_or_number()?;
        let words = text.split(',').map(str::trim).filter(|word| !word.is_empty());
        names.extend(words.map(|word| (word.to_owned(), item.span())));
    }
    Ok(names)
}
