//! Runs the commands in each fixture's README, and holds their output to `snapshots/`.
//!
//! `STORY=pve-` runs only the stories whose name has that in it.

use std::path::Path;

use crate::run::{code_blocks, entries, repository, run};

/// The commands of a story, to be run from its folder.
pub fn commands(story: &Path) -> Vec<String> {
    let readme = std::fs::read_to_string(story.join("README.md")).unwrap();
    let lines = code_blocks(&readme, "sh").into_iter().flat_map(str::lines);
    lines.filter(|line| line.starts_with("ha-rules ")).map(str::to_owned).collect()
}

fn transcript(story: &Path) -> String {
    let commands = commands(story);
    assert!(!commands.is_empty(), "{} lists no commands", story.display());
    let entry = |command: &String| {
        let ran = run(story, command);
        format!("$ {command}\n{}{}[exit {}]\n\n", ran.stderr, ran.stdout, ran.status)
    };
    commands.iter().map(entry).collect()
}

#[test]
fn every_story_prints_its_snapshot() {
    let wanted = std::env::var("STORY").unwrap_or_default();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository().join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for story in entries(&repository().join("fixtures")) {
        let name = story.file_name().unwrap().to_str().unwrap();
        if story.is_dir() && name.contains(&wanted) {
            settings.bind(|| insta::assert_snapshot!(name, transcript(&story)));
        }
    }
}
