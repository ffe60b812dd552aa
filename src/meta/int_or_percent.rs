//! A count, or a percentage of some total.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOrPercent {
    Count(u32),
    Percent(u32),
}

impl IntOrPercent {
    /// The number of a text such as `25%`.
    pub fn parse_percent(text: &str) -> Option<u32> {
        text.strip_suffix('%').filter(|it| it.bytes().all(|it| it.is_ascii_digit()))?.parse().ok()
    }

    pub fn rounded_up(self, total: u32) -> u32 {
        self.scaled(total, 99)
    }

    pub fn rounded_down(self, total: u32) -> u32 {
        self.scaled(total, 0)
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Count(0) | Self::Percent(0))
    }

    fn scaled(self, total: u32, rounding: u64) -> u32 {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => {
                let exact = (u64::from(percent) * u64::from(total) + rounding) / 100;
                exact.min(i32::MAX as u64) as u32
            }
        }
    }
}

impl fmt::Display for IntOrPercent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}
