//! The forms that Kubernetes allows for names, label keys and label values.

const LONGEST_WORD: usize = 63;
const LONGEST_SUBDOMAIN: usize = 253;

/// Lower-case letters, digits and inner hyphens, in parts joined by dots.
pub fn is_subdomain(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part.trim_matches('-') == part
            && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    text.len() <= LONGEST_SUBDOMAIN && text.split('.').all(is_part)
}

/// Whether `name` is this domain, or a subdomain of it.
pub fn is_in_domain(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Nothing, or letters and digits with `-`, `_` and `.` between them.
pub fn is_label_value(text: &str) -> bool {
    let is_joint = |c: char| matches!(c, '-' | '_' | '.');
    text.len() <= LONGEST_WORD
        && text.trim_matches(is_joint) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || is_joint(c))
}

/// A word like a label value, after an optional subdomain and slash.
pub fn is_label_key(text: &str) -> bool {
    let (prefix, word) = text.split_once('/').map_or((None, text), |(a, b)| (Some(a), b));
    prefix.is_none_or(is_subdomain) && !word.is_empty() && is_label_value(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn label_keys_have_at_most_one_lower_case_prefix() {
        for valid in ["env", "Env_1", "topology.kubernetes.io/zone"] {
            assert!(is_label_key(valid), "{valid}");
        }
        for invalid in ["", "env ", "-env", "a/b/c", "Example.com/env", "/env", "example.com/"] {
            assert!(!is_label_key(invalid), "{invalid}");
        }
    }
}
