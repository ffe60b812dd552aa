//! Under the name of a kubectl plugin, `--live` is implied.

use std::ffi::OsString;
use std::path::Path;

use clap::{ArgMatches, Command};

const FILE_STEM: &str = "kubectl-ha_rules";

/// `arguments` start with the program's name.
pub fn parse(command: Command, mut arguments: Vec<OsString>) -> ArgMatches {
    if arguments.first().and_then(|it| Path::new(it).file_stem()) != Some(FILE_STEM.as_ref()) {
        return command.get_matches_from(arguments);
    }
    let mut words = arguments.iter().enumerate();
    if let Some((index, chosen)) =
        words.find_map(|(at, it)| Some((at, command.find_subcommand(it)?)))
        && chosen.get_arguments().any(|argument| argument.get_id() == "live")
    {
        arguments.insert(index + 1, "--live".into());
    }
    command.bin_name("kubectl ha-rules").get_matches_from(arguments)
}
