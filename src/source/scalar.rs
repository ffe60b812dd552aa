//! What an unquoted scalar means to kubectl, which reads YAML 1.1.

use super::Value;

/// The booleans and integers that YAML 1.2, and so our parser, takes for text.
pub(super) fn resolve_plain(text: &str) -> Option<Value<'static>> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(Value::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(Value::Bool(false)),
        _ => integer(text).map(Value::Int),
    }
}

/// `0755` is octal and `1_000` is a thousand.
fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let digits_only = unsigned.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    if !digits_only || unsigned.starts_with('_') {
        return None;
    }
    let octal = unsigned.starts_with('0') && !unsigned.contains(['8', '9']);
    i64::from_str_radix(&text.replace('_', ""), if octal { 8 } else { 10 }).ok()
}
