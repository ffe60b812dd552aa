//! The JSON schemas must keep up with the readers. `.ci/adoption` validates the fixtures with them.

use serde_json::{Value, json};

use crate::run::{repository, run};

fn schema(file: &str) -> Value {
    run(repository(), &format!("schema {file}")).json()
}

#[test]
fn the_schema_has_every_key_of_the_configuration() {
    let reader = std::fs::read_to_string(repository().join("src/workspace/config.rs")).unwrap();
    let table = reader.split("const KEYS").nth(1).unwrap().split("\n];").next().unwrap();
    let rows = table.split("\n    (").skip(1);
    let keys: Vec<_> = rows.map(|row| row.split('"').nth(1).unwrap()).collect();
    assert!(keys.contains(&"ignore"), "{keys:?}");
    let schema = schema("config");
    assert_eq!(schema["additionalProperties"], false);
    for key in keys {
        assert!(schema["properties"][key].is_object(), "add `{key}` to report/schema/config.rs");
    }
}

#[test]
fn a_scenario_may_name_every_kind_of_tie() {
    let kinds = &schema("scenario")["definitions"]["Tie"]["enum"];
    assert_eq!(*kinds, json!(["node", "order", "victim", "turn"]));
}
