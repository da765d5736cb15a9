//! Kinds of type, held to `offsetof`, `sizeof` and `alignof` in the same program.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Compiler::{self, Clang, Gcc};
use crate::support::Workdir;
use crate::support::json::{Classes, list, named, slots, text};

fn build(work: &Workdir, compiler: Compiler, fixture: &str, flags: &[&str]) -> Classes {
    work.add_fixture("measure.h");
    work.add_fixture(fixture);
    let language: &[_] = if fixture.ends_with(".c") { &["-xc", "-std=gnu11"] } else { &["-std=gnu++20"] };
    // Without this, clang only declares a type that is used through pointers.
    let complete_types: &[_] = if compiler == Clang { &["-fstandalone-debug"] } else { &[] };
    let args = [language, complete_types, &["-g", "-w", fixture], flags].concat();
    Classes::of(&work.compile(compiler, &args, "a.out"))
}

/// Spaces do not count, and `...` stands for any text.
fn name_matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.replace(' ', ""), name.replace(' ', ""));
    match pattern.split_once("...") {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    }
}

/// A class in the words of `measure.h`, after its name.
fn measures(class: &Value) -> BTreeSet<String> {
    let members = list(&class["members"]).iter().map(|member| {
        let name = text(&member["name"]);
        match &member["bit_size"] {
            Value::Null => format!("bytes\t{name}\t{}\t{}", member["offset"], member["size"]),
            bits => format!("bits\t{name}\t{}\t{bits}", member["bit_offset"]),
        }
    });
    members.chain([format!("{}\t{}", class["size"], class["align"])]).collect()
}

fn check(compiler: Compiler, fixture: &str, flags: &[&str]) {
    let work = Workdir::new();
    let classes = build(&work, compiler, fixture, flags);
    let printed = work.run("./a.out", [""; 0]);
    let types: Vec<_> = printed.split("type\t").skip(1).collect();
    assert!(types.len() >= 9, "{fixture} measured only {} types", types.len());
    let mut failures = Vec::new();
    for (name, lines) in types.iter().map(|text| text.split_once('\t').unwrap()) {
        let expected: BTreeSet<_> = lines.lines().map(str::to_owned).collect();
        let matching = classes.0.iter().filter(|class| name_matches(name, text(&class["name"])));
        let got: Vec<_> = matching.map(measures).collect();
        if got != std::slice::from_ref(&expected) {
            failures.push(format!("{name}: expected {expected:?}, got {got:?}").replace("\\t", " "));
        }
    }
    assert!(failures.is_empty(), "{}\namong {:?}", failures.join("\n"), classes.names());
}

#[test]
fn cpp_types_from_gcc() {
    for version in ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5"] {
        check(Gcc, "types.cpp", &[version]);
    }
}

#[test]
fn cpp_types_in_type_units() {
    check(Gcc, "types.cpp", &["-fdebug-types-section"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn cpp_types_from_clang() {
    for flag in ["-gdwarf-3", "-gdwarf-5", "-gsimple-template-names"] {
        check(Clang, "types.cpp", &[flag]);
    }
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn types_on_i386() {
    check(Gcc, "types.cpp", &["-m32"]);
    check(Gcc, "types.c", &["-m32"]);
}

#[test]
fn c_types_from_gcc() {
    check(Gcc, "types.c", &[]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn c_types_from_clang() {
    check(Clang, "types.c", &[]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn both_compilers_give_the_same_names() {
    let names = |compiler, flags: &[&str]| {
        let classes = build(&Workdir::new(), compiler, "types.cpp", flags);
        classes.names().into_iter().map(str::to_owned).collect::<BTreeSet<_>>()
    };
    let from_gcc = names(Gcc, &[]);
    assert!(from_gcc.contains("Box<unsigned long>"), "{from_gcc:?}");
    assert_eq!(from_gcc, names(Clang, &[]));
    assert_eq!(from_gcc, names(Clang, &["-gsimple-template-names"]));
}

const FIRST_UNIT: &str = "
struct Shared { int i; } shared_in_first;
namespace { struct Twin { virtual int f() { return 1; } char c; }; }
void* make_first() { return new Twin; }
";

const SECOND_UNIT: &str = "
struct Shared { int i; } shared_in_second;
namespace { struct Twin { virtual int g() { return 2; } virtual int h() { return 3; } long n[2]; }; }
void* make_second() { return new Twin; }
int main() {}
";

fn check_two_units(compiler: Compiler) {
    let work = Workdir::new();
    work.write("first.cpp", FIRST_UNIT);
    let classes = Classes::of(&work.build_source(compiler, SECOND_UNIT, &["-g", "first.cpp"], "second"));
    assert_eq!(classes.all_named("Shared").len(), 1);
    let describe = |class: &Value| {
        let symbols: Vec<_> = slots(class).into_iter().map(|slot| text(&slot["symbol"])).collect();
        format!("{} bytes: {}", class["size"], symbols.join(" "))
    };
    let mut twins: Vec<_> = classes.all_named("(anonymous namespace)::Twin").into_iter().map(describe).collect();
    twins.sort();
    assert_eq!(
        twins,
        ["16 bytes: _ZN12_GLOBAL__N_14Twin1fEv", "24 bytes: _ZN12_GLOBAL__N_14Twin1gEv _ZN12_GLOBAL__N_14Twin1hEv"]
    );
}

#[test]
fn two_classes_of_one_name_keep_their_own_vtables() {
    check_two_units(Gcc);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn two_classes_of_one_name_keep_their_own_vtables_with_clang() {
    check_two_units(Clang);
}

const RUST: &str = r#"
use std::mem::{align_of, offset_of, size_of};
#[repr(C)] pub struct Mirror { a: u8, b: u64, c: [u16; 3] }
pub struct Shuffled<'a> { a: u8, b: &'a str, c: Option<u32> }
#[repr(C, packed)] pub struct Packed { a: u8, b: u32, c: u16 }
#[repr(u16)] pub enum Tagged { Small(u8), Large(u64) }
macro_rules! measure { ($($ty:ident),*) => { $(
    let _kept: Option<$ty> = None;
    let offsets = [offset_of!($ty, a), offset_of!($ty, b), offset_of!($ty, c)];
    println!("{} {} {} {offsets:?}", stringify!($ty), size_of::<$ty>(), align_of::<$ty>());
)* } }
fn main() { let _kept = Tagged::Small(1); measure!(Mirror, Shuffled, Packed); }
"#;

#[test]
fn structs_from_rust() {
    let work = Workdir::new();
    work.write("app.rs", RUST);
    work.run("rustc", ["-g", "-Cprefer-dynamic", "-Crpath", "app.rs"]);
    let printed = work.run("./app", [""; 0]);
    assert_eq!(printed.lines().count(), 3);
    for line in printed.lines() {
        let name = line.split(' ').next().unwrap();
        let class = work.class(&["app", name]);
        let offsets = ["a", "b", "c"].map(|member| named(&class["members"], member)["offset"].as_u64().unwrap());
        assert_eq!(format!("{name} {} {} {offsets:?}", class["size"], class["align"]), line);
    }

    // `repr(u16)` makes each variant a C struct that starts with the tag.
    assert_eq!(work.class(&["app", "Tagged"])["kind"], "union");
    let small = work.class(&["app", "Tagged::Small"]);
    assert_eq!(named(&small["members"], "{tag}")["size"], 2);
    assert_eq!(small["padding"], serde_json::json!([{"offset": 3, "size": 13}]));
}
