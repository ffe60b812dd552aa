//! Kubernetes quantities such as `500m` and `1.5Gi`, in exact integers.

use crate::source::{Node, Result};
use crate::words;

const NANOS: i128 = 1_000_000_000;
/// Kubernetes caps a quantity here.
const LARGEST: i128 = i64::MAX as i128 * NANOS;

/// Exact to a billionth, rounded away from zero as Kubernetes does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_ends =
            unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_ends);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return None;
        }
        let (doublings, mut exponent) = scale(suffix)?;
        exponent += 9 - fraction.len() as i64;
        // Nineteen digits times 2^60 still fit; later ones only round up.
        let (mut digits, mut inexact) = (0_i128, false);
        for digit in whole.bytes().chain(fraction.bytes()) {
            if digits < 10_i128.pow(18) {
                digits = digits * 10 + i128::from(digit - b'0');
            } else {
                exponent += 1;
                inexact |= digit != b'0';
            }
        }
        let nanos = times_power_of_ten((digits + i128::from(inexact)) << doublings, exponent);
        Some(Self(if text.starts_with('-') { -nanos } else { nanos }))
    }

    /// A quantity written as text or as a number.
    pub fn read(node: &Node) -> Result<Self> {
        let text = node.text_or_number()?;
        Self::parse(text.trim()).ok_or_else(|| {
            let message = format!(
                "`{}` is not a quantity: `{}`",
                words::excerpt(node.key()),
                words::excerpt(&text)
            );
            node.error(message)
                .help("write a number with an optional suffix, such as 2, 500m, 256Mi or 1G")
        })
    }

    pub fn read_non_negative(node: &Node) -> Result<Self> {
        match Self::read(node)? {
            Self(..0) => Err(node.error(format!("`{}` must not be negative", node.key()))),
            quantity => Ok(quantity),
        }
    }

    pub fn from_millis(millis: i128) -> Self {
        Self(millis.saturating_mul(NANOS / 1000).clamp(-LARGEST, LARGEST))
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / NANOS as f64
    }

    /// Thousandths, rounded up.
    pub fn millis(self) -> i128 {
        divided_up(self.0, NANOS / 1000)
    }

    /// Whole units, rounded up.
    pub fn units(self) -> i128 {
        divided_up(self.0, NANOS)
    }
}

/// A suffix as a power of two and a power of ten.
fn scale(suffix: &str) -> Option<(u32, i64)> {
    const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some(step) = BINARY.iter().position(|known| *known == suffix) {
        return Some((10 * step as u32, 0));
    }
    if let Some(step) = DECIMAL.iter().position(|known| *known == suffix) {
        return Some((0, 3 * step as i64 - 9));
    }
    Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))
}

fn times_power_of_ten(value: i128, exponent: i64) -> i128 {
    let power = 10_i128.pow(exponent.unsigned_abs().min(38) as u32);
    let scaled = if exponent < 0 { divided_up(value, power) } else { value.saturating_mul(power) };
    scaled.min(LARGEST)
}

fn divided_up(value: i128, divisor: i128) -> i128 {
    value / divisor + i128::from(value % divisor > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_is_read_and_rounded_up() {
        let millis = |text| Quantity::parse(text).map(Quantity::millis);
        for (text, expected) in
            [("0.5", 500), ("333m", 333), (".1", 100), ("2.", 2000), ("100u", 1), ("-1", -1000)]
        {
            assert_eq!(millis(text), Some(expected), "{text}");
        }
        let units = |text| Quantity::parse(text).map(Quantity::units);
        for (text, expected) in [
            ("300M", 300_000_000),
            ("1.5Gi", 3 << 29),
            ("1e9", 1_000_000_000),
            ("12E-1", 2),
            ("1E", 10_i128.pow(18)),
        ] {
            assert_eq!(units(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn extremes_are_capped() {
        let units = |text: &str| Quantity::parse(text).map(Quantity::units);
        assert_eq!(units("1e2000000000"), Some(i64::MAX.into()));
        assert_eq!(units(&format!("{}Ei", "9".repeat(500))), Some(i64::MAX.into()));
        assert_eq!(units("1e-2000000000"), Some(1));
        assert_eq!(units("0e99"), Some(0));
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "lots", "1GB", "1K", "1 Gi", "1.2.3", ".", "Gi", "1e", "--1"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
