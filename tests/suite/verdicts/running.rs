//! The oracle that runs: an old client, started with the new library.

use std::fs::File;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use super::dice::Dice;
use super::library::Release;
use super::platform::Target;
use super::score::{Effect, Scoreboard};
use super::{settings, windows};
use crate::support::wine::wine;
use crate::support::{Compiler, Workdir, tool};

/// They share the cost of building the old library and its client.
const MUTATIONS_PER_LIBRARY: usize = 10;
/// A long run decides four cases in five, and a short one strays from that.
const LEAST_DECIDED_PERCENT: usize = 60;
/// Only a client that hangs lives so long.
const TIMEOUT: Duration = Duration::from_secs(60);

pub fn check(compiler: Compiler, target: Target) {
    fill(Scoreboard::new(format!("running clients, {}, {target:?}", compiler.program()), target), compiler, target);
}

/// `diff` gets the libraries stripped, each with its header.
pub fn check_stripped(compiler: Compiler, target: Target) {
    let title = format!("stripped with headers, {}, {target:?}", compiler.program());
    fill(Scoreboard::new(title, target).with_headers_read_by(compiler), compiler, target);
}

fn fill(mut scoreboard: Scoreboard, compiler: Compiler, target: Target) {
    let total = settings::mutations_per_running_test();
    for library in 0..total.div_ceil(MUTATIONS_PER_LIBRARY) {
        let count = MUTATIONS_PER_LIBRARY.min(total - library * MUTATIONS_PER_LIBRARY);
        check_library(&mut Dice::for_library(compiler, target, library), count, &mut scoreboard);
    }
    scoreboard.conclude(LEAST_DECIDED_PERCENT);
}

fn check_library(dice: &mut Dice, mutations: usize, scoreboard: &mut Scoreboard) {
    let workdir = Workdir::new();
    let target = dice.platform.target;
    if target == Target::WindowsX64 {
        windows::prepare(&workdir);
    }
    let old = Release::random(dice);
    old.build(&workdir, "old");
    old.sources().write_client(&workdir, "old");
    old.recipe.build_client(&workdir, "old", dice);
    assert_eq!(run_client(&workdir, "old", target), Effect::Same, "the client fails with its own library");

    for index in 0..mutations {
        let side = format!("new{index}");
        let (new, mutation) = old.mutated(dice);
        new.build(&workdir, &side);
        scoreboard.judge(&workdir, &side, mutation, run_client(&workdir, &side, target));
    }
}

fn run_client(workdir: &Workdir, side: &str, target: Target) -> Effect {
    let run = || run_logged(workdir, side, client_command(workdir, side, target));
    match run() {
        // Now and then wine fails to start a program. A client says which check failed before it exits with 1.
        Effect::Broken if target == Target::WindowsX64 && workdir.bytes(&log_of(side)) == b"exit status: 1\n" => run(),
        effect => effect,
    }
}

/// Runs a program of this machine with the library of `side`.
pub fn run_program(workdir: &Workdir, program: &str, side: &str) -> Effect {
    run_logged(workdir, side, with_library(Command::new(workdir.path(program)), side))
}

fn log_of(side: &str) -> String {
    format!("{side}/client.txt")
}

fn run_logged(workdir: &Workdir, side: &str, mut client: Command) -> Effect {
    let log = log_of(side);
    let output = File::create(workdir.path(&log)).unwrap();
    client.current_dir(workdir.root()).stdout(output.try_clone().unwrap()).stderr(output);
    let status = wait_or_kill(client.spawn().unwrap());

    let printed = String::from_utf8_lossy(&workdir.bytes(&log)).into_owned();
    workdir.write(&log, format!("{printed}{status}\n"));
    // Wine's own services write there too, and so does the dynamic linker of a client that goes on to work.
    let is_foreign = |line: &str| line.starts_with("wine: ") || line.starts_with("warning: copy relocation ");
    let own_lines = printed.lines().filter(|line| !is_foreign(line));
    if status.success() && own_lines.eq(["done"]) { Effect::Same } else { Effect::Broken }
}

/// The old client, which is to load the library of `side`.
fn client_command(workdir: &Workdir, side: &str, target: Target) -> Command {
    let command = match target {
        Target::X86_64 | Target::I386 => Command::new(workdir.path("old/client")),
        Target::Aarch64 => {
            let mut emulator = Command::new(tool("qemu-aarch64"));
            emulator.args(["-L", "/usr/aarch64-linux-gnu", "old/client"]);
            emulator
        }
        Target::WindowsX64 => {
            // Windows looks for a DLL beside the program first.
            let copy = workdir.write(&format!("{side}/client.exe"), workdir.bytes("old/client.exe"));
            let mut command = wine();
            command.arg(copy);
            return command;
        }
    };
    with_library(command, side)
}

fn with_library(mut command: Command, side: &str) -> Command {
    command.env_clear().env("LD_LIBRARY_PATH", side).env("LD_BIND_NOW", "1");
    command
}

fn wait_or_kill(mut client: Child) -> ExitStatus {
    let started = Instant::now();
    while client.try_wait().unwrap().is_none() && started.elapsed() < TIMEOUT {
        thread::sleep(Duration::from_millis(2));
    }
    client.kill().unwrap();
    client.wait().unwrap()
}
