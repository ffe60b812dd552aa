//! What an environment is read from, object by object, wherever each is written.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{digest, hash};
use crate::platform::{ReadContext, Recognised};
use crate::source::{self, FileId, Node, SourceFile, Sources};
use crate::workspace::load::Contents;
use crate::workspace::platforms::PLATFORMS;
use crate::workspace::read::Scope;

/// An object, or a file that is not taken apart.
pub struct Item {
    pub file: FileId,
    pub scope: Scope,
    pub part: Part,
    pub key: Key,
    pub digest: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A file that both sides have, byte for byte.
    Same,
    /// A file in one of Proxmox's own formats.
    Text,
    /// By its position in the file.
    Document(usize),
}

/// Equal for two versions of one thing.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key {
    /// The API group and kind.
    kind: String,
    /// Such as `deployment/shop/api`.
    pub object: Option<String>,
    /// For what has no name of its own.
    file: String,
    is_live: bool,
}

/// The files of an environment in the order in which they are read.
pub fn files(contents: &Contents) -> impl Iterator<Item = (FileId, Scope)> {
    let cluster = contents.cluster_files.iter().map(|&file| (file, Scope::Cluster));
    let whole = contents.files.iter().chain(contents.rendered.as_ref().map(|it| &it.file));
    cluster.chain(whole.map(|&file| (file, Scope::All)))
}

/// The items of both sides. The files in `with_duplicates` are always taken apart, since the later
/// definition counts.
pub fn items(
    sides: [&Contents; 2],
    with_duplicates: &FxHashSet<FileId>,
    sources: &Sources,
) -> [Vec<Item>; 2] {
    let key = |(file, scope): (FileId, Scope)| {
        let file = sources.file(file);
        (significant_name(file), file.text().len(), scope == Scope::All)
    };
    let [old, new] = sides.map(|side| files(side).filter(|it| !with_duplicates.contains(&it.0)));
    let (mut candidates, mut same) = (old.into_group_map_by(|&it| key(it)), FxHashMap::default());
    for (file, scope) in new {
        let Some(candidates) = candidates.get_mut(&key((file, scope))) else { continue };
        let text = sources.file(file).text();
        if let Some(at) = candidates.iter().position(|it| sources.file(it.0).text() == text) {
            same.extend([(candidates.remove(at).0, file), (file, file)]);
        }
    }
    sides.map(|side| {
        let items = files(side).flat_map(|(file, scope)| match same.get(&file) {
            Some(twin) => {
                let key = Key { kind: format!("{twin:?}"), ..Key::default() };
                vec![Item { file, scope, part: Part::Same, key, digest: 0 }]
            }
            None => take_apart(sources.file(file), scope),
        });
        items.collect()
    })
}

pub fn take_apart(file: &SourceFile, scope: Scope) -> Vec<Item> {
    let item = |part, key, digest| Item { file: file.id(), scope, part, key, digest };
    let name = significant_name(file);
    let mut readers = PLATFORMS.iter().map(|platform| (platform.reader)());
    if readers.any(|mut it| it.read_text(file, &mut ReadContext::default()) != Ok(Recognised::No)) {
        let digest = hash((&name, file.text()));
        // A guest's file in another node's folder is no renamed file.
        let kind = if name.contains('/') { name.clone() } else { "text".to_owned() };
        return vec![item(Part::Text, Key { kind, file: name, ..Key::default() }, digest)];
    }
    let mut items = Vec::new();
    // Reading the side has reported what does not parse.
    let _ = source::for_each_document(file, |document| {
        let digest = hash((digest(&document.root), document.repeated_keys.len()));
        items.push(item(Part::Document(items.len()), Key::new(&document.root, &name), digest));
        Ok(())
    });
    items
}

/// A manifest that was saved with `kubectl get` has a `uid` too, so it takes nodes or pods.
pub fn is_dump(file: &SourceFile) -> bool {
    let items = take_apart(file, Scope::All);
    items.iter().all(|item| item.key.is_live)
        && items.iter().any(|item| matches!(&item.key.kind[..], "/Node" | "/Pod"))
}

/// As much of a file's path as a reader may go by.
fn significant_name(file: &SourceFile) -> String {
    let path = file.real_path();
    let is_guest =
        path.parent().is_some_and(|it| it.ends_with("qemu-server") || it.ends_with("lxc"));
    let parts = path.iter().rev().take(if is_guest { 3 } else { 1 });
    parts.map(|part| Path::new(part).display()).join("/")
}

impl Key {
    fn new(root: &Node, file: &str) -> Self {
        let text = |path: &[&str]| root.at(path).and_then(Node::as_str);
        let group = text(&["apiVersion"]).and_then(|it| it.split_once('/')).map_or("", |it| it.0);
        let kind = text(&["kind"]).unwrap_or_default();
        let object = text(&["metadata", "name"]).map(|name| {
            let namespace = text(&["metadata", "namespace"]);
            [&kind.to_lowercase()[..]].into_iter().chain(namespace).chain([name]).join("/")
        });
        Self {
            kind: format!("{group}/{kind}"),
            file: if object.is_some() { String::new() } else { file.to_owned() },
            object,
            is_live: text(&["metadata", "uid"]).is_some(),
        }
    }
}

/// The positions of the two versions of each item, in the new side's order. One that was removed
/// follows the item that it followed.
pub fn match_items(old: &[Item], new: &[Item]) -> Vec<[Option<usize>; 2]> {
    let (mut partners, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    // What has no name is known by its file's, or else, after a rename, by its kind.
    let by_kind = |key: &Key| Key { file: String::new(), ..key.clone() };
    for key in [Key::clone, by_kind] {
        let free = new.iter().enumerate().rev().filter(|(at, _)| !is_taken[*at]);
        let mut free = free.map(|(at, item)| (key(&item.key), at)).into_group_map();
        for (item, partner) in old.iter().zip(&mut partners).filter(|it| it.1.is_none()) {
            *partner = free.get_mut(&key(&item.key)).and_then(Vec::pop);
            partner.iter().for_each(|&at| is_taken[at] = true);
        }
    }
    let mut latest = None;
    let known = partners.into_iter().enumerate().map(|(at, partner)| {
        latest = partner.or(latest);
        ((latest, partner.is_none()), [Some(at), partner])
    });
    let added = is_taken.iter().positions(|is_taken| !is_taken);
    let all = known.chain(added.map(|at| ((Some(at), false), [None, Some(at)])));
    all.sorted_by_key(|it| it.0).map(|it| it.1).collect()
}
