//! Output for a person at a terminal. Its bytes do not depend on the terminal's size.

mod cluster;
mod diagnostic;
mod diff;
mod excerpt;
mod explain;
mod fixing;
mod impact;
mod lint;
mod page;
mod rules;
mod simulate;
mod size;
mod verify;
mod visible;
mod why;

pub use diff::diff;
pub use explain::{check_list, explain};
pub use fixing::fixing;
pub use impact::impact;
pub use lint::{errors, lint, lint_summary};
pub use page::{Look, notes};
pub use rules::rules;
pub use simulate::simulate;
pub use size::size;
pub use verify::verify;
pub use why::why;
