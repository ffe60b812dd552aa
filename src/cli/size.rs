//! `ha-rules size`

use clap::Args;
use itertools::Itertools;

use super::flags::InputFlags;
use super::format::Format;
use super::levels::UncheckedFlags;
use super::output::{CommandResult, Output, Status};
use super::question::{QuestionFlags, changes};
use super::session::Session;
use super::simulate::{no_nodes, qualify};
use super::{judge, unchecked};
use crate::finding::{Notes, VerifyNote};
use crate::platform::{PlatformKind, SizeRequest, Sizing, unknown_pool};
use crate::report::{json, text};
use crate::size::{self, Verified};
use crate::source::{InputError, Result};
use crate::workspace::Environment;

#[derive(Args)]
#[command(after_help = "\
It takes the flags of verify. Where the input lists no nodes it counts stand-ins, as --zones and \
--node-size describe them.

Examples:
  ha-rules size manifests/ --zones 3 --node-size cpu=4,memory=16Gi
  ha-rules size manifests/ pools.yaml --pool general --upgrade
  ha-rules size dump.yaml --domain topology.kubernetes.io/zone --require available
  ha-rules size /etc/pve")]
pub struct Arguments {
    /// Count the nodes of this pool, and leave the others as they are
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[command(flatten)]
    question: QuestionFlags,
    /// How to write the answer
    #[arg(long, default_value = "text", value_parser = Format::parser(&[]))]
    format: Format,
    #[command(flatten)]
    unchecked: UncheckedFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let mut config = arguments.input.open(arguments.format, &arguments.unchecked, session)?;
    config.seeks_node_count = true;
    let mut question = config.with_ignores(arguments.question.question()?);
    let input = arguments.input.load_each(&changes(&question.events), &config, session)?;
    let input = input.into_single()?;
    session.notes.extend(&input.notes);
    qualify(question.events.iter_mut(), &input);
    let stand_in = &config.stand_in(input.name.as_deref());
    let mut counted = question.clone();
    counted.ignored.extend(input.notes.unchecked().map(|entry| entry.id.clone()));
    let request = SizeRequest { pool: arguments.pool.as_deref(), stand_in, question: &counted };
    let (platform, sizing) = sizing(&input, &request, &mut session.notes)?;
    let verify = |platform, question| {
        let (resized, mut notes) = ([input.with_only(platform)], session.notes.clone());
        let claims = judge::verification(&resized, question, &session.sources, &mut notes)?.claims;
        notes.checked = resized[0].notes.checked;
        // Nodes that are guests have a second claim, about their hosts.
        let worst = claims.into_iter().min_by_key(|it| std::cmp::Reverse(it.verdict_on_checked()));
        Ok(Verified { result: worst.ok_or_else(|| no_nodes(input.notes.unchecked()))?, notes })
    };
    let size = size::fewest(platform, &*sizing, question, &verify)?;
    size.notes().into_iter().for_each(|notes| session.notes.clone_from(notes));
    let is_denied = unchecked::is_denied(&config.levels, &mut session.notes);
    let Session { sources, notes, look, .. } = &*session;
    let text = match arguments.format {
        Format::Json => json::size(&size, sources, notes),
        _ => text::size(&size, sources, notes, *look),
    };
    Ok(Output { text, status: if is_denied { Status::Faulty } else { size.verdict().into() } })
}

/// The one cluster of the input whose nodes are meant.
fn sizing(
    input: &Environment,
    request: &SizeRequest,
    notes: &mut Notes,
) -> Result<(PlatformKind, Box<dyn Sizing>)> {
    let used = input.platforms.iter().filter(|it| it.checked().workloads > 0).collect_vec();
    if used.is_empty() {
        return Err(unchecked::nothing_to_judge("size", notes));
    }
    let mut sizings = Vec::new();
    for platform in used {
        match platform.sizing(request)? {
            Some(sizing) => sizings.push((platform.kind(), sizing)),
            None => notes.add(VerifyNote::NotSized { platform: platform.kind().name() }),
        }
    }
    sizings.into_iter().exactly_one().map_err(|several| match (several.count(), request.pool) {
        (0, Some(pool)) => unknown_pool(pool, std::iter::empty::<&str>()),
        (0, None) => InputError::new("`size` counts the nodes of Kubernetes or Proxmox, and the input has neither"),
        _ => InputError::new("`size` counts the nodes of one platform, and the input has both Proxmox and Kubernetes")
            .help("pass the files of one, or name a Kubernetes pool with --pool"),
    })
}
