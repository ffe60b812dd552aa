//! The findings, grades and verdict of input that has been read, for every command that needs them.

use super::simulate::{no_nodes, replay};
use super::unchecked;
use crate::finding::{Notes, VerifyNote};
use crate::progress::Task;
use crate::sim::{Keep, LookupError, Outcome};
use crate::source::{Result, Sources};
use crate::triage::{Triage, Triaged};
use crate::verify::impact::{Grid, Impact};
use crate::verify::{PlatformResult, Progress, Question, Verification};
use crate::workspace::{self, Config, Environment, Workspace};

/// Worded and in reading order, with the levels and ignores applied. A platform that cannot be
/// judged adds to the errors of `input`.
pub fn findings(
    input: &mut Workspace,
    config: &Config,
    sources: &Sources,
    notes: &mut Notes,
) -> Triaged {
    let mut findings = input.lint(sources, notes);
    crate::report::word_diagnoses(&mut findings);
    let (ignores, catalogue) =
        (&[&config.ignores[..], &input.ignores].concat(), &workspace::catalogue());
    Triage { levels: &config.levels, ignores, catalogue, sources }.apply(findings, notes)
}

/// Each environment alone. It is an error if no service can be graded.
pub fn impact(
    environments: &[Environment],
    question: &Question,
    sources: &Sources,
    all_notes: &mut Notes,
) -> Result<Impact> {
    let (mut all, mut lacks_nodes) = (Vec::new(), false);
    for environment in environments {
        let mut notes = environment.notes.clone();
        let own = grids(environment, question, sources, &mut notes)?;
        let mut with_workloads =
            environment.platforms.iter().filter(|it| it.checked().workloads > 0);
        lacks_nodes |= with_workloads.any(|it| own.iter().all(|grid| grid.platform != it.kind()));
        all.extend(own);
        all_notes.extend_in(environment.name.as_ref(), &notes);
    }
    all.retain(|grid| grid.rows.len() + grid.unmanaged.len() + grid.ignored.len() > 0);
    match (all.is_empty(), lacks_nodes) {
        (true, true) => Err(no_nodes(environments.iter().flat_map(|it| it.notes.unchecked()))),
        (true, false) => Err(unchecked::nothing_to_judge("grade", all_notes)),
        (false, _) => Ok(Impact { grids: all }),
    }
}

/// One for each platform that has nodes. `notes` starts as a copy of the environment's own.
pub fn grids(
    environment: &Environment,
    question: &Question,
    sources: &Sources,
    notes: &mut Notes,
) -> Result<Vec<Grid>> {
    let task = Task::new("Grading");
    let watcher = |Progress { stage, steps, budget }| {
        task.say(format_args!("{stage}: {steps} of {budget}"));
    };
    let mut grids = Vec::new();
    for platform in &environment.platforms {
        grids.extend(platform.impact(sources, question, &watcher, notes)?);
    }
    for grid in &mut grids {
        grid.environment.clone_from(&environment.name);
        sources.point_at_repository(grid.spans_mut());
    }
    Ok(grids)
}

/// Each environment alone. It is an error if there is nothing to verify.
pub fn verification(
    environments: &[Environment],
    question: Question,
    sources: &Sources,
    all_notes: &mut Notes,
) -> Result<Verification> {
    let (mut claims, mut has_workloads) = (Vec::new(), false);
    for environment in environments {
        let mut notes = environment.notes.clone();
        if notes.checked.is_some_and(|checked| checked.workloads > 0) || !question.events.is_empty()
        {
            has_workloads = true;
            let results = verify(sources, environment, &question, &mut notes)?;
            claims.extend(results.into_iter().map(|it| locate(it, environment, sources)));
        }
        notes.refuse_guesses();
        all_notes.extend_in(environment.name.as_ref(), &notes);
    }
    if !has_workloads {
        return Err(unchecked::nothing_to_judge("verify", all_notes));
    } else if claims.is_empty() {
        return Err(no_nodes(environments.iter().flat_map(|it| it.notes.unchecked())));
    }
    let is_partial = all_notes.unchecked().next().is_some();
    claims.iter_mut().for_each(|claim| claim.is_partial = is_partial);
    Ok(Verification { question, claims })
}

/// Names the environment, and points from rendered text to the repository.
fn locate(
    mut result: PlatformResult,
    environment: &Environment,
    sources: &Sources,
) -> PlatformResult {
    result.environment.clone_from(&environment.name);
    result.counterexamples.iter_mut().for_each(|it| it.environment.clone_from(&environment.name));
    let losses = result.counterexamples.iter_mut().flat_map(|example| &mut example.losses);
    let causes = losses.flat_map(|loss| loss.cause.spans_mut());
    sources
        .point_at_repository(causes.chain(result.remedies.iter_mut().flat_map(|it| &mut it.place)));
    result
}

fn verify(
    sources: &Sources,
    input: &Environment,
    question: &Question,
    notes: &mut Notes,
) -> Result<Vec<PlatformResult>> {
    check_events(input, question, notes)?;
    let task = Task::new("Verifying");
    let watcher = |Progress { stage, steps, budget }| {
        let percent = (u128::from(steps) * 100 / u128::from(budget.max(1))).min(100);
        task.say(format_args!("{stage}: {percent}% of the budget is spent"));
    };
    let mut results = Vec::new();
    for platform in &input.platforms {
        let result = platform.verify(sources, question, &watcher, notes);
        if let (Err(LookupError::Unknown(error)), [_, _, ..]) = (&result, &input.platforms[..]) {
            let (platform, error) = (platform.kind().name(), error.message.clone());
            notes.add(VerifyNote::PlatformLeftOut { platform, error });
        }
        results.extend(result.transpose());
        let hosts = platform.verify_hosts(sources, question, &watcher, notes);
        results.extend(hosts.transpose());
    }
    LookupError::gather(results)
}

/// Refuses an event that no platform knows, and notes each that does not finish.
fn check_events(input: &Environment, question: &Question, notes: &mut Notes) -> Result<()> {
    if question.events.is_empty() {
        return Ok(());
    }
    let run = replay(input, &question.events, &[], question.seed, Keep::Last)?;
    for stage in run.stages.iter().skip(1).filter(|stage| stage.step.outcome != Outcome::Done) {
        notes.add(VerifyNote::EventNotDone {
            event: stage.title(),
            outcome: stage.step.outcome.name(),
        });
    }
    Ok(())
}
