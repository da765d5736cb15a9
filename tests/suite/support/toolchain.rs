//! Finds compilers and other tools.

use std::env;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Gcc,
    Clang,
}

impl Compiler {
    pub fn program(self) -> &'static str {
        match self {
            Self::Gcc => "g++",
            Self::Clang => "clang++",
        }
    }
}

/// The variables that name other compilers than those on `PATH`.
const CHOSEN_BY: [(&str, &str); 2] = [("g++", "VTINSPECT_GXX"), ("clang++", "VTINSPECT_CLANGXX")];

fn chosen(name: &str) -> Option<PathBuf> {
    let (_, variable) = CHOSEN_BY.iter().find(|(program, _)| *program == name)?;
    env::var_os(variable).map(PathBuf::from)
}

/// The path of a program. The newest versioned name (`clang++-19`) wins over
/// the plain one, which may belong to an older LLVM. `build.rs` looks likewise.
pub fn tool(name: &str) -> PathBuf {
    if let Some(path) = chosen(name) {
        return path;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let versioned = (15..40).rev().map(|version| format!("{name}-{version}"));
    versioned
        .chain([name.to_owned()])
        .flat_map(|name| env::split_paths(&path).map(move |directory| directory.join(&name)))
        .find(|candidate| candidate.is_file())
        .unwrap_or_else(|| panic!("{name} is not on PATH"))
}

/// Makes either compiler link with lld. g++ knows no versioned names, so it is
/// shown LLVM's own directory.
pub fn lld_flags() -> [String; 2] {
    let lld = tool("ld.lld").canonicalize().unwrap();
    let directory = lld.parent().unwrap().display();
    ["-fuse-ld=lld".to_owned(), format!("-B{directory}")]
}
