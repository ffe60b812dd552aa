//! `.ha-rules.yaml`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;

use super::platforms::catalogue;
use super::stand_in::{self, NodeNames, NodeSize};
use crate::finding::{Accepted, Catalogue};
use crate::platform::{DeadNodes, Options, StandIn, VolumeScope};
use crate::source::{InputError, Node, Result, SourceFile, Value, single_document};
use crate::triage::{Ignore, Level, Levels};
use crate::verify::Question;
use crate::words;

const FILE_NAMES: [&str; 2] = [".ha-rules.yaml", ".ha-rules.yml"];
const VERSION: u32 = 1;

type ReadKey = fn(&mut Config, &Node) -> Result<()>;

/// Every key of the file, and how it is read.
const KEYS: &[(&str, ReadKey)] = &[
    ("$schema", |_, _| Ok(())),
    ("version", |_, _| Ok(())),
    ("nodes", |config, node| config.stand_in.read(node)),
    ("zones", |config, node| config.stand_in.read(node)),
    ("node-size", |config, node| config.stand_in.read(node)),
    ("render", |config, node| set(&mut config.render, node.bool()?)),
    ("environments", |config, node| set(&mut config.environments, read_environments(node)?)),
    ("flagger-selector-labels", |config, node| {
        set(&mut config.options.flagger_selector_labels, read_texts(node)?)
    }),
    ("namespace", |config, node| {
        set(&mut config.options.namespace, read_as_flag(node, stand_in::parse_namespace)?)
    }),
    ("volumes", |config, node| set(&mut config.options.volumes, node.one_of(VolumeScope::NAMES)?)),
    ("dead-nodes", |config, node| {
        set(&mut config.options.dead_nodes, node.one_of(DeadNodes::NAMES)?)
    }),
    ("overcommit", |config, node| {
        set(&mut config.options.overcommit, read_as_flag(node, stand_in::parse_ratio)?)
    }),
    ("operators", |config, node| {
        set(&mut config.options.operator_mappings, crate::kube::read_mappings(node)?)
    }),
    ("services", |config, node| set(&mut config.options.services, super::services::read(node)?)),
    ("pools", |config, node| set(&mut config.options.pools, crate::kube::read_pools(node)?)),
    ("exclude", |config, node| set(&mut config.exclude, read_exclude(node, &config.folder)?)),
    ("levels", |config, node| set(&mut config.levels, read_levels(node)?)),
    ("ignore", |config, node| set(&mut config.ignores, read_ignores(node)?)),
];

fn set<T>(field: &mut T, value: impl Into<T>) -> Result<()> {
    *field = value.into();
    Ok(())
}

/// The keys `nodes`, `zones` and `node-size`, or their flags.
#[derive(Clone, Default)]
pub struct StandInKeys {
    pub nodes: Option<NodeNames>,
    pub zones: Option<usize>,
    pub node_size: Option<NodeSize>,
}

impl StandInKeys {
    fn read(&mut self, entry: &Node) -> Result<()> {
        match entry.key() {
            "nodes" => set(&mut self.nodes, read_nodes(entry)?),
            "zones" => set(&mut self.zones, read_as_flag(entry, stand_in::parse_zones)?),
            _ => set(&mut self.node_size, read_size(entry)?),
        }
    }

    /// These, and of `weaker` what these leave open.
    pub fn over(&self, weaker: &Self) -> Self {
        let (this, weaker) = (self.clone(), weaker.clone());
        Self {
            nodes: this.nodes.or(weaker.nodes),
            zones: this.zones.or(weaker.zones),
            node_size: this.node_size.or(weaker.node_size),
        }
    }
}

#[derive(Default)]
pub struct Config {
    pub stand_in: StandInKeys,
    /// `size` finds the number of stand-ins, so it needs none.
    pub seeks_node_count: bool,
    /// By name, what single environments have in place of `stand_in`.
    pub environments: BTreeMap<String, StandInKeys>,
    pub render: bool,
    /// What the platforms are told, but for the stand-in nodes.
    pub options: Options,
    /// The real path of the file's folder.
    pub folder: PathBuf,
    /// Patterns, from the real path of the file's folder.
    pub exclude: Option<Gitignore>,
    pub levels: Levels,
    pub ignores: Vec<Ignore>,
}

impl Config {
    /// The nearest file from the working folder upward, by a relative path.
    pub fn find() -> Result<Option<PathBuf>> {
        let here = std::env::current_dir().unwrap_or_default();
        for (levels_up, folder) in here.ancestors().enumerate() {
            let names = FILE_NAMES.into_iter().filter(|name| folder.join(name).is_file());
            let mut paths =
                names.map(|name| std::iter::repeat_n("..", levels_up).chain([name]).collect());
            match (paths.next(), paths.next()) {
                (None, _) => {}
                (only, None) => return Ok(only),
                (Some(first), Some(second)) => {
                    let both = words::paths(&[first, second]);
                    return Err(InputError::new(format!("both {both} exist")).help("keep one"));
                }
            }
        }
        Ok(None)
    }

    pub fn read(file: &SourceFile) -> Result<Config> {
        let folder =
            file.real_path().canonicalize().unwrap_or_default().parent().map(Path::to_owned);
        let mut config = Config { folder: folder.unwrap_or_default(), ..Config::default() };
        let Some(root) = single_document(file)? else { return Ok(config) };
        root.optional("version", |version| version.format_version(VERSION))?;
        root.only_keys(&KEYS.iter().map(|(key, _)| *key).collect_vec())?;
        for (key, read) in KEYS {
            root.optional(key, |node| read(&mut config, node))?;
        }
        Ok(config)
    }

