//! Notes about Flagger, Argo Rollouts and admission webhooks.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeliveryNote {}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeliveryReason {}
