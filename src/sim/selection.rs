//! The nodes that an event names: a list, those with a label, or all.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use super::LookupError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeSelection {
    All,
    Named(Vec<String>),
    /// Several values have commas between them.
    Labelled {
        key: String,
        value: String,
    },
}

impl NodeSelection {
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Some((key, value)) = text.split_once('=') {
            let (key, value) = (key.trim().to_owned(), value.trim().to_owned());
            return (!key.is_empty()).then_some(NodeSelection::Labelled { key, value });
        }
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        let names = names.unique().map(str::to_owned).collect_vec();
        if names == ["all"] {
            return Some(NodeSelection::All);
        }
        let is_list = !names.is_empty() && !names.iter().any(|n| n.contains(char::is_whitespace));
        is_list.then_some(NodeSelection::Named(names))
    }

    /// The selected ones of `nodes`, in that order. `label(node, key)` gives a label's value.
    pub fn resolve<'a, N: Copy>(
        &self,
        noun: &str,
        nodes: impl Iterator<Item = (N, &'a str)> + Clone,
        label: impl Fn(N, &str) -> Option<&'a str>,
    ) -> Result<Vec<N>, LookupError> {
        match self {
            NodeSelection::All => Ok(nodes.map(|(node, _)| node).collect()),
            NodeSelection::Named(names) => {
                let mut wanted: BTreeSet<&str> =
                    names.iter().map(|name| name.strip_prefix("node/").unwrap_or(name)).collect();
                let found = nodes.clone().filter(|(_, name)| wanted.remove(name));
                let found = found.map(|(node, _)| node).collect_vec();
                let Some(missing) = wanted.first() else { return Ok(found) };
                Err(LookupError::unknown(noun, missing, nodes.map(|(_, name)| name)))
            }
            NodeSelection::Labelled { key, value } => {
                let labelled = nodes.filter_map(|(node, _)| Some((node, label(node, key)?)));
                let (found, others): (Vec<_>, Vec<_>) =
                    labelled.partition(|(_, own)| value.split(',').any(|it| it.trim() == *own));
                if found.is_empty() {
                    let known = others.iter().map(|(_, value)| format!("{key}={value}")).unique();
                    let noun = format!("{noun} with the label");
                    return Err(LookupError::unknown(&noun, &self.to_string(), known));
                }
                Ok(found.into_iter().map(|(node, _)| node).collect())
            }
        }
    }
}

impl fmt::Display for NodeSelection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            NodeSelection::All => f.write_str("all"),
            // A node that is called `all` must not be read back as every node.
            NodeSelection::Named(names) if *names == ["all"] => f.write_str("node/all"),
            NodeSelection::Named(names) => f.write_str(&names.join(",")),
            NodeSelection::Labelled { key, value } => write!(f, "{key}={value}"),
        }
    }
}
