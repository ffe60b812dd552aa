//! The specs that the Argo Rollouts controller rejects, after `pkg/apis/rollouts/validation`.

use crate::kube::model::{PREFERRED, REQUIRED};
use crate::meta::{Located, Text};
use crate::source::Node;

pub const STEPS: &str =
    "setWeight pause experiment analysis setCanaryScale setHeaderRoute setMirrorRoute plugin";

/// The traffic routers that always need `stableService` and `canaryService`.
const NEED_SERVICES: [&str; 6] = ["smi", "apisix", "ambassador", "nginx", "appMesh", "traefik"];

type Found = Option<Located<Text>>;

fn at(node: &Node, reason: impl Into<Text>) -> Found {
    Some(Located::new(reason.into(), node.span()))
}

fn number(parent: &Node, key: &str) -> Option<i64> {
    parent.get(key)?.int().ok()
}

fn text<'n>(parent: &'n Node, key: &str) -> &'n str {
    parent.get(key).and_then(Node::as_str).unwrap_or_default()
}

fn has_any(parent: Option<&Node>, keys: &[&str]) -> bool {
    parent.is_some_and(|parent| keys.iter().any(|key| parent.get(key).is_some()))
}

/// A clause with a lower-case start, on the line at fault.
pub fn first_error(spec: &Node) -> Found {
    let containers = spec.at(&["template", "spec", "containers"]).and_then(|it| it.items().ok());
    if spec.get("workloadRef").is_some() && containers.is_some_and(|all| !all.is_empty()) {
        return at(spec.get("template")?, "a Rollout with `workloadRef` cannot have a `template`");
    }
    if number(spec, "progressDeadlineSeconds").unwrap_or(600)
        <= number(spec, "minReadySeconds").unwrap_or(0)
    {
        let field = spec.get("progressDeadlineSeconds").or(spec.get("minReadySeconds"))?;
        return at(field, "`progressDeadlineSeconds` must be above `minReadySeconds`");
    }
    match (spec.at(&["strategy", "canary"]), spec.at(&["strategy", "blueGreen"])) {
        (None, None) => at(
            spec.get("strategy").unwrap_or(spec),
            "a Rollout needs the strategy `canary` or `blueGreen`",
        ),
        (Some(_), Some(both)) => at(both, "a Rollout cannot have both `canary` and `blueGreen`"),
        (Some(node), None) => {
            services(node).or_else(|| canary(node)).or_else(|| anti_affinity(node))
        }
        (None, Some(node)) => blue_green(spec, node).or_else(|| anti_affinity(node)),
    }
}

fn anti_affinity(strategy: &Node) -> Found {
    let node = strategy.get("antiAffinity")?;
    match (node.get(REQUIRED), node.get(PREFERRED)) {
        (Some(_), None) => None,
        (None, Some(preferred)) => at(preferred.get("weight")?, "`weight` must be from 1 to 100")
            .filter(|_| number(preferred, "weight") == Some(0)),
        _ => at(node, "`antiAffinity` needs exactly one of the required and the preferred term"),
    }
}

fn blue_green(spec: &Node, node: &Node) -> Found {
    if text(node, "activeService").is_empty() {
        return at(node, "`blueGreen` needs an `activeService`");
    } else if text(node, "activeService") == text(node, "previewService") {
        return at(
            node.get("previewService")?,
            "`previewService` must differ from `activeService`",
        );
    }
    let key = "scaleDownDelayRevisionLimit";
    let is_above = number(node, key)? > number(spec, "revisionHistoryLimit").unwrap_or(10);
    at(
        node.get(key).filter(|_| is_above)?,
        format!("`{key}` cannot be above `revisionHistoryLimit`"),
    )
}

