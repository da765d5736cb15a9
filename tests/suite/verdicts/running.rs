//! The oracle that runs: an old client, started with the new library.

use std::process::Command;

use super::dice::Dice;
use super::library::Release;
use super::platform::Processor;
use super::score::{Effect, Scoreboard};
use super::settings;
use crate::support::{Compiler, Workdir};

/// They share the cost of building the old library and its client.
const MUTATIONS_PER_LIBRARY: usize = 10;
/// A long run decides four cases in five, and a short one strays from that.
const LEAST_DECIDED_PERCENT: usize = 60;

pub fn check(compiler: Compiler, processor: Processor) {
    let mut scoreboard = Scoreboard::new(format!("running clients, {}, {processor:?}", compiler.program()));
    let total = settings::mutations_per_running_test();
    for library in 0..total.div_ceil(MUTATIONS_PER_LIBRARY) {
        let count = MUTATIONS_PER_LIBRARY.min(total - library * MUTATIONS_PER_LIBRARY);
        check_library(&mut Dice::for_library(compiler, processor, library), count, &mut scoreboard);
    }
    scoreboard.conclude(LEAST_DECIDED_PERCENT);
}

fn check_library(dice: &mut Dice, mutations: usize, scoreboard: &mut Scoreboard) {
    let workdir = Workdir::new();
    let old = Release::random(dice);
    old.build(&workdir, "old");
    old.sources().write_client(&workdir, "old");
    old.recipe.build_client(&workdir, "old", dice);
    assert_eq!(run_client(&workdir, "old"), Effect::Same, "the client fails with its own library");

    for index in 0..mutations {
        let side = format!("new{index}");
        let (new, mutation) = old.mutated(dice);
        new.build(&workdir, &side);
        scoreboard.judge(&workdir, &side, mutation, run_client(&workdir, &side));
    }
}

fn run_client(workdir: &Workdir, side: &str) -> Effect {
    let mut client = Command::new(workdir.path("old/client"));
    client.env_clear().env("LD_LIBRARY_PATH", side).env("LD_BIND_NOW", "1").current_dir(workdir.root());
    let output = client.output().unwrap();

    let printed = [output.stdout.as_slice(), &output.stderr].concat();
    workdir.write(&format!("{side}/client.txt"), format!("{}{}\n", String::from_utf8_lossy(&printed), output.status));
    if output.status.success() && output.stdout == b"done\n" { Effect::Same } else { Effect::Broken }
}
