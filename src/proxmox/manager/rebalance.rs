//! Automatic rebalancing: the one move that evens out the nodes' load the most.

use itertools::Itertools;

use super::score::{TIE, closeness};
use super::select::Selector;
use super::service::State;
use super::usage::size_on;
use crate::proxmox::declared::{RebalanceMethod, Scheduler, Size};
use crate::proxmox::ids::{NodeId, ResourceId};

/// One kind of load as a share of each online node, summed so that trying a move costs little.
struct Shares {
    /// By node.
    shares: Vec<f64>,
    count: f64,
    sum: f64,
    squares: f64,
    /// A move changes two nodes, so one of three is the highest of the rest.
    highest: Vec<NodeId>,
}

/// The new shares of the source and the target of a move.
type Changed = [(NodeId, f64); 2];

impl Shares {
    fn new(selector: &Selector, share: impl Fn(NodeId) -> f64) -> Self {
        let online = || selector.usage.online.ones().map(NodeId::new);
        let mut shares = vec![0.0; selector.cluster.nodes.len()];
        online().for_each(|node| shares[node] = share(node));
        Self {
            count: online().count() as f64,
            sum: shares.iter().sum(),
            squares: shares.iter().map(|it| it * it).sum(),
            highest: online().k_largest_by(3, |&a, &b| shares[a].total_cmp(&shares[b])).collect(),
            shares,
        }
    }

    fn mean_and_mean_square(&self, changed: &[(NodeId, f64)]) -> (f64, f64) {
        let (mut sum, mut squares) = (self.sum, self.squares);
        for &(node, new) in changed {
            sum += new - self.shares[node];
            squares += new * new - self.shares[node] * self.shares[node];
        }
        (sum / self.count, squares / self.count)
    }

    /// From 0 where all nodes are alike to 1 where one has all the load.
    fn imbalance(&self, changed: &[(NodeId, f64)]) -> f64 {
        let (mean, mean_square) = self.mean_and_mean_square(changed);
        if self.count < 2.0 || mean <= 0.0 {
            return 0.0;
        }
        (mean_square - mean * mean).max(0.0).sqrt() / mean / (self.count - 1.0).sqrt()
    }

    /// Two of the scheduler's four columns.
    fn columns(&self, changed: Changed) -> [f64; 2] {
        let rest = self.highest.iter().filter(|&&node| changed.iter().all(|it| it.0 != node));
        let all = rest.map(|&node| self.shares[node]).chain(changed.map(|it| it.1));
        [1.0 + self.mean_and_mean_square(&changed).1.sqrt(), 1.0 + all.fold(0.0, f64::max)]
    }
}

/// A move of a resource with its running positive partners.
struct Candidate {
    leader: ResourceId,
    target: NodeId,
    cpu: Changed,
    memory: Changed,
}

pub struct Balance<'a> {
    selector: &'a Selector<'a>,
    /// The mean of a node's CPU and memory shares.
    load: Shares,
}

impl<'a> Balance<'a> {
    pub fn new(selector: &'a Selector<'a>) -> Self {
        let load = |node| mean(shares(selector, node, Size::default()));
        Self { selector, load: Shares::new(selector, load) }
    }

    pub fn imbalance(&self) -> f64 {
        self.load.imbalance(&[])
    }

    /// The best move, if it gains enough. No second choice is tried.
    pub fn best_move(&self) -> Option<(ResourceId, NodeId)> {
        let options = self.selector.cluster.declared.scheduling.auto_rebalance;
        let candidates = self.candidates();
        let scores = match options.method {
            RebalanceMethod::BruteForce => candidates.iter().map(|it| -self.after(it)).collect(),
            RebalanceMethod::Topsis => self.topsis(&candidates),
        };
        let scored = candidates.iter().zip(scores);
        let (best, _) = scored.reduce(|best, it| if it.1 > best.1 + TIE { it } else { best })?;
        let gain = (self.imbalance() - self.after(best)) / self.imbalance();
        (gain >= options.margin).then_some((best.leader, best.target))
    }

    fn after(&self, Candidate { cpu, memory, .. }: &Candidate) -> f64 {
        self.load.imbalance(&[0, 1].map(|end| (cpu[end].0, mean([cpu[end].1, memory[end].1]))))
    }

    fn topsis(&self, candidates: &[Candidate]) -> Vec<f64> {
        let [cpu, memory] = [0, 1].map(|kind| {
            Shares::new(self.selector, |node| shares(self.selector, node, Size::default())[kind])
        });
        let row = |it: &Candidate| {
            let (cpu, memory) = (cpu.columns(it.cpu), memory.columns(it.memory));
            [cpu[0], cpu[1], memory[0], memory[1]]
        };
        closeness(candidates.iter().map(row).collect())
    }

    fn candidates(&self) -> Vec<Candidate> {
        let selector = self.selector;
        let mut candidates = Vec::new();
        for leader in selector.cluster.resource_ids() {
            let Some((source, used)) = self.bundle(leader) else { continue };
            let left = shares(selector, source, used * -1.0);
            let mut targets = selector.preferred(leader);
            targets.difference_with(&selector.separate(leader));
            for target in targets.ones().map(NodeId::new).filter(|&node| node != source) {
                let taken = shares(selector, target, used);
                let [cpu, memory] = [0, 1].map(|it| [(source, left[it]), (target, taken[it])]);
                candidates.push(Candidate { leader, target, cpu, memory });
            }
        }
        candidates
    }

    /// The node and the use of the started resources that `leader` is the first of, if they may move.
    fn bundle(&self, leader: ResourceId) -> Option<(NodeId, Size)> {
        let Selector { cluster, services, usage } = self.selector;
        let members = cluster.rules.kept_with(&leader).iter().copied();
        let mut started = members.filter(|&it| services[it].state == State::Started).peekable();
        started.peek().filter(|&&first| first == leader)?;
        let node = services[leader].node.filter(|&node| usage.is_online(node))?;
        started.try_fold((node, Size::default()), |(_, sum), member| {
            let used = match usage.scheduler {
                Scheduler::Dynamic => cluster.resources[member].measured,
                _ => size_on(cluster, member, node),
            };
            let may_move = cluster.resources[member].auto_rebalance;
            (may_move && services[member].node == Some(node)).then_some((node, sum + used))
        })
    }
}

/// A node's CPU and memory shares with `added` on top. Guests that are starting do not count.
fn shares(selector: &Selector, node: NodeId, added: Size) -> [f64; 2] {
    let (load, has) = (selector.usage.loads[node], selector.cluster.nodes[node].size);
    let is_dynamic = selector.usage.scheduler == Scheduler::Dynamic;
    let used = added + if is_dynamic { load.measured } else { load.size };
    [used.millicores.max(0.0) / has.millicores, used.bytes.max(0.0) / has.bytes]
}

fn mean([cpu, memory]: [f64; 2]) -> f64 {
    (cpu + memory) / 2.0
}
