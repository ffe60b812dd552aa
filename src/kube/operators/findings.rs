//! Aims findings and fixes about an operator's objects at the custom resource that they come from.

use crate::edit::{Edit, Fix, KeyPath, Operation, Step, Target};
use crate::finding::Finding;
use crate::kube::model::{Objects, Operated};
use rustc_hash::FxHashMap;

/// Top-level keys that code adds to a custom resource, and that are not in its text.
const ADDED_KEYS: [&str; 3] = ["computed", "kafka", "settings"];

/// What operators make, by id.
pub struct OperatedObjects<'a>(FxHashMap<String, &'a Operated>);

impl<'a> OperatedObjects<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        let all = objects.operated.names().zip(objects.operated.iter());
        Self(all.map(|(name, operated)| (name.to_string(), &**operated)).collect())
    }

    /// The same fix in the fields of the custom resource. `None` if the operator has no such field.
    pub fn translate(&self, fix: Fix) -> Option<Fix> {
        Some(Fix { edits: self.translate_edits(&fix.edits)?, ..fix })
    }

    pub fn translate_edits(&self, edits: &[Edit]) -> Option<Vec<Edit>> {
        edits.iter().map(|edit| self.translate_edit(edit.clone())).collect()
    }

    fn translate_edit(&self, edit: Edit) -> Option<Edit> {
        let Some(operated) = self.0.get(&edit.target.id) else { return Some(edit) };
        let target = Target::object(&operated.resource.value, operated.resource.span);
        Some(match edit.operation {
            Operation::AddObject(_) | Operation::AddSection { .. } => Edit { target, ..edit },
            Operation::MoveTo(to) => {
                target.move_key(written(operated, &edit.path)?, written(operated, &to)?)
            }
            operation => Edit { target, path: written(operated, &edit.path)?, operation },
        })
    }

    /// The custom resource becomes a subject too, so that an ignore on it applies.
    pub fn aim(&self, mut finding: Finding) -> Finding {
        for subject in finding.subjects.clone() {
            let Some(operated) = self.0.get(&subject) else { continue };
            let resource = operated.resource.to_string();
            if !finding.subjects.contains(&resource) {
                finding = finding
                    .detail(format!("An operator makes {subject} from {resource}."))
                    .subject(resource);
            }
        }
        finding.fix = finding.fix.and_then(|fix| self.translate(fix));
        finding
    }
}

fn written(operated: &Operated, path: &KeyPath) -> Option<KeyPath> {
    let (rest, field) = (operated.sources.iter())
        .find_map(|(keys, field)| Some((path.steps().strip_prefix(keys.steps())?, field)))?;
    let is_added =
        matches!(field.steps().first(), Some(Step::Key(key)) if ADDED_KEYS.contains(&key.as_str()));
    (!is_added).then(|| field.steps().iter().chain(rest).cloned().collect())
}
