//! Both clusters as one to simulate scenarios on. The services are those of Kubernetes.

use itertools::Itertools;

use super::hosts::{Hosts, named_nodes};
use super::remedy::{self, Change, Input};
use crate::edit::Fix;
use crate::kube::KubeWorld;
use crate::platform::PlatformKind;
use crate::sim::{
    Chooser, Event, LookupError, MachineChange, NodeSelection, Recorder, Replay, Scenario, Seeded,
};
use crate::verify::{
    Assumption, Cause, Counterexample, Dependencies, Dependency, Judge, KubeCause, Loss, Outline,
    Proof, Proposal, Question, Require, ScenarioKind, ScenarioResult, Search, ServiceResult, World,
};

/// What the scenarios of the outline happen to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Nodes,
    Hosts,
}

#[derive(Clone)]
pub struct LayeredWorld<'a> {
    pub kube: KubeWorld<'a>,
    /// Proxmox leaves nothing to chance, so it has settled from the start.
    hosts: Hosts<'a>,
    /// Those of both platforms, if any leads from one to the other.
    dependencies: Dependencies,
    subject: Subject,
}

/// What a scenario on the hosts comes to for Kubernetes.
struct Translated<'a> {
    scenario: Scenario,
    after: Hosts<'a>,
}

impl<'a> LayeredWorld<'a> {
    pub fn new(
        kube: KubeWorld<'a>,
        hosts: Hosts<'a>,
        across: &[Dependency],
        subject: Subject,
    ) -> Self {
        let within = kube.dependencies().chain(hosts.proxmox.dependencies());
        let dependencies =
            across.iter().chain(within.filter(|_| !across.is_empty())).cloned().collect();
        Self { kube, hosts, dependencies, subject }
    }

    fn with(&self, kube: KubeWorld<'a>, hosts: Hosts<'a>) -> Self {
        Self { kube, hosts, dependencies: self.dependencies.clone(), subject: self.subject }
    }

    fn input(&self) -> Input<'_, 'a> {
        Input { kube: &self.kube, hosts: &self.hosts }
    }

    fn is_on_hosts(&self, scenario: &Scenario) -> bool {
        scenario.events.iter().any(|event| self.hosts.are_named_by(event))
    }

    /// As in `simulate`, an event goes to each platform that has the nodes which it names.
    fn translate(&self, scenario: &Scenario) -> Result<Translated<'a>, LookupError> {
        let (mut after, mut events) = (self.hosts.clone(), Vec::new());
        for event in &scenario.events {
            let is_for_hosts = self.hosts.are_named_by(event);
            if !is_for_hosts || named_nodes(event).is_some_and(|nodes| self.kube.has_nodes(nodes)) {
                events.push(event.clone());
            }
            if is_for_hosts {
                events.push(Event::Machines(after.apply(event, &mut Seeded::default())?.1));
            }
        }
        Ok(Translated { scenario: Scenario { events }, after })
    }

    /// The results of the Proxmox services, and apart from them those of the workloads that depend
    /// on these.
    fn dependents(&self, scenario: &Scenario) -> (Vec<ServiceResult>, ScenarioResult) {
        let is_for_proxmox = scenario.events.is_empty() || self.is_on_hosts(scenario);
        if self.dependencies.is_empty() || !is_for_proxmox {
            return Default::default();
        }
        let played = self.hosts.proxmox.clone().play(scenario, &mut Seeded::default());
        let mut played = played.unwrap_or_default();
        let (services, not_judged) = (played.services.len(), played.not_judged.len());
        self.dependencies.propagate(&mut played, |id| self.kube.untouched(id));
        let above = ScenarioResult {
            services: played.services.split_off(services),
            not_judged: played.not_judged.split_off(not_judged),
            steps: played.steps,
        };
        (played.services, above)
    }

    /// Adds the workloads that are out because a Proxmox service is.
    fn with_dependents(mut played: ScenarioResult, above: ScenarioResult) -> ScenarioResult {
        for dependent in above.services {
            match played.services.iter_mut().find(|it| it.id == dependent.id) {
                Some(own) => own.inherited = own.inherited.and(dependent.inherited),
                None => played.services.push(dependent),
            }
        }
        played.not_judged.extend(above.not_judged);
        ScenarioResult { steps: played.steps + above.steps, ..played }
    }

    /// The first settling belongs to the claim about the Nodes.
    fn is_left_out(&self, scenario: &Scenario) -> bool {
        self.subject == Subject::Hosts && scenario.events.is_empty()
    }
}

/// The moments before any Node is back, and then the others. An upgrade is judged after both, as a
/// drain is while its node is still out.
fn stages(changes: &[MachineChange]) -> Vec<Event> {
    let back = changes.iter().position(|it| !it.recovered.is_empty());
    let (away, back) = changes.split_at(back.unwrap_or(changes.len()));
    let stages = [away, back].into_iter().filter(|it| !it.is_empty());
    stages.map(|it| Event::Machines(it.to_vec())).collect()
}

