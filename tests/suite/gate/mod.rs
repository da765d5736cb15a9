//! `diff`, `snapshot`, `check` and `audit`.

mod audit;
mod causes;
mod check;
mod code_sizes;
mod conventions;
mod coverage;
mod diff;
mod files;
mod found_headers;
mod headers;
mod ids;
mod inlined;
mod interfaces;
mod loader;
mod mutation;
mod needs;
mod package_formats;
mod packages;
mod pairs;
mod policy;
mod readable;
mod reports;
mod roles;
mod search;
mod snapshot;
mod undecided;
mod used_by;
mod versions;

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::json::{list, text};
use crate::support::{Compiler, Outcome, Workdir, vtinspect};

/// What a command printed as JSON, and how it ended.
struct Report {
    json: Value,
    code: i32,
}

impl Report {
    #[track_caller]
    fn of(args: &[&str]) -> Self {
        Self::from(vtinspect([args, &["--format", "json"]].concat()), args)
    }

    /// Runs in the folder.
    #[track_caller]
    fn within(work: &Workdir, args: &[&str]) -> Self {
        Self::from(work.vtinspect(&[args, &["--format", "json"]].concat()), args)
    }

    #[track_caller]
    fn from(outcome: Outcome, args: &[&str]) -> Self {
        let json = serde_json::from_str(&outcome.stdout)
            .unwrap_or_else(|_| panic!("{args:?} printed no JSON: {}", outcome.stderr));
        Self { json, code: outcome.code.unwrap() }
    }

    #[track_caller]
    fn diff(old: &Path, new: &Path) -> Self {
        Self::of(&["diff", arg(old), arg(new)])
    }

    fn findings(&self) -> &[Value] {
        list(&self.json["findings"])
    }

    fn ids(&self) -> Vec<&str> {
        self.findings().iter().map(|finding| text(&finding["id"])).collect()
    }

    /// The only finding with this id.
    #[track_caller]
    fn only(&self, id: &str) -> &Value {
        let found: Vec<_> = self.findings().iter().filter(|finding| finding["id"] == id).collect();
        assert_eq!(found.len(), 1, "{id} in {self}");
        found[0]
    }

    fn is_clean(&self) -> bool {
        self.code == 0 && self.json["verdict"] == "unchanged" && self.findings().is_empty()
    }

    /// As [`Self::is_clean`], but another compiler or linker flag may need other libraries.
    fn has_same_abi(&self) -> bool {
        self.code == 0 && self.ids().iter().all(|id| ["library-needed", "version-needed"].contains(id))
    }

    fn is_breaking(&self) -> bool {
        self.code == 1 && self.json["verdict"] == "breaking"
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "exit {}, {}", self.code, self.json["verdict"])?;
        self.findings().iter().try_for_each(|finding| {
            write!(f, "\n    {} {} {}: {}", finding["severity"], finding["id"], finding["subject"], finding["message"])
        })
    }
}

fn arg(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Builds `lib.cpp`, which includes `api.h`, as a shared library with debug information.
fn library(work: &Workdir, compiler: Compiler, [header, source]: [&str; 2], flags: &[&str], output: &str) -> PathBuf {
    work.write("api.h", format!("{header}\n"));
    work.write("lib.cpp", format!("#include \"api.h\"\n{source}\n"));
    work.compile(compiler, &[&["-g", "-Og", "-w", "-fPIC", "-shared", "lib.cpp"], flags].concat(), output)
}

/// Builds `source` as `old/libl.so` and `new/libl.so`, with `NEW` as 0 and 1.
fn two_releases(work: &Workdir, source: &str, flags: &[&str]) {
    work.write("lib.cpp", format!("{source}\n"));
    for (side, define) in [("old", "-DNEW=0"), ("new", "-DNEW=1")] {
        std::fs::create_dir_all(work.path(side)).unwrap();
        let own = ["-g", "-w", "-fPIC", "-shared", "-Wl,--build-id,-soname,libl.so.1", define, "lib.cpp"];
        work.compile(Compiler::Gcc, &[&own, flags].concat(), &format!("{side}/libl.so"));
    }
}

#[track_caller]
fn diff_releases(work: &Workdir, flags: &[&str]) -> Report {
    Report::within(work, &[&["diff", "old/libl.so", "new/libl.so"], flags].concat())
}

/// The library of `fixtures/abi/format-1`. `-DNEXT_RELEASE` inserts a virtual function.
fn geo(work: &Workdir, flags: &[&str], output: &str) -> PathBuf {
    work.write("api.h", include_str!("../../../fixtures/abi/format-1/api.h"));
    work.write("lib.cpp", include_str!("../../../fixtures/abi/format-1/lib.cpp"));
    work.compile(Compiler::Gcc, &[&["-g", "-Og", "-fPIC", "-shared", "lib.cpp"], flags].concat(), output)
}

#[track_caller]
fn snapshot_of(binary: &Path) -> PathBuf {
    let path = binary.with_extension("json");
    let outcome = vtinspect(["snapshot", arg(binary), "-o", arg(&path)]);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    path
}

fn stripped(work: &Workdir, binary: &Path) -> PathBuf {
    let path = binary.with_extension("stripped");
    work.run("strip", [arg(binary), "-o", arg(&path)]);
    path
}

/// Asserts that there is no answer, and that the message has all these words.
#[track_caller]
fn assert_refused(args: &[&str], words: &[&str]) {
    let outcome = vtinspect(args);
    assert_eq!(outcome.code, Some(2), "{}{}", outcome.stdout, outcome.stderr);
    assert!(words.iter().all(|word| outcome.stderr.contains(word)), "{words:?} in {}", outcome.stderr);
}
