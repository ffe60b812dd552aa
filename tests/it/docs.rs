//! Runs the commands that the README and the manual show.

use std::path::PathBuf;

use crate::run::{Scratch, code_blocks, entries, repository, run};
use crate::samples::FIXED;

fn pages() -> Vec<(PathBuf, String)> {
    let manual = entries(&repository().join("docs")).into_iter();
    let paths = manual.chain(["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name)));
    let pages = paths.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?))).collect()
}

/// A line `...` in `shown` stands for any lines.
fn shows(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skip| shows(rest, &printed[skip..])),
        Some((line, rest)) => printed.first() == Some(line) && shows(rest, &printed[1..]),
    }
}

#[test]
fn console_blocks_show_real_output() {
    for (path, page) in pages() {
        for block in code_blocks(&page, "console") {
            for example in format!("\n{block}").split("\n$ ").skip(1) {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                let ran = run(repository(), command);
                let printed = ran.stderr + &ran.stdout;
                let lines = |text| str::trim_end(text).lines().collect::<Vec<_>>();
                let page = path.display();
                assert!(shows(&lines(shown), &lines(&printed)), "{page}: `{command}`:\n{printed}");
                if let Some((_, said)) = command.split_once("# exits ") {
                    assert!(said.starts_with(&ran.status.to_string()), "{page}: `{command}`");
                } else {
                    assert_eq!(ran.status, 0, "{page}: `{command}` needs a comment `# exits N`");
                }
            }
        }
    }
}

#[test]
fn the_first_command_of_the_readme_succeeds() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let command = code_blocks(&readme, "sh")[0].lines().next().unwrap();
    let ran = run(repository(), command.strip_prefix("cargo run -q -- ").unwrap());
    assert!(ran.status == 0 && ran.stdout.contains("recover  vm:101"), "{ran:?}");
}

/// Recipes pipe other tools into ours, so only their flags can be tried: `--help` stops the run.
#[test]
fn recipes_use_commands_and_flags_that_exist() {
    for (path, page) in pages() {
        let blocks = ["sh", "yaml"].into_iter().flat_map(|language| code_blocks(&page, language));
        for part in blocks.flat_map(|block| block.split(['\n', '|', '>', '(', ')'])) {
            let command = part.trim_start_matches([' ', '-']).split(" #").next().unwrap();
            if command.starts_with("ha-rules ") {
                let ran = run(repository(), &format!("{command} --help"));
                assert_eq!(ran.status, 0, "{}: `{command}`: {}", path.display(), ran.stderr);
            }
        }
    }
}

#[test]
fn configurations_in_the_manual_are_read() {
    let pages = pages();
    let blocks = pages.iter().flat_map(|(_, page)| code_blocks(page, "yaml"));
    let configs: Vec<_> = blocks.filter(|block| block.starts_with("# .ha-rules.yaml")).collect();
    assert!(!configs.is_empty());
    for config in configs {
        let ran = Scratch::new(&[(".ha-rules.yaml", config), ("app.yaml", FIXED)]).run("lint .");
        assert_eq!(ran.status, 0, "{ran:?}");
    }
}

#[test]
fn relative_links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}
