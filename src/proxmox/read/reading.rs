//! What every format's reader works with.

use crate::platform::{ReadContext, Standing};
use crate::proxmox::declared::{Declared, HaResource, LegacyGroup, Rule, RuleKind, Text};
use crate::source::{InputError, Node, Result, SourceFile};
use crate::verify::Need;

pub type ReadDocument = fn(&mut Reading, &Node) -> Result<()>;

/// One file being read, and where its content goes.
pub struct Reading<'a> {
    pub file: &'a SourceFile,
    /// The file's text, or the part of a report that is being read.
    pub content: &'a str,
    pub declared: &'a mut Declared,
    pub read_context: &'a mut ReadContext,
}

impl Reading<'_> {
    /// `part` must be a slice of the file.
    pub fn text(&self, part: &str) -> Text {
        Text::new(part, self.file.span_of(part))
    }

    pub fn add_rule(&mut self, mut rule: Rule, comment: Option<Text>) -> Result<()> {
        let need = comment.as_ref().map(|comment| need(&rule, comment)).transpose();
        rule.need = need.clone().ok().flatten().flatten();
        rule.comment = comment.as_ref().map(|comment| comment.text.clone());
        self.define(&rule.name.text, &rule.name, comment);
        self.declared.lists_rules = true;
        self.declared.rules.insert(rule.name.text.clone(), rule);
        need.map(drop)
    }

    pub fn add_group(&mut self, mut group: LegacyGroup, comment: Option<Text>) {
        group.comment = comment.as_ref().map(|comment| comment.text.clone());
        self.define(&LegacyGroup::rule_name(&group.name.text), &group.name, comment);
        self.declared.groups.insert(group.name.text.clone(), group);
    }

    pub fn add_resource(&mut self, resource: HaResource, comment: Option<Text>) {
        self.define(&resource.id.text, &resource.id, comment);
        self.declared.resources.insert(resource.id.text.clone(), resource);
    }

    pub fn define(&mut self, subject: &str, name: &Text, comment: Option<Text>) {
        self.read_context.define(subject, name.span, Standing::Written);
        if let Some(comment) = comment {
            self.read_context.comment(subject, comment.text, comment.span);
        }
    }
}

/// `ha-rules/needs majority`, anywhere in a comment.
fn need(rule: &Rule, comment: &Text) -> Result<Option<Need>> {
    let Some((_, rest)) = comment.text.split_once(Need::KEY) else { return Ok(None) };
    if !matches!(rule.kind, RuleKind::Apart) {
        let error =
            InputError::at(comment.span, format!("`{}` has no meaning on this rule", Need::KEY));
        return Err(error.help("put it in the comment of a negative resource-affinity rule"));
    }
    let mut words = rest.split([' ', ':', '=', ',', ';', '.', ')']).filter(|word| !word.is_empty());
    let need = words.next().unwrap_or_default().parse();
    need.map(Some).map_err(|error: InputError| error.or_at(comment.span))
}
