//! A change to one rule: as an edit of its file, and as the `ha-manager` command that makes it.

use itertools::Itertools;

use super::rule::{ListedNode, Rule, WrittenIn};
use crate::edit::{Edit, Fix, KeyPath, Safety, Target, Value};
use crate::words;

#[derive(Clone, Debug)]
pub enum RuleChange {
    Nodes(Vec<ListedNode>),
    Resources(Vec<String>),
    Remove,
}

impl RuleChange {
    /// `None` for a change to a legacy group other than of its nodes.
    pub fn fix(&self, rule: &Rule, safety: Safety) -> Option<Fix> {
        Some(Fix { command: Some(self.command(rule)?), ..Fix::new(safety, self.edit(rule)) })
    }

    fn property(&self) -> Option<(&'static str, Vec<String>)> {
        match self {
            Self::Nodes(nodes) => {
                Some(("nodes", nodes.iter().map(ListedNode::to_string).collect()))
            }
            Self::Resources(resources) => Some(("resources", resources.clone())),
            Self::Remove => None,
        }
    }

    /// `None` where editing the file would change nothing, since a program wrote it.
    fn edit(&self, rule: &Rule) -> Option<Edit> {
        let (name, span) = (&rule.name.text, rule.name.span);
        let (target, path) = match rule.written_in {
            WrittenIn::Section => (Target::section(name, span), KeyPath::from("")),
            WrittenIn::Plan => {
                (Target::object(name, span), KeyPath::from("rules").item("id", name))
            }
            WrittenIn::Export => return None,
        };
        Some(match self.property() {
            Some((key, items)) => target.set(path.key(key), Value::list(items)),
            None => target.remove(path),
        })
    }

    fn command(&self, rule: &Rule) -> Option<String> {
        let name = words::shell_word(rule.group.as_ref().unwrap_or(&rule.name.text));
        let option = self.property().map(|(key, items)| {
            // A list is one word, which needs quotes only for an odd character in an item.
            let needs_quotes = |c: char| !c.is_ascii_alphanumeric() && !"-_:,".contains(c);
            let list = items.iter().join(",");
            format!(
                "--{key} {}",
                if list.contains(needs_quotes) { words::shell_word(&list) } else { list }
            )
        });
        Some(match (self, option, &rule.group) {
            (Self::Nodes(_), Some(option), Some(_)) => {
                format!("ha-manager groupset {name} {option}")
            }
            (.., Some(_)) => return None,
            (_, Some(option), _) => {
                format!("ha-manager rules set {} {name} {option}", rule.type_name())
            }
            (_, None, _) => format!("ha-manager rules remove {name}"),
        })
    }
}
