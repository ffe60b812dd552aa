//! Makes the Applications of an ApplicationSet, from the generators that need only the repository.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;

use super::repository::{find, plain_glob};
use crate::finding::RenderReason;
use crate::source::path_name;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::{Data, Tree};

const MOST_APPLICATIONS: usize = 5000;
const UNSUPPORTED: RenderReason = RenderReason::UnsupportedGenerator;

/// By their names with dots, such as `path.basename`.
type Parameters = IndexMap<String, Tree>;

pub fn applications(context: &Context, set: &Tree, record: &mut Record) -> Vec<Tree> {
    let maker = Maker { context, is_go_template: set.at("spec.goTemplate").is_true() };
    let generators = set.at("spec.generators").items().iter();
    let made = generators.map(|generator| {
        let applications = maker.applications(set, generator, record);
        record.or_unchecked(set.id(), applications)
    });
    made.flatten().collect()
}

struct Maker<'a> {
    context: &'a Context<'a>,
    is_go_template: bool,
}

impl Maker<'_> {
    fn applications(
        &self,
        set: &Tree,
        generator: &Tree,
        record: &mut Record,
    ) -> Rendering<Vec<Tree>> {
        if !set.at("spec.templatePatch").is_null() {
            return Err(UNSUPPORTED);
        }
        let mut template = set.at("spec.template").clone();
        let own = generator.entries().map(|(_, settings)| settings.get("template"));
        for mut own in own.filter(|own| !own.is_null()).cloned() {
            // A required field is left empty to take the set's value.
            own.for_each(&mut |it| {
                if let Data::Map(entries) = &mut it.data {
                    entries.retain(|_, value| *value != "".into());
                }
            });
            template.merge(&own);
        }
        *template.entry("apiVersion") = "argoproj.io/v1alpha1".into();
        *template.entry("kind") = "Application".into();
        template.set_default_namespace(set.namespace().unwrap_or(self.context.namespace));
        self.generate(generator, record)?.iter().map(|it| self.filled(&template, it)).collect()
    }

    fn generate(&self, generator: &Tree, record: &mut Record) -> Rendering<Vec<Parameters>> {
        let (kind, settings) = generator.entries().exactly_one().map_err(|_| UNSUPPORTED)?;
        let mut all = match (kind, settings.get("generators").items()) {
            ("list", _) if settings.get("elementsYaml").is_null() => settings
                .get("elements")
                .items()
                .iter()
                .map(|element| flatten("", element))
                .collect(),
            ("git", _) => self.git(settings, record)?,
            ("matrix", [first, second]) => {
                let mut all = Vec::new();
                for outer in self.generate(first, record)? {
                    let inner = self.generate(&self.filled(second, &outer)?, record)?;
                    all.extend(
                        inner
                            .into_iter()
                            .map(|inner| inner.into_iter().chain(outer.clone()).collect()),
                    );
                    if all.len() > MOST_APPLICATIONS {
                        return Err(RenderReason::past_limit(
                            MOST_APPLICATIONS,
                            "Applications from one matrix",
                        ));
                    }
                }
                all
            }
            _ => return Err(UNSUPPORTED),
        };
        for parameters in &mut all {
            parameters.extend(flatten("values", &self.filled(settings.get("values"), parameters)?));
        }
        Ok(all)
    }

    fn git(&self, settings: &Tree, record: &mut Record) -> Rendering<Vec<Parameters>> {
        let repository = self.context.repository;
        let root = find(self.context, settings, "")?;
        let wants_files = settings.get("directories").is_null();
        let rules = settings.get(if wants_files { "files" } else { "directories" }).items().iter();
        let rules: Vec<_> = rules
            .map(|rule| {
                let pattern = plain_glob(rule.get("path").text().unwrap_or_default(), wants_files)?;
                Ok((pattern, rule.get("exclude").is_true()))
            })
            .try_collect()?;
        let files = repository.files_under(&root);
        let files = files.iter().map(|file| repository.relative(file));
        let paths = match wants_files {
            true => files.collect_vec(),
            false => files.flat_map(|file| file.ancestors().skip(1)).unique().sorted().collect(),
        };
        let mut all = Vec::new();
        for path in paths {
            let is_hidden =
                !wants_files && path.iter().any(|it| it.to_string_lossy().starts_with('.'));
            let excludes = rules
                .iter()
                .filter(|(it, _)| it.is_match(path))
                .map(|(_, excludes)| *excludes)
                .max();
            let Some(excludes) = excludes.filter(|_| !is_hidden && path != Path::new("")) else {
                continue;
            };
            let Some(real) = repository.real(&root.join(path))? else { continue };
            if excludes {
                // It is left out on purpose, so it is no root either.
                record.used.insert(real);
            } else if wants_files {
                let document = repository.document(&real)?;
                let several = matches!(document.data, Data::List(_));
                for element in
                    if several { document.items() } else { std::slice::from_ref(&document) }
                {
                    let folder = path.parent().unwrap_or(path);
                    all.push(
                        flatten("", element)
                            .into_iter()
                            .chain(path_parameters(settings, folder, path))
                            .collect(),
                    );
                }
            } else {
                all.push(path_parameters(settings, path, Path::new("")));
            }
        }
        if all.is_empty() && !self.context.knows_own_url {
            Err(RenderReason::OtherRepository)
        } else {
            Ok(all)
        }
    }

    fn filled(&self, template: &Tree, parameters: &Parameters) -> Rendering<Tree> {
        let (mut filled, mut is_understood) = (template.clone(), true);
        // With the place of the parameter, if the text is nothing else.
        let mut fill = |text: &str| {
            let (mut out, mut rest, mut place) = (String::new(), text, None);
            while let Some((before, after)) = rest.split_once("{{")
                && let Some((action, after)) = after.split_once("}}")
            {
                let value = self.name_in(action).and_then(|name| parameters.get(&name));
                if text.len() == action.len() + 4 {
                    place = value.and_then(|it| it.place.clone());
                }
                is_understood &= value.is_some() || !self.is_go_template;
                out += before;
                out += &value.and_then(Tree::scalar).unwrap_or_else(|| format!("{{{{{action}}}}}"));
                rest = after;
            }
            (out + rest, place)
        };
        filled.for_each(&mut |tree| match &mut tree.data {
            Data::Text(text) => {
                let (new, place) = fill(text);
                *text = new;
                tree.place = place.or(tree.place.take());
            }
            Data::Map(entries) => {
                *entries = entries.drain(..).map(|(key, it)| (fill(&key).0, it)).collect();
            }
            _ => {}
        });
        if is_understood { Ok(filled) } else { Err(UNSUPPORTED) }
    }

    /// Of Go's templates, only `.a.b` and `index .a 0` are understood.
    fn name_in(&self, action: &str) -> Option<String> {
        match action.split_whitespace().collect_vec()[..] {
            [name] if !self.is_go_template => Some(name.to_owned()),
            [field] => Some(field.strip_prefix('.')?.to_owned()),
            ["index", field, key] => {
                Some(format!("{}.{}", field.strip_prefix('.')?, key.trim_matches('"')))
            }
            _ => None,
        }
    }
}

