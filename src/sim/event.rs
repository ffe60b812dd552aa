//! Events, as users write them.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use crate::source::{InputError, Result};
use crate::words;

const FORMS: [&str; 11] = [
    "fail NODES",
    "recover NODES",
    "drain NODES",
    "undrain NODES",
    "migrate ID NODE",
    "start ID",
    "stop ID",
    "scale ID N",
    "rollout ID",
    "delete ID",
    "apply FILE",
];

/// Ids are as typed: each platform resolves its own short forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Fail(NodeSelection),
    Recover(NodeSelection),
    Drain(NodeSelection),
    Undrain(NodeSelection),
    Migrate {
        id: String,
        node: String,
    },
    Start(String),
    Stop(String),
    Scale {
        id: String,
        count: u64,
    },
    Rollout(String),
    Delete(String),
    /// The file was read beforehand, under this name: see `Reader::begin_change`.
    Apply(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeSelection {
    Named(Vec<String>),
    Labelled { key: String, value: String },
}

/// Why a platform has no answer for an event or an id.
#[derive(Debug)]
pub enum LookupError {
    /// The platform has no such event, so its error would only distract from another's.
    Unsupported(InputError),
    /// It names nothing here. Another platform of the input may know it.
    Unknown(InputError),
    /// It is meant for this platform, and wrong.
    Invalid(InputError),
}

impl From<InputError> for LookupError {
    fn from(error: InputError) -> Self {
        LookupError::Invalid(error)
    }
}

impl LookupError {
    /// "there is no node `nod1`", with a suggestion from `known`.
    pub fn unknown<T: AsRef<str>>(
        noun: &str,
        typed: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Self {
        let message = format!("there is no {noun} `{}`", words::excerpt(typed));
        LookupError::Unknown(InputError::new(message).help(words::suggest(typed, known)))
    }

    pub fn unsupported(event: &Event, platform: impl fmt::Display) -> Self {
        let message = format!("{platform} has no `{}` event", event.verb());
        LookupError::Unsupported(InputError::new(message))
    }

    /// The answers of the platforms that have one; if none has, the most telling error.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>> {
        let (mut answers, mut unknown, mut unsupported) = (Vec::new(), None, None);
        for result in results {
            match result {
                Ok(answer) => answers.push(answer),
                Err(LookupError::Invalid(error)) => return Err(error),
                Err(LookupError::Unknown(error)) => unknown = unknown.or(Some(error)),
                Err(LookupError::Unsupported(error)) => unsupported = unsupported.or(Some(error)),
            }
        }
        match unknown.or(unsupported) {
            Some(error) if answers.is_empty() => Err(error),
            _ => Ok(answers),
        }
    }
}

impl Event {
    pub fn verb(&self) -> &'static str {
        match self {
            Event::Fail(_) => "fail",
            Event::Recover(_) => "recover",
            Event::Drain(_) => "drain",
            Event::Undrain(_) => "undrain",
            Event::Migrate { .. } => "migrate",
            Event::Start(_) => "start",
            Event::Stop(_) => "stop",
            Event::Scale { .. } => "scale",
            Event::Rollout(_) => "rollout",
            Event::Delete(_) => "delete",
            Event::Apply(_) => "apply",
        }
    }

    /// The one resource or object that the event acts on.
    pub fn id(&self) -> Option<&str> {
        match self {
            Event::Migrate { id, .. } | Event::Scale { id, .. } => Some(id),
            Event::Start(id) | Event::Stop(id) | Event::Rollout(id) | Event::Delete(id) => Some(id),
            _ => None,
        }
    }
}

