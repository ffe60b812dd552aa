//! Proxmox's section files. Mistakes of layout are read as the author meant, and noted where Proxmox
//! would lose something by them.

use crate::edit::{Fix, LineChange, Safety, Target};
use crate::proxmox::declared::{Misreading, Text};
use crate::source::{self, Encoding, Result, SourceFile};
use crate::words;

/// All text is a slice of the file.
#[derive(Debug)]
pub struct Section<'a> {
    pub header: &'a str,
    pub kind: &'a str,
    pub id: &'a str,
    pub properties: Vec<Property<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Property<'a> {
    pub line: &'a str,
    pub key: &'a str,
    /// Empty for a bare key.
    pub value: &'a str,
}

impl<'a> Section<'a> {
    /// What findings call it: a rule's name, or `vm:101`.
    pub fn subject(&self) -> String {
        match self.id.parse::<u32>() {
            Ok(_) => format!("{}:{}", self.kind.to_ascii_lowercase(), self.id),
            Err(_) => words::excerpt(self.id),
        }
    }

    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.properties.iter().find(|property| property.key == key).map(|property| property.value)
    }
}

pub enum Line<'a> {
    /// Empty, white space or a comment.
    Nothing,
    Header {
        kind: &'a str,
        id: &'a str,
    },
    Property {
        key: &'a str,
        value: &'a str,
    },
}

/// An indented line is taken for a header only if it names one of the file's `types`.
pub fn classify<'a>(line: &'a str, types: &[&str]) -> Line<'a> {
    let content = line.trim();
    if content.is_empty() || content.starts_with('#') {
        return Line::Nothing;
    }
    let (key, value) = content.split_once(char::is_whitespace).unwrap_or((content, ""));
    let may_be_header =
        |kind: &str| !is_indented(line) || types.iter().any(|it| it.eq_ignore_ascii_case(kind));
    match key.split_once(':') {
        Some((kind, _)) if may_be_header(kind) => {
            Line::Header { kind, id: content[kind.len() + 1..].trim_start() }
        }
        _ => Line::Property { key, value: value.trim_start() },
    }
}

/// Refuses what would silently change a name or hide a section. A comment may hold anything.
pub fn refuse_bad_text(file: &SourceFile) -> Result<()> {
    let is_comment =
        |line: &str| ["#", "comment"].iter().any(|it| line.trim_start().starts_with(it));
    let mut lines = file.text().lines().filter(|line| !line.is_ascii() && !is_comment(line));
    let invisible = || lines.find_map(|line| source::invisible_character(file, line));
    source::foreign_message(file).or_else(invisible).map_or(Ok(()), Err)
}

fn is_indented(line: &str) -> bool {
    line.starts_with(char::is_whitespace)
}

/// What lies between a line and the header or property before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Missing,
    Blanks,
    CarriageReturn,
    Empty,
}

/// `text` is the file's, or a part of it.
pub fn parse<'a>(
    file: &'a SourceFile,
    text: &'a str,
    types: &[&str],
) -> (Vec<Section<'a>>, Vec<Misreading>) {
    let mut parser =
        Parser { file, sections: Vec::new(), mistakes: Vec::new(), told_line_endings: false };
    let mut gap = Gap::Empty;
    for line in text.split('\n') {
        match classify(line, types) {
            Line::Nothing => {
                gap = gap.max(match line {
                    "" => Gap::Empty,
                    "\r" => Gap::CarriageReturn,
                    _ if line.trim().is_empty() => Gap::Blanks,
                    _ => Gap::Missing,
                });
                continue;
            }
            Line::Header { kind, id } => parser.header(line, kind, id, gap),
            Line::Property { key, value } => parser.property(line, key, value, gap),
        }
        gap = Gap::Missing;
    }
    parser.check_encoding();
    (parser.sections, parser.mistakes)
}

struct Parser<'a> {
    file: &'a SourceFile,
    sections: Vec<Section<'a>>,
    mistakes: Vec<Misreading>,
    told_line_endings: bool,
}

const SWALLOWED: &str = "Only a completely empty line ends a section. Proxmox skips this header \
    and adds the properties under it to the section before, wherever that one lacks them.";

