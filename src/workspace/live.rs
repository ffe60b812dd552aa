//! `--live`: takes a dump of the cluster that the user's `kubectl` reaches. It only reads.

mod kubectl;
mod resources;

use std::time::Duration;

use itertools::Itertools;

pub use self::kubectl::Cluster;
use self::kubectl::{Kubectl, Reply};
use self::resources::Resource;
use crate::finding::{InputReason, Notes};
use crate::platform::Options;
use crate::progress::Task;
use crate::source::{FileId, InputError, Result, Sources};

/// What output calls the dump.
const NAME: &str = "<cluster>";
/// For the first call, which is small. `kubectl` alone would retry a silent server for minutes.
const CONNECT_TIME: Duration = Duration::from_secs(10);
const READ_TIME: Duration = Duration::from_secs(600);

/// Each kind that cannot be listed is noted as not checked.
pub fn dump(
    cluster: Cluster,
    options: &Options,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<FileId> {
    let task = Task::new("Connecting to the cluster");
    let kubectl = Kubectl::new(cluster)?;
    let apis = kubectl.run(&["get", "--raw", "/apis"], CONNECT_TIME)?.into_stdout()?;
    let table = kubectl.run(&["api-resources", "--no-headers"], READ_TIME)?;
    // Some versions fail if any API is down, as metrics-server often is, but print the others.
    let table = if table.stdout.is_empty() { table.into_stdout()? } else { table.stdout };

    let wanted = resources::wanted(options)?;
    for group in resources::unavailable_groups(&wanted, &table, &apis) {
        notes.not_checked(group, None, InputReason::KindNotListed);
    }
    let served = resources::served(&wanted, &table, &apis);
    if served.is_empty() {
        return Err(InputError::new("the cluster has none of the kinds that ha-rules reads")
            .help("check that the context points at a Kubernetes API server"));
    }
    task.say(format_args!("Listing {} kinds of object with kubectl", served.len()));
    let mut listing = Listing::default();
    listing.get(&kubectl, &served)?;
    if listing.missing.iter().filter(|it| it.1 == InputReason::KindForbidden).count()
        == served.len()
    {
        return Err(InputError::new("cannot read the cluster: you may not list anything in it")
            .help("ask for the read-only ClusterRole in docs/live.md"));
    }
    listing.missing.into_iter().for_each(|(name, reason)| notes.not_checked(name, None, reason));
    // Its line numbers would mean nothing to the user, and it holds the text of ConfigMaps.
    Ok(sources.add_rendered(NAME.to_owned(), listing.json, Vec::new()))
}

#[derive(Default)]
struct Listing {
    /// One `List` after another.
    json: String,
    /// The resources that are not in it.
    missing: Vec<(String, InputReason)>,
}

impl Listing {
    /// Takes one call. If that fails and does not say for which resources, each is tried alone.
    fn get(&mut self, kubectl: &Kubectl, resources: &[Resource]) -> Result<()> {
        let names = resources.iter().map(|it| &it.argument).join(",");
        let reply = kubectl.run(&["get", &names, "--all-namespaces", "-o", "json"], READ_TIME)?;
        if let Some(forbidden) = reply.forbidden_resources() {
            self.missing.extend(forbidden.into_iter().map(|it| (it, InputReason::KindForbidden)));
            self.add(reply);
        } else if let [only] = resources {
            let reason = reply.refusal()?;
            self.missing.push((only.name.clone(), reason));
        } else {
            resources.chunks(1).try_for_each(|one| self.get(kubectl, one))?;
        }
        Ok(())
    }

    fn add(&mut self, reply: Reply) {
        // The usual dump is the only one, and may be too large to copy.
        if self.json.is_empty() { self.json = reply.stdout } else { self.json += &reply.stdout }
    }
}
