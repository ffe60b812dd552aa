//! What speaks for and against each node.

use super::NodeChoice;
use crate::answer::{Judgement, Reason};
use crate::proxmox::attachments::Presence;
use crate::proxmox::declared::Scheduler;
use crate::proxmox::describe;
use crate::proxmox::ids::NodeId;
use crate::proxmox::manager::Decided;
use crate::source::Span;
use crate::words;

fn reason(text: impl Into<String>, span: Option<Span>) -> Reason {
    Reason { text: text.into(), detail: None, span }
}

impl NodeChoice<'_> {
    pub(super) fn judge(&self, node: NodeId) -> Judgement {
        let won = self.choice.filter(|&(winner, _)| winner == node).map(|(_, decided)| decided);
        let mut reasons = if won.is_some() { Vec::new() } else { self.objections(node) };
        let fits = reasons.is_empty();
        if fits {
            reasons.extend(self.priority(node));
            reasons.extend(won.map(|decided| self.winning(decided)));
        }
        if reasons.is_empty() {
            reasons.push(reason("no rule speaks against it", None));
        }
        reasons.extend(fits.then(|| self.shortages(node)).into_iter().flatten());
        let score = match self.selector.usage.scheduler {
            Scheduler::Static => ("static", self.scores[node]),
            Scheduler::Dynamic => ("dynamic", self.scores[node]),
            Scheduler::Basic => ("guests", f64::from(self.selector.usage.loads[node].guests)),
        };
        let scores = fits.then_some(score).into_iter().collect();
        Judgement {
            node: self.cluster.node_name(node).to_owned(),
            fits,
            reasons,
            scores,
            total: None,
        }
    }

    fn objections(&self, node: NodeId) -> Vec<Reason> {
        let (rules, state) = (&self.cluster.rules, self.manager.node(node));
        if !state.is_online() {
            return vec![reason(if state.up { "in maintenance" } else { "down" }, None)];
        }
        let mut objections = Vec::new();
        if let Some((name, span)) = self.node_rule() {
            if !self.selector.allows(self.resource, node) {
                objections
                    .push(reason(format!("not allowed by the strict rule {name}"), Some(span)));
            } else if self.choice.is_none() && !self.preferred[node.index()] {
                let text = format!("never tried while a node that {name} ranks higher is online");
                objections.push(reason(text, Some(span)));
            }
        }
        if let Some((rule, partner)) = self.selector.partner_on(self.resource, node) {
            let is_named =
                [self.resource, partner].iter().all(|&it| rules.enabled.has_member(rule, it));
            let how = if is_named { "" } else { ", through a positive rule" };
            let text = format!(
                "holds {}, which {} keeps it from{how}",
                self.cluster.resource_name(partner),
                rules.enabled.name(rule)
            );
            objections.push(reason(text, Some(rules.enabled.span_of(rule, partner))));
        }
        if let Some((winner, Decided::Partners)) = self.choice
            && let Some((rule, span)) = rules.tie_to_group(self.resource)
        {
            let (rule, winner) = (rules.enabled.name(rule), self.cluster.node_name(winner));
            objections
                .push(reason(format!("{rule} keeps it with its partners on {winner}"), Some(span)));
        }
        objections
    }

    /// What the node lacks. The manager does not look at it, so the node can still win.
    fn shortages(&self, node: NodeId) -> Vec<Reason> {
        let (cluster, service) = (self.cluster, self.manager.service(self.resource));
        let mut shortages = Vec::new();
        if let Some(attached) = service.attached(cluster, self.resource) {
            let blocker =
                attached.blocks_migration(node, true).filter(|_| service.node != Some(node));
            for it in attached.all() {
                let problem = match attached.presence(it, node) {
                    Presence::Missing => "it lacks",
                    _ if blocker.is_some_and(|blocker| std::ptr::eq(blocker, it)) => {
                        "a migration fails because of"
                    }
                    Presence::Unknown => "it may lack",
                    Presence::There => continue,
                };
                let text =
                    format!("but {problem} {}: {}", it.key.text, describe::attachment(cluster, it));
                shortages.push(reason(text, Some(it.key.span)));
            }
        }
        let needed = self.health.memory_used(node) + cluster.resources[self.resource].memory;
        if service.node != Some(node) && cluster.memory_limit(node).is_some_and(|it| needed > it) {
            let [needed, has] = [needed, cluster.nodes[node].size.bytes].map(words::gibibytes);
            shortages.push(reason(
                format!("but its guests would need {needed} of memory, and it has {has}"),
                None,
            ));
        }
        shortages
    }

    /// Its node rule as messages name it, and the line with the nodes.
    fn node_rule(&self) -> Option<(String, Span)> {
        let enabled = &self.cluster.rules.enabled;
        let rule = self.cluster.rules.bindings[self.resource].node_rule?;
        let how = if enabled.has_member(rule, self.resource) { "" } else { " of its partner" };
        Some((format!("{}{how}", enabled.name(rule)), enabled.node_rule(rule)?.span))
    }

    fn priority(&self, node: NodeId) -> Option<Reason> {
        let (name, span) = self.node_rule()?;
        let rules = &self.cluster.rules;
        let nodes = rules.enabled.node_rule(rules.bindings[self.resource].node_rule?)?;
        let rank = if self.preferred[node.index()] { "" } else { ", so only a fallback" };
        let text = match nodes.listed(self.cluster.node_name(node)) {
            Some(_) if nodes.negative => format!("{name} avoids it{rank}"),
            None if nodes.negative => format!("{name} does not avoid it"),
            Some(listed) if nodes.has_priorities() => {
                format!("priority {} in {name}{rank}", listed.priority)
            }
            Some(_) => format!("listed in {name}"),
            None => format!("not listed in {name}{rank}"),
        };
        Some(reason(text, Some(span)))
    }

    fn winning(&self, decided: Decided) -> Reason {
        let (cluster, resource) = (self.cluster, self.resource);
        match decided {
            Decided::NoFailback => {
                let declared = cluster.declared.resources.get(cluster.resource_name(resource));
                reason("it is already here, and failback is off", declared.map(|it| it.id.span))
            }
            Decided::Partners => {
                let tie = cluster.rules.tie_to_group(resource);
                let rule = cluster.rule_names(tie.map(|(rule, _)| rule));
                reason(
                    format!("holds the most of its partners under {rule}"),
                    tie.map(|(_, span)| span),
                )
            }
            Decided::MaintenanceNode => reason("it left this node for maintenance", None),
            Decided::AlreadyThere => {
                reason("it is already here", cluster.given_node(resource).map(|it| it.1))
            }
            Decided::Score { candidates: 1 } => reason("the only candidate", None),
            Decided::Score { .. } if cluster.scheduler != Scheduler::Basic => {
                reason("best score; ties go by name", None)
            }
            Decided::Score { .. } => reason("fewest guests; ties go by name", None),
        }
    }
}
