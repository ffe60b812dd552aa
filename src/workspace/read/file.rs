//! Which files are opened and parsed, and what it means if one does not parse.

use std::path::Path;

use super::{near_miss, templates};
use crate::platform::Reader;
use crate::source::{self, Found, InputError, Result, SourceFile, Text};

const STRUCTURED: [&str; 3] = ["yaml", "yml", "json"];
/// In a folder, only these and files without an extension are opened: a README that quotes a
/// manifest, or the backup of a configuration, is no part of the cluster.
const OPENED: [&str; 8] = ["yaml", "yml", "json", "cfg", "conf", "txt", "out", "tfstate"];

fn has_extension(path: &Path, among: &[&str]) -> bool {
    path.extension().is_some_and(|own| among.iter().any(|other| own.eq_ignore_ascii_case(other)))
}

/// Whether a file of this name is opened when it is met in a folder.
pub fn is_opened(path: &Path) -> bool {
    path.extension().is_none() || has_extension(path, &OPENED)
}

/// `None` for a file of a folder that is passed over.
pub fn text(found: &Found) -> Result<Option<Text>> {
    let text = match found.is_stdin {
        _ if found.text.is_some() => found.text.clone(),
        true => source::read_standard_input()?,
        false if found.named || is_opened(&found.path) => source::read_path(&found.path)?,
        false => None,
    };
    if text.is_none() && found.named { Err(source::not_text(&found.name())) } else { Ok(text) }
}

pub fn may_hold_documents(found: &Found, file: &SourceFile, readers: &[Box<dyn Reader>]) -> bool {
    found.named
        || has_extension(&found.path, &STRUCTURED)
        || source::begins_as_json(file.text())
        || is_meant_for_us(found, file, readers)
}

/// Whether the file shows the marks of a known kind, other than by quoting a manifest.
fn is_meant_for_us(found: &Found, file: &SourceFile, readers: &[Box<dyn Reader>]) -> bool {
    (has_extension(&found.path, &STRUCTURED) || source::begins_as_manifest(file.text()))
        && readers.iter().any(|reader| reader.shows_marks(file.text()))
}

pub enum ParseFailure {
    Error,
    NamedTemplate,
    /// It is not meant to be complete yet, and may bear on placement.
    Template,
    OfUnknownKind,
    NotOurs,
}

pub fn judge_parse_failure(
    found: &Found,
    file: &SourceFile,
    error: &InputError,
    readers: &[Box<dyn Reader>],
) -> ParseFailure {
    let is_marked = is_meant_for_us(found, file, readers);
    match templates::has_template_marks(file.text()) {
        true if (found.named || is_marked) && templates::is_stray_character(file, error) => {
            ParseFailure::Error
        }
        true if found.named => ParseFailure::NamedTemplate,
        true if is_marked && near_miss::may_bear_on_placement(file.text()) => {
            ParseFailure::Template
        }
        false if found.named || is_marked => ParseFailure::Error,
        false if has_extension(&found.path, &STRUCTURED) => ParseFailure::OfUnknownKind,
        _ => ParseFailure::NotOurs,
    }
}
