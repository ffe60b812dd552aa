//! Jobs and CronJobs.

use std::sync::Arc;

use super::Template;
use crate::meta::{Metadata, Object};

/// It is a workload only while a dump shows pods of it. Otherwise it takes no capacity.
#[derive(Clone, Debug)]
pub struct Job {
    pub meta: Metadata,
    pub template: Arc<Template>,
    /// How many pods it runs at once: none while it is suspended, or once it has finished.
    pub wanted: u32,
}

impl Object for Job {}
