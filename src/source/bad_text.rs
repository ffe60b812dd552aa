//! Names what does not belong in a file: another program's messages, colour codes, invisible
//! characters. A parser's own message points at none of these.

use super::cut::Syntax;
use super::error::InputError;
use super::files::SourceFile;
use crate::words;

/// How kubectl and Helm say that their output is not complete.
const FAILURES: [&str; 4] = ["Error from server", "error: ", "Error: ", "Unable to connect to "];
/// How they, Kustomize and ssh begin their other messages.
const MESSAGES: [&str; 6] =
    ["WARNING: ", "Warning: ", "walk.go:", "coalesce.go:", "Connection to ", "Pseudo-terminal "];
const ONLY_OUTPUT: &str = "save standard output only, without `2>&1`";

/// The first line that `is_wanted` by its start.
fn find_line(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    let starts =
        std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|n| n + 1));
    let mut rests = starts.map(|start| &text[start..]);
    rests.find(|rest| rest.starts_with(char::is_alphabetic) && is_wanted(rest))?.lines().next()
}

/// An error of the program that wrote the manifests. It may well parse, as a key and a value.
pub(super) fn writer_failure(file: &SourceFile) -> Option<InputError> {
    let line = find_line(file.text(), |line| FAILURES.iter().any(|start| line.starts_with(start)))?;
    if !file.text().contains("apiVersion") {
        return None;
    }
    // Other errors can quote a value.
    let is_repeated =
        line.starts_with("Error from server (Forbidden)") || line.starts_with("error: the server");
    let said = if is_repeated {
        format!(": {}", &line[..line.floor_char_boundary(300)])
    } else {
        String::new()
    };
    let message = format!("this line is another program's error, so objects may be missing{said}");
    let error = InputError::at(file.span_of(&line[..0]), message);
    Some(error.help("fix that error and run the command again"))
}

/// kubectl's begin with a level and a date, as in `W0102 15:04:05`.
pub fn is_log_line(line: &str) -> bool {
    match line.as_bytes() {
        [b'I' | b'W' | b'E', a, b, c, d, b' ', ..] => {
            [a, b, c, d].iter().all(|it| it.is_ascii_digit())
        }
        _ => false,
    }
}

/// A warning or log line of the program that wrote or copied the file.
pub fn foreign_message(file: &SourceFile) -> Option<InputError> {
    let line = find_line(file.text(), |line| {
        is_log_line(line) || MESSAGES.iter().any(|it| line.starts_with(it))
    })?;
    let message = "this line is another program's message, and not part of the input";
    Some(
        InputError::at(file.span_of(&line[..0]), message)
            .help(format!("remove it, or {ONLY_OUTPUT}")),
    )
}

/// The first invisible character in `part`, a slice of the file.
pub fn invisible_character(file: &SourceFile, part: &str) -> Option<InputError> {
    let (at, name) =
        part.char_indices().find_map(|(at, c)| Some((at, words::invisible_name(c)?)))?;
    let error = InputError::at(
        file.span_of(&part[at..at]),
        format!("there is an invisible character here: {name}"),
    );
    Some(
        error
            .help("delete it, or type a normal space; text copied from a web page often has these"),
    )
}

/// The likely cause of a syntax error at `offset`.
pub(super) fn syntax_cause(file: &SourceFile, offset: usize, syntax: Syntax) -> Option<InputError> {
    let text = file.text();
    let at = |part: &str, message: &str, help: &str| {
        Some(InputError::at(file.span_of(&part[..0]), message).help(help))
    };
    if let Some(code) = text.find("\u{1b}[") {
        let help =
            "turn colour off in the program that wrote it, as with `--color=never` or `NO_COLOR=1`";
        return at(&text[code..], "the text has terminal colour codes", help);
    }
    if file.name().ends_with(".tf") {
        let help = "give the output of `terraform show -json` instead";
        return at(text, "Terraform source files are not read", help);
    }
    if let Some(fence) = text.lines().find(|line| line.starts_with("```")) {
        return at(fence, "the text is in a Markdown code fence", "remove the lines with ```");
    }
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |index| index + 1);
    let line_at = |start: usize| text[start..].lines().next().unwrap_or_default();
    let line = line_at(line_start(offset));
    // A parser often stops one line late.
    let lines = [line, line_at(line_start(line_start(offset).saturating_sub(1)))];
    let is_comment = |text: &str| text.starts_with("//") || text.starts_with("/*");
    let here = &text[offset..];
    let comment = match syntax {
        Syntax::Json => Some(here).filter(|here| is_comment(here) || here.starts_with('#')),
        Syntax::Yaml => Some(text.trim_start()).filter(|text| is_comment(text)),
    };
    if let Some(comment) = comment {
        return at(
            comment,
            "not valid JSON: it has a comment",
            "remove the comment; JSON allows none",
        );
    }
    let indentation = &line[..line.len() - line.trim_start().len()];
    if let Some(tab) = indentation.find('\t').filter(|_| syntax == Syntax::Yaml) {
        return at(
            &line[tab..],
            "not valid YAML: this line is indented with a tab",
            "indent with spaces",
        );
    }
    foreign_message(file).or_else(|| lines.iter().find_map(|line| invisible_character(file, line)))
}
