//! Notes about Flagger, Argo Rollouts and admission webhooks.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeliveryNote {
    AnalysisPasses,
    WebhookByUrl,
    Suspended,
    WrongHashKey,
    TargetKeepsPods,
    PromotionResetsReplicas,
    AutoscalerOnReferencedWorkload,
    ReferencedWorkloadStays,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeliveryReason {
    /// With the labels that Flagger looks for.
    NoSelectorLabel(Vec<String>),
    TargetNotInInput,
    WorkloadRefNotInInput,
    AutoscalerNotInInput,
    UnknownField(String),
    StepPlugin,
    Aborted,
    RollbackWindow,
    BackendsNotInInput,
    MatchConditions,
    NamespaceLabelsUnknown,
}
