//! `.ha-rules.yaml`

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;

use super::load;
use super::session::Session;
use super::stand_in::{self, NodeNames, NodeSize};
use crate::finding::Catalogue;
use crate::platform::{Options, StandIn};
use crate::source::{InputError, Node, Result, Value, single_document};
use crate::triage::{Ignore, Level, Levels};

const FILE_NAME: &str = ".ha-rules.yaml";
const VERSION: u32 = 1;
const KEYS: [&str; 9] = [
    "$schema",
    "version",
    "nodes",
    "zones",
    "node-size",
    "flagger-selector-labels",
    "exclude",
    "levels",
    "ignore",
];

#[derive(Default)]
pub struct Config {
    pub nodes: Option<NodeNames>,
    pub zones: Option<usize>,
    pub node_size: Option<NodeSize>,
    pub flagger_selector_labels: Vec<String>,
    /// Patterns, from the real path of the file's folder.
    pub exclude: Option<Gitignore>,
    pub levels: Levels,
    pub ignores: Vec<Ignore>,
}

impl Config {
    /// The nearest file from the working folder upward, by a relative path.
    pub fn find() -> Option<PathBuf> {
        let here = std::env::current_dir().ok()?;
        let levels_up = here.ancestors().position(|folder| folder.join(FILE_NAME).is_file())?;
        Some(std::iter::repeat_n("..", levels_up).chain([FILE_NAME]).collect())
    }

    pub fn read(path: &Path, session: &mut Session) -> Result<Config> {
        let id = session.open(path)?;
        let Some(root) = single_document(session.sources.file(id))? else {
            return Ok(Config::default());
        };
        root.optional("version", |version| version.format_version(VERSION))?;
        root.only_keys(&KEYS)?;
        let catalogue = load::catalogue();
        let labels = root.items_of("flagger-selector-labels")?.iter();
        let ignores = root.items_of("ignore")?.iter();
        Ok(Config {
            nodes: root.optional("nodes", read_nodes)?,
            zones: root.optional("zones", |zones| read_as_flag(zones, stand_in::parse_zones))?,
            node_size: root.optional("node-size", read_size)?,
            flagger_selector_labels: labels.map(|l| l.str().map(str::to_owned)).try_collect()?,
            exclude: root.optional("exclude", |patterns| read_exclude(patterns, path))?,
            levels: read_levels(root.entries_of("levels")?, &catalogue)?,
            ignores: ignores.map(|item| read_ignore(item, &catalogue)).try_collect()?,
        })
    }

    pub fn options(&self) -> Result<Options> {
        if self.nodes.is_none() && (self.zones.is_some() || self.node_size.is_some()) {
            let error = InputError::new("--zones and --node-size describe stand-in nodes");
            return Err(error.help("say how many there are, as in --nodes 3"));
        }
        let stand_in = self.nodes.as_ref().map(|NodeNames(names)| StandIn {
            names: names.clone(),
            zones: self.zones.map(|zones| zones.min(names.len())),
            size: self.node_size.clone().unwrap_or_default().0,
        });
        Ok(Options { stand_in, flagger_selector_labels: self.flagger_selector_labels.clone() })
    }
}

fn read_as_flag<T>(node: &Node, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
    parse(&node.text_or_number()?).map_err(|message| node.error(message))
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

fn read_exclude(patterns: &Node, config: &Path) -> Result<Gitignore> {
    let real_path = config.canonicalize().unwrap_or_default();
    let mut builder = GitignoreBuilder::new(real_path.parent().unwrap_or(Path::new("")));
    for pattern in patterns.items()? {
        // A path from the file's own folder is often written `./old`, which git would not match.
        let text = pattern.str()?;
        let line = text.strip_prefix("./").map_or(text.to_owned(), |path| format!("/{path}"));
        builder.add_line(None, &line).map_err(|error| pattern.error(error.to_string()))?;
    }
    builder.build().map_err(|error| patterns.error(error.to_string()))
}

fn read_levels(entries: &[Node], catalogue: &Catalogue) -> Result<Levels> {
    let mut levels = Levels::default();
    for entry in entries {
        let level = entry.one_of(&Level::NAMES)?;
        levels.set(entry.key(), level, catalogue).map_err(|error| error.or_at(entry.key_span()))?;
    }
    Ok(levels)
}

fn read_ignore(item: &Node, catalogue: &Catalogue) -> Result<Ignore> {
    item.only_keys(&["code", "subject", "reason"])?;
    let code = item.require("code")?;
    let entry = catalogue.find(code.str()?).map_err(|error| error.or_at(code.span()))?;
    let reason = item.require("reason")?;
    if reason.str()?.trim().is_empty() {
        return Err(reason.error("an ignore needs a reason"));
    }
    let subject = item.optional("subject", Node::str)?.map(str::to_owned);
    Ok(Ignore { code: entry.code.to_owned(), subject, span: item.span() })
}
