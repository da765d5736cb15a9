//! Holds `audit` to the real dynamic linker, on generated trees of programs and libraries.
//!
//! A tree is linked soundly, and then some of its libraries are built again in another way, moved or spoiled.
//! `VTINSPECT_TREES` sets the number of trees, and `VTINSPECT_SEED` which ones.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use fastrand::Rng;

use super::Report;
use crate::support::Workdir;
use crate::support::effort::{quick_or_long, setting};

const LIBRARIES: usize = 3;
const PREFIXES: [&str; 2] = ["a", "b"];

/// Which functions a library has, and under which versions.
#[derive(Clone, Copy, PartialEq)]
enum Exports {
    Plain,
    WithoutSecond,
    Versioned,
    WithoutSecondVersion,
    SecondUnversioned,
    SecondHidden,
}

struct Library {
    prefix: &'static str,
    number: usize,
    exports: Exports,
    /// Whether it calls a function that only a program can define.
    needs_hook: bool,
    search_path: &'static str,
}

impl Library {
    fn path(&self) -> String {
        format!("tree/{}/lib/lib{}.so", self.prefix, self.number)
    }

    /// Each needs the one before it.
    fn build(&self, work: &Workdir) {
        let Self { number: n, exports, .. } = *self;
        let mut source = format!(
            "int hook(void); int first{n}(void) {{ return {}; }}\n",
            if self.needs_hook { "hook()" } else { "0" }
        );
        let call = n.checked_sub(1).map_or("0".to_owned(), |below| format!("second{below}()"));
        source += &match exports {
            Exports::WithoutSecond => String::new(),
            Exports::SecondHidden => {
                format!("int old(void) {{ return {call}; }} __asm__(\".symver old, second{n}@V2\");")
            }
            _ => format!("int second{n}(void) {{ return {call}; }}"),
        };
        let script = match exports {
            Exports::Plain | Exports::WithoutSecond => "{ global: *; };",
            Exports::Versioned | Exports::SecondHidden => "V1 { global: first*; }; V2 { global: second*; } V1;",
            Exports::WithoutSecondVersion => "V1 { global: first*; };",
            Exports::SecondUnversioned => "V1 { global: first*; }; V2 { } V1;",
        };
        work.write("lib.map", script);
        let mut flags =
            vec!["-shared".to_owned(), format!("-Wl,-soname,lib{n}.so,--version-script=lib.map{}", self.search_path)];
        flags.extend(n.checked_sub(1).map(|below| format!("-l{below}")));
        link(work, self.prefix, &source, flags, &self.path());
    }
}