fn flatten(name: &str, tree: &Tree) -> Parameters {
    let entries = tree.entries().map(|(key, value)| (key.to_owned(), value));
    let items = tree.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    let inner = entries.chain(items).flat_map(|(key, value)| {
        flatten(&if name.is_empty() { key } else { format!("{name}.{key}") }, value)
    });
    inner.chain(tree.scalar().map(|_| (name.to_owned(), tree.clone()))).collect()
}

/// Under the names of both kinds of template.
fn path_parameters(settings: &Tree, folder: &Path, file: &Path) -> Parameters {
    let last = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let normalized = |name: String| {
        name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
    };
    let named = [
        ("", path_name(folder)),
        (".path", path_name(folder)),
        (".basename", last(folder)),
        (".basenameNormalized", normalized(last(folder))),
        (".filename", last(file)),
        (".filenameNormalized", normalized(last(file))),
    ];
    let segments = folder.iter().enumerate().flat_map(|(index, segment)| {
        [format!("[{index}]"), format!(".segments.{index}")]
            .map(|key| (key, segment.to_string_lossy().into_owned()))
    });
    let prefix =
        settings.get("pathParamPrefix").text().map(|it| format!("{it}.")).unwrap_or_default();
    let all = named.map(|(key, value)| (key.to_owned(), value)).into_iter().chain(segments);
    all.map(|(key, value)| (format!("{prefix}path{key}"), value[..].into())).collect()
}
