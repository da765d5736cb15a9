//! `--reorder`: each advice is pasted into its class, and the compiler must agree on the size.

use serde_json::{Value, json};

use super::{classes_with, hierarchies, printed};
use crate::generator::model::{Class, Hierarchy};
use crate::generator::source;
use crate::oracle::DIALECT;
use crate::support::effort::quick_or_long;
use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

/// The end of a class's body, with the promise as an assertion.
fn pasted(name: &str, advice: &Value) -> String {
    let lines: Vec<_> = list(&advice["declarations"]).iter().map(text).collect();
    format!("{}\n}};\nstatic_assert(sizeof({name}) == {}, \"{name}\");\n", lines.join("\n"), advice["size"])
}

/// The definition of a class without its members, under another name and still open.
fn open_twin(hierarchy: &Hierarchy, class: &Class, name: &str) -> String {
    let mut extended = hierarchy.clone();
    extended.classes.push(Class { name: name.to_owned(), members: Vec::new(), ..class.clone() });
    source::declarations(&extended)[source::declarations(hierarchy).len()..].strip_suffix("};\n").unwrap().to_owned()
}

fn check(compiler: Compiler, flags: &[&str]) {
    let (mut classes, mut advised, mut saved) = (0, 0, 0);
    for hierarchy in hierarchies().chain([crate::generator::generate(0, quick_or_long(60, 400))]) {
        let work = Workdir::new();
        let file =
            work.build_source(compiler, &source::program(&hierarchy), &[DIALECT, flags, &["-c"]].concat(), "program.o");
        let report = classes_with(&file, "--reorder");
        let mut twins = source::declarations(&hierarchy);
        for class in &hierarchy.classes {
            let Some(&reported) = report.all_named(&class.name).first() else { continue };
            let advice = &reported["reorder"];
            classes += 1;
            if advice.is_null() {
                continue;
            }
            let mut names: Vec<_> = list(&advice["members"]).iter().map(text).collect();
            names.sort_unstable();
            assert_eq!(names, class.members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>());
            assert!(advice["size"].as_u64() < reported["size"].as_u64(), "{advice}");
            let name = format!("Twin{}", class.name);
            twins += &(open_twin(&hierarchy, class, &name) + &pasted(&name, advice));
            advised += 1;
            saved += reported["size"].as_u64().unwrap() - advice["size"].as_u64().unwrap();
        }
        work.build_source(
            compiler,
            &twins,
            &[DIALECT, flags, &["-fsyntax-only", "-fno-access-control"]].concat(),
            "twins",
        );
    }
    println!(
        "{compiler:?} {flags:?}: {advised} orders for {classes} classes have the promised size, saving {saved} bytes"
    );
    assert!(advised * 100 > classes);
}

#[test]
fn advice_holds_for_gcc() {
    check(Compiler::Gcc, &["-g", "-femit-class-debug-always"]);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn advice_holds_for_i386() {
    check(Compiler::Gcc, &["-g", "-femit-class-debug-always", "-m32"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn advice_holds_for_clang() {
    check(Compiler::Clang, &["-g", "-fstandalone-debug"]);
}

const HELPERS: &str = "struct Empty {};
    struct Pod { int i; char c; };
    struct Reused { virtual ~Reused() {} char c; };
    struct Open { int n; char rest[]; };
    namespace { struct Hidden { long l; }; }";

/// A class's bases and members, and its smallest size if that is less than it has.
const CASES: &[(&str, &str, Option<u64>)] = &[
    ("", "char a; long b; char c;", Some(16)),
    ("", "long b; char a; char c;", None),
    (": Reused", "long b; int i; char a;", Some(24)),
    (": Pod", "int i; char a;", None),
    (": virtual Pod", "char a; long b; char c;", Some(32)),
    (": Empty", "char a; short s; Empty e;", Some(4)),
    ("", "unsigned a : 3; long b; unsigned c : 5;", Some(16)),
    ("", "char a; alignas(32) char b; long c[3];", Some(32)),
    ("", "char a; long b; char c; int rest[];", Some(16)),
    ("", "char a; long b; char c; Open rest;", Some(16)),
    ("", "char a; union { long l; struct { int x, y; }; }; char c;", Some(16)),
    ("", "char a; struct { long l; } inner[2]; char c;", Some(24)),
    ("", "char a; void (*f[2])(int); char c; Hidden h; const char* const* p;", Some(40)),
    ("", "char a; int : 0; char b;", None),
    ("", "char a; long b; char c; long : 64;", None),
];

#[test]
fn special_members_move_safely() {
    let work = Workdir::new();
    let define = |(index, (bases, members, _))| format!("struct S{index} {bases} {{ {members} }} s{index};\n");
    let source = HELPERS.to_owned() + &CASES.iter().copied().enumerate().map(define).collect::<String>();
    let report = classes_with(&work.build_source(Compiler::Gcc, &source, &["-g", "-c", "-w"], "cases.o"), "--reorder");
    let mut twins = HELPERS.to_owned();
    for (index, (bases, members, size)) in CASES.iter().enumerate() {
        let advice = report.get(&format!("S{index}")).get("reorder").unwrap();
        assert_eq!(advice["size"], json!(size), "{bases} {{ {members} }}");
        if members.contains("rest") {
            assert_eq!(list(&advice["members"]).last().unwrap(), "rest");
        }
        if size.is_some() {
            twins += &format!("struct S{index} {bases} {{ {}", pasted(&format!("S{index}"), advice));
        }
    }
    work.build_source(Compiler::Gcc, &twins, &["-fsyntax-only", "-w"], "twins");
}

#[test]
fn the_screen_warns_of_the_abi_and_says_why_there_is_no_saving() {
    let work = Workdir::new();
    let source = "struct Loose { char a; long b; char c; } loose; struct Tight { long b; char a; } tight;";
    let file = work.build_source(Compiler::Gcc, source, &["-g", "-c"], "s.o");
    let screen = printed(&file, &["Loose", "--reorder"]);
    assert!(screen.contains("saves 8 bytes") && screen.contains("changes the ABI"), "{screen}");
    assert!(printed(&file, &["Tight", "--reorder"]).contains("rounds every order"));
}