fn services(canary: &Node) -> Found {
    let (routing, ping_pong) = (canary.get("trafficRouting"), canary.get("pingPong"));
    let (stable, new) = (text(canary, "stableService"), text(canary, "canaryService"));
    let by_host = canary
        .at(&["trafficRouting", "istio"])
        .is_some_and(|it| it.get("destinationRule").is_none());
    let needs_both = has_any(routing, &NEED_SERVICES)
        || ping_pong.is_none() && (by_host || has_any(routing, &["alb"]));
    if !stable.is_empty() && stable == new {
        return at(
            canary.get("canaryService")?,
            "`canaryService` must differ from `stableService`",
        );
    } else if needs_both && (stable.is_empty() || new.is_empty()) {
        return at(routing?, "this traffic router needs `stableService` and `canaryService`");
    }
    let ping_pong = ping_pong?;
    let (ping, pong) = (text(ping_pong, "pingService"), text(ping_pong, "pongService"));
    if ping.is_empty() || pong.is_empty() || ping == pong {
        at(ping_pong, "`pingPong` needs two different services")
    } else if !has_any(routing, &["alb", "istio", "plugins"]) {
        at(routing?, "`pingPong` works only with ALB, Istio or a plugin")
    } else {
        at(
            routing?.get("alb").filter(|alb| text(alb, "rootService").is_empty())?,
            "with `pingPong`, ALB needs a `rootService`",
        )
    }
}

fn canary(node: &Node) -> Found {
    let routing = node.get("trafficRouting");
    let dynamic = node.get("dynamicStableScale").filter(|it| matches!(it.bool(), Ok(true)));
    let delay = node.get("scaleDownDelaySeconds");
    if let Some(field) = dynamic.or(delay).filter(|_| routing.is_none()) {
        return at(field, format!("`{}` needs `trafficRouting`", field.key()));
    } else if let Some(delay) = dynamic.and(delay) {
        return at(delay, "`scaleDownDelaySeconds` cannot be used with `dynamicStableScale`");
    } else if let Some(most) = node.at(&["trafficRouting", "maxTrafficWeight"])
        && !has_any(routing, &["nginx", "plugins"])
    {
        return at(most, "`maxTrafficWeight` works only with NGINX or a plugin");
    }
    node.items_of("steps").ok()?.iter().find_map(|node| step(node, routing))
}

fn step(node: &Node, routing: Option<&Node>) -> Found {
    let has = |key: &&str| node.get(key).is_some();
    // An unknown key may be a newer kind of step.
    if node
        .entries()
        .ok()?
        .iter()
        .all(|it| STEPS.split(' ').any(|key| key == it.key()) && !has(&it.key()))
    {
        return at(node, "this step is empty; for a pause without an end, write `pause: {}`");
    } else if ["setWeight", "pause", "experiment", "analysis"].into_iter().filter(has).count() > 1 {
        return at(
            node,
            "a step can only have one of `setWeight`, `pause`, `experiment` and `analysis`",
        );
    } else if let Some(scale) = node.get("setCanaryScale").filter(|_| routing.is_none()) {
        return at(scale, "`setCanaryScale` needs `trafficRouting`");
    }
    let templates = node.get("experiment").and_then(|it| it.items_of("templates").ok());
    if let Some(weight) = templates.into_iter().flatten().find_map(|it| it.get("weight"))
        && !has_any(routing, &["alb", "smi", "istio", "plugins"])
    {
        return at(
            weight,
            "an experiment's `weight` needs `trafficRouting` with ALB, SMI, Istio or a plugin",
        );
    }
    route(node.get("setHeaderRoute"), routing, &["istio", "alb", "apisix", "plugins"])
        .or_else(|| route(node.get("setMirrorRoute"), routing, &["istio", "plugins"]))
}

fn route(node: Option<&Node>, routing: Option<&Node>, routers: &[&str]) -> Found {
    let node = node?;
    if !has_any(routing, routers) {
        return at(
            node,
            format!("`{}` needs `trafficRouting` with one of: {}", node.key(), routers.join(", ")),
        );
    }
    let mut managed = routing?.items_of("managedRoutes").ok()?.iter();
    let is_managed = managed.any(|route| text(route, "name") == text(node, "name"));
    at(node, "this route is not in `trafficRouting.managedRoutes`").filter(|_| !is_managed)
}
