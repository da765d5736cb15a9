//! Holds `diff --used-by` to running programs. Each is stripped, and uses one part of the library.

use std::process::Command;

use super::dice::Dice;
use super::library::Release;
use super::platform::Target;
use super::running::run_program;
use super::score::Effect;
use super::settings;
use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

const MUTATIONS_PER_LIBRARY: usize = 10;

/// The bits of abicompat's exit code.
const PEER_ERROR: i32 = 1;
const PEER_CHANGE: i32 = 4;
const PEER_INCOMPATIBLE: i32 = 8;

/// Programs of one sort, and what was said of them.
#[derive(Debug, Default)]
struct Said {
    programs: usize,
    breaking: usize,
    risky: usize,
    peer_incompatible: usize,
    peer_changed: usize,
}

#[derive(Default)]
struct ProgramScore {
    broken: Said,
    /// They use the part that changed, and still work.
    spared: Said,
    /// They use another part.
    bystanders: Said,
}

pub fn check(compiler: Compiler) {
    let (mut score, total) = (ProgramScore::default(), settings::mutations_per_running_test());
    for library in 0..total.div_ceil(MUTATIONS_PER_LIBRARY) {
        let count = MUTATIONS_PER_LIBRARY.min(total - library * MUTATIONS_PER_LIBRARY);
        check_library(&mut Dice::for_library(compiler, Target::X86_64, library), count, &mut score);
    }
    let ProgramScore { broken, spared, bystanders } = score;
    println!("\n{}, seed {}", compiler.program(), settings::seed());
    println!("broken: {broken:?}\nspared: {spared:?}\nbystanders: {bystanders:?}");
    assert!(broken.programs > 0 && bystanders.programs > 0);
}

fn check_library(dice: &mut Dice, mutations: usize, score: &mut ProgramScore) {
    let (work, old) = (Workdir::new(), Release::random(dice));
    old.build(&work, "old");
    let mut programs = Vec::new();
    for (number, part) in old.sources_by_part().iter().enumerate() {
        let folder = format!("part{number}");
        part.write_library(&work, &folder);
        part.write_client(&work, &folder);
        work.write(&format!("{folder}/libl.so"), work.bytes("old/libl.so"));
        old.recipe.build_client(&work, &folder, dice);
        programs.push(format!("{folder}/client"));
        work.run("strip", [&programs[number]]);
        assert_eq!(run_program(&work, &programs[number], "old"), Effect::Same);
    }

    for index in 0..mutations {
        let side = format!("new{index}");
        let (new, mutation) = old.edited(dice);
        new.build(&work, &side);
        let library = format!("{side}/libl.so");
        let mut args = vec!["diff", "old/libl.so", &library, "--format", "json"];
        args.extend(programs.iter().flat_map(|program| ["--used-by", program]));
        let outcome = work.vtinspect(&args);
        let report: serde_json::Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);

        let parts = old.sources_by_part().into_iter().zip(new.sources_by_part());
        for ((program, (was, is)), entry) in programs.iter().zip(parts).zip(list(&report["programs"])) {
            assert_eq!(entry["file"], **program);
            let (verdict, effect) = (text(&entry["verdict"]), run_program(&work, program, &side));
            let is_right = match effect {
                Effect::Broken => verdict == "breaking" && outcome.code == Some(1),
                Effect::Same => was != is || verdict != "breaking",
            };
            assert!(is_right, "{program} with {side} ({}): {effect:?}, but {entry}", mutation.kind);
            let said = match effect {
                Effect::Broken => &mut score.broken,
                Effect::Same if was != is => &mut score.spared,
                Effect::Same => &mut score.bystanders,
            };
            said.count(verdict, peer_bits(&work, program, &library));
        }
    }
}

impl Said {
    fn count(&mut self, verdict: &str, peer: i32) {
        self.programs += 1;
        self.breaking += usize::from(verdict == "breaking");
        self.risky += usize::from(verdict == "risky");
        self.peer_incompatible += usize::from(peer & PEER_INCOMPATIBLE != 0);
        self.peer_changed += usize::from(peer & PEER_CHANGE != 0);
    }
}

/// `abicompat` lies beside `abidiff`. A run that crashed or gave up has reported nothing.
fn peer_bits(work: &Workdir, program: &str, library: &str) -> i32 {
    let Some(abidiff) = settings::peer() else { return 0 };
    let mut command = Command::new(abidiff.with_file_name("abicompat"));
    let status = command.args([program, "old/libl.so", library]).current_dir(work.root()).output().unwrap().status;
    status.code().filter(|code| code & PEER_ERROR == 0).unwrap_or(0)
}
