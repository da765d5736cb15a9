//! `--headers`: the installed headers are compiled, give the types that a binary lacks, and decide what is public.

mod accounting;
mod inspecting;
mod publicity;
mod safety;
mod stripped;

use std::process::Command;

use super::{Report, diff_releases};
use crate::support::{Compiler, Outcome, Workdir, tool, vtinspect_command};

const BOTH: [&str; 4] = ["--old-headers", "old/include", "--new-headers", "new/include"];

#[derive(Clone, Copy)]
enum Tongue {
    C,
    Cxx,
}

/// Two releases as distributions ship them: `old/libl.so` stripped, with `old/include/api.h`, and the same in `new/`.
struct Shipped {
    work: Workdir,
    tongue: Tongue,
}

impl Shipped {
    /// `NEW` is 0 in the old release and 1 in the new.
    fn new(tongue: Tongue, header: &str, source: &str) -> Self {
        Self::built_with(tongue, header, source, &[])
    }

    fn built_with(tongue: Tongue, header: &str, source: &str, flags: &[&str]) -> Self {
        let shipped = Self { work: Workdir::new(), tongue };
        for (side, number) in [("old", "0"), ("new", "1")] {
            shipped.work.write(&format!("{side}/include/api.h"), header.replace("NEW", number) + "\n");
            let source = format!("#include \"api.h\"\n{}\n", source.replace("NEW", number));
            let own = ["-O2", "-s", "-shared", "-fPIC", "-Wl,-soname,libl.so", "-I", &format!("{side}/include")];
            shipped.build(&source, &[&own, flags].concat(), &format!("{side}/libl.so"));
        }
        shipped
    }

    fn build(&self, source: &str, flags: &[&str], output: &str) {
        let (compiler, file) = match self.tongue {
            Tongue::C => ("gcc", "unit.c"),
            Tongue::Cxx => (Compiler::Gcc.program(), "unit.cpp"),
        };
        self.work.write(file, source);
        self.work.run(compiler, [&["-w", file], flags, &["-o", output]].concat());
    }

    /// Adds a header to both releases.
    fn install(&self, name: &str, text: &str) {
        for (side, number) in [("old", "0"), ("new", "1")] {
            self.work.write(&format!("{side}/include/{name}"), text.replace("NEW", number) + "\n");
        }
    }

    /// Whether a client of the old release, with this body for `main`, ends otherwise with the new one.
    fn breaks(&self, body: &str) -> bool {
        let source = format!("#include \"api.h\"\nint main(void) {{ {body} }}\n");
        self.build(&source, &["-Iold/include", "-Lold", "-ll"], "client");
        let run = |side| {
            let mut client = Command::new(self.work.path("client"));
            client.env("LD_LIBRARY_PATH", self.work.path(side)).output().unwrap().status
        };
        run("old") != run("new")
    }

    #[track_caller]
    fn diff(&self, flags: &[&str]) -> Report {
        diff_releases(&self.work, &[&BOTH, flags].concat())
    }
}

/// Runs vtinspect with this command for both `CC` and `CXX`.
fn with_compiler(work: &Workdir, command: &str, args: &[&str]) -> Outcome {
    Outcome::of(vtinspect_command(args).env("CC", command).env("CXX", command).current_dir(work.root()))
}

/// g++, and clang where it is installed. Either takes C too.
fn compilers() -> Vec<String> {
    let all = [Compiler::Gcc].into_iter().chain(cfg!(has_clang).then_some(Compiler::Clang));
    all.map(|compiler| tool(compiler.program()).display().to_string()).collect()
}

/// `diff` of a shipped pair, once with each compiler.
fn diffs_by_each_compiler(shipped: &Shipped, flags: &[&str]) -> Vec<Report> {
    compilers().iter().map(|compiler| diff_by(shipped, compiler, flags)).collect()
}

fn diff_by(shipped: &Shipped, compiler: &str, flags: &[&str]) -> Report {
    let args = [&["diff", "old/libl.so", "new/libl.so", "--format", "json"], &BOTH[..], flags].concat();
    Report::from(with_compiler(&shipped.work, compiler, &args), &args)
}
