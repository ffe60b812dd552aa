//! Reads `--nodes`, `--zones`, `--node-size` and `--namespace`, which the configuration file has too.

use itertools::Itertools;

use crate::meta::Quantity;
use crate::source::limits;
use crate::words;

#[derive(Clone)]
pub struct NodeNames(pub Vec<String>);

/// Each resource's amount, in thousandths.
#[derive(Clone, Default)]
pub struct NodeSize(pub Vec<(String, i128)>);

/// `3`, or `node1,node2,node3`.
pub fn parse_names(text: &str) -> Result<NodeNames, String> {
    let too_many = || limits::passed("the number of nodes", limits::NODES).message;
    let digits = text.trim().strip_prefix('-').unwrap_or(text.trim());
    let names = if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let count = text.trim().parse::<i64>().ok().filter(|&count| count <= limits::NODES as i64);
        (1..=count.ok_or_else(too_many)?).map(|index| format!("node{index}")).collect()
    } else {
        let names = text.split(|c: char| c == ',' || c.is_whitespace());
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect_vec()
    };
    if let Some(name) = names.iter().find(|name| !is_host_name(name)) {
        return Err(format!(
            "no node can be named `{}`; give a number, or host names with commas between",
            words::excerpt(name)
        ));
    }
    match names.iter().duplicates().next() {
        Some(name) => Err(format!("the node `{}` is named twice", words::excerpt(name))),
        None if names.is_empty() => Err("there must be at least one node".to_owned()),
        None if names.len() > limits::NODES => Err(too_many()),
        None => Ok(NodeNames(names)),
    }
}

fn is_host_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_dns_label)
}

fn is_dns_label(label: &str) -> bool {
    label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !(label.is_empty() || label.starts_with('-') || label.ends_with('-'))
}

pub fn parse_namespace(name: &str) -> Result<String, String> {
    if is_dns_label(name) && name.len() <= 63 && name == name.to_lowercase() {
        return Ok(name.to_owned());
    }
    Err("a namespace has up to 63 lower-case letters, digits and dashes".to_owned())
}

pub fn parse_zones(text: &str) -> Result<usize, String> {
    let zones = text.parse().ok().filter(|&zones| zones > 0);
    zones.ok_or_else(|| "the number of zones must be a whole number from 1".to_owned())
}

pub fn parse_ratio(text: &str) -> Result<f64, String> {
    let ratio = text.parse().ok().filter(|&ratio: &f64| ratio > 0.0 && ratio.is_finite());
    ratio.ok_or_else(|| "the ratio must be a number above 0, such as 1.5".to_owned())
}

/// `cpu=4,memory=16Gi`
pub fn parse_size(text: &str) -> Result<NodeSize, String> {
    let amount = |pair: &str| {
        let (resource, amount) = pair.split_once('=').ok_or("write it as cpu=4,memory=16Gi")?;
        parse_amount(resource.trim(), amount.trim())
    };
    text.split(',').map(amount).try_collect().map(NodeSize)
}

pub fn parse_amount(resource: &str, amount: &str) -> Result<(String, i128), String> {
    const STANDARD: [&str; 4] = ["cpu", "memory", "pods", "ephemeral-storage"];
    let is_extended = resource.contains('/') || resource.starts_with("hugepages-");
    if !STANDARD.contains(&resource) && !is_extended {
        let help = words::suggest(resource, STANDARD);
        return Err(format!("there is no resource `{}`; {help}", words::excerpt(resource)));
    }
    let thousandths = Quantity::parse(amount).map(Quantity::millis);
    let wrong = || format!("`{}` is no amount, as 4, 500m and 16Gi are", words::excerpt(amount));
    Ok((resource.to_owned(), thousandths.filter(|amount| *amount >= 0).ok_or_else(wrong)?))
}
