//! Finds the user's compiler for a machine, and runs it on headers that are not trusted.

mod bounded;
mod guard;
mod messages;
mod workshop;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bounded::RunBounds;
pub use guard::Allowed;
pub use messages::{Complaint, ComplaintKind, Culprit};
pub use workshop::{Recipe, UnitSource, Workshop};

use crate::base::limits;
use crate::loader::Input;
use crate::model::machine::{Architecture, Machine, Platform};

const PREPROCESSING: RunBounds = RunBounds {
    memory_bytes: limits::PREPROCESSOR_MEMORY_BYTES,
    cpu_seconds: limits::PREPROCESSOR_SECONDS,
    wall_seconds: limits::COMPILER_PATIENCE * limits::PREPROCESSOR_SECONDS,
};
const COMPILING: RunBounds = RunBounds {
    memory_bytes: limits::COMPILER_MEMORY_BYTES,
    cpu_seconds: limits::COMPILER_SECONDS,
    wall_seconds: limits::COMPILER_PATIENCE * limits::COMPILER_SECONDS,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    fn variable_and_default(self) -> (&'static str, &'static str) {
        match self {
            Self::C => ("CC", "cc"),
            Self::Cxx => ("CXX", "c++"),
        }
    }

    fn flags(self) -> [&'static str; 2] {
        ["-x", if self == Self::C { "c" } else { "c++" }]
    }
}

/// A compiler that has been seen to build an object for the wanted machine.
#[derive(Clone)]
pub struct Driver {
    pub language: Language,
    /// With the flags that choose the machine.
    command: Vec<OsString>,
    is_clang: bool,
    /// Where it looks for `#include <...>` by itself, without links.
    pub system_folders: Vec<PathBuf>,
}

impl Driver {
    /// Without a machine, any will do. The error says what is lacking, and how to get it.
    pub fn find(language: Language, machine: Option<Machine>, flags: &[String], folder: &Path) -> Result<Self, String> {
        let (variable, default) = language.variable_and_default();
        let named = std::env::var(variable).ok().filter(|named| !named.trim().is_empty());
        let named = named.as_deref().unwrap_or(default);
        let command: Vec<_> = shlex::split(named).unwrap_or_default().into_iter().map(OsString::from).collect();

        let Some((native, built_for)) = Self::tried(language, command.clone(), flags, folder) else {
            let given = if flags.is_empty() { String::new() } else { format!(" with {}", flags.join(" ")) };
            return Err(format!("the compiler `{named}` does not run{given}"));
        };
        let Some(wanted) = machine.filter(|wanted| built_for != Some(*wanted)) else { return Ok(native) };
        let crossing = native
            .flag_for(wanted)
            .and_then(|flag| Self::tried(language, command.into_iter().chain([flag.into()]).collect(), flags, folder));
        match crossing {
            Some((driver, Some(built_for))) if built_for == wanted => Ok(driver),
            _ => Err(format!("the compiler `{named}` builds no object for {} that can be read", wanted.name())),
        }
    }

    /// Compiles an empty file. That shows the compiler's kind, its include folders and its machine.
    fn tried(
        language: Language,
        command: Vec<OsString>,
        flags: &[String],
        folder: &Path,
    ) -> Option<(Self, Option<Machine>)> {
        let (source, object) = (folder.join("empty"), folder.join("empty.o"));
        std::fs::write(&source, "").ok()?;
        let mut arguments = Some(command.clone()).filter(|command| !command.is_empty())?;
        let words = flags.iter().map(String::as_str).chain(language.flags()).chain(["-v", "-c", "-o"]);
        arguments.extend(words.map(OsString::from).chain([object.clone().into(), source.into()]));

        let ended = bounded::run(&arguments, PREPROCESSING, folder).ok().filter(|ended| ended.succeeded)?;
        let said = ended.messages?;
        let driver = Self {
            language,
            command,
            is_clang: said.contains("clang version"),
            system_folders: messages::search_list(&said).filter_map(|folder| folder.canonicalize().ok()).collect(),
        };
        Some((driver, Input::open_single(&object).ok().map(|input| input.machine())))
    }

    /// clang builds for any machine, and gcc for x86 in both widths.
    fn flag_for(&self, machine: Machine) -> Option<String> {
        use Architecture::*;
        if !self.is_clang {
            return (machine.architecture == I386).then(|| "-m32".to_owned());
        }
        let processor = match machine.architecture {
            X86_64 => "x86_64",
            I386 => "i686",
            Aarch64 => "aarch64",
            Arm => "armv7",
            Riscv64 => "riscv64",
            PowerPc => "powerpc",
            PowerPc64 if machine.big_endian => "powerpc64",
            PowerPc64 => "powerpc64le",
            S390x => "s390x",
            _ => return None,
        };
        let system = match machine.platform {
            Platform::SystemV if machine.architecture == Arm => "linux-gnueabihf",
            Platform::SystemV => "linux-gnu",
            Platform::Apple => "apple-macos",
            Platform::Msvc | Platform::MinGw => return None,
        };
        Some(format!("--target={processor}-{system}"))
    }

    /// The flags that have every type described, and messages that show no line of any file.
    fn own_flags(&self) -> Vec<&'static str> {
        let shared = ["-w", "-g", "-fno-eliminate-unused-debug-types", "-fno-verbose-asm", "-fdiagnostics-color=never"];
        let special: &[_] = match (self.is_clang, self.language) {
            // With its own assembler, clang would obey `asm(".incbin ...")` before we have seen it.
            (true, _) => &[
                "-fstandalone-debug",
                "-fno-integrated-as",
                "-fno-caret-diagnostics",
                "-fno-crash-diagnostics",
                "-fno-spell-checking",
                "-ferror-limit=0",
            ],
            (false, Language::Cxx) => &["-femit-class-debug-always", "-fno-diagnostics-show-caret"],
            (false, Language::C) => &["-fno-diagnostics-show-caret"],
        };
        [&shared, special, &self.language.flags()].concat()
    }
}
