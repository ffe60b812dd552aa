//! Runs the YAML or JSON parser on one piece of a file, within the limits.

use std::ops::Range;

use serde::de::DeserializeSeed;

use super::bad_text::syntax_cause;
use super::cut::Syntax;
use super::visitor::Builder;
use super::{Document, InputError, Result, SourceFile, limits};

/// serde_yaml takes quadratic time to reach its own nesting limit, so far deeper text is refused
/// first. The margin allows for brackets inside quotes, which this count cannot tell from others.
const OPEN_BRACKETS: usize = 1000;

/// The documents in `piece`. There can be several only after a YAML `...` marker.
pub(super) fn parse<'a>(
    file: &'a SourceFile,
    piece: Range<usize>,
    syntax: Syntax,
) -> Result<Vec<Document<'a>>> {
    let parse = || run_parser(file, piece.clone(), syntax);
    match &file.cache {
        Some(cache) => cache.get_or_parse(file.text(), file.span(piece.clone()), syntax, parse),
        None => parse(),
    }
}

fn run_parser(file: &SourceFile, piece: Range<usize>, syntax: Syntax) -> Result<Vec<Document<'_>>> {
    let text = &file.text()[piece.clone()];
    let extent = file.span(piece.clone());
    check_size(text, syntax).map_err(|error| error.or_at(file.span(piece.start..piece.start)))?;
    let mut builder = Builder::new(file, &piece, syntax);
    let document = |root, builder: &mut Builder| Document {
        root,
        extent,
        repeated_keys: std::mem::take(&mut builder.repeated),
    };
    let parsed: Result<Vec<_>> = match syntax {
        Syntax::Json => (&mut builder)
            .deserialize(&mut serde_json::Deserializer::from_str(text))
            .map(|root| vec![document(root, &mut builder)])
            .map_err(|error| json_error(file, &piece, &error)),
        // Collecting stops at the first error, which the parser would repeat without end.
        Syntax::Yaml => serde_yaml::Deserializer::from_str(text)
            .map(|parser| match (&mut builder).deserialize(parser) {
                Ok(root) => Ok(document(root, &mut builder)),
                Err(error) => Err(yaml_error(file, &piece, &error)),
            })
            .collect(),
    };
    parsed.map_err(|error| builder.refusal.unwrap_or(error))
}

fn check_size(text: &str, syntax: Syntax) -> Result<()> {
    let bytes = text.as_bytes();
    if bytes.len() > limits::DOCUMENT_BYTES {
        return Err(limits::passed("the size of this document", "64 MiB"));
    }
    if bytes.len() > limits::DOCUMENT_VALUES && most_values(bytes, syntax) > limits::DOCUMENT_VALUES
    {
        let what = "the number of values in this document";
        return Err(limits::passed(what, limits::DOCUMENT_VALUES));
    }
    if syntax == Syntax::Yaml && memchr::memchr2_iter(b'[', b'{', bytes).count() > OPEN_BRACKETS {
        let mut depths = bytes.iter().scan(0usize, |depth, byte| {
            *depth = match byte {
                b'[' | b'{' => *depth + 1,
                b']' | b'}' => depth.saturating_sub(1),
                _ => *depth,
            };
            Some(*depth)
        });
        if depths.any(|depth| depth > OPEN_BRACKETS) {
            return Err(too_deep(syntax));
        }
    }
    Ok(())
}

/// Counts the marks that can begin a value, since the parser must not be run to find out.
fn most_values(bytes: &[u8], syntax: Syntax) -> usize {
    let flow = memchr::memchr3_iter(b',', b'[', b'{', bytes).count();
    let block = ["\n", "- ", "? "].map(|mark| memchr::memmem::find_iter(bytes, mark).count());
    flow + if syntax == Syntax::Yaml { block.iter().sum() } else { 0 }
}

fn too_deep(syntax: Syntax) -> InputError {
    // serde_json refuses the last level that serde_yaml reads.
    let levels = limits::NESTING - usize::from(syntax == Syntax::Json);
    limits::passed("the nesting of this document", format!("{levels} levels"))
}

fn yaml_error(file: &SourceFile, piece: &Range<usize>, error: &serde_yaml::Error) -> InputError {
    let offset = piece.start + error.location().map_or(0, |location| location.index());
    syntax_error(file, offset.min(piece.end), Syntax::Yaml, &error.to_string())
}

pub(super) fn json_error(
    file: &SourceFile,
    piece: &Range<usize>,
    error: &serde_json::Error,
) -> InputError {
    let lines = file.text()[piece.clone()].split_inclusive('\n');
    let line_start: usize = lines.take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = piece.start + line_start + error.column().saturating_sub(1);
    syntax_error(file, offset.min(piece.end), Syntax::Json, &error.to_string())
}

fn syntax_error(file: &SourceFile, offset: usize, syntax: Syntax, message: &str) -> InputError {
    let offset = file.text().floor_char_boundary(offset);
    let language = if syntax == Syntax::Json { "JSON" } else { "YAML" };
    // The parser's own positions count from the start of the piece, so they are cut off.
    let cause = message.split(" at line ").next().unwrap_or(message);
    let cause = cause.split(" at position ").next().unwrap_or(cause);
    let error = if cause.contains("recursion limit") {
        too_deep(syntax)
    } else if cause.contains("repetition limit") {
        limits::passed("the use of aliases in this document", "100 for each value written")
    } else if cause.contains("invalid value") || cause.contains("invalid type") {
        // The only messages in which the parser repeats a value.
        InputError::new(format!("not valid {language}: the value does not match its tag"))
    } else {
        syntax_cause(file, offset, syntax)
            .unwrap_or_else(|| InputError::new(format!("not valid {language}: {cause}")))
    };
    error.or_at(file.span(offset..offset))
}
