//! Runs the binary, in the repository or in a folder made for one test.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// What is in `folder`, sorted.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The codes of the findings in JSON output.
    pub fn codes(&self) -> Vec<String> {
        strings(&self.json()["findings"], "code")
    }

    /// The ids of what was not checked, in JSON output.
    pub fn unchecked(&self) -> Vec<String> {
        strings(&self.json()["unchecked"], "id")
    }

    /// The notes in JSON output, a line each.
    pub fn notes(&self) -> String {
        strings(&self.json()["notes"], "message").join("\n")
    }
}

fn strings(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

/// The binary with `arguments`, split as a shell would. A leading `ha-rules` may be there or not.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let words = shlex::split(arguments).expect("balanced quotes");
    let mut command = Command::new(env!("CARGO_BIN_EXE_ha-rules"));
    command.args(words.iter().skip_while(|word| *word == "ha-rules")).current_dir(folder);
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(mut command: Command, stdin: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    let output = child.wait_with_output().unwrap();
    Ran {
        status: output.status.code().expect("no signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub fn run(folder: &Path, arguments: &str) -> Ran {
    finish(command(folder, arguments), b"")
}

/// A temporary folder of files.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let scratch = Scratch(TempDir::new().unwrap());
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        run(self.path(), arguments)
    }

    /// Runs with `--format json`.
    pub fn json(&self, arguments: &str) -> Ran {
        self.run(&format!("{arguments} --format json"))
    }
}

/// The bodies of the Markdown code blocks of one language.
pub fn code_blocks<'a>(markdown: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = markdown.split("\n```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}
