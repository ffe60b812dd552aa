//! Reads ResourceQuotas, LimitRanges and DeviceClasses.

use super::Context;
use super::containers::resource_list;
use crate::kube::model::{
    DeviceClass, LimitItem, LimitRange, Quota, QuotaLimit, ResourceList, Resources,
};
use crate::meta::{Interner, Located, Metadata, Operator, Quantity, Requirement};
use crate::source::{Node, Result};

const SCOPES: [(&str, ()); 7] = [
    ("BestEffort", ()),
    ("NotBestEffort", ()),
    ("Terminating", ()),
    ("NotTerminating", ()),
    ("PriorityClass", ()),
    ("CrossNamespacePodAffinity", ()),
    ("VolumeAttributesClass", ()),
];

pub fn quota(meta: Metadata, root: &Node, context: &mut Context) -> Result<Quota> {
    let mut quota = Quota { meta, limits: Vec::new(), scopes: Vec::new() };
    let (Some(spec), texts) = (root.field("spec")?, &mut context.texts) else { return Ok(quota) };
    for entry in spec.entries_of("hard")? {
        let Some((side, resource)) = QuotaLimit::measure(entry.key()) else { continue };
        let amount = |node| Ok(Resources::amount(resource, Quantity::read_non_negative(node)?));
        quota.limits.push(QuotaLimit {
            key: Located::new(texts.text(entry.key()), entry.span()),
            side,
            resource: texts.text(resource),
            hard: amount(entry)?,
            reported_use: root.at(&["status", "used", entry.key()]).map(amount).transpose()?,
        });
    }
    for name in spec.items_of("scopes")? {
        quota.scopes.push(scope(name, Operator::Exists, texts)?);
    }
    let selector = spec.optional("scopeSelector", |it| it.items_of("matchExpressions"))?;
    for item in selector.unwrap_or_default() {
        let operator = item.require("operator")?.one_of(Operator::FOR_OBJECTS)?;
        let mut values = texts.list(item, "values")?;
        values.sort();
        let scope = scope(item.require("scopeName")?, operator, texts)?;
        quota.scopes.push(Requirement { values, ..scope });
    }
    Ok(quota)
}

fn scope(name: &Node, operator: Operator, texts: &mut Interner) -> Result<Requirement> {
    name.one_of(&SCOPES)?;
    Ok(Requirement { key: texts.read(name)?.value, operator, values: Vec::new() })
}

pub fn limit_range(meta: Metadata, root: &Node, context: &mut Context) -> Result<LimitRange> {
    let mut items = Vec::new();
    for item in root.optional("spec", |spec| spec.items_of("limits"))?.unwrap_or_default() {
        if let kind @ ("Container" | "Pod") = item.require("type")?.str()? {
            items.push(limit_item(item, kind == "Pod", &mut context.texts)?);
        }
    }
    Ok(LimitRange { meta, items })
}

fn limit_item(node: &Node, for_whole_pod: bool, texts: &mut Interner) -> Result<LimitItem> {
    let mut item = LimitItem {
        for_whole_pod,
        min: resource_list(node, "min", texts)?,
        max: resource_list(node, "max", texts)?,
        default_limits: ResourceList::default(),
        default_requests: ResourceList::default(),
        max_ratio: ResourceList::default(),
    };
    for entry in node.entries_of("maxLimitRequestRatio")? {
        let ratio = Located::read(entry, |it| Ok(Quantity::read_non_negative(it)?.millis()))?;
        item.max_ratio.set(&texts.text(entry.key()), ratio);
    }
    if !for_whole_pod {
        item.default_limits = resource_list(node, "default", texts)?;
        item.default_limits.fill_in(&item.max);
        item.default_requests = resource_list(node, "defaultRequest", texts)?;
        item.default_requests.fill_in(&item.default_limits);
        item.default_requests.fill_in(&item.min);
    }
    Ok(item)
}

pub fn device_class(_: Metadata, root: &Node, context: &mut Context) -> Result<DeviceClass> {
    let name =
        root.optional("spec", |spec| context.texts.optional(spec, "extendedResourceName"))?;
    Ok(DeviceClass { resource: name.flatten().map(|name| name.value) })
}
