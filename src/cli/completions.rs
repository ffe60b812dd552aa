//! `ha-rules completions` and `ha-rules man`, both made from the flags' own descriptions.

use std::io;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::Cli;
use super::output::{CommandResult, Output};
use crate::source::InputError;

#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(ha-rules completions bash)
  ha-rules completions fish > ~/.config/fish/completions/ha-rules.fish")]
pub struct Arguments {
    shell: Shell,
}

pub fn script(arguments: &Arguments) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "ha-rules", &mut script);
    Ok(Output::sound(String::from_utf8_lossy(&script).into_owned()))
}

pub fn manual() -> CommandResult {
    let page =
        roff().map_err(|error| InputError::new(format!("cannot write the page: {error}")))?;
    Ok(Output::sound(page))
}

/// One page, with a section for each command.
fn roff() -> io::Result<String> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let top = Man::new(command.clone()).source(concat!("ha-rules ", env!("CARGO_PKG_VERSION")));
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    top.render_extra_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH USE");
    for subcommand in command.get_subcommands() {
        let (man, mut section) = (Man::new(subcommand.clone()), Vec::new());
        man.render_description_section(&mut section)?;
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        page += &format!(".SH \"HA\\-RULES {}\"\n", subcommand.get_name().to_uppercase());
        page += &String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
    }
    Ok(page)
}
