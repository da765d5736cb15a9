//! Evidence outside the file itself, and what is said where it is missing.

mod debug_files;
mod debuginfod;
mod doubts;
mod libraries;
mod missing;
pub mod stripped;

use crate::support::{Compiler, Workdir};

/// Builds the diamond as a stripped `app` and its `app.debug`, and gives the build ID.
fn split_diamond(dir: &Workdir, flags: &[&str]) -> String {
    dir.build_fixture(Compiler::Gcc, "diamond.cpp", &[&["-g", "-Wl,--build-id"], flags].concat());
    dir.run("objcopy", ["--only-keep-debug", "a.out", "app.debug"]);
    dir.run("objcopy", ["--strip-all", "a.out", "app"]);
    let notes = dir.run("readelf", ["-n", "app"]);
    notes.split("Build ID: ").nth(1).unwrap_or_default().split_whitespace().next().unwrap_or_default().to_owned()
}

/// The diamond's size, which only its debug information tells.
fn diamond_size(dir: &Workdir, args: &[&str]) -> Option<u64> {
    dir.class(&[args, &["Vertex3d"]].concat())["size"].as_u64()
}
