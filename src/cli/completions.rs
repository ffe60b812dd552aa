//! `ha-rules completions`

use clap::{Args, Command};
use clap_complete::Shell;

use super::output::{CommandResult, Output};

#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(ha-rules completions bash)
  ha-rules completions fish > ~/.config/fish/completions/ha-rules.fish")]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: Command) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "ha-rules", &mut script);
    Ok(Output::sound(String::from_utf8_lossy(&script).into_owned()))
}
