//! `datacenter.cfg`, of which the lines `crs` and `ha` bear on placement. Proxmox drops the whole
//! line if one of its options is unknown or wrong.

use super::reading::Reading;
use super::values::{Invalid, count, switch, word};
use crate::proxmox::declared::{
    Misreading, RebalanceMethod, Scheduler, Scheduling, ShutdownPolicy, Text,
};
use crate::words;

type SetOption<T> = for<'a> fn(&mut T, &'a str) -> Result<(), Invalid<'a>>;

const CRS: [(&str, SetOption<Scheduling>); 7] = [
    ("ha", |crs, it| word(it, &Scheduler::WORDS).map(|it| crs.scheduler = it)),
    ("ha-rebalance-on-start", |crs, it| switch(it).map(|it| crs.rebalance_on_start = it)),
    ("ha-auto-rebalance", |crs, it| switch(it).map(|it| crs.auto_rebalance.enabled = it)),
    ("ha-auto-rebalance-threshold", |crs, it| {
        percent(it).map(|it| crs.auto_rebalance.threshold = it)
    }),
    ("ha-auto-rebalance-margin", |crs, it| percent(it).map(|it| crs.auto_rebalance.margin = it)),
    ("ha-auto-rebalance-hold-duration", |crs, it| {
        count(it).map(|it| crs.auto_rebalance.hold_rounds = it)
    }),
    ("ha-auto-rebalance-method", |crs, it| {
        word(it, &RebalanceMethod::WORDS).map(|it| crs.auto_rebalance.method = it)
    }),
];

const HA: [(&str, SetOption<ShutdownPolicy>); 1] =
    [("shutdown_policy", |policy, it| word(it, &ShutdownPolicy::WORDS).map(|it| *policy = it))];

pub fn read(reading: &mut Reading) {
    reading.declared.has_datacenter = true;
    if let Some(scheduling) = line(reading, "crs", &CRS, "It uses the basic scheduler.") {
        reading.declared.scheduling = scheduling;
    }
    if let Some(policy) = line(reading, "ha", &HA, "It uses the shutdown policy `conditional`.") {
        reading.declared.shutdown_policy = policy;
    }
}

/// The last line with this key counts.
fn line<T: Default>(
    reading: &mut Reading,
    key: &str,
    known: &[(&str, SetOption<T>)],
    otherwise: &str,
) -> Option<T> {
    for (written, _) in reading.content.lines().filter_map(|it| it.split_once(':')) {
        if written != key && written.trim().eq_ignore_ascii_case(key) {
            reading.declared.misreadings.push(Misreading {
                subject: key.to_owned(),
                message: format!("Proxmox will discard this `{key}` line"),
                label: Text::new("an unknown key", reading.file.span_of(written)),
                consequence: None,
                fix: None,
                help: format!("write `{key}:` in lower case, at the start of the line"),
            });
        }
    }
    let mut values =
        reading.content.lines().filter_map(|it| it.strip_prefix(key)?.strip_prefix(':'));
    let value = values.next_back()?.trim();
    let read = options(value, known).map_err(|invalid| {
        reading.declared.misreadings.push(Misreading {
            subject: key.to_owned(),
            message: format!("Proxmox will discard `{key}: {}`", words::excerpt(value)),
            label: Text::new(invalid.what, reading.file.span_of(invalid.part)),
            consequence: Some(otherwise.to_owned()),
            fix: invalid.correction(key, reading.file),
            help: invalid.help,
        });
    });
    Some(read.unwrap_or_default())
}

fn options<'a, T: Default>(
    line: &'a str,
    known: &[(&str, SetOption<T>)],
) -> Result<T, Invalid<'a>> {
    let mut read = T::default();
    for option in line.split(',').map(str::trim).filter(|option| !option.is_empty()) {
        let no_value =
            || Invalid::new(option, "not `option=value`", format!("write `{}=...`", known[0].0));
        let (name, value) = option.split_once('=').ok_or_else(no_value)?;
        let set = word(name, known).map_err(|it| Invalid { what: "an unknown option", ..it })?;
        set(&mut read, value)?;
    }
    Ok(read)
}

fn percent(value: &str) -> Result<f64, Invalid<'_>> {
    let number = value.parse().ok().filter(|it: &f64| (0.0..=100.0).contains(it));
    let invalid = || Invalid::new(value, "not a percentage", "write a number from 0 to 100");
    number.map(|number| number / 100.0).ok_or_else(invalid)
}
