//! The `services` of the configuration: their guests, and what they depend on.

use itertools::Itertools;

use super::Cluster;
use crate::finding::{Notes, ProxmoxReason};
use crate::platform::{GuestSelector, GuestService};
use crate::proxmox::declared::Request;
use crate::proxmox::ids::ResourceId;
use crate::source::{InputError, Result, Span};
use crate::verify::{Dependency, Need};
use crate::words;

#[derive(Debug)]
pub struct NamedService {
    /// `service/NAME`
    pub id: String,
    pub span: Span,
    pub need: Need,
    /// Sorted.
    pub members: Vec<ResourceId>,
}

fn id(name: &str) -> String {
    format!("service/{name}")
}

impl Cluster {
    pub(super) fn with_services(mut self) -> Self {
        let service = |it: &GuestService| NamedService {
            id: id(&it.name),
            span: it.span,
            need: it.need,
            members: self.selected(&it.guests),
        };
        self.services = self.declared.guest_services.iter().map(service).collect();
        for &member in self.services.iter().flat_map(|it| &it.members) {
            self.resources[member].is_in_service = true;
        }
        let known = self.written_dependencies().filter_map(|written| {
            Some(Dependency { on: self.dependency_named(&written.on).ok()?, ..written })
        });
        self.dependencies = known.collect();
        self
    }

    /// Refuses a service or member that matches no guest, and notes each dependency that is unknown.
    pub fn check_services(&self, notes: &mut Notes) -> Result<()> {
        for (written, service) in self.declared.guest_services.iter().zip(&self.services) {
            if let GuestSelector::Members(members) = &written.guests {
                members.iter().try_for_each(|(typed, span)| self.check_member(typed, *span))?;
            }
            if service.members.is_empty() {
                let message =
                    format!("the service `{}` matches no guest", words::excerpt(&written.name));
                return Err(InputError::at(written.span, message).help(self.help(&written.guests)));
            }
        }
        for Dependency { on, span, .. } in self.written_dependencies() {
            if let Err(reason) = self.dependency_named(&on) {
                notes.not_checked(on, Some(span), reason);
            }
        }
        Ok(())
    }

    /// The id of the service, quorum rule or guest that a `depends-on` names.
    pub fn dependency_named(&self, typed: &str) -> Result<String, ProxmoxReason> {
        let service = self.services.iter().find(|it| it.id == typed || it.id == id(typed));
        let rule = self.declared.rules.get(typed).filter(|it| it.need.is_some() && !it.disabled);
        if let Some(id) = service.map(|it| &it.id).or(rule.map(|it| &it.name.text)) {
            return Ok(id.clone());
        }
        let [guest] = self.guests_named(typed)[..] else {
            return Err(ProxmoxReason::UnknownDependency);
        };
        let resource = &self.resources[guest];
        let runs =
            self.declared.guests.get(&resource.id).is_some_and(|it| it.running == Some(true));
        if self.is_judged_with_others(guest) {
            Err(ProxmoxReason::DependencyInService)
        } else if resource.request == Some(Request::Started) || runs && !resource.is_managed() {
            Ok(resource.id.clone())
        } else {
            Err(ProxmoxReason::UnknownDependency)
        }
    }

    /// Whether it is a member of one of the `services`, or of a rule with `ha-rules/needs`.
    pub fn is_judged_with_others(&self, guest: ResourceId) -> bool {
        let enabled = &self.rules.enabled;
        self.resources[guest].is_in_service
            || enabled.naming(guest).any(|it| enabled.get(it).need.is_some())
    }

    /// With the names as they are typed.
    fn written_dependencies(&self) -> impl Iterator<Item = Dependency> {
        self.declared.guest_services.iter().flat_map(|service| {
            let names = service.depends_on.iter().cloned();
            names.map(|(on, span)| Dependency { service: id(&service.name), on, span })
        })
    }

    fn selected(&self, selector: &GuestSelector) -> Vec<ResourceId> {
        let guest = |it: &ResourceId| self.declared.guests.get(self.resource_name(*it));
        let guests = self.resource_ids().filter(|it| !guest(it).is_some_and(|it| it.is_template));
        match selector {
            GuestSelector::Tag(tag) => {
                let tag = tag.to_lowercase();
                guests.filter(|it| guest(it).is_some_and(|it| it.tags.contains(&tag))).collect()
            }
            GuestSelector::Pool(pool) => {
                guests.filter(|&it| self.declared.pools.get(self.vmid(it)) == Some(pool)).collect()
            }
            GuestSelector::Members(members) => {
                members.iter().flat_map(|(it, _)| self.guests_named(it)).sorted().dedup().collect()
            }
        }
    }

    /// By id or VMID, or else by name.
    fn guests_named(&self, typed: &str) -> Vec<ResourceId> {
        let ids = [typed.to_owned(), format!("vm:{typed}"), format!("ct:{typed}")];
        match ids.iter().find_map(|id| self.find_resource(id)) {
            Some(guest) => vec![guest],
            None => self.resource_ids().filter(|&it| self.guest_name(it) == Some(typed)).collect(),
        }
    }

    fn check_member(&self, typed: &str, span: Span) -> Result<()> {
        let error =
            |what| InputError::at(span, format!("`{}` matches {what}", words::excerpt(typed)));
        let names = self.resource_ids().filter_map(|it| self.guest_name(it));
        let known = self.resources.iter().map(|it| &it.id[..]).chain(names);
        match &self.guests_named(typed)[..] {
            [_] => Ok(()),
            [] => Err(error("no guest".to_owned()).help(words::suggest(typed, known))),
            several => {
                Err(error(self.resource_names(several.iter().copied())).help("write its id"))
            }
        }
    }

    fn help(&self, selector: &GuestSelector) -> String {
        let (typed, known, files): (_, Vec<_>, _) = match selector {
            GuestSelector::Tag(tag) => {
                let tags = self.declared.guests.values().flat_map(|guest| &guest.tags);
                (tag, tags.unique().collect(), "tags: add /etc/pve/nodes")
            }
            GuestSelector::Pool(pool) => (
                pool,
                self.declared.pools.values().unique().collect(),
                "pools: add /etc/pve/user.cfg",
            ),
            GuestSelector::Members(_) => return "list its guests under `members`".to_owned(),
        };
        match known.is_empty() {
            true => format!(
                "the input shows no {files}, or the output of `pvesh get /cluster/resources`"
            ),
            false => words::suggest(typed, known),
        }
    }
}
