//! The properties of one section, read as Proxmox reads them: it discards whatever it does not
//! understand, and carries on.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::sections::{Property, Section};
use super::values::Invalid;
use crate::edit::{Fix, KeyPath, LineChange, Safety, Target};
use crate::proxmox::declared::{Misreading, Text};
use crate::source::{SourceFile, Span};
use crate::words;

pub struct Fields<'a, 's> {
    file: &'a SourceFile,
    section: &'s Section<'a>,
    /// What it discards, with the key that was probably meant.
    discarded: Vec<(&'static str, Misreading)>,
}

impl<'a, 's> Fields<'a, 's> {
    pub fn new(file: &'a SourceFile, section: &'s Section<'a>, known: &[&'static str]) -> Self {
        let mut fields = Self { file, section, discarded: Vec::new() };
        for property in section.properties.iter().filter(|it| !known.contains(&it.key)) {
            let meant = words::closest(property.key, known).copied().unwrap_or_default();
            let help = words::suggest(property.key, known);
            let is_free = !meant.is_empty() && section.value(meant).is_none();
            let rename = || fields.target().move_key(KeyPath::from("").key(property.key), meant);
            let fix = is_free.then(|| Fix::new(Safety::Safe, [rename()]));
            fields.discard(
                meant,
                property,
                Invalid::new(property.key, "an unknown key", help),
                fix,
            );
        }
        fields
    }

    /// The first value of `key` that Proxmox accepts, and the span of its line.
    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&'a str) -> Result<T, Invalid<'a>>,
    ) -> Option<(T, Span)> {
        let mut first = None;
        for property in self.section.properties.iter().filter(|it| it.key == key) {
            if first.is_some() {
                let help = "Proxmox keeps the first value: merge the lines, or remove one";
                let fix = self.merge(property);
                self.discard(
                    "",
                    property,
                    Invalid::new(property.line, "a repeated key", help),
                    fix,
                );
                continue;
            }
            match read(property.value) {
                Ok(value) => first = Some((value, self.file.span_of(property.line))),
                Err(invalid) => {
                    let fix = self.correction(property, &invalid, |value| read(value).is_ok());
                    self.discard(key, property, invalid, fix);
                }
            }
        }
        first
    }

    /// Like [`Self::optional`], but without it the whole section is void.
    pub fn required<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&'a str) -> Result<T, Invalid<'a>>,
    ) -> Option<(T, Span)> {
        let value = self.optional(key, read);
        let void = || format!("Without `{key}` the whole section is void.");
        if value.is_none() && !self.follows(key, void) {
            let subject = self.section.subject();
            let message = format!("Proxmox will discard {subject}: it lacks `{key}`");
            let label =
                Text::new(format!("has no `{key}`"), self.file.span_of(self.section.header));
            self.misread(message, label, format!("add an indented `{key}` line"), None);
        }
        value
    }

    /// The value of `key`. `otherwise` says what a discarded line comes to.
    pub fn or_default<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&'a str) -> Result<T, Invalid<'a>>,
        (default, otherwise): (T, &str),
    ) -> T {
        self.optional(key, read).map_or_else(
            || {
                self.follows(key, || otherwise.to_owned());
                default
            },
            |(value, _)| value,
        )
    }

    pub fn comment(&mut self) -> Option<Text> {
        let (comment, span) = self.optional("comment", Ok)?;
        Some(Text::new(percent_decode_str(comment).decode_utf8_lossy(), span))
    }

    /// Reports a line that Proxmox reads, but not as it seems.
    pub fn misread(
        &mut self,
        message: String,
        label: Text,
        help: impl Into<String>,
        fix: Option<Fix>,
    ) {
        let (subject, help) = (self.section.subject(), help.into());
        self.discarded
            .push(("", Misreading { subject, message, label, consequence: None, help, fix }));
    }

    pub fn target(&self) -> Target {
        Target::section(self.section.subject(), self.file.span_of(self.section.header))
    }

    /// Writes the value as it was meant. Cutting off a comment loses the comment, so that is unsafe.
    fn correction(
        &self,
        property: &Property<'a>,
        invalid: &Invalid,
        is_valid: impl Fn(&'a str) -> bool,
    ) -> Option<Fix> {
        self.section.properties.iter().filter(|it| it.key == property.key).exactly_one().ok()?;
        let (value, safety) = match property.value.split_once(" #") {
            Some((value, _)) => (Some(value.trim_end()).filter(|it| is_valid(it))?, Safety::Unsafe),
            None => (invalid.meant.as_deref()?, Safety::Safe),
        };
        Some(Fix::new(safety, [self.target().set(property.key, value)]))
    }

    /// Removes a repeated line that says the same, or joins a second list to the first.
    fn merge(&self, repeated: &Property<'a>) -> Option<Fix> {
        let line = Target { span: self.file.span_of(repeated.line), ..self.target() };
        let removal = line.change_line(LineChange::Remove);
        if self.section.value(repeated.key) == Some(repeated.value) {
            return Some(Fix::new(Safety::Safe, [removal]));
        }
        // The second may have been meant to replace the first.
        let joined = [self.target().append(repeated.key, repeated.value), removal];
        ["nodes", "resources"].contains(&repeated.key).then(|| Fix::new(Safety::Unsafe, joined))
    }

    pub fn into_misreadings(self) -> impl Iterator<Item = Misreading> + use<> {
        self.discarded.into_iter().map(|(_, misreading)| misreading)
    }

    /// Tells a discarded line that was meant as `key` what follows from its loss, if there is one.
    fn follows(&mut self, key: &str, consequence: impl FnOnce() -> String) -> bool {
        let found = self.discarded.iter_mut().find(|(meant, _)| *meant == key);
        found.map(|(_, misreading)| misreading.consequence = Some(consequence())).is_some()
    }

    fn discard(
        &mut self,
        meant: &'static str,
        property: &Property,
        invalid: Invalid,
        fix: Option<Fix>,
    ) {
        // The value of an unknown key could be a secret.
        let shown = if invalid.part == property.key { property.key } else { property.line };
        let (line, subject) = (words::excerpt(shown), self.section.subject());
        let message = format!("Proxmox will discard `{line}` in {subject}");
        let part = if invalid.part.is_empty() { property.line } else { invalid.part };
        let label = Text::new(invalid.what, self.file.span_of(part));
        let misreading =
            Misreading { subject, message, label, consequence: None, help: invalid.help, fix };
        self.discarded.push((meant, misreading));
    }
}
