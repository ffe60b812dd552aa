//! Reads what a pod's containers add up to: requests, host ports and images.

use rustc_hash::FxHashSet;

use super::choice;
use crate::kube::model::{
    Amount, Container, HostPort, InvalidField, PodSpec, Protocol, ResourceList,
    ResourceRequirements, Resources, Side,
};
use crate::meta::{Interner, Located, Quantity, Text};
use crate::source::{InputError, Node, Result, Value};

const PROTOCOLS: [(&str, Protocol); 3] =
    [("TCP", Protocol::Tcp), ("UDP", Protocol::Udp), ("SCTP", Protocol::Sctp)];

/// One entry of a mapping from resource names to quantities.
pub fn amount(entry: &Node) -> Result<Amount> {
    if matches!(entry.value(), Value::Null) {
        return Ok(0);
    }
    Ok(Resources::amount(entry.key(), Quantity::read_non_negative(entry)?))
}

pub fn resources(node: &Node) -> Result<Resources> {
    let mut resources = Resources::default();
    for entry in node.entries()? {
        resources.set(entry.key(), amount(entry)?);
    }
    Ok(resources)
}

pub fn resource_list(parent: &Node, key: &str, texts: &mut Interner) -> Result<ResourceList> {
    let mut list = ResourceList::default();
    for entry in parent.entries_of(key)? {
        list.set(&texts.text(entry.key()), Located::read(entry, amount)?);
    }
    Ok(list)
}

/// As written.
fn requirements(holder: &Node, texts: &mut Interner) -> Result<ResourceRequirements> {
    let Some(node) = holder.field("resources")? else { return Ok(ResourceRequirements::default()) };
    let (requests, limits) =
        (resource_list(node, "requests", texts)?, resource_list(node, "limits", texts)?);
    for (name, limit) in limits.iter() {
        if let Some(request) = requests.get(name).filter(|request| request.value > limit.value) {
            let limit = Resources::format(name, limit.value);
            return Err(InputError::at(
                request.span,
                format!("the request for `{name}` is above its limit of {limit}"),
            ));
        }
    }
    Ok(ResourceRequirements { requests, limits })
}

/// Fills in the requests, limits, host ports and images of `pod`.
pub fn read(spec: &Node, pod: &mut PodSpec, texts: &mut Interner) -> Result<()> {
    let containers = spec.require("containers")?;
    if containers.items()?.is_empty() {
        return Err(containers.error("a pod needs at least one container"));
    }
    let (init, main) = (spec.items_of("initContainers")?, containers.items()?);
    pod.containers.list.reserve_exact(init.len() + main.len());
    pod.images.reserve_exact(init.len() + main.len());
    let mut used_ports = FxHashSet::default();
    for (at, container) in init.iter().chain(main).enumerate() {
        let is_init = at < init.len();
        let keeps_running =
            !is_init || container.optional("restartPolicy", Node::str)? == Some("Always");
        let mut resources = requirements(container, texts)?;
        resources.requests.fill_in(&resources.limits);
        let name = texts
            .optional(container, "name")?
            .unwrap_or_else(|| Located::new(Text::default(), container.span()));
        pod.containers.list.push(Container { name, keeps_running, resources });
        for node in container.items_of("ports")? {
            let Some(port) = host_port(node, pod.host_network, texts)? else { continue };
            let address = node.optional("hostIP", Node::str)?.unwrap_or_default();
            if !is_init && !used_ports.insert((port.port, port.protocol, address)) {
                pod.invalid = Some(port.with(InvalidField::HostPortTwice(port.port)));
            } else if pod.host_network
                && node
                    .optional("containerPort", Node::int)?
                    .is_some_and(|own: u16| own != port.port)
            {
                pod.invalid = Some(port.with(InvalidField::HostPortDiffers));
            }
            pod.host_ports.extend(keeps_running.then_some(port));
        }
        pod.images.push(image(container.optional("image", Node::str)?.unwrap_or_default(), texts));
    }
    let mut pod_level = requirements(spec, texts)?;
    // The pod's limit stands for its request only if no container has one.
    let mut limits = pod_level.limits.clone();
    limits.retain(|name| pod.containers.sum(Side::Request, name).is_none());
    pod_level.requests.fill_in(&limits);
    pod.containers.pod_level = pod_level;
    pod.requests = pod.containers.requests();
    Ok(())
}

/// While a pod is resized, a container holds the larger of its new request and the one that it runs with.
pub fn add_resize(
    status: &Node,
    is_infeasible: bool,
    pod: &mut PodSpec,
    texts: &mut Interner,
) -> Result<()> {
    let mut changed = false;
    for reported in status
        .items_of("containerStatuses")?
        .iter()
        .chain(status.items_of("initContainerStatuses")?)
    {
        let name = reported.optional("name", Node::str)?;
        let own = pod
            .containers
            .list
            .iter_mut()
            .find(|it| it.keeps_running && Some(&*it.name.value) == name);
        let (Some(own), Some(actual)) = (own, reported.field("resources")?) else { continue };
        for (resource, actual) in resource_list(actual, "requests", texts)?.iter() {
            let wanted = own.resources.requests.get(resource).map_or(0, |wanted| wanted.value);
            if actual.value > wanted || is_infeasible && actual.value < wanted {
                own.resources.requests.set(resource, actual);
                changed = true;
            }
        }
    }
    if changed {
        pod.requests = pod.containers.requests();
    }
    Ok(())
}

fn host_port(
    node: &Node,
    host_network: bool,
    texts: &mut Interner,
) -> Result<Option<Located<HostPort>>> {
    let number =
        |key| Ok(Located::optional(node, key, Node::int::<u16>)?.filter(|port| port.value != 0));
    let port = match number("hostPort")? {
        None if host_network => number("containerPort")?,
        written => written,
    };
    let Some(port) = port else { return Ok(None) };
    Ok(Some(
        port.with(HostPort {
            port: port.value,
            protocol: choice(node, "protocol", &PROTOCOLS)?
                .map_or(Protocol::Tcp, |written| written.value),
            address: texts
                .optional(node, "hostIP")?
                .map(|address| address.value)
                .filter(|address| &**address != "0.0.0.0"),
        }),
    ))
}

fn image(name: &str, texts: &mut Interner) -> Text {
    let tagged = name.rfind(':') > name.rfind('/');
    if tagged { texts.text(name) } else { texts.text(&format!("{name}:latest")) }
}