fn link(work: &Workdir, prefix: &str, source: &str, flags: Vec<String>, output: &str) {
    work.write("unit.c", source);
    work.write(output, "");
    let own = [
        "-w",
        "-std=gnu89",
        "-fPIC",
        "unit.c",
        "-o",
        output,
        &format!("-Ltree/{prefix}/lib"),
        "-Wl,--no-as-needed,--allow-shlib-undefined",
    ];
    work.run("gcc", own.into_iter().map(str::to_owned).chain(flags));
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Gives the programs.
fn build_prefix(work: &Workdir, prefix: &'static str, rng: &mut Rng) -> Vec<String> {
    let mut libraries = Vec::new();
    for number in 0..LIBRARIES {
        let search_path =
            pick(rng, &[",-rpath,$ORIGIN", ",-rpath,$ORIGIN", ",-rpath,${ORIGIN}/../lib,--disable-new-dtags"]);
        let library = Library {
            prefix,
            number,
            exports: pick(rng, &[Exports::Plain, Exports::Versioned]),
            needs_hook: rng.u8(..8) == 0,
            search_path,
        };
        library.build(work);
        libraries.push(library);
    }

    let programs: Vec<_> = (0..2).map(|number| format!("tree/{prefix}/bin/app{number}")).collect();
    for program in &programs {
        let hook = if rng.u8(..3) > 0 { "int hook(void) { return 0; }" } else { "" };
        let (top, function) = (LIBRARIES - 1, pick(rng, &["first", "second"]));
        let tags = pick(rng, &["--enable-new-dtags", "--disable-new-dtags"]);
        let flags = vec![format!("-l{top}"), format!("-Wl,-E,{tags},-rpath,$ORIGIN/../lib")];
        link(work, prefix, &format!("{hook} int main(void) {{ return {function}{top}(); }}"), flags, program);
    }
    spoil(work, libraries.swap_remove(rng.usize(..LIBRARIES)), rng);
    programs
}

fn spoil(work: &Workdir, library: Library, rng: &mut Rng) {
    use Exports::*;
    let path = library.path();
    match rng.u8(..12) {
        0..5 => Library {
            exports: pick(rng, &[WithoutSecond, Versioned, WithoutSecondVersion, SecondUnversioned, SecondHidden]),
            ..library
        }
        .build(work),
        5 => _ = work.write(&path, &work.bytes(&path)[..200]),
        6 => {
            const MACHINE_AT: usize = 18;
            let mut bytes = work.bytes(&path);
            bytes[MACHINE_AT] = if cfg!(target_arch = "aarch64") { 62 } else { 183 };
            work.write(&path, bytes);
        }
        // Only the RPATH of a file that led to it can still find the library below.
        7 | 8 => Library { search_path: pick(rng, &["", ",-rpath,$ORIGIN/none"]), ..library }.build(work),
        9 | 10 => {
            let store = format!("tree/{}/store/real.so", library.prefix);
            work.rename(&path, &store);
            symlink("../store/real.so", work.path(&path)).unwrap();
        }
        _ => fs::remove_file(work.path(&path)).unwrap(),
    }
}

/// Without a word from the dynamic linker.
fn loads(work: &Workdir, program: &str) -> bool {
    let output = Command::new(work.path(program)).env_clear().env("LD_BIND_NOW", "1").output().unwrap();
    output.status.success() && output.stderr.is_empty()
}

#[test]
fn a_program_passes_if_and_only_if_it_loads() {
    let first_seed = setting("VTINSPECT_SEED").unwrap_or(1u64) << 32;
    let mut outcomes = [0, 0];
    for seed in first_seed..first_seed + setting("VTINSPECT_TREES").unwrap_or(quick_or_long(8, 30)) {
        let (work, mut rng) = (Workdir::new(), Rng::with_seed(seed));
        let programs = PREFIXES.map(|prefix| build_prefix(&work, prefix, &mut rng)).concat();
        let audit =
            |path: &str| Report::within(&work, &["audit", path, "--fail-on", "risky", "--allow", "not-checked"]);
        for program in &programs {
            let (loads, report) = (loads(&work, program), audit(program));
            assert_eq!(loads, report.code == 0, "{program}: {report}");
            outcomes[usize::from(loads)] += 1;
        }
        let report = audit("tree");
        let is_vouched_for = report.code == 0 && !report.json["not_checked"].to_string().contains("LD_LIBRARY_PATH");
        assert_eq!(programs.iter().all(|program| loads(&work, program)), is_vouched_for, "the tree: {report}");
    }
    assert!(outcomes.iter().all(|count| *count > 0), "failed and loaded: {outcomes:?}");
}

#[test]
fn a_library_that_cannot_be_loaded_is_a_break() {
    let work = Workdir::new();
    let library = Library { prefix: "a", number: 0, exports: Exports::Plain, needs_hook: false, search_path: "" };
    library.build(&work);
    link(
        &work,
        "a",
        "int main(void) { return first0(); }",
        vec!["-l0".into(), "-Wl,-rpath,$ORIGIN/tree/a/lib".into()],
        "app",
    );
    let sound = work.bytes(&library.path());

    work.write(&library.path(), &sound[..sound.len() / 2]);
    assert_eq!(Report::within(&work, &["audit", "app"]).ids(), ["file-damaged"]);
    work.write(&library.path(), [&sound[..18], &[21], &sound[19..]].concat());
    assert_eq!(Report::within(&work, &["audit", "app"]).only("library-missing")["severity"], "breaking");
}

#[test]
fn more_libraries_than_the_limit_are_refused() {
    let work = Workdir::new();
    link(&work, "a", "int unused;", vec!["-shared".into()], "tree/a/lib/libany.so");
    let mut flags = Vec::new();
    for number in 0..520 {
        work.write(&format!("tree/a/lib/libn{number}.so"), work.bytes("tree/a/lib/libany.so"));
        flags.push(format!("-ln{number}"));
    }
    link(&work, "a", "int main(void) { return 0; }", flags, "app");
    work.vtinspect(&["audit", "app"]).says(2, &["app", "512 libraries"]);
}
