//! Reads a file's bytes as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16LE};

use super::{InputError, Result, limits};
use crate::progress::Task;

/// How much of a file's start shows whether it is binary.
const HEAD_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

/// What decoding took away, and saving must put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavedAs {
    pub encoding: Encoding,
    /// Its lines end in a carriage return alone. The text has a line feed in place of each.
    pub has_cr_line_ends: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub content: String,
    pub saved_as: SavedAs,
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
    if encoding_rs::Encoding::for_bom(&bytes).is_none() && bytes.contains(&0) {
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
        let encoding = match encoding_rs::Encoding::for_bom(&bytes) {
            None => Encoding::Utf8,
            Some((encoding, _)) if encoding == UTF_8 => Encoding::Utf8WithBom,
            Some((encoding, _)) if encoding == UTF_16LE => Encoding::Utf16Le,
            Some(_) => Encoding::Utf16Be,
        };
        let decode = |bytes: &[u8]| UTF_8.decode(bytes).0.into_owned();
        let mut content = match encoding {
            // Valid text is taken as it is, without a copy.
            Encoding::Utf8 => String::from_utf8(bytes).unwrap_or_else(|e| decode(e.as_bytes())),
            _ => decode(&bytes),
        };
        let first_break = memchr::memchr2(b'\r', b'\n', content.as_bytes());
        let has_cr_line_ends =
            first_break.is_some_and(|at| !content[at..].trim_start_matches('\r').starts_with('\n'));
        if has_cr_line_ends {
            content = content.replace("\r\n", "\n").replace('\r', "\n");
        }
        Text { content, saved_as: SavedAs { encoding, has_cr_line_ends } }
    }
}

impl Text {
    /// The bytes that it was read from, unless they were not valid or mixed CR with other line ends.
    pub fn to_bytes(&self) -> Vec<u8> {
        let SavedAs { encoding, has_cr_line_ends } = self.saved_as;
        let mark = if encoding == Encoding::Utf8 { "" } else { "\u{feff}" };
        let text = format!("{mark}{}", self.content);
        let text = if has_cr_line_ends { text.replace('\n', "\r") } else { text };
        match encoding {
            Encoding::Utf8 | Encoding::Utf8WithBom => text.into_bytes(),
            Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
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
    fn text_is_saved_as_it_was_read() {
        for (bytes, content) in [
            (&b"a\rb\r"[..], "a\nb\n"),
            (b"a\r\nb\rc", "a\r\nb\rc"),
            (b"a\r\r\nb", "a\r\r\nb"),
            (b"\xEF\xBB\xBFa\rb", "a\nb"),
            (b"\xFF\xFEa\0\r\0\n\0", "a\r\n"),
            (b"\xFE\xFF\0a\0\r", "a\n"),
        ] {
            let text = Text::from(bytes.to_vec());
            assert_eq!((&text.content[..], &text.to_bytes()[..]), (content, bytes));
        }
    }

    #[test]
    fn binary_files_are_no_text() {
        assert_eq!(read(&b"\x7FELF\0\0"[..], 0, "f"), Ok(None));
    }
}
