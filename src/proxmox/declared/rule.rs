//! Rules and legacy groups, as written.

use std::fmt;

use super::Text;
use crate::source::Span;
use crate::verify::Need;

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    pub kind: RuleKind,
    /// Sorted and distinct.
    pub resources: Vec<Text>,
    pub resources_span: Span,
    pub disabled: bool,
    pub written_in: WrittenIn,
    /// The legacy group that it stands for.
    pub group: Option<String>,
    pub comment: Option<String>,
    /// From `ha-rules/needs` in the comment: its resources are one service.
    pub need: Option<Need>,
}

/// The kind of file, which decides how a fix is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrittenIn {
    Section,
    Plan,
    /// The output of `pvesh` or Terraform.
    Export,
}

#[derive(Clone, Debug)]
pub enum RuleKind {
    Together,
    Apart,
    Nodes(NodeRule),
}

#[derive(Clone, Debug)]
pub struct NodeRule {
    /// Sorted and distinct.
    pub nodes: Vec<ListedNode>,
    pub span: Span,
    pub strict: bool,
    /// `affinity negative`: the listed nodes are the ones to keep off.
    pub negative: bool,
}

#[derive(Clone, Debug)]
pub struct ListedNode {
    pub name: Text,
    pub priority: u32,
}

impl fmt::Display for ListedNode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.priority {
            0 => f.write_str(&self.name.text),
            priority => write!(f, "{}:{priority}", self.name.text),
        }
    }
}

impl Rule {
    /// An enabled rule without a comment. Repeated resources collapse.
    pub fn new(name: Text, kind: RuleKind, mut resources: Vec<Text>, resources_span: Span) -> Self {
        resources.sort_by(|a, b| a.text.cmp(&b.text));
        resources.dedup_by(|a, b| a.text == b.text);
        Self {
            name,
            kind,
            resources,
            resources_span,
            written_in: WrittenIn::Export,
            group: None,
            disabled: false,
            comment: None,
            need: None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        if self.node_rule().is_some() { "node-affinity" } else { "resource-affinity" }
    }

    pub fn node_rule(&self) -> Option<&NodeRule> {
        match &self.kind {
            RuleKind::Nodes(nodes) => Some(nodes),
            _ => None,
        }
    }
}

impl NodeRule {
    /// A repeated node takes its last priority.
    pub fn new(mut nodes: Vec<ListedNode>, span: Span, strict: bool) -> Self {
        nodes.reverse();
        nodes.sort_by(|a, b| a.name.text.cmp(&b.name.text));
        nodes.dedup_by(|a, b| a.name.text == b.name.text);
        Self { nodes, span, strict, negative: false }
    }

    pub fn has_priorities(&self) -> bool {
        self.nodes.windows(2).any(|pair| pair[0].priority != pair[1].priority)
    }

    /// The nodes that it offers, each with its priority. `members` are the cluster's nodes.
    pub fn offered<'a>(&'a self, members: impl Iterator<Item = &'a str>) -> Vec<(&'a str, u32)> {
        if self.negative {
            return members.filter(|it| self.listed(it).is_none()).map(|it| (it, 0)).collect();
        }
        self.nodes.iter().map(|node| (node.name.text.as_str(), node.priority)).collect()
    }

    pub fn without_priorities(&self) -> Vec<ListedNode> {
        self.nodes.iter().map(|node| ListedNode { priority: 0, ..node.clone() }).collect()
    }

    pub fn listed(&self, node: &str) -> Option<&ListedNode> {
        let found = self.nodes.binary_search_by(|listed| listed.name.text.as_str().cmp(node));
        found.ok().map(|index| &self.nodes[index])
    }
}

/// A section of `groups.cfg`, which acts as a node rule for the resources that name it.
#[derive(Clone, Debug)]
pub struct LegacyGroup {
    pub name: Text,
    pub nodes: NodeRule,
    pub failback: bool,
    pub written_in: WrittenIn,
    pub comment: Option<String>,
}

impl LegacyGroup {
    pub fn rule_name(group: &str) -> String {
        format!("ha-group-{group}")
    }
}
