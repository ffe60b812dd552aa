//! Renders one Helm release.

mod capabilities;
mod chart;
mod trace;
mod values;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub use capabilities::Capabilities;
pub use trace::values_used_in;
pub use values::{assign, is_about_placement, merge, read as read_values, readable, typed};

use self::chart::ChartCopy;
use self::trace::Tracer;
use super::context::{Context, Record};
use super::fetch::{self, RemoteChart};
use super::repository::Rendering;
use super::tools::{Content, Job, JobError, Tool};
use super::tree::{Place, Tree};
use super::yaml;
use crate::finding::RenderReason;
use crate::source::InputError;
use crate::words::{shell_path, shell_word};

pub enum Chart {
    /// A folder or archive of the repository.
    Local(PathBuf),
    Remote(RemoteChart),
}

pub struct Release {
    pub name: String,
    pub namespace: String,
    pub chart: Chart,
    /// Merged, without the chart's own.
    pub values: Tree,
    /// Those of `values` that are given as by `--set`.
    pub assigned: Tree,
    /// In place of the chart's `values.yaml`.
    pub default_values: Option<Tree>,
    /// For the command that repeats a failure.
    pub values_files: Vec<PathBuf>,
    pub capabilities: Capabilities,
    /// The object that asks for the release, which stands for the files of a remote chart.
    pub place: Option<Place>,
}

pub fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
}

/// The objects have no namespace unless the chart gives them one.
pub fn render(context: &Context, release: &Release, record: &mut Record) -> Rendering<Vec<Tree>> {
    let path = match &release.chart {
        Chart::Local(path) => path.clone(),
        Chart::Remote(remote) => fetch::chart(context, remote)?,
    };
    let mut all_values = release.default_values.clone().unwrap_or_default();
    merge(&mut all_values, &release.values);
    if values::leave_placement_unknown(&all_values) {
        // The chart is deployed, so it is no root of its own.
        record.used.insert(path);
        return Err(RenderReason::UnknownValue);
    }
    let mut copy = ChartCopy::new(context, release, &path, record)?;
    let mut files = std::mem::take(&mut copy.files);
    let may_see_removed =
        release.capabilities.hide_removed_versions(&mut files, context.repository);
    let values = Some(&release.values).filter(|values| !values.is_null());
    files.insert("values.yaml".into(), Content::Text(yaml::text(values)));
    let job = Job { tool: Tool::Helm, arguments: arguments(release, copy.argument), files };
    let output = context.tools.run(job);
    let output = output.map_err(|error| match (error, copy.missing.first()) {
        (JobError::Failed { .. }, Some((_, reason))) => reason.clone(),
        (JobError::Failed { stderr }, None) => failure(context, release, &path, &stderr),
        (JobError::Other(reason), _) => reason,
    })?;
    record.unchecked.append(&mut copy.missing);
    let documents =
        Tree::parse_output(&output).ok_or_else(|| failure(context, release, &path, ""))?;
    if may_see_removed && documents.iter().any(|(it, _)| capabilities::has_removed_version(it)) {
        return Err(RenderReason::RemovedApiVersion);
    }
    let tracer = Tracer::new(context.repository, release, &copy.folders);
    let mut template = "";
    let objects = documents.iter().filter(|(tree, _)| tree.is_object()).map(|(tree, extent)| {
        // The items of a List have the comment of their document.
        let head = output[extent.clone()].lines().take(3);
        template =
            head.filter_map(|line| line.strip_prefix("# Source: ")).next().unwrap_or(template);
        tracer.with_places(tree, template)
    });
    Ok(objects.collect())
}

fn arguments(release: &Release, chart: &str) -> Vec<String> {
    // A schema can refer to any address, which Helm would download.
    let fixed = "template --no-hooks --skip-tests --skip-schema-validation --values=values.yaml";
    let mut all = fixed.split(' ').map(str::to_owned).collect_vec();
    all.extend(release.capabilities.arguments());
    all.extend(values::integer_flags(&release.assigned, &release.values, ""));
    all.push(format!("--namespace={}", release.namespace));
    all.extend(["--".to_owned(), release.name.clone(), format!("./{chart}")]);
    all
}

/// Of Helm's message, only the place is kept, and only if the chart has such a file.
fn failure(context: &Context, release: &Release, chart: &Path, stderr: &str) -> RenderReason {
    if stderr.starts_with("Error: unknown flag: --skip-schema-validation") {
        let error = InputError::new("--render needs Helm 3.16 or later").help("upgrade `helm`");
        return context.tools.stop(error);
    }
    let repository = context.repository;
    let place = stderr.split([' ', '(', '"', '\n']).find_map(|word| {
        let mut parts = word.split_once('/')?.1.split(':');
        let file = repository.join(chart, parts.next()?).ok().filter(|file| file.is_file())?;
        let line = parts.next().and_then(|it| it.trim_end_matches(')').parse::<usize>().ok());
        let length = repository.file(&repository.real(&file).ok()??)?.text.lines().count();
        let line = line.filter(|line| *line <= length).map(|line| format!(":{line}"));
        Some(repository.name(&file) + &line.unwrap_or_default())
    });
    let word = |path: &Path| shell_path(repository.name(path).as_ref());
    let files = release.values_files.iter().map(|file| format!(" -f {}", word(file))).join("");
    let [name, namespace] = [&release.name, &release.namespace].map(|it| shell_word(it));
    let command = format!("helm template {name} {} -n {namespace}{files}", word(chart));
    RenderReason::Failed { place, command }
}
