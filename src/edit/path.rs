//! The way from an object's root to one of its values.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(String),
    /// A list item by its place, from 0.
    Index(usize),
    /// The one list item that has the text `value` under the keys `field`.
    Item {
        field: Vec<String>,
        value: String,
    },
}

/// `KeyPath::from("spec.template.spec.containers").item("name", "api").keys("resources.requests")`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyPath(pub(super) Vec<Step>);

impl KeyPath {
    /// One key, which may have dots in it, as a label does.
    pub fn key(self, key: impl Into<String>) -> Self {
        self.then(Step::Key(key.into()))
    }

    /// Several keys, with dots between them.
    pub fn keys(self, dotted: &str) -> Self {
        dotted.split('.').filter(|key| !key.is_empty()).fold(self, Self::key)
    }

    pub fn index(self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    /// `field` may be several keys: `podAffinityTerm.topologyKey`.
    pub fn item(self, field: &str, value: impl Into<String>) -> Self {
        let field = field.split('.').map(str::to_owned).collect();
        self.then(Step::Item { field, value: value.into() })
    }

    pub fn join(mut self, rest: impl Into<KeyPath>) -> Self {
        self.0.extend(rest.into().0);
        self
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }
}

impl From<&str> for KeyPath {
    fn from(dotted: &str) -> Self {
        Self::default().keys(dotted)
    }
}

impl FromIterator<Step> for KeyPath {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl From<&KeyPath> for KeyPath {
    fn from(path: &KeyPath) -> Self {
        path.clone()
    }
}

/// `spec.containers[name=api].ports[0]`
impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(place, step)| match step {
            Step::Key(key) => write!(f, "{}{key}", if place == 0 { "" } else { "." }),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Item { field, value } => write!(f, "[{}={value}]", field.join(".")),
        })
    }
}
