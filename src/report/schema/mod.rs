//! The JSON schemas of our own files, for editors. They are derived from the types here, whose doc
//! comments become the descriptions. Tests compare their keys with those that the readers take.

// The types describe files and are never built: the readers need spans, which serde does not give.
#![expect(dead_code)]

mod baseline;
mod config;
mod operators;
mod plan;
mod pools;
mod scenario;

use itertools::Itertools;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::json::to_text;
use crate::finding::Catalogue;

pub fn baseline() -> String {
    to_text(&derive::<baseline::Baseline>())
}

/// The codes are filled in here, so that a new check needs no change to the schema.
pub fn config(catalogue: &Catalogue) -> String {
    let mut schema = derive::<config::Config>();
    let codes = catalogue.entries().iter().map(|entry| entry.code).collect_vec();
    schema["definitions"]["Code"]["enum"] = codes.into();
    to_text(&schema)
}

pub fn plan() -> String {
    to_text(&derive::<plan::Plan>())
}

pub fn pools() -> String {
    to_text(&derive::<pools::NodePools>())
}

pub fn scenario() -> String {
    to_text(&derive::<scenario::Scenario>())
}

/// The words that a reader accepts, from the table that it uses.
fn words<T>(table: &[(&'static str, T)]) -> Vec<&'static str> {
    table.iter().map(|(word, _)| *word).collect()
}

fn derive<T: JsonSchema>() -> Value {
    // Formats such as `uint32` are Rust's, and strict validators refuse them.
    let without_format = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format")));
    let settings = SchemaSettings::draft07().with_transform(without_format);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}
