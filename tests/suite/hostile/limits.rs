//! Each limit refuses what is past it and nothing else, and each cycle ends.

use super::{PATIENCE, confined};
use crate::support::{Compiler, Outcome, Workdir};

fn inspect(dir: &Workdir, args: &[&str]) -> Outcome {
    confined(dir, PATIENCE, args)
}

/// Assembles a library whose classes have only typeinfo, each with these non-virtual bases.
fn build_typeinfos(dir: &Workdir, classes: &[(String, Vec<String>)]) {
    let mut source = String::from(".section .data.rel.ro, \"aw\"\n");
    for (class, bases) in classes {
        let mangled = format!("{}{class}", class.len());
        source += &format!(".balign 8\n.globl _ZTI{mangled}\n.type _ZTI{mangled}, @object\n_ZTI{mangled}:\n");
        source += &format!(".quad _ZTVN10__cxxabiv121__vmi_class_type_infoE + 16, 1f\n.long 0, {}\n", bases.len());
        source.extend(bases.iter().map(|base| format!(".quad _ZTI{}{base}, 2\n", base.len())));
        source += &format!(".size _ZTI{mangled}, . - _ZTI{mangled}\n1: .asciz \"{mangled}\"\n");
    }
    dir.write("types.s", source);
    dir.compile(Compiler::Gcc, &["-shared", "-Wl,-z,noexecstack", "types.s"], "lib.so");
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    for at in (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old)) {
        changed[at..][..new.len()].copy_from_slice(new);
    }
    assert!(changed != bytes);
    changed
}

#[test]
fn a_ladder_of_diamonds_is_refused_from_the_step_that_is_too_large() {
    let dir = Workdir::new();
    let mut classes = vec![("D0".to_owned(), Vec::new())];
    for step in 1..=60 {
        let sides = ["L", "R"].map(|side| format!("{side}{step}"));
        classes.extend(sides.clone().map(|side| (side, vec![format!("D{}", step - 1)])));
        classes.push((format!("D{step}"), sides.to_vec()));
    }
    build_typeinfos(&dir, &classes);
    assert_eq!(dir.class(&["lib.so", "D8"])["bases"].as_array().unwrap().len(), 4 * (1 << 8) - 4);
    inspect(&dir, &["lib.so", "D60"]).says(2, &["D60", "base subobjects, past the limit of 20000"]);
    inspect(&dir, &["lib.so"]).says(0, &["is skipped"]);
}

#[test]
fn names_that_make_the_demangler_backtrack_stay_mangled() {
    let dir = Workdir::new();
    let nests = [("1a", "S_I"), ("1aIX", "LA"), ("DT", "nw"), ("1a", "Zcv")];
    let at_each_depth = |(start, level): (&str, &str)| {
        (10..60).map(|depth| format!("_Z1f{start}{}", level.repeat(depth))).collect::<Vec<_>>()
    };
    let names = nests.map(at_each_depth).concat();
    let library = |names: &[String], output| {
        let functions = names.iter().map(|name| format!(".globl {name}\n.type {name}, @function\n{name}: .byte 0\n"));
        dir.write("names.s", functions.collect::<String>());
        dir.compile(Compiler::Gcc, &["-shared", "-Wl,-z,noexecstack", "names.s"], output);
    };
    library(&names, "old.so");
    library(&["_Z1gv".to_owned()], "new.so");
    let outcome = inspect(&dir, &["diff", "old.so", "new.so"]);
    assert_eq!(outcome.code, Some(1), "{}", outcome.stderr);
    assert!(names.iter().all(|name| outcome.stdout.contains(&format!("{name}: removed"))), "{}", outcome.stdout);
}

#[test]
fn a_cycle_of_typeinfos_ends() {
    let dir = Workdir::new();
    let class = |name: &str, bases: &[&str]| (name.to_owned(), bases.iter().map(|base| base.to_string()).collect());
    build_typeinfos(&dir, &[class("A", &["B", "B"]), class("B", &["A", "A"]), class("Sound", &[])]);
    inspect(&dir, &["lib.so", "A"]).says(2, &["cycle"]);
    assert!(inspect(&dir, &["lib.so"]).stdout.contains("Sound"));
}

#[test]
fn a_chain_of_bases_is_read_up_to_the_limit() {
    let dir = Workdir::new();
    let link =
        |step: usize| (format!("C{step}"), step.checked_sub(1).map(|base| format!("C{base}")).into_iter().collect());
    build_typeinfos(&dir, &(0..5000).map(link).collect::<Vec<_>>());
    assert_eq!(dir.class(&["lib.so", "C2000"])["bases"].as_array().unwrap().len(), 2000);
    inspect(&dir, &["lib.so", "C4999"]).says(2, &["nest past the limit"]);
}