impl<'a> Parser<'a> {
    fn header(&mut self, line: &'a str, kind: &'a str, id: &'a str, gap: Gap) {
        let gap = if self.sections.is_empty() { Gap::Empty } else { gap };
        let section = Section { header: line.trim(), kind, id, properties: Vec::new() };
        let (subject, header) = (section.subject(), section.header);
        self.sections.push(section);
        let lost = |cause: &str| format!("Proxmox will not see {subject}: {cause}");
        let (message, label, help) = match gap {
            _ if is_indented(line) => {
                let message = lost("its header is indented");
                self.mistake(
                    &subject,
                    header,
                    message,
                    "must start in column 1",
                    "remove the indentation",
                );
                return self.offer(LineChange::Unindent);
            }
            Gap::Empty => return,
            Gap::CarriageReturn if self.told_line_endings => return,
            Gap::CarriageReturn => {
                self.told_line_endings = true;
                let message =
                    "Proxmox will see only the first section: the file has CRLF line endings";
                (message.to_owned(), "lost from here on", "save the file with LF line endings")
            }
            Gap::Blanks => (
                lost("the line before it holds white space"),
                "not taken for a header",
                "remove the blanks from the line before it",
            ),
            Gap::Missing => (
                lost("no empty line comes before it"),
                "not taken for a header",
                "add an empty line before it",
            ),
        };
        let subject = if gap == Gap::CarriageReturn { self.file.name() } else { &subject };
        self.mistake(subject, header, message, label, help);
        if let Some(mistake) = self.mistakes.last_mut() {
            mistake.consequence = Some(SWALLOWED.to_owned());
        }
        match gap {
            Gap::CarriageReturn => self.offer_command("dos2unix"),
            _ => self.offer(LineChange::AddEmptyLineBefore),
        }
    }

    fn property(&mut self, line: &'a str, key: &'a str, value: &'a str, gap: Gap) {
        let property = Property { line: line.trim(), key, value };
        let Some(section) = self.sections.last_mut() else {
            let message = "Proxmox will ignore a line that belongs to no section".to_owned();
            let help = "put it under a header, or start it with `#`";
            return self.mistake(self.file.name(), key, message, "before the first header", help);
        };
        // Even a stray word at the margin is kept, for the check of unknown keys to report.
        section.properties.push(property);
        let (cause, label, help) = if gap == Gap::Empty {
            (
                "an empty line has ended the section",
                "ignored from here to the next header",
                "remove the empty line before it",
            )
        } else if !is_indented(line) {
            ("it is not indented", "ignored", "indent it with a tab")
        } else {
            return;
        };
        let subject = section.subject();
        let message =
            format!("Proxmox will ignore `{}` of {subject}: {cause}", words::excerpt(key));
        self.mistake(&subject, key, message, label, help);
        let before = &self.file.text()[..self.file.span_of(line).range().start];
        let previous = before.lines().rev().map(str::trim).find(|it| !it.is_empty());
        match gap {
            // The comment may be the header of a section that was meant to go.
            Gap::Empty if previous.is_some_and(|it| it.starts_with('#')) => {}
            Gap::Empty => self.offer(LineChange::RemoveEmptyLinesBefore),
            _ => self.offer(LineChange::Indent),
        }
    }

    fn check_encoding(&mut self) {
        let Some(first) = self.sections.first() else { return };
        let (header, name) = (first.header, self.file.name());
        let is_at_start = self.file.text().starts_with(header);
        let subject = first.subject();
        if self.file.saved_as().has_cr_line_ends {
            let message = "Proxmox will read the file as one line: it has CR line endings";
            let help = "save the file with LF line endings";
            self.mistake(name, header, message.to_owned(), "not the end of a line", help);
            self.offer_command("mac2unix");
        }
        let message = match self.file.saved_as().encoding {
            Encoding::Utf16Le | Encoding::Utf16Be => {
                "Proxmox will see no section at all: the file is saved as UTF-16".to_owned()
            }
            Encoding::Utf8WithBom if is_at_start => {
                format!("Proxmox will not see {subject}: a byte-order mark comes before it")
            }
            _ => return,
        };
        let help = "save the file as UTF-8 without a byte-order mark";
        self.mistake(name, header, message, "not taken for a header", help);
        self.offer_command("dos2unix");
    }

    /// Gives the last mistake a fix on its line.
    fn offer(&mut self, change: LineChange) {
        let Some(mistake) = self.mistakes.last_mut() else { return };
        let edit = Target::section(&mistake.subject, mistake.label.span).change_line(change);
        mistake.fix = Some(Fix::new(Safety::Safe, [edit]));
    }

    /// An edit keeps a file's encoding and line ends, so another program must change those.
    fn offer_command(&mut self, program: &str) {
        let command = format!("{program} {}", words::shell_path(self.file.name().as_ref()));
        let is_file = !self.file.real_path().as_os_str().is_empty();
        if let Some(mistake) = self.mistakes.last_mut().filter(|_| is_file) {
            mistake.fix = Some(Fix { command: Some(command), ..Fix::new(Safety::Safe, []) });
        }
    }

    fn mistake(&mut self, subject: &str, at: &str, message: String, label: &str, help: &str) {
        let label = Text::new(label, self.file.span_of(at));
        let (subject, help) = (subject.to_owned(), help.to_owned());
        self.mistakes.push(Misreading {
            subject,
            message,
            label,
            consequence: None,
            help,
            fix: None,
        });
    }
}
