//! The `simulate` command that repeats a run.

use itertools::Itertools;

use crate::sim::Event;
use crate::words;

/// `ha-rules simulate` with the paths and input flags as they were typed.
pub struct SimulateCommand(String);

impl SimulateCommand {
    pub fn new(input: &str, environment: Option<&str>) -> Self {
        let environment = environment.filter(|_| !input.contains(" --env "));
        let environment = environment.map(|name| format!(" --env {}", words::shell_word(name)));
        Self(format!("ha-rules simulate {input}{}", environment.unwrap_or_default()))
    }

    pub fn with_events(&self, events: &[Event], seed: u64) -> String {
        let events =
            events.iter().map(|it| format!(" --event {}", words::shell_word(&it.to_string())));
        let seed = (seed != 0).then(|| format!(" --seed {seed}"));
        format!("{}{}", self.0, events.chain(seed).join(""))
    }

    /// For a run that needs choices, which only a file can give. `path` is its place in the JSON.
    pub fn with_file(&self, path: &str) -> (String, String) {
        let saving = format!("save `{path}` of --format json as scenario.json, then");
        (saving, format!("{} --scenario scenario.json", self.0))
    }
}