#[test]
fn a_type_nested_too_deep_costs_only_its_class() {
    let dir = Workdir::new();
    let source = format!("struct Deep {{ int {} p; }} deep; struct Sound {{ int i; }} sound;", "*".repeat(1000));
    dir.build_source(Compiler::Gcc, &source, &["-g", "-c"], "deep.o");
    inspect(&dir, &["deep.o", "Deep"]).says(2, &["Deep", "nested past the limit"]);
    assert_eq!(dir.class(&["deep.o", "Sound"])["size"], 4);
}

#[test]
fn a_huge_array_is_shown_and_an_absurd_one_refused() {
    let dir = Workdir::new();
    let source = "struct Huge { char c[1L << 40]; int i; }; struct Absurd { char c[1L << 60]; };
        long f(Huge* huge, Absurd* absurd) { return huge->i + absurd->c[0]; }";
    dir.build_source(Compiler::Gcc, source, &["-g", "-c"], "huge.o");
    assert_eq!(dir.class(&["huge.o", "Huge"])["size"], (1u64 << 40) + 4);
    inspect(&dir, &["huge.o", "Huge"]).says(0, &[]);
    inspect(&dir, &["huge.o", "Absurd"]).says(2, &["past the limit"]);
}

#[test]
fn a_section_that_claims_a_terabyte_is_not_inflated() {
    let dir = Workdir::new();
    dir.build_fixture(Compiler::Gcc, "diamond.cpp", &["-g"]);
    dir.run("objcopy", ["--dump-section", ".debug_info=info", "a.out"]);
    dir.run("objcopy", ["--compress-debug-sections=zlib-gnu", "a.out"]);
    let header = |size: u64| [&b"ZLIB"[..], &size.to_be_bytes()].concat();
    dir.write("bomb", replaced(&dir.bytes("a.out"), &header(dir.bytes("info").len() as u64), &header(1 << 40)));
    inspect(&dir, &["bomb", "Vertex3d"]).says(0, &["claims to inflate", "limit"]);
}

#[test]
fn a_pipe_or_device_never_blocks() {
    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, "struct B { virtual void f(); }; void B::f() {}", &["-shared", "-fPIC"], "libb.so");
    let source = "struct B { virtual void f(); }; struct D : B {} d; int main() {}";
    dir.build_source(Compiler::Gcc, source, &["-L.", "-lb", "-Wl,-rpath,$ORIGIN"], "app");
    dir.run("objcopy", [format!("--add-gnu-debuglink={}", dir.write("app.debug", "").display()).as_str(), "app"]);
    dir.run("rm", ["libb.so", "app.debug"]);
    dir.run("mkfifo", ["libb.so", "app.debug"]);
    inspect(&dir, &["app", "D"]).says(0, &["app.debug", "pipe"]);
    for args in [&["app.debug"][..], &["/dev/zero"], &["app", "--debug-file", "app.debug"]] {
        inspect(&dir, args).says(2, &["pipe or device"]);
    }
}

#[test]
fn libraries_that_need_each_other_and_a_link_to_itself_end() {
    let dir = Workdir::new();
    let build = |name: &str, needs: &[&str]| {
        let flags = [&["-shared", "-fPIC", "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN"], needs].concat();
        dir.build_source(Compiler::Gcc, "struct B { virtual void f(); }; struct D : B {} d;", &flags, name);
    };
    build("liba.so", &[]);
    build("libb.so", &["-la"]);
    build("liba.so", &["-lb"]);
    dir.run("objcopy", ["--add-gnu-debuglink=liba.so", "liba.so"]);
    inspect(&dir, &["liba.so", "D"]).says(0, &["some bases are unknown"]);
}

#[test]
fn control_characters_in_names_never_reach_the_terminal() {
    let dir = Workdir::new();
    let source = "struct EvilXXXX { virtual void fXXXX() {} int mXXXX; } e; int main() {}";
    dir.build_source(Compiler::Gcc, source, &["-g"], "app");
    dir.write("evil\x1b", replaced(&dir.bytes("app"), b"XXXX", b"\x1b[2J"));
    for args in [&["evil\x1b"][..], &["evil\x1b", "*"], &["evil\x1b", "Evil"], &["evil\x1b", "*", "--format", "json"]] {
        let outcome = inspect(&dir, &[args, &["--color", "always"]].concat());
        let all = outcome.stdout + &outcome.stderr;
        assert!(all.contains("u{1b}[2J") && !all.contains("\x1b[2J") && !all.contains("evil\x1b"), "{all:?}");
    }
}
