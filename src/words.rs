//! Wording that every message shares: counts, lists and suggestions.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use itertools::Itertools;

/// How many items [`list`] names before it counts the rest.
const MOST_LISTED: usize = 6;
/// Comparing two names takes the product of their lengths, and no real name is longer than this.
const LONGEST_COMPARED: usize = 512;

/// `1 node`, `3 nodes`. Only for nouns whose plural adds an `s`.
pub fn count<N: Display>(number: N, noun: &str) -> String {
    let number = number.to_string();
    let ending = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `1.5 GiB`
pub fn gibibytes(bytes: f64) -> String {
    format!("{} GiB", (bytes / f64::from(1 << 30) * 10.0).round() / 10.0)
}

/// `a`, `a and b`, `a, b and c`; a long list ends in `and 40 more`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut named = items.by_ref().take(MOST_LISTED + 1).map(|item| item.to_string()).collect_vec();
    let rest = items.count();
    if rest > 0 {
        named[MOST_LISTED] = format!("{} more", rest + 1);
    }
    match named.split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// The known name that `typed` is most likely a typo of, if any is close.
pub fn closest<T: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    if typed.len() > LONGEST_COMPARED {
        return None;
    }
    let typed = typed.to_lowercase();
    let tolerance = (typed.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(typed.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&typed, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

pub fn did_you_mean(meant: impl Display) -> String {
    format!("did you mean `{meant}`?")
}

/// Help for an unknown name: the closest known one, or else what there is to choose from.
pub fn suggest<T: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = T>) -> String {
    let known = known.into_iter().collect_vec();
    let names = || known.iter().map(AsRef::as_ref);
    match closest(typed, names()) {
        Some(name) => did_you_mean(name),
        None if known.is_empty() => "the input has none".to_owned(),
        None => format!("there {} {}", if known.len() == 1 { "is" } else { "are" }, list(names())),
    }
}

/// The paths of a command, as a sentence names them.
pub fn paths(paths: &[PathBuf]) -> String {
    list(paths.iter().map(|path| match path.to_str() {
        Some("-") => "standard input".to_owned(),
        _ => path.display().to_string(),
    }))
}

/// One word of a suggested command, quoted so that a shell takes it literally.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".to_owned(), String::from)
}

/// A path as one word of a command, which cannot be taken for a flag.
pub fn shell_path(path: &Path) -> String {
    let path = path.display().to_string();
    shell_word(&if path.starts_with('-') { format!("./{path}") } else { path })
}

/// Text from the input as a YAML string, quoted unless it surely needs no quotes.
pub fn yaml_string(text: &str) -> String {
    const NOT_STRINGS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !NOT_STRINGS.contains(&&*text.to_lowercase());
    if plain { text.to_owned() } else { quoted(text) }
}

/// Text in double quotes, as both YAML and JSON read it.
pub fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).join(""))
}

/// The start of a value from the input, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    let spelled = |c: char| invisible_name(c).map_or(c.to_string(), |name| format!("<{name}>"));
    let more = if text.chars().nth(60).is_some() { "..." } else { "" };
    text.chars().take(60).map(spelled).join("") + more
}

/// `U+200B zero-width space`, for a character that looks like a space or like nothing.
pub fn invisible_name(c: char) -> Option<String> {
    let name = match c {
        '\u{a0}' | '\u{202f}' => "no-break space",
        '\u{ad}' => "soft hyphen",
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => "special space",
        '\u{200b}' => "zero-width space",
        '\u{200c}' | '\u{200d}' | '\u{2060}' => "zero-width joining mark",
        '\u{200e}' | '\u{200f}' => "direction mark",
        '\u{feff}' => "byte-order mark",
        _ => return None,
    };
    Some(format!("U+{:04X} {name}", u32::from(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english() {
        assert_eq!(list(["a"]), "a");
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
        assert_eq!(list(1..=7), "1, 2, 3, 4, 5, 6 and 7");
        assert_eq!(list(1..=50), "1, 2, 3, 4, 5, 6 and 44 more");
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(suggest("afinity", ["nodes", "affinity"]), "did you mean `affinity`?");
        assert_eq!(suggest("colour", ["nodes", "affinity"]), "there are nodes and affinity");
    }

    #[test]
    fn a_huge_name_is_not_compared() {
        let name = "a".repeat(1 << 20);
        assert_eq!(closest(&name, [format!("{name}b")]), None);
    }

    #[test]
    fn shell_words_stay_one_word() {
        assert_eq!(shell_word("a b;rm"), "'a b;rm'");
    }

    #[test]
    fn text_that_yaml_would_misread_is_quoted() {
        let written = ["web", "a.io/b", "true", "No", "1", "", "a: \"b\"\n"].map(yaml_string);
        let expected =
            ["web", "a.io/b", "\"true\"", "\"No\"", "\"1\"", "\"\"", r#""a: \"b\"\u000a""#];
        assert_eq!(written, expected);
    }
}
