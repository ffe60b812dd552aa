//! What lasts for one run of a command: the files read, the notes, and where output goes.

use std::io;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};

use super::output::{self, CommandResult, Failure, Status};
use crate::finding::Notes;
use crate::report::text::Look;
use crate::report::{html, json, text};
use crate::source::{InputError, Result, Sources};
use crate::workspace::{self, Config, Request, Workspace};

pub struct Session {
    pub sources: Sources,
    pub notes: Notes,
    /// For standard output.
    pub look: Look,
    pub error_look: Look,
    /// Whether standard output must be JSON, even if the command fails.
    pub speaks_json: bool,
    /// The paths and input flags as they were typed, for a command that output suggests.
    pub input_words: String,
    is_live: bool,
}

impl Session {
    pub fn new(colour: clap::ColorChoice, full: bool) -> Self {
        let look = |detected: ColorChoice| Look {
            colour: match colour {
                clap::ColorChoice::Auto => detected != ColorChoice::Never,
                chosen => chosen == clap::ColorChoice::Always,
            },
            full,
        };
        Self {
            sources: Sources::default(),
            notes: Notes::default(),
            look: look(AutoStream::choice(&io::stdout())),
            error_look: look(AutoStream::choice(&io::stderr())),
            speaks_json: false,
            input_words: String::new(),
            is_live: false,
        }
    }

    pub fn load(&mut self, request: &Request, config: &Config) -> Result<Workspace> {
        self.is_live = request.live.is_some();
        self.notes.accept = config.accepted();
        let mut workspace = workspace::load(request, config, &mut self.sources, &mut self.notes)?;
        if !self.speaks_json && request.environment.is_none() {
            workspace.drop_needless_name(config, &mut self.notes);
        }
        Ok(workspace)
    }

    /// For the commands that show no findings, and give no answer for a part of the input.
    pub fn load_whole(&mut self, request: &Request, config: &Config) -> Result<Workspace, Failure> {
        let workspace = self.load(request, config)?;
        if !workspace.errors.is_empty() {
            return Err(Failure(workspace.errors));
        }
        workspace.note_duplicates(&mut self.notes);
        Ok(workspace)
    }

    /// What `--format html` shows around its result.
    pub fn page<'a>(&'a self, paths: &'a [PathBuf]) -> html::Context<'a> {
        let (sources, notes) = (&self.sources, &self.notes);
        html::Context { sources, notes, paths, is_live: self.is_live, full: self.look.full }
    }

    /// For formats that have no place for notes.
    pub fn print_notes_aside(&self) {
        self.print_aside(&text::notes(&self.notes));
    }

    pub fn print_errors(&self, errors: &[InputError]) {
        self.print_aside(&text::errors(&self.sources, errors, self.error_look));
    }

    pub fn print_aside(&self, text: &str) {
        // If standard error cannot be written, there is nowhere left to say so.
        let _ = output::write(AutoStream::always(io::stderr()), text);
    }

    pub fn conclude(&self, result: CommandResult) -> Status {
        let (text, status) = match result {
            Ok(output) => (output.text, output.status),
            Err(Failure(errors)) => {
                self.print_errors(&errors);
                let json =
                    self.speaks_json.then(|| json::errors(&self.sources, &errors, &self.notes));
                (json.unwrap_or_default(), Status::CouldNotWork)
            }
        };
        match output::write(AutoStream::always(io::stdout()), &text) {
            Ok(()) => status,
            Err(error) => {
                self.print_errors(&[InputError::new(format!("cannot write the output: {error}"))]);
                Status::CouldNotWork
            }
        }
    }
}
