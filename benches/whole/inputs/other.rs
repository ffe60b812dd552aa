//! A repository that is mostly about something else.

use std::fs;
use std::path::Path;

use super::Input;

const KINDS: [(&str, &str); 5] = [
    ("yaml", "name: build\non: [push]\njobs:\n  test:\n    steps:\n      - run: make test\n"),
    ("json", "{\"name\": \"widget\", \"version\": \"1.0.0\", \"files\": [\"a\", \"b\"]}\n"),
    ("conf", "server {\n  listen 80;\n}\n"),
    ("md", "# Widget\n\nIt does things.\n"),
    ("go", "package main\n\nfunc main() {}\n"),
];

pub fn files(count: usize) -> Input {
    let make = move |root: &Path| {
        for (index, (extension, text)) in KINDS.iter().cycle().take(count).enumerate() {
            let folder = root.join(format!("part-{}", index / 50));
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(format!("file-{index}.{extension}")), text)?;
        }
        fs::write(root.join("app.yaml"), "apiVersion: v1\nkind: Namespace\nmetadata: {name: app}\n")
    };
    Input::Made { name: format!("files-{count}"), make: Box::new(make) }
}