impl FromStr for Event {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self> {
        let (verb, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        let verbs = FORMS.map(|form| form.split(' ').next().unwrap_or(form));
        let Some(form) = verbs.iter().position(|known| *known == verb).map(|i| FORMS[i]) else {
            let help = match words::closest(verb, verbs) {
                Some(known) => format!("did you mean `{known}`?"),
                None => format!("the events are: {}", FORMS.join(", ")),
            };
            let message = format!("there is no event `{}`", words::excerpt(verb));
            return Err(InputError::new(message).help(help));
        };
        parse_arguments(verb, rest.trim()).ok_or_else(|| {
            InputError::new(format!("cannot read the event `{}`", words::excerpt(text)))
                .help(format!("write it as `{form}`"))
        })
    }
}

fn parse_arguments(verb: &str, rest: &str) -> Option<Event> {
    let owned = |word: &str| word.to_owned();
    Some(match (verb, rest.split_whitespace().collect_vec().as_slice()) {
        ("fail", _) => Event::Fail(NodeSelection::parse(rest)?),
        ("recover", _) => Event::Recover(NodeSelection::parse(rest)?),
        ("drain", _) => Event::Drain(NodeSelection::parse(rest)?),
        ("undrain", _) => Event::Undrain(NodeSelection::parse(rest)?),
        ("migrate", [id, node]) => Event::Migrate { id: owned(id), node: owned(node) },
        ("start", [id]) => Event::Start(owned(id)),
        ("stop", [id]) => Event::Stop(owned(id)),
        ("scale", [id, count]) => Event::Scale { id: owned(id), count: count.parse().ok()? },
        ("rollout", [id]) => Event::Rollout(owned(id)),
        ("delete", [id]) => Event::Delete(owned(id)),
        ("apply", [_, ..]) => Event::Apply(owned(rest)),
        _ => return None,
    })
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = self.verb();
        match self {
            Event::Fail(nodes) | Event::Recover(nodes) => write!(f, "{verb} {nodes}"),
            Event::Drain(nodes) | Event::Undrain(nodes) => write!(f, "{verb} {nodes}"),
            Event::Migrate { id, node } => write!(f, "{verb} {id} {node}"),
            Event::Scale { id, count } => write!(f, "{verb} {id} {count}"),
            Event::Start(word) | Event::Stop(word) | Event::Rollout(word) => {
                write!(f, "{verb} {word}")
            }
            Event::Delete(word) | Event::Apply(word) => write!(f, "{verb} {word}"),
        }
    }
}

impl NodeSelection {
    fn parse(text: &str) -> Option<Self> {
        if let Some((key, value)) = text.split_once('=') {
            let (key, value) = (key.trim().to_owned(), value.trim().to_owned());
            return (!key.is_empty()).then_some(NodeSelection::Labelled { key, value });
        }
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        let names = names.unique().map(str::to_owned).collect_vec();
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
            NodeSelection::Named(names) => {
                let mut wanted: std::collections::BTreeSet<&str> =
                    names.iter().map(|name| name.strip_prefix("node/").unwrap_or(name)).collect();
                let found = nodes.clone().filter(|(_, name)| wanted.remove(name));
                let found = found.map(|(node, _)| node).collect_vec();
                let Some(missing) = wanted.first() else { return Ok(found) };
                Err(LookupError::unknown(noun, missing, nodes.map(|(_, name)| name)))
            }
            NodeSelection::Labelled { key, value } => {
                let labelled = nodes.filter_map(|(node, _)| Some((node, label(node, key)?)));
                let (found, others): (Vec<_>, Vec<_>) = labelled.partition(|(_, v)| v == value);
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
            NodeSelection::Named(names) => f.write_str(&names.join(",")),
            NodeSelection::Labelled { key, value } => write!(f, "{key}={value}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_print_as_they_are_written() {
        for text in ["fail a,b", "drain zone=x", "migrate vm:1 a", "scale web 3", "apply my f.yaml"]
        {
            assert_eq!(text.parse::<Event>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_slip_gets_the_right_form() {
        let help = |text: &str| text.parse::<Event>().unwrap_err().help.unwrap();
        assert_eq!(help("fial a"), "did you mean `fail`?");
        assert_eq!(help("scale web -1"), "write it as `scale ID N`");
        assert_eq!(help("fail a b"), "write it as `fail NODES`");
    }
}
