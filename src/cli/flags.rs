//! The flags that say what the input is, shared by every command that reads one.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::config::Config;
use super::load::{self, Change, Input};
use super::output::Failure;
use super::session::Session;
use super::stand_in::{self, NodeNames, NodeSize};
use crate::source::Result;
use crate::words;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required = true, value_hint = clap::ValueHint::AnyPath)]
    #[arg(help_heading = None::<&str>)]
    paths: Vec<PathBuf>,
    /// Stand-in nodes where the input lists none: a number, or names with commas between
    #[arg(long, value_name = "N|NAMES", value_parser = stand_in::parse_names)]
    nodes: Option<NodeNames>,
    /// Deal the stand-in nodes out over this many zones
    #[arg(long, value_name = "N", value_parser = stand_in::parse_zones)]
    zones: Option<usize>,
    /// The size of each stand-in node, such as cpu=4,memory=16Gi
    #[arg(long, value_name = "SIZE", value_parser = stand_in::parse_size)]
    node_size: Option<NodeSize>,
    /// Flagger's -selector-labels [default: app,name,app.kubernetes.io/name]
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    flagger_selector_labels: Option<Vec<String>>,
    /// The configuration file [default: .ha-rules.yaml, from the working folder upward]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no configuration file
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl InputFlags {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The configuration file, overridden by these flags.
    pub fn config(&self, session: &mut Session) -> Result<Config> {
        let path = self.config.clone().or_else(|| Config::find().filter(|_| !self.no_config));
        let file = path.map(|path| Config::read(&path, session)).transpose()?.unwrap_or_default();
        Ok(Config {
            nodes: self.nodes.clone().or(file.nodes),
            zones: self.zones.or(file.zones),
            node_size: self.node_size.clone().or(file.node_size),
            flagger_selector_labels: (self.flagger_selector_labels.clone())
                .unwrap_or(file.flagger_selector_labels),
            ..file
        })
    }

    /// These flags as they would be typed, for a command that output suggests.
    pub fn words(&self) -> String {
        let nodes = self.nodes.as_ref().map(NodeNames::to_string);
        let flags = [
            ("--nodes", nodes),
            ("--zones", self.zones.map(|zones| zones.to_string())),
            ("--node-size", self.node_size.as_ref().map(NodeSize::to_string)),
            (
                "--flagger-selector-labels",
                self.flagger_selector_labels.as_ref().map(|it| it.join(",")),
            ),
            ("--config", self.config.as_ref().map(|path| path.display().to_string())),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("{flag} {}", words::shell_word(&value?))));
        let paths = self.paths.iter().map(|path| match path.to_str() {
            Some("-") => "-".to_owned(),
            _ => words::shell_path(path),
        });
        paths.chain(flags).chain(self.no_config.then(|| "--no-config".to_owned())).join(" ")
    }

    /// Reads what can be read; the errors are in the result.
    pub fn load_partly(&self, config: &Config, session: &mut Session) -> Result<Input> {
        load::load(&self.paths, &[], config, session)
    }

    /// Reads the input and the files of `apply` events, all of which must be readable.
    pub fn load(&self, changes: &[Change], session: &mut Session) -> Result<Input, Failure> {
        let config = self.config(session)?;
        let input = load::load(&self.paths, changes, &config, session)?;
        if !input.errors.is_empty() {
            return Err(Failure(input.errors));
        }
        input.note_duplicates(&mut session.notes);
        Ok(input)
    }
}
