//! Reads a file's bytes as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::{InputError, Result, limits};
use crate::progress::Task;

/// How much of a file's start shows whether it is binary.
const HEAD_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SavedAs {
    Utf8,
    Utf8WithBom,
    Utf16,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Text {
    pub(super) content: String,
    pub(super) saved_as: SavedAs,
}

/// The file's text, or `None` if it is binary.
pub fn read_path(path: &Path) -> Result<Option<Text>> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    read(file, size, &name)
}

pub fn read_standard_input() -> Result<Option<Text>> {
    read(io::stdin().lock(), 0, "standard input")
}

/// For a binary file that was named, and so cannot be passed over.
pub fn not_text(name: &str) -> InputError {
    InputError::new(format!("{name} is not a text file"))
}

pub(super) fn unreadable(name: &str, error: &io::Error) -> InputError {
    InputError::new(format!("cannot read {name}: {}", cause_of(error)))
}

/// In words that are the same on every system.
pub fn cause_of(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".to_owned(),
        kind => kind.to_string(),
    }
}

fn read(mut input: impl Read, known_size: u64, name: &str) -> Result<Option<Text>> {
    // It may be a pipe.
    let _task = (known_size == 0).then(Task::silent);
    let too_large = || limits::passed(&format!("the size of {name}"), "1 GiB");
    let mut bytes = Vec::new();
    let mut take = |most: u64, bytes: &mut Vec<u8>| {
        input.by_ref().take(most).read_to_end(bytes).map_err(|error| unreadable(name, &error))
    };
    take(HEAD_BYTES, &mut bytes)?;
    if Encoding::for_bom(&bytes).is_none() && bytes.contains(&0) {
        return Ok(None);
    }
    if known_size > limits::FILE_BYTES as u64 {
        return Err(too_large());
    }
    bytes.reserve_exact((known_size as usize).saturating_sub(bytes.len()));
    take((limits::FILE_BYTES + 1 - bytes.len()) as u64, &mut bytes)?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(too_large());
    }
    Ok(Some(bytes.into()))
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        let saved_as = match Encoding::for_bom(&bytes) {
            None => SavedAs::Utf8,
            Some((encoding, _)) if encoding == UTF_8 => SavedAs::Utf8WithBom,
            Some(_) => SavedAs::Utf16,
        };
        let decode = |bytes: &[u8]| UTF_8.decode(bytes).0.into_owned();
        let content = match saved_as {
            // Valid text is taken as it is, without a copy.
            SavedAs::Utf8 => String::from_utf8(bytes).unwrap_or_else(|e| decode(e.as_bytes())),
            _ => decode(&bytes),
        };
        Text { content, saved_as }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_pick_the_encoding() {
        for bytes in [&b"\xEF\xBB\xBFa:"[..], b"\xFF\xFEa\0:\0", b"\xFE\xFF\0a\0:"] {
            assert_eq!(read(bytes, 0, "f").unwrap().unwrap().content, "a:");
        }
    }

    #[test]
    fn binary_files_are_no_text() {
        assert_eq!(read(&b"\x7FELF\0\0"[..], 0, "f"), Ok(None));
    }
}