/// The losses of the first stage that has any.
fn explain_stages(
    mut kube: KubeWorld,
    changes: &[MachineChange],
    judge: Judge,
    chooser: &mut dyn Chooser,
) -> Result<Vec<Loss>, LookupError> {
    for stage in stages(changes) {
        // Explaining leaves the cluster as it was, so the stage runs again with the same ties.
        let mut recorder = Recorder::new(0, chooser);
        let losses = kube.explain(&Scenario::from_iter([stage.clone()]), judge, &mut recorder)?;
        if !losses.is_empty() {
            return Ok(losses);
        }
        kube.advance(&stage, &mut Replay::new(0, &recorder.choices))?;
    }
    Ok(Vec::new())
}

impl Translated<'_> {
    fn changes(&self) -> impl Iterator<Item = &MachineChange> {
        self.scenario.events.iter().flat_map(|event| match event {
            Event::Machines(changes) => &changes[..],
            _ => &[],
        })
    }

    /// Kubernetes knows only that Nodes went. This adds why they did, or why they stay away.
    fn retell(&self, cause: &mut Cause) {
        use KubeCause::{NoPdb, NotSpread, OldPodsStopFirst};
        match cause {
            Cause::Dependency(chain) => chain.root.iter_mut().for_each(|root| self.retell(root)),
            Cause::Kube(NotSpread | NoPdb | OldPodsStopFirst) => {
                let summary = "too many of its pods run on guests that go down together".to_owned();
                *cause = Cause::Worded { summary, places: Vec::new() };
            }
            _ => {
                let failed = self.changes().flat_map(|it| &it.failed).map(String::as_str);
                if let Some(why) = self.after.why_down(&failed.unique().collect_vec()) {
                    *cause = Cause::GuestsDown { why, then: cause.clone().into() };
                }
            }
        }
    }
}

