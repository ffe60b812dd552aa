//! Events, as users write them.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::lookup::LookupError;
use super::selection::NodeSelection;
use crate::source::{InputError, Result};
use crate::words;

const FORMS: [&str; 16] = [
    "fail NODES",
    "recover NODES",
    "drain NODES",
    "undrain NODES",
    "reboot NODES",
    "shutdown NODES",
    "upgrade NODES [surge N]",
    "disarm freeze|ignore",
    "arm",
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
    Reboot(NodeSelection),
    Shutdown(NodeSelection),
    /// One node after the other. `surge` is how many new nodes may be added ahead; 0 is in place.
    Upgrade {
        nodes: NodeSelection,
        surge: u32,
    },
    Disarm(DisarmMode),
    Arm,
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
    /// What an event on the hosts does to the machines of Kubernetes Nodes. No user writes it.
    Machines(Vec<MachineChange>),
}

/// What happens at one moment. Nodes go by their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MachineChange {
    /// They are back before any pod is evicted.
    pub restarted: Vec<String>,
    pub failed: Vec<String>,
    pub recovered: Vec<String>,
}

/// What becomes of the resources while Proxmox HA is disarmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DisarmMode {
    Freeze,
    Ignore,
}

impl Event {
    pub fn verb(&self) -> &'static str {
        match self {
            Event::Fail(_) => "fail",
            Event::Recover(_) => "recover",
            Event::Drain(_) => "drain",
            Event::Undrain(_) => "undrain",
            Event::Reboot(_) => "reboot",
            Event::Shutdown(_) => "shutdown",
            Event::Upgrade { .. } => "upgrade",
            Event::Disarm(_) => "disarm",
            Event::Arm => "arm",
            Event::Migrate { .. } => "migrate",
            Event::Start(_) => "start",
            Event::Stop(_) => "stop",
            Event::Scale { .. } => "scale",
            Event::Rollout(_) => "rollout",
            Event::Delete(_) => "delete",
            Event::Apply(_) => "apply",
            Event::Machines(_) => "machines",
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

impl LookupError {
    pub fn unsupported(event: &Event, platform: impl fmt::Display) -> Self {
        let message = format!("{platform} has no `{}` event", event.verb());
        LookupError::Unsupported(InputError::new(message))
    }
}

impl FromStr for Event {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self> {
        let (verb, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        let verbs = FORMS.map(|form| form.split(' ').next().unwrap_or(form));
        let Some(form) = verbs.iter().position(|known| *known == verb).map(|i| FORMS[i]) else {
            let help = match words::closest(verb, verbs) {
                Some(known) => words::did_you_mean(known),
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
        ("reboot", _) => Event::Reboot(NodeSelection::parse(rest)?),
        ("shutdown", _) => Event::Shutdown(NodeSelection::parse(rest)?),
        ("upgrade", [nodes @ .., "surge", count]) => upgrade(nodes, count.parse().ok()?)?,
        ("upgrade", nodes) => upgrade(nodes, 0)?,
        ("disarm", ["freeze"]) => Event::Disarm(DisarmMode::Freeze),
        ("disarm", ["ignore"]) => Event::Disarm(DisarmMode::Ignore),
        ("arm", []) => Event::Arm,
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

/// A `surge` that is out of place must not pass for part of a label.
fn upgrade(words: &[&str], surge: u32) -> Option<Event> {
    let nodes = NodeSelection::parse(&words.join(" "))?;
    let is_misplaced = matches!(nodes, NodeSelection::Labelled { .. }) && words.contains(&"surge");
    (!is_misplaced).then_some(Event::Upgrade { nodes, surge })
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = self.verb();
        match self {
            Event::Fail(nodes) | Event::Recover(nodes) => write!(f, "{verb} {nodes}"),
            Event::Drain(nodes) | Event::Undrain(nodes) => write!(f, "{verb} {nodes}"),
            Event::Reboot(nodes) | Event::Shutdown(nodes) => write!(f, "{verb} {nodes}"),
            Event::Upgrade { nodes, surge: 0 } => write!(f, "{verb} {nodes}"),
            Event::Upgrade { nodes, surge } => write!(f, "{verb} {nodes} surge {surge}"),
            Event::Disarm(DisarmMode::Freeze) => write!(f, "{verb} freeze"),
            Event::Disarm(DisarmMode::Ignore) => write!(f, "{verb} ignore"),
            Event::Arm | Event::Machines(_) => f.write_str(verb),
            Event::Migrate { id, node } => write!(f, "{verb} {id} {node}"),
            Event::Scale { id, count } => write!(f, "{verb} {id} {count}"),
            Event::Start(word) | Event::Stop(word) | Event::Rollout(word) => {
                write!(f, "{verb} {word}")
            }
            Event::Delete(word) | Event::Apply(word) => write!(f, "{verb} {word}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_print_as_they_are_written() {
        let nodes = ["fail a,b", "drain zone=x", "reboot all", "upgrade a,b surge 2", "upgrade a"];
        let others = ["migrate vm:1 a", "scale web 3", "apply my f.yaml", "disarm freeze", "arm"];
        for text in nodes.into_iter().chain(others) {
            assert_eq!(text.parse::<Event>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_stray_comma_does_not_make_all_a_name() {
        assert_eq!("fail all,".parse(), Ok(Event::Fail(NodeSelection::All)));
    }

    #[test]
    fn a_mistake_gets_the_right_form() {
        let help = |text: &str| text.parse::<Event>().unwrap_err().help.unwrap();
        assert_eq!(help("fial a"), "did you mean `fail`?");
        assert_eq!(help("scale web -1"), "write it as `scale ID N`");
        assert_eq!(help("fail a b"), "write it as `fail NODES`");
        for text in ["upgrade zone=a surge", "upgrade zone=a surge 1 surge 0"] {
            assert_eq!(help(text), "write it as `upgrade NODES [surge N]`");
        }
    }
}
