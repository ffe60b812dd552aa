//! `corosync.conf`: the members of the cluster and their votes.

use super::reading::Reading;
use super::values;
use crate::finding::ProxmoxReason;
use crate::platform::Standing;
use crate::proxmox::declared::{NodeList, Voting};
use crate::source::{InputError, Result};

/// Options of the `quorum` block that change who has quorum.
const NOT_MODELLED: [&str; 3] = ["auto_tie_breaker", "last_man_standing", "expected_votes"];

#[derive(Default)]
struct Member<'a> {
    name: Option<&'a str>,
    address: Option<&'a str>,
    votes: Option<u32>,
}

#[derive(Default)]
struct Device {
    votes: Option<u32>,
    last_man_standing: bool,
}

#[derive(Default)]
struct Config<'a> {
    name: Option<&'a str>,
    members: Vec<Member<'a>>,
    device: Option<Device>,
    two_node: bool,
    not_modelled: Vec<&'a str>,
}

pub fn read(reading: &mut Reading) -> Result<()> {
    let Config { name, members, device, two_node, not_modelled } = parse(reading)?;
    reading.declared.cluster_name = name.map(String::from);
    if !not_modelled.is_empty() {
        let (span, reason) = (reading.file.span_of(not_modelled[0]), ProxmoxReason::QuorumOption);
        reading.read_context.notes.guess(
            format!("corosync.conf/{}", not_modelled[0]),
            Some(span),
            reason,
        );
    }
    // Two of these files are two clusters, which one run cannot describe.
    let first_line = reading.content.trim_start().lines().next().unwrap_or_default();
    reading.read_context.define(
        "corosync.conf",
        reading.file.span_of(first_line),
        Standing::Written,
    );
    reading.declared.node_lists.remove(&NodeList::Corosync);
    for member in &members {
        // Old files know a node only by its address.
        let Some(name) = member.name.or(member.address) else { continue };
        let facts = reading.declared.list_node(NodeList::Corosync, name);
        facts.votes = member.votes;
        facts.span = Some(reading.file.span_of(name));
    }
    let all_but_one = u32::try_from(members.len().saturating_sub(1)).unwrap_or(u32::MAX);
    let device_votes = device.map_or(0, |device| {
        device.votes.unwrap_or(if device.last_man_standing { all_but_one } else { 1 })
    });
    reading.declared.voting = Some(Voting { device_votes, two_node });
    Ok(())
}

fn parse<'a>(reading: &Reading<'a>) -> Result<Config<'a>> {
    let file = reading.file;
    let mut config = Config::default();
    let mut blocks: Vec<&str> = Vec::new();
    for line in reading.content.lines().map(str::trim) {
        let fault = |message: &str| InputError::at(file.span_of(line), message);
        if line.is_empty() || line.starts_with('#') {
            continue;
        } else if let Some(name) = line.strip_suffix('{') {
            blocks.push(name.trim_end());
            match blocks[..] {
                ["nodelist", "node"] => config.members.push(Member::default()),
                ["quorum", "device"] => config.device = Some(Device::default()),
                _ => {}
            }
        } else if line == "}" {
            blocks.pop().ok_or_else(|| fault("this brace closes no block"))?;
        } else {
            let (key, value) =
                line.split_once(':').ok_or_else(|| fault("this line is not `key: value`"))?;
            config
                .set(&blocks, key.trim_end(), value.trim_start())
                .map_err(|it| it.at(file.span_of(line)))?;
        }
    }
    match blocks.last() {
        Some(open) => Err(InputError::at(file.span_of(open), "this block is never closed")),
        None => Ok(config),
    }
}

impl<'a> Config<'a> {
    fn set(
        &mut self,
        blocks: &[&str],
        key: &'a str,
        value: &'a str,
    ) -> Result<(), values::Invalid<'a>> {
        match (blocks, key, self.members.last_mut(), &mut self.device) {
            (["nodelist", "node"], "name", Some(member), _) => member.name = Some(value),
            (["nodelist", "node"], "ring0_addr", Some(member), _) => member.address = Some(value),
            (["nodelist", "node"], "quorum_votes", Some(member), _) => {
                member.votes = Some(values::count(value)?)
            }
            (["totem"], "cluster_name", ..) => self.name = Some(value),
            (["quorum"], "two_node", ..) => self.two_node = value == "1",
            (["quorum"], ..) if NOT_MODELLED.contains(&key) && value != "0" => {
                self.not_modelled.push(key)
            }
            (["quorum", "device"], "votes", _, Some(device)) => {
                device.votes = Some(values::count(value)?)
            }
            (["quorum", "device", "net"], "algorithm", _, Some(device)) => {
                device.last_man_standing = value == "lms"
            }
            _ => {}
        }
        Ok(())
    }
}
