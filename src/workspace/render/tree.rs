//! YAML that can be changed and merged, where each value remembers the line that set it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

pub struct File {
    /// As the user would write it.
    pub name: String,
    pub real_path: PathBuf,
    pub text: String,
}

#[derive(Clone)]
pub struct Place {
    pub file: Arc<File>,
    /// `None` where the line cannot be known.
    pub range: Option<Range<usize>>,
    /// It is in a patch or among Helm values, rather than in the manifest or template.
    pub is_override: bool,
}

impl Place {
    pub fn whole(file: &Arc<File>) -> Self {
        Self { file: file.clone(), range: None, is_override: false }
    }

    pub fn without_line(&self) -> Self {
        Self::whole(&self.file)
    }

    pub fn file_and_line(&self) -> String {
        let before = self.range.as_ref().and_then(|range| self.file.text.get(..range.start));
        let line = before.map(|text| format!(":{}", text.matches('\n').count() + 1));
        self.file.name.clone() + &line.unwrap_or_default()
    }

    pub fn as_override(&self) -> Self {
        Self { is_override: self.range.is_some(), ..self.clone() }
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Tree>),
    Map(IndexMap<String, Tree>),
}

#[derive(Clone, Default)]
pub struct Tree {
    pub data: Data,
    pub place: Option<Place>,
}

static NULL: Tree = Tree { data: Data::Null, place: None };

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl From<Data> for Tree {
    fn from(data: Data) -> Self {
        Self { data, place: None }
    }
}

impl From<&str> for Tree {
    fn from(text: &str) -> Self {
        Data::Text(text.to_owned()).into()
    }
}

impl<const N: usize> From<[(&str, Tree); N]> for Tree {
    fn from(entries: [(&str, Tree); N]) -> Self {
        Data::Map(entries.map(|(key, value)| (key.to_owned(), value)).into()).into()
    }
}

/// Looking. What is missing, or of another type, is null or empty.
impl Tree {
    pub fn get(&self, key: &str) -> &Tree {
        let Data::Map(entries) = &self.data else { return &NULL };
        entries.get(key).unwrap_or(&NULL)
    }

    /// By keys with dots between.
    pub fn at(&self, path: &str) -> &Tree {
        path.split('.').fold(self, Tree::get)
    }

    /// `None` for empty text too.
    pub fn text(&self) -> Option<&str> {
        let Data::Text(text) = &self.data else { return None };
        Some(&text[..]).filter(|text| !text.is_empty())
    }

    /// Any scalar, written out.
    pub fn scalar(&self) -> Option<String> {
        match &self.data {
            Data::Bool(value) => Some(value.to_string()),
            Data::Int(value) => Some(value.to_string()),
            Data::Float(value) => Some(format!("{value:?}")),
            Data::Text(text) => Some(text.clone()),
            Data::Null | Data::List(_) | Data::Map(_) => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.data == Data::Null
    }

    pub fn is_true(&self) -> bool {
        self.data == Data::Bool(true)
    }

    pub fn items(&self) -> &[Tree] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Tree)> {
        let entries = if let Data::Map(entries) = &self.data { Some(entries) } else { None };
        entries.into_iter().flatten().map(|(key, value)| (&key[..], value))
    }

    /// Whether `test` holds for some text inside, given the keys that lead to it.
    pub fn any_text(&self, test: &impl Fn(&[&str], &str) -> bool) -> bool {
        fn search<'a>(
            tree: &'a Tree,
            keys: &mut Vec<&'a str>,
            test: &impl Fn(&[&str], &str) -> bool,
        ) -> bool {
            tree.text().is_some_and(|text| test(keys, text))
                || tree.items().iter().any(|item| search(item, keys, test))
                || tree.entries().any(|(key, value)| {
                    keys.push(key);
                    let is_found = test(keys, key) || search(value, keys, test);
                    keys.pop();
                    is_found
                })
        }
        search(self, &mut Vec::new(), test)
    }
}

/// Changing. What is missing, or of another type, is made.
impl Tree {
    pub fn entry(&mut self, key: &str) -> &mut Tree {
        match self.data {
            Data::Map(ref mut entries) => entries.entry(key.to_owned()).or_default(),
            _ => {
                self.data = Data::Map(IndexMap::new());
                self.entry(key)
            }
        }
    }

    pub fn list(&mut self) -> &mut Vec<Tree> {
        match self.data {
            Data::List(ref mut items) => items,
            _ => {
                self.data = Data::List(Vec::new());
                self.list()
            }
        }
    }

    pub fn remove(&mut self, key: &str) -> Tree {
        let Data::Map(entries) = &mut self.data else { return Tree::default() };
        entries.shift_remove(key).unwrap_or_default()
    }

    /// As Helm merges values: mappings key by key, while anything else is replaced.
    pub fn merge(&mut self, stronger: &Tree) {
        if !matches!((&self.data, &stronger.data), (Data::Map(_), Data::Map(_))) {
            return self.clone_from(stronger);
        }
        stronger.entries().for_each(|(key, value)| self.entry(key).merge(value));
        self.place = stronger.place.clone().or(self.place.take());
    }

    /// Calls `change` on every value, inner ones first.
    pub fn for_each(&mut self, change: &mut impl FnMut(&mut Tree)) {
        match &mut self.data {
            Data::List(items) => items.iter_mut().for_each(|item| item.for_each(change)),
            Data::Map(entries) => entries.values_mut().for_each(|value| value.for_each(change)),
            _ => {}
        }
        change(self);
    }
}