impl World for LayeredWorld<'_> {
    type Change = Change;

    fn outline(&self, question: &Question) -> Outline {
        let above = self.kube.outline(question);
        if self.subject == Subject::Nodes {
            return above;
        }
        let (platform, nodes) =
            (PlatformKind::KubernetesOnProxmox, self.hosts.proxmox.outline(question).nodes);
        Outline { platform, nodes, rollouts: Vec::new(), ..above }
    }

    fn hosts(&self) -> Vec<(String, Vec<String>)> {
        let nodes = self.hosts.guests.by_node.keys();
        let hosted = nodes.filter_map(|node| Some((self.hosts.host_of(node)?, node.to_string())));
        let mut hosted = hosted.into_group_map();
        let up = self
            .hosts
            .proxmox
            .outline(&Question::default())
            .nodes
            .into_iter()
            .filter(|it| it.is_up);
        up.map(|host| (host.name.clone(), hosted.remove(&host.name[..]).unwrap_or_default()))
            .collect()
    }

    fn services(&self) -> Vec<ServiceResult> {
        self.kube.services()
    }

    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64 {
        self.kube.settle(chooser)
    }

    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError> {
        let own = self.kube.advance(event, chooser);
        let Ok((_, changes)) = self.hosts.apply(event, &mut Seeded::default()) else { return own };
        let advance = |steps: u64, stage: &Event| Ok(steps + self.kube.advance(stage, chooser)?);
        stages(&changes).iter().try_fold(own.unwrap_or(0), advance)
    }

    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let played = match scenario {
            _ if self.is_left_out(scenario) => return Ok(ScenarioResult::default()),
            _ if self.is_on_hosts(scenario) => {
                let translated = self.translate(scenario)?;
                self.kube.play(&translated.scenario, chooser)?
            }
            _ => self.kube.play(scenario, chooser)?,
        };
        Ok(Self::with_dependents(played, self.dependents(scenario).1))
    }

    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError> {
        // Each step of an upgrade is judged by itself.
        if let [earlier @ .., last @ Event::Upgrade { .. }] = &scenario.events[..]
            && !earlier.is_empty()
        {
            let mut world = self.clone();
            earlier.iter().try_for_each(|event| world.advance(event, chooser).map(drop))?;
            return world.explain(&Scenario::from_iter([last.clone()]), judge, chooser);
        }
        let translated = self.translate(scenario)?;
        let (below, above) = self.dependents(scenario);
        let is_dependent = |id: &str| above.services.iter().any(|it| it.id == id);
        // The judge of `impact` goes by id, and would blame a workload that only depends on a guest.
        let own = |it: &ServiceResult| {
            judge(it).filter(|violation| !is_dependent(&it.id) || violation.applies_to(it))
        };
        let mut losses = match (&scenario.events[..], &translated.scenario.events[..]) {
            ([Event::Upgrade { .. }], [.., Event::Machines(changes)]) => {
                explain_stages(self.kube.clone(), changes, &own, chooser)?
            }
            _ => self.kube.explain(&translated.scenario, &own, chooser)?,
        };
        if self.is_on_hosts(scenario) {
            losses.iter_mut().for_each(|loss| translated.retell(&mut loss.cause));
        }
        let is_open = |id: &str| is_dependent(id) && losses.iter().all(|loss| loss.id != id);
        let inherited = self.dependencies.explain(
            &[&below[..], &above.services].concat(),
            &|it| is_open(&it.id).then(|| judge(it)).flatten(),
            |judge| match above.services.is_empty() {
                true => Vec::new(),
                false => self
                    .hosts
                    .proxmox
                    .clone()
                    .explain(scenario, judge, &mut Seeded::default())
                    .unwrap_or_default(),
            },
        );
        Ok([losses, inherited].concat())
    }

    fn step(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let (_, above) = self.dependents(&Scenario::from_iter([event.clone()]));
        let (_, changes) = self.hosts.apply(event, &mut Seeded::default())?;
        let mut all = ScenarioResult { steps: 1, ..ScenarioResult::default() };
        for stage in stages(&changes) {
            let result = self.kube.step(&stage, chooser)?;
            all.steps += result.steps;
            all.services.extend(result.services);
        }
        let worst_first =
            all.services.into_iter().sorted_by_key(|it| std::cmp::Reverse(it.grade()));
        all.services = worst_first.unique_by(|it| it.id.clone()).collect();
        Ok(Self::with_dependents(all, above))
    }

    fn copying_steps(&self) -> u64 {
        self.kube.copying_steps()
    }

    fn proof<'p>(&'p self, question: &'p Question) -> Box<dyn Proof + 'p> {
        Box::new(Reduction { world: self, question, kube: self.kube.proof(question) })
    }

    fn fingerprint(&self) -> Option<u128> {
        Some(self.kube.fingerprint()? ^ self.hosts.proxmox.identity()?)
    }

    /// No two Nodes are taken to be alike here, so only the names of pods may differ.
    fn identity(&self) -> Option<u128> {
        self.fingerprint()
    }

    fn assumptions(&self, question: &Question) -> Vec<Assumption> {
        self.hosts.proxmox.assumptions(question)
    }

    fn searches(&self, question: &Question) -> Vec<Search<'_, Self>> {
        // Nodes on different hosts are not alike. After an event, the search takes none for another.
        let question = Question { events: vec![Event::Machines(Vec::new())], ..question.clone() };
        let hosts = self.hosts.proxmox.outline(&question).nodes.len();
        let searches = self.kube.searches(&question).into_iter().map(|search| Search {
            parts: Box::new(search.parts.map(|kube| self.with(kube, self.hosts.clone()))),
            fidelity: search.fidelity,
            likeness: (0..hosts).collect(),
        });
        searches.collect()
    }

    fn least_search_steps(&self) -> u64 {
        self.kube.least_search_steps()
    }

    fn proposals(
        &self,
        question: &Question,
        found: &[Counterexample],
    ) -> Vec<Proposal<Self::Change>> {
        remedy::proposals(self.input(), question, found)
    }

    fn changed(&self, changes: &[&Self::Change]) -> Option<Self> {
        remedy::apply(self.input(), changes).map(|(kube, hosts)| self.with(kube, hosts))
    }

    fn fix(change: &Self::Change) -> Option<&Fix> {
        change.fix()
    }
}

/// Puts a scenario on the hosts to the proof about Kubernetes, as a failure of Nodes.
struct Reduction<'p, 'a> {
    world: &'p LayeredWorld<'a>,
    question: &'p Question,
    kube: Box<dyn Proof + 'p>,
}

impl Proof for Reduction<'_, '_> {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        kind == ScenarioKind::Settling
    }

    fn covers(&self, scenario: &Scenario, steps: &mut u64) -> bool {
        let kind = match scenario.events[..] {
            [] => return true,
            [Event::Fail(_)] => ScenarioKind::Failure,
            _ => ScenarioKind::Drain,
        };
        let Ok(translated) = self.world.translate(scenario) else { return false };
        let [Event::Machines(changes)] = &translated.scenario.events[..] else { return false };
        let dependents = self.world.dependents(scenario).1.services;
        if dependents.iter().any(|it| self.question.violation(kind, it).is_some()) {
            return false;
        }
        // A Node that restarts ends as it began, so only `uptime` minds it.
        let minds_restarts = self.question.require == Require::Uptime;
        let gone = changes
            .iter()
            .flat_map(|it| it.failed.iter().chain(it.restarted.iter().filter(|_| minds_restarts)));
        let (gone, any_returns) =
            (gone.cloned().collect_vec(), changes.iter().any(|it| !it.recovered.is_empty()));
        match changes.len() {
            _ if any_returns => false,
            _ if gone.is_empty() => true,
            1 if kind == ScenarioKind::Failure => self
                .kube
                .covers(&Scenario::from_iter([Event::Fail(NodeSelection::Named(gone))]), steps),
            _ => false,
        }
    }

    fn obstacle(&self) -> Option<String> {
        self.kube.obstacle()
    }

    fn steps(&self) -> u64 {
        self.kube.steps()
    }
}
