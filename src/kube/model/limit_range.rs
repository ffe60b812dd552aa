//! LimitRange: the defaults and bounds for requests and limits in a namespace.

use super::containers::{Containers, ResourceList, Side};
use super::refusal::{Bound, LimitViolation};
use super::resources::Amount;
use crate::meta::{Located, Metadata, Object, Text};

#[derive(Clone, Debug)]
pub struct LimitRange {
    pub meta: Metadata,
    /// Those of the types `Container` and `Pod`.
    pub items: Vec<LimitItem>,
}

impl Object for LimitRange {}

/// With the API server's defaults filled in.
#[derive(Clone, Debug)]
pub struct LimitItem {
    pub for_whole_pod: bool,
    pub min: ResourceList,
    pub max: ResourceList,
    pub default_limits: ResourceList,
    pub default_requests: ResourceList,
    /// `maxLimitRequestRatio`, in thousandths.
    pub max_ratio: ResourceList,
}

/// The request or limit that a container, or a whole pod, has for a resource.
type Lookup<'a> = &'a dyn Fn(Side, &str) -> Option<Located<Amount>>;

impl LimitRange {
    pub fn apply_defaults(&self, containers: &mut Containers) {
        for item in self.items.iter().rev().filter(|item| !item.for_whole_pod) {
            for container in &mut containers.list {
                container.resources.limits.fill_in(&item.default_limits);
                container.resources.requests.fill_in(&item.default_requests);
            }
        }
    }

    /// The first rule that containers with the defaults break.
    pub fn violation(&self, containers: &Containers) -> Option<LimitViolation> {
        self.items.iter().find_map(|item| {
            if item.for_whole_pod {
                return self.check(item, None, &|side, name| containers.total(side, name));
            }
            containers.list.iter().find_map(|it| {
                self.check(item, Some(&it.name), &|side, name| it.resources.side(side).get(name))
            })
        })
    }

    fn check(
        &self,
        item: &LimitItem,
        container: Option<&Located<Text>>,
        lookup: Lookup,
    ) -> Option<LimitViolation> {
        let rules = [
            (Bound::DefaultLimit, &item.default_limits),
            (Bound::Min, &item.min),
            (Bound::Max, &item.max),
            (Bound::Ratio, &item.max_ratio),
        ];
        rules.into_iter().find_map(|(bound, list)| {
            list.iter().find_map(|(resource, allowed)| {
                let [request, limit] =
                    [Side::Request, Side::Limit].map(|side| lookup(side, resource).map(|it| *it));
                let side = side_at_fault(bound, allowed.value, request, limit)?;
                Some(LimitViolation {
                    range: self.meta.name.clone(),
                    container: container.cloned(),
                    resource: resource.clone(),
                    side,
                    value: lookup(side, resource).filter(|it| bound != Bound::Ratio || **it > 0),
                    bound,
                    allowed,
                })
            })
        })
    }
}

fn side_at_fault(
    bound: Bound,
    allowed: Amount,
    request: Option<Amount>,
    limit: Option<Amount>,
) -> Option<Side> {
    let above = |value: Option<Amount>| value.is_some_and(|value| value > allowed);
    let (bad_request, bad_limit) = match bound {
        Bound::DefaultLimit => (limit == Some(allowed) && above(request), false),
        Bound::Min => (request.is_none_or(|it| it < allowed), limit.is_some_and(|it| it < allowed)),
        Bound::Max => (above(request), limit.is_none() || above(limit)),
        Bound::Ratio => {
            let (request, limit) = (request.unwrap_or(0), limit.unwrap_or(0));
            (request == 0, limit == 0 || limit * 1000 > allowed.saturating_mul(request))
        }
    };
    bad_request.then_some(Side::Request).or(bad_limit.then_some(Side::Limit))
}
