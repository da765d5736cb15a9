//! What the environment asks of a run.

use std::env;
use std::path::PathBuf;

use crate::support::{Compiler, tool};

fn number(variable: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{variable} is not a number: {text}"));
    env::var(variable).map_or(default, parse)
}

pub fn seed() -> u64 {
    number("VTINSPECT_SEED", 1)
}

pub fn mutations_per_running_test() -> usize {
    number("VTINSPECT_VERDICTS", 80).div_ceil(4) as usize
}

pub fn mutations_per_lowering_test() -> usize {
    number("VTINSPECT_LOWERINGS", 24).div_ceil(3) as usize
}

pub fn driver(compiler: Compiler) -> PathBuf {
    let variable = match compiler {
        Compiler::Gcc => "VTINSPECT_GXX",
        Compiler::Clang => "VTINSPECT_CLANGXX",
    };
    env::var_os(variable).map_or_else(|| tool(compiler.program()), PathBuf::from)
}

pub fn peer() -> Option<PathBuf> {
    env::var_os("VTINSPECT_PEER").map(PathBuf::from)
}
