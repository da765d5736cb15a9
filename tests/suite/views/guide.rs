//! Runs each `console` block of the guide. `VTINSPECT_BLESS=1` writes the present output into it.

use std::path::Path;
use std::sync::Mutex;
use std::{env, fs};

use super::printed;
use crate::support::Workdir;

const CLOSING: &str = "```\n";

fn run(work: &Workdir, command: &str) -> String {
    let words: Vec<_> = command.split(' ').map(|word| word.trim_matches('\'')).collect();
    match words[..] {
        ["vtinspect", "diff", ..] => work.vtinspect(&words[1..]).stdout,
        ["vtinspect", file, ref args @ ..] => printed(&work.path(file), args),
        [program, ref args @ ..] => work.run(program, args),
        [] => unreachable!(),
    }
}

/// The block with what its commands print now. A line `…` stands for paragraphs that are left out.
fn current(work: &Workdir, block: &str) -> String {
    let mut text = String::new();
    for session in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
        let output = run(work, command);
        text += &format!("$ {command}\n");
        text += &if shown.lines().any(|line| line == "…") { excerpt(&output, shown) } else { output };
    }
    text
}

/// The paragraphs of `output` that start like those of `shown`.
fn excerpt(output: &str, shown: &str) -> String {
    let title = |paragraph: &str| match paragraph.contains('│') {
        // Classes that stand side by side all have the same heading.
        true => paragraph.lines().nth(1).unwrap().split(',').next().unwrap().to_owned(),
        false => paragraph.lines().next().unwrap().split("  ").next().unwrap().to_owned(),
    };
    let wanted: Vec<_> = shown
        .replace("…\n", "\n")
        .split("\n\n")
        .map(|p| p.trim_matches(['\n', '…']))
        .filter(|p| !p.is_empty())
        .map(title)
        .collect();
    let mut text = String::new();
    for paragraph in output.trim_end().split("\n\n") {
        match (wanted.contains(&title(paragraph)), text.is_empty(), text.ends_with("…\n")) {
            (true, false, false) => text += &format!("\n{paragraph}\n"),
            (true, ..) => text += &format!("{paragraph}\n"),
            (false, _, false) => text += "…\n",
            (false, _, true) => {}
        }
    }
    text
}

/// Addresses differ between toolchains, and with them the spaces that align a heading.
fn without_addresses(text: &str) -> Vec<String> {
    let line = |line: &str| match line.contains("0x") {
        true => line.split_whitespace().filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" "),
        false => line.to_owned(),
    };
    text.lines().map(line).collect()
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the guide shows x86-64")]
fn the_guide_shows_what_its_commands_print() {
    check_blocks("```console\n");
}

#[test]
#[cfg_attr(not(all(target_arch = "x86_64", has_lld_link)), ignore = "needs clang and lld-link on x86-64")]
fn the_guide_shows_what_they_print_for_windows() {
    check_blocks("```shell-session\n");
}

fn check_blocks(opening: &str) {
    // Blessing rewrites the file.
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = root.join("docs/guide.md");
    let guide = fs::read_to_string(&path).unwrap();
    let work = Workdir::new();
    std::os::unix::fs::symlink(root.join("fixtures"), work.path("fixtures")).unwrap();

    let mut parts = guide.split(opening);
    let mut fresh = parts.next().unwrap().to_owned();
    for part in parts {
        let (block, prose) = part.split_once(CLOSING).unwrap();
        fresh.extend([opening, &current(&work, block), CLOSING, prose]);
    }
    if env::var_os("VTINSPECT_BLESS").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    assert!(guide.contains(opening) && guide.matches("\n$ vtinspect ").count() > 5);
    let (old, new) = (without_addresses(&guide), without_addresses(&fresh));
    let difference = old.iter().zip(&new).find(|(old, new)| old != new);
    assert!(old == new, "docs/guide.md is out of date at {difference:?}; run this test with VTINSPECT_BLESS=1");
}
