//! `--format`

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Every format of every command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
    Markdown,
    Sarif,
    Github,
    Gitlab,
    Short,
    Dot,
    Cfg,
}

impl Format {
    /// Parses `text`, `json`, and the other formats that a command has.
    pub fn parser(others: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
        let formats = [Format::Text, Format::Json].iter().chain(others);
        PossibleValuesParser::new(formats.filter_map(Format::to_possible_value))
            .try_map(|name| Format::from_str(&name, false))
    }
}
