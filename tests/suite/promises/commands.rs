//! The commands, flags, exit codes, JSON documents and stored files in `fixtures/released`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shape::losses;
use crate::support::Workdir;

fn released() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/released")
}

/// One line of `commands.txt`.
struct Use<'a> {
    code: i32,
    args: Vec<&'a str>,
    document: Option<&'a str>,
}

impl<'a> Use<'a> {
    fn parse(line: &'a str) -> Self {
        let (command, document) = line.split_once(" > ").map_or((line, None), |(command, file)| (command, Some(file)));
        let (code, args) = command.split_once(' ').unwrap();
        Self { code: code.parse().unwrap(), args: args.split(' ').collect(), document }
    }

    fn faults(&self, work: &Workdir, release: &Path) -> Vec<String> {
        let mut outcome = work.vtinspect(&self.args);
        // The upgrade step that the changelog gives for a run that passed with something unchecked.
        if (self.code, outcome.code) == (0, Some(3)) {
            outcome = work.vtinspect(&[&self.args[..], &["--allow", "not-checked"]].concat());
        }
        if outcome.code != Some(self.code) {
            return vec![format!("ended with {:?}\n{}{}", outcome.code, outcome.stdout, outcome.stderr)];
        }
        let Some(document) = self.document else { return Vec::new() };
        let stored: Value = fs::read_to_string(release.join("documents").join(document)).unwrap().parse().unwrap();
        match outcome.stdout.parse() {
            Ok(current) => losses(&stored, &current),
            Err(error) => vec![format!("printed no JSON: {error}")],
        }
    }
}

/// Runs the commands of the release in this folder. Its files are laid over those that all releases share.
fn assert_commands_hold(release: &Path, build_scripts: &[&str]) {
    let work = Workdir::new();
    let files = [released(), release.to_owned()].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    for file in files.map(Result::unwrap).filter(|file| file.path().is_file()) {
        work.write(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    for script in build_scripts {
        work.run("sh", [script]);
    }

    // In order, since some read what an earlier one wrote.
    let (mut faults, mut documents) = (Vec::new(), 0);
    for line in work.read("commands.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let released_use = Use::parse(line);
        faults.extend(released_use.faults(&work, release).iter().map(|fault| format!("{line}: {fault}")));
        documents += usize::from(released_use.document.is_some());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(documents, fs::read_dir(release.join("documents")).unwrap().count());
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the stored files are of x86-64")]
fn commands_of_3ea7887_keep_their_exit_codes_and_json() {
    assert_commands_hold(&released(), &["build.sh"]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the stored files are of x86-64")]
fn commands_of_04b74f3_keep_their_exit_codes_and_json() {
    assert_commands_hold(&released().join("04b74f3"), &["build.sh", "more.sh"]);
}
