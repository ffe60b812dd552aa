//! `ha-rules man`, made from the flags' own descriptions.

use std::io;

use clap::Command;
use clap_mangen::Man;

use super::output::{CommandResult, Output};
use crate::source::InputError;

pub fn run(command: Command) -> CommandResult {
    let page = roff(command)
        .map_err(|error| InputError::new(format!("cannot write the page: {error}")))?;
    Ok(Output::sound(page))
}

/// One page, with a section for each command.
fn roff(command: Command) -> io::Result<String> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let top = Man::new(command.clone()).source(concat!("ha-rules ", env!("CARGO_PKG_VERSION")));
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned() + &examples(&top)?;
    for subcommand in command.get_subcommands() {
        let (man, mut section) = (Man::new(subcommand.clone()), Vec::new());
        man.render_description_section(&mut section)?;
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let mut section = String::from_utf8_lossy(&section).into_owned();
        if subcommand.get_after_help().is_some() {
            section += &examples(&man)?;
        }
        page += &format!(".SH \"HA\\-RULES {}\"\n", subcommand.get_name().to_uppercase());
        page += &section.replace(".SH ", ".SS ");
    }
    Ok(page)
}

/// What `--help` ends with, in lines that are not filled.
fn examples(man: &Man) -> io::Result<String> {
    let mut section = Vec::new();
    man.render_extra_section(&mut section)?;
    Ok(String::from_utf8_lossy(&section).replace(".SH EXTRA", ".SH USE\n.nf") + ".fi\n")
}
