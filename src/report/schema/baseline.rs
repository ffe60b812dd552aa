//! What `lint --write-baseline` writes.

use schemars::JsonSchema;

#[derive(JsonSchema)]
#[schemars(title = "ha-rules baseline", deny_unknown_fields)]
pub struct Baseline {
    #[schemars(rename = "$schema")]
    schema: Option<String>,
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    version: u32,
    findings: Vec<Finding>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Finding {
    code: String,
    subjects: Option<Vec<String>>,
    severity: Severity,
    #[schemars(extend("default" = 1))]
    count: Option<u32>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}
