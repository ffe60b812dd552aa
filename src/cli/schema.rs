//! `ha-rules schema`

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::output::{CommandResult, Output};
use crate::workspace;

#[derive(Args)]
#[command(after_help = "\
Example:
  ha-rules schema config > .ha-rules.schema.json")]
pub struct Arguments {
    file: File,
}

#[derive(Clone, Copy, ValueEnum)]
enum File {
    /// .ha-rules.yaml
    Config,
    /// What simulate --scenario reads
    Scenario,
    /// A Proxmox plan, with apiVersion: ha-rules/v1
    Plan,
    /// What lint --write-baseline writes
    Baseline,
}

pub fn run(arguments: &Arguments) -> CommandResult {
    Ok(Output::sound(match arguments.file {
        File::Config => with_codes(include_str!("../../schemas/config.json")),
        File::Scenario => include_str!("../../schemas/scenario.json").to_owned(),
        File::Plan => include_str!("../../schemas/plan.json").to_owned(),
        File::Baseline => include_str!("../../schemas/baseline.json").to_owned(),
    }))
}

/// The codes are filled in here, so that a new check needs no change to the schema.
fn with_codes(schema: &str) -> String {
    let catalogue = workspace::catalogue();
    let codes = catalogue.entries().iter().map(|entry| format!("\"{}\"", entry.code)).join(", ");
    schema.replace(r#""pattern": "^[a-z-]+$""#, &format!("\"enum\": [{codes}]"))
}
