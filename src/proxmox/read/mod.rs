//! Reads every Proxmox format into one [`Declared`].

mod corosync;
mod datacenter;
mod fields;
mod guest;
mod ha_files;
mod objects;
mod plan;
mod pools;
mod pvereport;
mod pvesh;
mod reading;
mod recognise;
mod sections;
mod status;
mod status_text;
mod storage;
mod terraform;
mod values;

use std::collections::BTreeMap;

use self::reading::Reading;
use self::recognise::TextFormat;
use super::Proxmox;
use super::cluster::Cluster;
use super::declared::{Declared, NodeList, Size};
use crate::finding::{Notes, ProxmoxNote};
use crate::platform::{Options, Platform, ReadContext, Reader, Recognised, StandIn};
use crate::source::{Node, Result, SourceFile, limits};

#[derive(Default)]
pub struct ProxmoxReader {
    input: Declared,
    /// What each `apply` event brings.
    changes: BTreeMap<String, Declared>,
    /// The change being read, if the input is over.
    change: Option<String>,
    took_any: bool,
}

impl ProxmoxReader {
    fn reading<'a>(
        &'a mut self,
        file: &'a SourceFile,
        read_context: &'a mut ReadContext,
    ) -> Reading<'a> {
        self.took_any = true;
        let declared = match &self.change {
            Some(name) => self.changes.entry(name.clone()).or_default(),
            None => &mut self.input,
        };
        Reading { file, content: file.text(), declared, read_context }
    }
}

impl Reader for ProxmoxReader {
    fn read_text(
        &mut self,
        file: &SourceFile,
        read_context: &mut ReadContext,
    ) -> Result<Recognised> {
        if terraform::shows_marks(file.text()) {
            // Even the error for a file that does not parse must not quote it.
            read_context.forbid_quoting();
        }
        let Some(format) = recognise::text_format(file) else { return Ok(Recognised::No) };
        if file.text().len() > limits::PROXMOX_FILE_BYTES {
            let what = format!("the size of the Proxmox file {}", file.name());
            return Err(limits::passed(&what, "32 MiB"));
        }
        if matches!(format, TextFormat::Rules | TextFormat::Resources | TextFormat::Groups) {
            sections::refuse_bad_text(file)?;
        }
        let reading = &mut self.reading(file, read_context);
        match format {
            TextFormat::Rules => ha_files::read_rules(reading)?,
            TextFormat::Resources => ha_files::read_resources(reading)?,
            TextFormat::Groups => ha_files::read_groups(reading)?,
            TextFormat::Storage => storage::read_storage(reading),
            TextFormat::Replication => storage::read_replication(reading),
            TextFormat::Corosync => corosync::read(reading)?,
            TextFormat::Datacenter => datacenter::read(reading),
            TextFormat::Ceph => storage::read_ceph(reading),
            TextFormat::Pools => pools::read(reading),
            TextFormat::Mappings(kind) => storage::read_mappings(reading, kind),
            TextFormat::Guest { id } => guest::read(reading, id, guest::node(file.real_path())),
            TextFormat::StatusText => status_text::read(reading),
            TextFormat::Report => pvereport::read(reading)?,
            TextFormat::EmptyStatus => {}
        }
        Ok(Recognised::Yes)
    }

    fn read_document(
        &mut self,
        root: &Node,
        file: &SourceFile,
        read_context: &mut ReadContext,
    ) -> Result<Recognised> {
        if crate::source::terraform::is_plan_or_state(root) {
            read_context.forbid_quoting();
        }
        let Some((read, content)) = recognise::document_format(root) else {
            return Ok(Recognised::No);
        };
        read(&mut self.reading(file, read_context), content)?;
        Ok(Recognised::Yes)
    }

    fn shows_marks(&self, text: &str) -> bool {
        recognise::shows_marks(text)
    }

    fn begin_change(&mut self, name: &str) {
        self.change = Some(name.to_owned());
    }

    fn finish(
        self: Box<Self>,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Option<Box<dyn Platform>>> {
        let Self { mut input, changes, took_any, .. } = *self;
        if !took_any {
            notes.about(
                ProxmoxNote::ServicesWithoutProxmox,
                options.services.iter().map(|it| &it.name),
            );
            return Ok(None);
        }
        input.overcommit = options.overcommit;
        input.guest_services.clone_from(&options.services);
        // The manager's own file comes only with a copy of the whole folder.
        input.lists_groups |= input.in_ha_folder && !input.services.is_empty();
        if let Some(stand_in) = &options.stand_in {
            add_stand_ins(&mut input, stand_in);
            if input.node_names() != input.node_lists.get(&NodeList::StandIn) {
                notes.add(ProxmoxNote::NodesFlagUnused);
            }
        }
        if input.node_names().is_some_and(|names| names.len() > limits::PROXMOX_NODES) {
            return Err(limits::passed("the number of Proxmox nodes", limits::PROXMOX_NODES));
        }
        let cluster = Cluster::new(input);
        cluster.check_services(notes)?;
        Ok(Some(Box::new(Proxmox { cluster: cluster.into(), changes })))
    }
}

pub(super) fn add_stand_ins(declared: &mut Declared, stand_in: &StandIn) {
    let amount = |name: &str| {
        let thousandths = stand_in.size.iter().find(|(resource, _)| resource == name)?.1;
        Some(thousandths as f64 / 1000.0)
    };
    let size = amount("cpu").zip(amount("memory")).map(|(cores, bytes)| Size::new(cores, bytes));
    for (index, name) in stand_in.names.iter().enumerate() {
        let facts = declared.list_node(NodeList::StandIn, name);
        facts.size = facts.size.or(size);
        facts.zone = facts.zone.take().or(stand_in.zone(index));
    }
}
