//! How an upgrade goes, as plain data.

use itertools::Itertools;

use super::question::Question;
use super::result::{Grade, Role, ScenarioResult};

#[derive(Clone, Debug)]
pub struct UpgradeSummary {
    /// 0 on a platform that upgrades in place.
    pub surge: u32,
    pub nodes: usize,
    /// Those of the counterexample. Without one, of the order by name with the seeded ties.
    pub steps: Vec<UpgradeStep>,
    pub is_counterexample: bool,
    /// `None` if it was not looked for.
    pub smallest_surge: Option<SmallestSurge>,
}

#[derive(Clone, Debug)]
pub struct UpgradeStep {
    pub nodes: Vec<String>,
    /// The services that it leaves worse than `ok`, worst first.
    pub impacts: Vec<(Grade, String)>,
}

#[derive(Clone, Debug)]
pub enum SmallestSurge {
    /// All smaller ones fail. Unless it `holds`, the steps ran out before it was decided.
    Found { surge: u32, holds: bool },
    /// Each of these fails.
    NoneOf(Vec<u32>),
}

impl UpgradeStep {
    pub(super) fn new(nodes: Vec<String>, result: &ScenarioResult, question: &Question) -> Self {
        let judged = result.services.iter().filter(|it| {
            it.role == Role::Service && !it.is_bystander && !question.ignored.contains(&it.id)
                || it.blocks
        });
        let graded = judged.map(|it| (it.grade(), it)).filter(|(grade, _)| *grade != Grade::Ok);
        let impacts = graded.map(|(grade, it)| (grade, it.id.clone()));
        Self {
            nodes,
            impacts: impacts.sorted_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(&b.1))).collect(),
        }
    }
}
