//! Seeded inputs. They are streamed to disk: a child's peak memory starts from its parent's.

pub mod fleet;
pub mod kube;
pub mod other;
pub mod proxmox;
mod running_pod;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;

const SEED: u64 = 1;

type Maker = Box<dyn Fn(&Path) -> io::Result<()>>;

pub enum Input {
    Stored(PathBuf),
    Made { name: String, make: Maker },
}

impl Input {
    fn file(
        name: String,
        write: impl Fn(&mut dyn Write, &mut Rng) -> io::Result<()> + 'static,
    ) -> Self {
        let make = move |path: &Path| {
            let mut out = BufWriter::new(File::create(path)?);
            write(&mut out, &mut Rng::with_seed(SEED))?;
            out.flush()
        };
        Input::Made { name, make: Box::new(make) }
    }

    pub fn printed_by<const N: usize>(script: PathBuf, arguments: [impl ToString; N]) -> Self {
        let arguments = arguments.map(|number| number.to_string());
        let name = format!("reference-{}.yaml", arguments.join("-"));
        let make = move |path: &Path| {
            let mut python = Command::new("python3");
            python.arg(&script).args(&arguments).stdout(File::create(path)?).status().map(drop)
        };
        Input::Made { name, make: Box::new(make) }
    }

    /// A folder with this file as `before`, and as `after` with each text replaced once.
    pub fn edited(self, name: &str, edits: &'static [(&str, &str)]) -> Self {
        let make = move |folder: &Path| {
            fs::create_dir_all(folder)?;
            fs::rename(self.make(folder), folder.join("before"))?;
            let mut edits = edits.to_vec();
            let mut after = BufWriter::new(File::create(folder.join("after"))?);
            for line in BufReader::new(File::open(folder.join("before"))?).lines() {
                let line = line?;
                let edit = edits.extract_if(.., |(old, _)| line.contains(*old)).next();
                writeln!(
                    after,
                    "{}",
                    edit.map_or(line.clone(), |(old, new)| line.replace(old, new))
                )?;
            }
            after.flush()
        };
        Input::Made { name: name.to_owned(), make: Box::new(make) }
    }

    pub fn make(&self, folder: &Path) -> PathBuf {
        match self {
            Input::Stored(path) => path.clone(),
            Input::Made { name, make } => {
                let path = folder.join(name);
                make(&path).expect("the input to be written");
                path
            }
        }
    }
}

/// The bytes in a file or folder.
pub fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |metadata| metadata.len()),
    }
}
