//! Reads `spec.strategy`, and finds what the hub would refuse in it.

use super::validator::{ROLLING_KEYS, STRATEGY_KEYS, Validator};
use crate::fleet::model::Strategy;
use crate::source::{Node, Result};

/// The fields that choose among words, other than those that [`read`] needs.
const WORDS: [([&str; 2], &[&str]); 5] = [
    (["applyStrategy", "comparisonOption"], &["PartialComparison", "FullComparison"]),
    (["applyStrategy", "whenToApply"], &["Always", "IfNotDrifted"]),
    (["applyStrategy", "whenToTakeOver"], &["Always", "IfNoDiff", "Never"]),
    (["reportBackStrategy", "type"], &["Disabled", "Mirror"]),
    (["reportBackStrategy", "destination"], &["OriginalResource", "WorkAPI"]),
];

const KEYS: [(&str, &[&str]); 4] = [
    ("rollingUpdate", ROLLING_KEYS),
    (
        "applyStrategy",
        &[
            "type",
            "allowCoOwnership",
            "comparisonOption",
            "serverSideApplyConfig",
            "whenToApply",
            "whenToTakeOver",
        ],
    ),
    ("deleteStrategy", &["propagationPolicy"]),
    ("reportBackStrategy", &["type", "destination"]),
];

pub fn read(spec: &Node, validator: &mut Validator) -> Result<Strategy> {
    let Some(node) = spec.field("strategy")? else { return Ok(Strategy::default()) };
    validator.known_keys(node, STRATEGY_KEYS)?;
    for (key, known) in KEYS {
        node.optional(key, |part| validator.known_keys(part, known))?;
    }
    for (path, words) in WORDS {
        validator.word_among(node.at(&path), words)?;
    }
    let apply_types = ["ClientSideApply", "ServerSideApply"];
    let on_delete = node.at(&["deleteStrategy", "propagationPolicy"]);
    let mut strategy = Strategy {
        external: validator.place_of("External", node.get("type"), &["RollingUpdate"])?,
        reports_diff: validator.place_of(
            "ReportDiff",
            node.at(&["applyStrategy", "type"]),
            &apply_types,
        )?,
        abandons: validator.place_of("Abandon", on_delete, &["Delete"])?.is_some(),
        ..Strategy::default()
    };
    if let Some(rolling) = node.get("rollingUpdate") {
        strategy.max_unavailable = validator.int_or_percent(rolling, "maxUnavailable")?;
        strategy.max_surge = validator.int_or_percent(rolling, "maxSurge")?;
        if let Some(period) = rolling.get("unavailablePeriodSeconds")
            && period.int::<i64>()? < 0
        {
            let error = period.error("`unavailablePeriodSeconds` cannot be negative");
            validator.refuse(error.help("write 0 or more"));
        }
        if strategy.external.is_some() {
            let error = rolling.error("an External strategy cannot have `rollingUpdate`");
            validator.refuse(error.help("remove it, or set `type` to RollingUpdate"));
        }
    }
    check_combinations(node, validator);
    Ok(strategy)
}

fn check_combinations(strategy: &Node, validator: &mut Validator) {
    let word = |part| strategy.at(&[part, "type"]).and_then(Node::as_str);
    if let Some(config) = strategy.at(&["applyStrategy", "serverSideApplyConfig"])
        && word("applyStrategy") != Some("ServerSideApply")
    {
        let error = config.error("`serverSideApplyConfig` needs the type ServerSideApply");
        validator.refuse(error.help("remove it, or set `applyStrategy.type` to ServerSideApply"));
    }
    if let Some(report) = strategy.get("reportBackStrategy")
        && word("reportBackStrategy") == Some("Mirror")
        && report.get("destination").is_none()
    {
        let error = report.error("a Mirror `reportBackStrategy` needs a `destination`");
        validator.refuse(error.help("add `destination`: OriginalResource or WorkAPI"));
    }
}
