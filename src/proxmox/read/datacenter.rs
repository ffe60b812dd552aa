//! `datacenter.cfg`, of which only the `crs` line bears on placement.

use super::Reading;
use super::values::{Invalid, word};
use crate::proxmox::declared::{Misreading, Scheduler, Scheduling, Text};
use crate::words;

pub fn read(reading: &mut Reading) {
    for value in reading.file.text().lines().filter_map(|line| line.strip_prefix("crs:")) {
        match scheduling(value.trim()) {
            Ok(scheduling) => reading.declared.scheduling = scheduling,
            Err(invalid) => reading.declared.misreadings.push(Misreading {
                subject: "crs".to_owned(),
                message: format!("Proxmox cannot read `crs: {}`", words::excerpt(value.trim())),
                label: Text::new(invalid.what, reading.file.span_of(invalid.part)),
                consequence: Some("The answers here assume the basic scheduler.".to_owned()),
                help: invalid.help,
            }),
        }
    }
}

/// Other options tune rebalancing, and new versions add more, so they are passed over.
fn scheduling(options: &str) -> Result<Scheduling, Invalid<'_>> {
    let switch = |value| {
        let on = ["1", "yes", "on", "true"].map(|it| (it, true));
        word(value, &[on, ["0", "no", "off", "false"].map(|it| (it, false))].concat())
    };
    let mut scheduling = Scheduling::default();
    for (key, value) in options.split(',').filter_map(|option| option.trim().split_once('=')) {
        match key {
            "ha" => scheduling.scheduler = word(value, &Scheduler::WORDS)?,
            "ha-rebalance-on-start" => scheduling.rebalance_on_start = switch(value)?,
            "ha-auto-rebalance" => scheduling.auto_rebalance = switch(value)?,
            _ => {}
        }
    }
    Ok(scheduling)
}
