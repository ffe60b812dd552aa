//! `ha-rules schema`

use clap::{Args, ValueEnum};

use super::output::{CommandResult, Output};
use crate::report::schema;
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
    /// Kubernetes node pools, with kind: NodePools
    Pools,
    /// What lint --write-baseline writes
    Baseline,
}

pub fn run(arguments: &Arguments) -> CommandResult {
    Ok(Output::sound(match arguments.file {
        File::Config => schema::config(&workspace::catalogue()),
        File::Scenario => schema::scenario(),
        File::Plan => schema::plan(),
        File::Pools => schema::pools(),
        File::Baseline => schema::baseline(),
    }))
}
