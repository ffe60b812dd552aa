//! Finds the text of a scalar whose place the parser does not give away.

/// The scalar that `text` leads up to, past punctuation, comments, anchors and tags.
pub(super) fn next_token(text: &str, is_text: bool) -> &str {
    // The closing quote of the scalar before.
    let mut rest = text.strip_prefix(['"', '\'']).unwrap_or(text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":,[]{}".contains(c));
        if rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n');
        } else if rest.starts_with(['&', '!']) {
            rest = rest.trim_start_matches(|c: char| !c.is_whitespace());
        } else if let Some(item) = rest.strip_prefix("- ") {
            rest = item;
        } else {
            break;
        }
    }
    let end = match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => closing_quote(rest, quote),
        _ if is_text => rest.find(['\r', '\n']),
        _ => rest.find(|c: char| c.is_whitespace() || ":,]}".contains(c)),
    };
    &rest[..end.unwrap_or(rest.len())]
}

fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    let (index, _) = text.char_indices().skip(1).find(|&(_, c)| {
        let closes = c == quote && !escaped;
        escaped = quote == '"' && c == '\\' && !escaped;
        closes
    })?;
    Some(index + 1)
}
