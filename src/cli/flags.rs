//! The flags that say what the input is, shared by every command that reads one.

use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use itertools::Itertools;

use super::format::Format;
use super::levels::LevelFlags;
use super::output::Failure;
use super::session::Session;
use crate::platform::{DeadNodes, VolumeScope};
use crate::source::{Result, SourceFile};
use crate::words;
use crate::workspace::stand_in::{self, NodeNames, NodeSize};
use crate::workspace::{
    self, Change, Cluster, Config, Environment, Request, StandInKeys, Workspace,
};

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "live", value_hint = clap::ValueHint::AnyPath)]
    #[arg(help_heading = None::<&str>)]
    paths: Vec<PathBuf>,
    /// Read the cluster that kubectl reaches; paths are then the proposed change
    #[arg(long, overrides_with = "live")]
    live: bool,
    /// With --live, the kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME", requires = "live")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    context: Option<String>,
    /// With --live, the kubeconfig [default: the one that kubectl uses]
    #[arg(long, value_name = "FILE", requires = "live", value_hint = clap::ValueHint::FilePath)]
    kubeconfig: Option<PathBuf>,
    /// Stand-in nodes where the input lists none: a number, or names with commas between
    #[arg(long, value_name = "N|NAMES", value_parser = stand_in::parse_names)]
    nodes: Option<NodeNames>,
    /// Deal the stand-in nodes out over this many zones
    #[arg(long, value_name = "N", value_parser = stand_in::parse_zones)]
    zones: Option<usize>,
    /// The size of each stand-in node, such as cpu=4,memory=16Gi
    #[arg(long, value_name = "SIZE", value_parser = stand_in::parse_size)]
    node_size: Option<NodeSize>,
    /// The namespace of objects that name none, and of short names on the command line
    #[arg(long, short, value_name = "NAME", value_parser = stand_in::parse_namespace)]
    namespace: Option<String>,
    /// Run Helm and Kustomize, follow Flux and Argo CD, and judge each environment alone
    #[arg(long, overrides_with = "no_render")]
    render: bool,
    /// Do not render, whatever the configuration or an earlier --render says
    #[arg(long)]
    no_render: bool,
    /// With --render, download remote charts and bases, or take them from the cache
    #[arg(long)]
    fetch: bool,
    /// With --render, a folder of charts that were pulled beforehand
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    charts: Option<PathBuf>,
    /// Judge only this environment
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// The file that standard input stands for, in all output
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    /// Flagger's -selector-labels [default: app,name,app.kubernetes.io/name]
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    flagger_selector_labels: Option<Vec<String>>,
    /// Whether a failed Kubernetes node is removed, so that StatefulSet pods and disks can move
    /// [default: by its providerID]
    #[arg(long, value_name = "WHAT", value_parser = one_of(DeadNodes::NAMES))]
    dead_nodes: Option<DeadNodes>,
    /// What a ReadWriteOnce volume of an unknown StorageClass is tied to [default: zone, as a guess]
    #[arg(long, value_name = "SCOPE", value_parser = one_of(VolumeScope::NAMES))]
    volumes: Option<VolumeScope>,
    /// How many times a Proxmox node's memory its guests may take, such as 1.5 [default: 1]
    #[arg(long, value_name = "RATIO", value_parser = stand_in::parse_ratio)]
    overcommit: Option<f64>,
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

    /// The first step of a command: the configuration, overridden by these flags and by `levels`.
    pub fn open(
        &self,
        format: Format,
        levels: &impl LevelFlags,
        session: &mut Session,
    ) -> Result<Config> {
        let mut config = self.config(format, session)?;
        levels.override_levels(&mut config.levels)?;
        Ok(config)
    }

    fn config(&self, format: Format, session: &mut Session) -> Result<Config> {
        session.speaks_json = format == Format::Json;
        let file = self.config_path()?.map(|path| workspace::open(&path, &mut session.sources));
        self.config_from(file.transpose()?.map(|id| session.sources.file(id)))
    }

    pub fn config_path(&self) -> Result<Option<PathBuf>> {
        match &self.config {
            None if !self.no_config => Config::find(),
            named => Ok(named.clone()),
        }
    }

    pub fn config_from(&self, file: Option<&SourceFile>) -> Result<Config> {
        let mut config = file.map(Config::read).transpose()?.unwrap_or_default();
        let given = StandInKeys {
            nodes: self.nodes.clone(),
            zones: self.zones,
            node_size: self.node_size.clone(),
        };
        for keys in config.environments.values_mut().chain([&mut config.stand_in]) {
            *keys = given.over(keys);
        }
        config.render = (config.render || self.render) && !self.no_render;
        set(&mut config.options.flagger_selector_labels, &self.flagger_selector_labels);
        set(&mut config.options.dead_nodes, &self.dead_nodes);
        set(&mut config.options.volumes, &self.volumes);
        set(&mut config.options.overcommit, &self.overcommit);
        set(&mut config.options.namespace, &self.namespace);
        Ok(config)
    }

    /// Reads each environment alone, with the files of `apply` events. All must be readable.
    pub fn load_each(
        &self,
        changes: &[Change],
        config: &Config,
        session: &mut Session,
    ) -> Result<Workspace, Failure> {
        session.load_whole(&Request { changes, ..self.request() }, config)
    }

    /// Reads one environment and the files of `apply` events, all of which must be readable.
    pub fn load_single(
        &self,
        changes: &[Change],
        config: &Config,
        session: &mut Session,
    ) -> Result<Environment, Failure> {
        let request = Request { changes, splits_folders: false, ..self.request() };
        let environment = session.load_whole(&request, config)?.into_single()?;
        session.notes.extend(&environment.notes);
        Ok(environment)
    }

    /// Like [`Self::load_single`], for a command that needs nothing else of the configuration.
    pub fn load(&self, format: Format, session: &mut Session) -> Result<Environment, Failure> {
        self.load_single(&[], &self.config(format, session)?, session)
    }

    pub fn request(&self) -> Request<'_> {
        Request {
            paths: &self.paths,
            live: self.live.then_some(Cluster {
                context: self.context.as_deref(),
                kubeconfig: self.kubeconfig.as_deref(),
            }),
            stdin_filename: self.stdin_filename.as_deref(),
            changes: &[],
            environment: self.env.as_deref(),
            splits_folders: true,
            charts: self.charts.as_deref(),
            fetches: self.fetch,
            overlay: None,
        }
    }
}

