//! Finds import circles between sibling modules, at every depth.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

/// From the crate's root.
type Path = Vec<String>;

/// The paths in a `use` tree such as `a::{b, c::{self, D as E}}`.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, list)) = tree.split_once('{') else {
        return vec![tree.split(" as ").next().unwrap().trim().to_owned()];
    };
    let mut depth = 0;
    let items = list.trim_end().strip_suffix('}').unwrap().split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let items = items.filter(|item| !item.trim().is_empty()).flat_map(expand).collect_vec();
    items.iter().map(|item| format!("{}{item}", prefix.trim())).collect()
}

/// The paths that a file imports, and those that it writes out in its code.
fn written_paths(code: &str) -> (Vec<String>, Vec<String>) {
    let code = code.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let starts = code.match_indices("use ").map(|(start, _)| start).filter(|&start| {
        let before = code[..start].rsplit('\n').next().unwrap().trim();
        before.is_empty() || before.starts_with("pub") && !before.contains(' ')
    });
    let imported = starts.flat_map(|start| expand(code[start + 4..].split(';').next().unwrap()));
    let words = code.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    let inline = words.filter(|word| word.starts_with("crate::") || word.starts_with("super::"));
    (imported.collect(), inline.filter(|it| !it.ends_with(':')).map(str::to_owned).collect())
}

fn absolute(module: &Path, written: &str) -> Path {
    written.split("::").fold(module.clone(), |mut path, word| {
        match word {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            _ => path.push(word.to_owned()),
        }
        path
    })
}

/// The module that defines what `path` names, through any re-exports. `None` for another crate's.
fn definer(path: &Path, imports: &BTreeMap<Path, Vec<Path>>) -> Option<Path> {
    let depth = (0..=path.len()).rev().find(|&depth| imports.contains_key(&path[..depth]))?;
    let (module, item) = (&path[..depth], path.get(depth));
    let import = imports[module].iter().find(|import| item.is_some() && import.last() == item);
    match import {
        Some(import) if import != path && !import.starts_with(&path[..=depth]) => {
            definer(import, imports)
        }
        _ => Some(module.to_vec()),
    }
}

/// Each circle as its members, such as `kube::state`.
fn circles(files: &[(String, String)]) -> Vec<Vec<String>> {
    let (mut imports, mut uses) = (BTreeMap::new(), Vec::new());
    for (file, code) in files {
        let words = file.split(['/', '\\']).filter(|word| !["mod", "lib"].contains(word));
        let module: Path = words.map(str::to_owned).collect();
        let (imported, inline) = written_paths(code);
        uses.extend(
            imported.iter().chain(&inline).map(|it| (module.clone(), absolute(&module, it))),
        );
        imports.insert(module.clone(), imported.iter().map(|it| absolute(&module, it)).collect());
    }
    let edges: BTreeSet<_> = (uses.iter())
        .filter_map(|(user, path)| {
            let used = definer(path, &imports)?;
            let depth = user.iter().zip(&used).position(|(a, b)| a != b)?;
            Some((user[..=depth].join("::"), used[..=depth].join("::")))
        })
        .collect();
    let names = edges.iter().flat_map(|(from, to)| [from, to]).sorted().dedup().collect_vec();
    let index = |name| names.binary_search(&name).unwrap() as u32;
    let graph = DiGraph::<(), ()>::from_edges(edges.iter().map(|(a, b)| (index(a), index(b))));
    let circles = tarjan_scc(&graph).into_iter().filter(|members| members.len() > 1);
    circles.map(|all| all.iter().map(|it| names[it.index()].clone()).sorted().collect()).collect()
}

#[test]
fn no_sibling_modules_import_one_another_in_a_circle() {
    let files = super::all_sources().into_iter().map(|(_, path, code)| (path, code)).collect_vec();
    let found = circles(&files);
    assert!(found.is_empty(), "these import one another: {found:?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_at_any_depth() {
    let find = |back: &str| {
        let files = [
            ("a/mod", "mod x;\nmod y;\npub use x::{deep::X, Other};\nstruct Shared;"),
            ("a/x/mod", "pub mod deep;"),
            ("a/x/deep", "fn f() { crate::a::y::g() }"),
            ("a/y", back),
        ];
        circles(&files.map(|(path, code)| (path.to_owned(), code.to_owned())))
    };
    assert_eq!(find("use super::{Shared, X};"), [["a::x", "a::y"]]);
    assert!(find("use super::Shared;\n// use super::X;").is_empty());
}
