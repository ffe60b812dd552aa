//! The command line: flags, one file a command, exit status.

mod baseline;
mod compare;
mod completions;
mod diff;
mod explain;
mod fix;
mod flags;
mod format;
#[cfg(fuzzing)]
pub mod fuzzing;
mod impact;
mod judge;
mod levels;
mod lint;
mod man;
mod output;
mod plugin;
mod progress;
mod question;
mod rules;
mod schema;
mod session;
mod simulate;
mod size;
#[cfg(test)]
mod tests;
mod unchecked;
mod verify;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use session::Session;

const VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    "\nModels Proxmox VE pve-ha-manager 5.2.5, Kubernetes 1.34, Flagger 1.44 and KubeFleet e160c1c"
);

const EXAMPLES: &str = "\
Examples:
  ha-rules impact manifests/ --nodes 6 --zones 3
  ha-rules lint /etc/pve
  ha-rules diff --base origin/main --render --nodes 3
  helm template ./chart | ha-rules lint - --nodes 3
  ha-rules simulate dump.yaml --event 'fail node2'
  ha-rules why deploy/api dump.yaml
  ha-rules verify --live --failures 2

Exit status:
  0  nothing is wrong
  1  an error finding; something down, unplaced, stuck or blocked; a counterexample;
     something worse
  2  the job could not be done
  3  verify or size found no counterexample, but left something unchecked or unproved";

/// A type checker for placement: Proxmox HA rules, Kubernetes affinity and KubeFleet placements.
#[derive(Parser)]
#[command(name = "ha-rules", bin_name = "ha-rules", version = VERSION, after_help = EXAMPLES)]
#[command(max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Show every row and label, however large the cluster
    #[arg(long, global = true, display_order = 900)]
    full: bool,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 901)]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Show which services go down if a node or zone fails, a node is drained or a workload rolls out
    Impact(impact::Arguments),
    /// Find what is wrong with rules and manifests, on which line, and how to fix it
    Lint(lint::Arguments),
    /// Show what a change makes worse, and what better
    Diff(diff::Arguments),
    /// List the rules in force after dropping, merging and inference
    Rules(rules::Arguments),
    /// Show where everything ends up after failures, drains and rollouts
    Simulate(simulate::Arguments),
    /// Show which nodes can take a resource, pod, workload or placement, and which wins
    Why(why::Arguments),
    /// Prove that every failure, drain and rollout is survived, or show the smallest that is not
    Verify(verify::Arguments),
    /// Find the fewest nodes with which verify finds nothing, and what breaks with one fewer
    Size(size::Arguments),
    /// Say what a check means, with examples; without a code, list the checks
    Explain(explain::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
    /// Print the JSON Schema of one of our own files, for editors
    Schema(schema::Arguments),
    /// Print the manual page, in roff
    Man,
}

/// Runs the `ha-rules` command with this process's arguments, and returns its exit status.
pub fn main() -> ExitCode {
    let matches = plugin::parse(Cli::command(), std::env::args_os().collect());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut session = Session::new(cli.color, cli.full);
    session.input_words.extend(matches.subcommand().map(|(_, given)| flags::input_words(given)));
    let result = progress::show_during(|| match &cli.command {
        Command::Impact(arguments) => impact::run(arguments, &mut session),
        Command::Lint(arguments) => lint::run(arguments, &mut session),
        Command::Diff(arguments) => diff::run(arguments, &mut session),
        Command::Rules(arguments) => rules::run(arguments, &mut session),
        Command::Simulate(arguments) => simulate::run(arguments, &mut session),
        Command::Why(arguments) => why::run(arguments, &mut session),
        Command::Verify(arguments) => verify::run(arguments, &mut session),
        Command::Size(arguments) => size::run(arguments, &mut session),
        Command::Explain(arguments) => explain::run(arguments, &mut session),
        Command::Completions(arguments) => completions::run(arguments, Cli::command()),
        Command::Schema(arguments) => schema::run(arguments),
        Command::Man => man::run(Cli::command()),
    });
    ExitCode::from(session.conclude(result) as u8)
}