/// Parses one of the words that the configuration file accepts too.
fn one_of<T: Copy + Send + Sync>(names: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names.iter().map(|(name, _)| name)).try_map(|word| {
        names.iter().find(|(name, _)| *name == word).map(|(_, value)| *value).ok_or("unknown word")
    })
}

/// A flag that was given overrides the configuration.
fn set<T, Flag: Clone + Into<T>>(setting: &mut T, flag: &Option<Flag>) {
    if let Some(value) = flag {
        *setting = value.clone().into();
    }
}

/// The input flags among a command's arguments, quoted for a shell.
pub fn input_words(matches: &ArgMatches) -> String {
    let mut command = InputFlags::augment_args(Command::new("input")).disable_help_flag(true);
    command.build();
    let given = command.get_arguments().filter(|argument| {
        let id = argument.get_id();
        matches.ids().contains(id)
            && matches.value_source(id.as_str()) == Some(ValueSource::CommandLine)
    });
    let mut typed = given.map(|argument| {
        let mut values = matches.get_raw(argument.get_id().as_str()).into_iter().flatten();
        match argument.get_long() {
            None => values
                .map(|path| if path == "-" { "-".into() } else { words::shell_path(path.as_ref()) })
                .join(" "),
            Some(flag) if !argument.get_action().takes_values() => format!("--{flag}"),
            Some(flag) => {
                let value = values.by_ref().map(|value| value.to_string_lossy()).join(",");
                format!("--{flag} {}", words::shell_word(&value))
            }
        }
    });
    typed.join(" ")
}
