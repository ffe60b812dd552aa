//! What an operator makes of one kind of custom resource. `docs/operators.md` describes the format.

use std::sync::LazyLock;

use super::condition::Condition;
use super::expression::Expression;
use super::path::Path;
use crate::source::{Node, Result, Sources, Tree, single_document};

macro_rules! built_in {
    ($($name:literal),*) => { [$(include_str!(concat!("../../../operators/", $name, ".yaml"))),*] };
}

const BUILT_IN: [&str; 11] = built_in![
    "cloudnative-pg",
    "eck",
    "kubevirt",
    "percona-mongodb",
    "percona-xtradb",
    "prometheus",
    "rabbitmq",
    "rook",
    "strimzi",
    "victoriametrics",
    "zalando"
];

/// By group, the kinds that make no pods, but hold settings for those that do.
const LOOKED_UP: [(&str, &str); 4] = [
    ("acid.zalan.do", "OperatorConfiguration"),
    ("instancetype.kubevirt.io", "VirtualMachineClusterInstancetype"),
    ("instancetype.kubevirt.io", "VirtualMachineInstancetype"),
    ("kubevirt.io", "KubeVirt"),
];

#[derive(Clone, Debug)]
pub struct Mapping {
    pub kind: String,
    pub group: String,
    pub workloads: Vec<WorkloadMapping>,
    pub unchecked: Vec<UncheckedMapping>,
}

/// Something that the operator makes, and that the custom resource does not tell.
#[derive(Clone, Debug)]
pub struct UncheckedMapping {
    pub condition: Condition,
    pub reason: String,
    pub help: String,
    /// A dump of the cluster settles it.
    pub unless_dumped: bool,
    /// The pods may have rules beyond those that are known.
    pub hides_rules: bool,
}

#[derive(Clone, Debug)]
pub struct WorkloadMapping {
    pub at: Path,
    pub condition: Condition,
    pub copies: Expression,
    /// The kind whose controller it behaves like.
    pub controller: &'static str,
    /// The kind in its id.
    pub kind: Option<String>,
    pub name: Expression,
    pub replicas: Expression,
    pub first_ordinal: u32,
    pub selector: Expression,
    pub labels: Expression,
    pub role_labels: Expression,
    pub pod_fields: Vec<Path>,
    pub pod: Vec<(String, Expression)>,
    pub template: Expression,
    pub container: String,
    pub resources: Expression,
    pub default_requests: Expression,
    pub node_requirements: Expression,
    pub spread_selectors: Vec<OwnPods>,
    pub anti_affinity: Option<AntiAffinity>,
    pub claims: Expression,
    pub strategy: Expression,
    pub rollout: Expression,
    pub drain: Expression,
    pub budget: Option<BudgetMapping>,
    pub needs: Expression,
    pub service: Expression,
}

/// A selector that the operator writes, if the condition holds.
#[derive(Clone, Debug)]
pub struct OwnPods {
    pub condition: Condition,
    /// Some keys of the workload's `selector`; empty for all.
    pub by: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct AntiAffinity {
    pub pods: OwnPods,
    pub required: Expression,
    pub topology_key: Expression,
    pub weight: i64,
}

#[derive(Clone, Debug)]
pub struct BudgetMapping {
    pub pods: OwnPods,
    pub kind: Option<String>,
    pub name: Expression,
    pub spec: Expression,
    pub help: Option<String>,
}

impl Mapping {
    /// They are parsed when the first custom resource is met. A test sees that all parse.
    pub fn built_in() -> &'static [Mapping] {
        static ALL: LazyLock<Vec<Mapping>> =
            LazyLock::new(|| BUILT_IN.into_iter().flat_map(parse).flatten().collect());
        &ALL
    }

    pub fn read(node: &Node) -> Result<Self> {
        node.only_keys(&["kind", "workloads", "unchecked"])?;
        let written = node.require("kind")?;
        let (kind, group) =
            (written.str()?.split_once('.').filter(|(_, group)| group.contains('.'))).ok_or_else(
                || written.expected("a kind with its API group, such as Cluster.example.com"),
            )?;
        Ok(Self {
            kind: kind.to_owned(),
            group: group.to_owned(),
            workloads: each(node, "workloads", WorkloadMapping::read)?,
            unchecked: each(node, "unchecked", UncheckedMapping::read)?,
        })
    }
}

/// The user's own mappings, once each is known to be valid.
pub fn read_mappings(list: &Node) -> Result<Vec<Tree>> {
    list.items()?.iter().map(|item| Mapping::read(item).map(|_| item.to_tree())).collect()
}

/// The group and kind of each custom resource that is read, given the user's own mappings.
pub fn operator_kinds(own: &[Tree]) -> Result<Vec<(String, String)>> {
    let own = own.iter().map(Mapping::read).collect::<Result<Vec<_>>>()?;
    let mapped = own.iter().chain(Mapping::built_in()).map(|it| (&it.group[..], &it.kind[..]));
    Ok(mapped.chain(LOOKED_UP).map(|(group, kind)| (group.into(), kind.into())).collect())
}

