//! `diff` binds symbol versions as the dynamic linker does, for every way in which two releases may version a function.

use std::process::Command;

use super::Report;
use crate::support::{Compiler::Gcc, Workdir};

/// Each release lists its definitions of `f`, as `nm` prints them.
const RELEASES: [&[&str]; 7] =
    [&["f"], &["f@@V1"], &["f@@V2"], &["f@V1"], &["f@V2"], &["f@V1", "f@@V2"], &["f@V2", "f@@V3"]];

/// Every definition has the same type, so a client works if it loads.
fn build(work: &Workdir, number: usize) -> String {
    let definition = |(index, symbol): (usize, &&str)| match *symbol {
        "f" => "int f() { return 0; }".to_owned(),
        _ => format!("int f{index}() {{ return 0; }} asm(\".symver f{index},{symbol}\");"),
    };
    let source: String = RELEASES[number].iter().enumerate().map(definition).collect();
    work.write("versions", "V1 { local: f0; f1; }; V2 {} V1; V3 {} V2;");
    let script = if RELEASES[number] == ["f"] { "-O0" } else { "-Wl,--version-script=versions" };
    let file = format!("{number}/libf.so");
    work.write(&file, "");
    work.build_source(Gcc, &format!("extern \"C\" {{ {source} }}"), &["-g", "-shared", "-fPIC", script], &file);
    file
}

#[test]
#[cfg_attr(not(target_env = "gnu"), ignore = "needs glibc's dynamic linker")]
fn a_client_that_loads_passes_and_one_that_does_not_fails() {
    let work = Workdir::new();
    let files: Vec<_> = (0..RELEASES.len()).map(|number| build(&work, number)).collect();
    for (old, symbols) in RELEASES.iter().enumerate() {
        // A release with a hidden version also has clients of an earlier release.
        if symbols.len() > 1 || symbols[0].matches('@').count() == 1 {
            continue;
        }
        let main = "extern \"C\" int f(); int main() { return f(); }";
        let client = work.build_source(Gcc, main, &[&format!("-L{old}"), "-lf"], "client");
        // With no versions at all, glibc's releases differ in whether they refuse a client that needs one.
        for new in usize::from(old > 0)..RELEASES.len() {
            let run = Command::new(&client).env("LD_LIBRARY_PATH", work.path(&new.to_string())).output().unwrap();
            let report = Report::diff(&work.path(&files[old]), &work.path(&files[new]));
            assert_eq!(report.code == 0, run.status.success(), "{symbols:?} to {:?}: {report}", RELEASES[new]);
        }
    }
}