    /// What the user has accepted to go without a check.
    pub fn accepted(&self) -> Accepted {
        let whole = self.ignores.iter().filter(|ignore| ignore.code.is_none());
        let subjects = whole.filter_map(|ignore| ignore.subject.clone()).collect();
        Accepted { everything: self.levels.unchecked() == Level::Allow, subjects }
    }

    /// The question, asked of all but the subjects that are ignored whole.
    pub fn with_ignores(&self, question: Question) -> Question {
        Question { ignored: self.accepted().subjects, ..question }
    }

    /// What stand-in nodes are like, whether or not anything says how many there are.
    pub fn stand_in(&self, environment: Option<&str>) -> StandIn {
        let own = environment.and_then(|name| self.environments.get(name));
        let keys = own.unwrap_or(&self.stand_in).over(&self.stand_in);
        StandIn {
            names: keys.nodes.map(|NodeNames(names)| names).unwrap_or_default(),
            zones: keys.zones,
            size: keys.node_size.unwrap_or_default().0,
        }
    }

    pub fn options(&self, environment: Option<&str>) -> Result<Options> {
        let stand_in = self.stand_in(environment);
        // Each environment may give the number of nodes for itself.
        let has_nodes = self.seeks_node_count
            || !stand_in.names.is_empty()
            || self.environments.values().any(|it| it.nodes.is_some());
        if !has_nodes && (stand_in.zones.is_some() || !stand_in.size.is_empty()) {
            let error = InputError::new("--zones and --node-size describe stand-in nodes");
            return Err(error.help("say how many there are, as in --nodes 3"));
        }
        let count = stand_in.names.len();
        let stand_in = (count > 0).then(|| stand_in.resized(count));
        Ok(Options { stand_in, ..self.options.clone() })
    }
}

fn read_as_flag<T>(node: &Node, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
    parse(&node.text_or_number()?).map_err(|message| node.error(message))
}

fn read_texts(node: &Node) -> Result<Vec<String>> {
    node.items()?.iter().map(|item| item.str().map(str::to_owned)).collect()
}

fn read_environments(node: &Node) -> Result<BTreeMap<String, StandInKeys>> {
    let read = |environment: &Node| {
        environment.only_keys(&["nodes", "zones", "node-size"])?;
        let mut keys = StandInKeys::default();
        environment.entries()?.iter().try_for_each(|entry| keys.read(entry))?;
        Ok((environment.key().to_owned(), keys))
    };
    node.entries()?.iter().map(read).collect()
}

fn read_nodes(node: &Node) -> Result<NodeNames> {
    let Value::List(items) = node.value() else { return read_as_flag(node, stand_in::parse_names) };
    let names: Vec<_> = items.iter().map(Node::text_or_number).try_collect()?;
    // The last comma keeps a lone name of digits from being a count.
    stand_in::parse_names(&(names.join(",") + ",")).map_err(|message| node.error(message))
}

fn read_size(node: &Node) -> Result<NodeSize> {
    let Value::Map(entries) = node.value() else { return read_as_flag(node, stand_in::parse_size) };
    let amount =
        |entry: &Node| read_as_flag(entry, |text| stand_in::parse_amount(entry.key(), text));
    entries.iter().map(amount).try_collect().map(NodeSize)
}

fn read_exclude(patterns: &Node, folder: &Path) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for pattern in patterns.items()? {
        // A path from the file's own folder is often written `./old`, which git would not match.
        let text = pattern.str()?;
        let line = text.strip_prefix("./").map_or(text.to_owned(), |path| format!("/{path}"));
        builder.add_line(None, &line).map_err(|error| pattern.error(error.to_string()))?;
    }
    builder.build().map_err(|error| patterns.error(error.to_string()))
}

fn read_levels(node: &Node) -> Result<Levels> {
    let (mut levels, catalogue) = (Levels::default(), catalogue());
    for entry in node.entries()? {
        let level = entry.one_of(&Level::NAMES)?;
        levels
            .set(entry.key(), level, &catalogue)
            .map_err(|error| error.or_at(entry.key_span()))?;
    }
    Ok(levels)
}

fn read_ignores(node: &Node) -> Result<Vec<Ignore>> {
    let catalogue = catalogue();
    node.items()?.iter().map(|item| read_ignore(item, &catalogue)).collect()
}

fn read_ignore(item: &Node, catalogue: &Catalogue) -> Result<Ignore> {
    item.only_keys(&["code", "subject", "reason"])?;
    let find = |code: &Node| catalogue.find(code.str()?).map_err(|error| error.or_at(code.span()));
    let code = item.optional("code", find)?.map(|entry| entry.code.to_owned());
    let reason = item.require("reason")?;
    if reason.str()?.trim().is_empty() {
        return Err(reason.error("an ignore needs a reason"));
    }
    let subject = item.optional("subject", Node::str)?.map(str::to_owned);
    if code.is_none() && subject.is_none() {
        return Err(item.error("an ignore needs a `code`, a `subject` or both"));
    }
    Ok(Ignore { code, subject, span: item.span() })
}