fn parse(text: &str) -> Result<Vec<Mapping>> {
    let mut sources = Sources::default();
    let id = sources.add(String::new(), Default::default(), text.as_bytes().to_vec().into());
    let root = single_document(sources.file(id))?;
    root.map_or(Ok(Vec::new()), |root| root.items()?.iter().map(Mapping::read).collect())
}

fn each<T>(parent: &Node, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    parent.items_of(key)?.iter().map(read).collect()
}

fn string(node: &Node) -> Result<String> {
    node.str().map(str::to_owned)
}

impl UncheckedMapping {
    fn read(node: &Node) -> Result<Self> {
        node.only_keys(&["if", "reason", "help", "unlessDumped", "hidesRules"])?;
        Ok(Self {
            condition: Condition::read(node)?,
            reason: string(node.require("reason")?)?,
            help: string(node.require("help")?)?,
            unless_dumped: node.optional("unlessDumped", Node::bool)?.unwrap_or(false),
            hides_rules: node.optional("hidesRules", Node::bool)?.unwrap_or(false),
        })
    }
}

impl WorkloadMapping {
    const KEYS: &[&str] = &[
        "at",
        "if",
        "copies",
        "as",
        "kind",
        "name",
        "replicas",
        "firstOrdinal",
        "selector",
        "labels",
        "roleLabels",
        "podFields",
        "pod",
        "template",
        "container",
        "resources",
        "defaultRequests",
        "nodeRequirements",
        "spreadSelectors",
        "antiAffinity",
        "claims",
        "strategy",
        "rollout",
        "drain",
        "budget",
        "needs",
        "service",
    ];

    fn read(node: &Node) -> Result<Self> {
        node.only_keys(Self::KEYS)?;
        let value = |key| Expression::read_key(node, key);
        let required = |key| Expression::read(node.require(key)?);
        let controllers = ["StatefulSet", "Deployment"].map(|kind| (kind, kind));
        let pod = node.entries_of("pod")?.iter();
        Ok(Self {
            at: Path::read(node.require("at")?)?,
            condition: Condition::read(node)?,
            copies: value("copies")?,
            controller: node.optional("as", |it| it.one_of(&controllers))?.unwrap_or("StatefulSet"),
            kind: node.optional("kind", string)?,
            name: required("name")?,
            replicas: required("replicas")?,
            first_ordinal: node.optional("firstOrdinal", Node::int)?.unwrap_or(0),
            selector: required("selector")?,
            labels: value("labels")?,
            role_labels: value("roleLabels")?,
            pod_fields: node.optional("podFields", Path::read_alternatives)?.unwrap_or_default(),
            pod: pod
                .map(|it| Ok((it.key().to_owned(), Expression::read(it)?)))
                .collect::<Result<_>>()?,
            template: value("template")?,
            container: node.optional("container", string)?.unwrap_or("main".to_owned()),
            resources: value("resources")?,
            default_requests: value("defaultRequests")?,
            node_requirements: value("nodeRequirements")?,
            spread_selectors: each(node, "spreadSelectors", |it| OwnPods::read(it, &[]))?,
            anti_affinity: node.optional("antiAffinity", AntiAffinity::read)?,
            claims: value("claims")?,
            strategy: value("strategy")?,
            rollout: value("rollout")?,
            drain: value("drain")?,
            budget: node.optional("budget", BudgetMapping::read)?,
            needs: value("needs")?,
            service: value("service")?,
        })
    }
}

impl OwnPods {
    fn read(node: &Node, other_keys: &[&str]) -> Result<Self> {
        node.only_keys(&[&["if", "by"], other_keys].concat())?;
        Ok(Self { condition: Condition::read(node)?, by: each(node, "by", string)? })
    }
}

impl AntiAffinity {
    fn read(node: &Node) -> Result<Self> {
        Ok(Self {
            pods: OwnPods::read(node, &["required", "topologyKey", "weight"])?,
            required: Expression::read_key(node, "required")?,
            topology_key: Expression::read_key(node, "topologyKey")?,
            weight: node.optional("weight", Node::int)?.unwrap_or(100),
        })
    }
}

impl BudgetMapping {
    fn read(node: &Node) -> Result<Self> {
        Ok(Self {
            pods: OwnPods::read(node, &["kind", "name", "spec", "help"])?,
            kind: node.optional("kind", string)?,
            name: Expression::read_key(node, "name")?,
            spec: Expression::read(node.require("spec")?)?,
            help: node.optional("help", string)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_mapping_parses() {
        for text in BUILT_IN {
            assert!(!parse(text).unwrap().is_empty());
        }
    }
}
