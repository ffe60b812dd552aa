//! Reads what a pod's containers add up to: requests, host ports and images.

use super::choice;
use crate::kube::model::{Amount, HostPort, PodSpec, Protocol, Requests, Resources};
use crate::meta::{Interner, Located, Quantity, Text};
use crate::source::{InputError, Node, Result, Span, Value};

/// What `NodeResourcesFit` scores a container as if it requests no CPU, or no memory.
const SCORED_CPU: Amount = 100;
const SCORED_MEMORY: Amount = 200 << 20;

const PROTOCOLS: [(&str, Protocol); 3] =
    [("TCP", Protocol::Tcp), ("UDP", Protocol::Udp), ("SCTP", Protocol::Sctp)];

/// One entry of a mapping from resource names to quantities.
pub fn amount(entry: &Node) -> Result<Amount> {
    if matches!(entry.value(), Value::Null) {
        return Ok(0);
    }
    let quantity = Quantity::read(entry)?;
    if quantity.is_negative() {
        return Err(entry.error(format!("`{}` must not be negative", entry.key())));
    }
    Ok(Resources::amount(entry.key(), quantity))
}

pub fn resources(node: &Node) -> Result<Resources> {
    let mut resources = Resources::default();
    for entry in node.entries()? {
        resources.set(entry.key(), amount(entry)?);
    }
    Ok(resources)
}

/// One line of `requests`, or of `limits` where that stands for the request.
struct Request<'a> {
    name: &'a str,
    amount: Amount,
    span: Span,
    from_limit: bool,
}

fn requests<'a>(holder: &'a Node) -> Result<Vec<Request<'a>>> {
    let Some(resources) = holder.field("resources")? else { return Ok(Vec::new()) };
    let request = |entry: &'a Node, from_limit| {
        Ok(Request { name: entry.key(), amount: amount(entry)?, span: entry.span(), from_limit })
    };
    let mut all = resources
        .entries_of("requests")?
        .iter()
        .map(|entry| request(entry, false))
        .collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|request| request.name);
    let written = all.len();
    for entry in resources.entries_of("limits")? {
        let limit = request(entry, true)?;
        match all[..written].binary_search_by_key(&limit.name, |request| request.name) {
            Ok(at) if all[at].amount > limit.amount => {
                let message = format!(
                    "the request for `{}` is above its limit of {}",
                    limit.name,
                    Resources::format(limit.name, limit.amount)
                );
                return Err(InputError::at(all[at].span, message));
            }
            Ok(_) => {}
            Err(_) => all.push(limit),
        }
    }
    Ok(all)
}

/// The most that the containers need at any one time.
#[derive(Default)]
struct Peak {
    /// The containers and sidecars so far.
    running: Resources,
    while_starting: Resources,
}

impl Peak {
    /// Init containers come first, in order.
    fn add(&mut self, mut own: Resources, keeps_running: bool) {
        own.add(&self.running, 1);
        if keeps_running { self.running = own } else { self.while_starting.raise_to(&own) }
    }

    fn total(mut self) -> Resources {
        self.running.raise_to(&self.while_starting);
        self.running
    }
}

/// Fills in the requests, host ports and images of `pod`.
pub fn read(spec: &Node, pod: &mut PodSpec, texts: &mut Interner) -> Result<()> {
    let containers = spec.require("containers")?;
    if containers.items()?.is_empty() {
        return Err(containers.error("a pod needs at least one container"));
    }
    let init = spec.items_of("initContainers")?.iter().map(|container| (container, true));
    let (mut real, mut scored, mut all) = (Peak::default(), Peak::default(), Vec::new());
    for (container, is_init) in
        init.chain(containers.items()?.iter().map(|container| (container, false)))
    {
        let keeps_running =
            !is_init || container.optional("restartPolicy", Node::str)? == Some("Always");
        let own = requests(container)?;
        let (mut amounts, mut scored_amounts) = (Resources::default(), Resources::default());
        (scored_amounts.cpu, scored_amounts.memory) = (SCORED_CPU, SCORED_MEMORY);
        for request in &own {
            amounts.set(request.name, request.amount);
            scored_amounts.set(request.name, request.amount);
        }
        real.add(amounts, keeps_running);
        scored.add(scored_amounts, keeps_running);
        all.extend(own);
        for port in container.items_of("ports")? {
            pod.host_ports
                .extend(host_port(port, pod.host_network, texts)?.filter(|_| keeps_running));
        }
        pod.images.push(image(container.optional("image", Node::str)?.unwrap_or_default(), texts));
    }
    pod.images.shrink_to_fit();
    let (mut total, mut scored) = (real.total(), scored.total());
    // A request of the pod as a whole replaces its containers'. Its limit does only if they are silent.
    for request in requests(spec)? {
        if !request.from_limit || all.iter().all(|other| other.name != request.name) {
            total.set(request.name, request.amount);
            scored.set(request.name, request.amount);
            all.push(request);
        }
    }
    all.sort_by_key(|request| (request.name, -request.amount));
    all.dedup_by_key(|request| request.name);
    let sources =
        all.iter().map(|request| Located::new(texts.text(request.name), request.span)).collect();
    pod.requests = Requests { total, scored: (scored.cpu, scored.memory), sources };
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
