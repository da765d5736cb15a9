//! One program for each machine, container and ABI, held to the debug information of the same build.

use serde_json::{Value, json};

use super::{SHAPES, offsets, place};
use crate::support::json::{Classes, list, named, slots};
use crate::support::platforms::{WINDOWS_ARM64, WINDOWS_X64, WINDOWS_X86};
use crate::support::{Compiler, Workdir, lld_flags};

const LEVELS: [&str; 2] = ["-O0", "-O2"];

fn member<'a>(truth: &'a Value, name: &str) -> &'a Value {
    named(&truth["members"], name)
}

fn check_sizes(truth: &Classes, ours: &Classes) {
    for (name, source) in [("Shape", "code"), ("Listener", "code"), ("Circle", "code"), ("Plain", "inferred")] {
        let class = ours.get(name);
        assert_eq!([&class["size"], &class["size_source"]], [&truth.get(name)["size"], &json!(source)], "{name}");
        assert_eq!((list(&class["padding"]).len(), list(&class["members"]).len()), (0, 0));
    }
}

fn check_places(truth: &Value, ours: &Value) {
    // `extent()` fills its result at offsets where the class has nothing.
    let used =
        ["id", "events", "radius", "name", "last_event"].map(|name| member(truth, name)["offset"].as_u64().unwrap());
    let radius = member(truth, "radius")["offset"].as_u64().unwrap();
    let is_half_of_radius = |offset: &u64| *offset == radius + 4;
    assert_eq!(Vec::from_iter(offsets(ours).into_iter().filter(|offset| !is_half_of_radius(offset))), used);

    for (name, kind) in [("events", "integer"), ("name", "pointer")] {
        let found = place(ours, &member(truth, name)["offset"]);
        assert_eq!([&found["size"], &found["kind"]], [&member(truth, name)["size"], &json!(kind)], "{name}");
    }
    assert_eq!(place(ours, &json!(radius))["kind"], "float");
    for (name, owner) in [("id", json!("Shape")), ("events", json!("Listener")), ("last_event", Value::Null)] {
        let base = place(ours, &member(truth, name)["offset"])["base"].as_u64();
        assert_eq!(base.map_or(&Value::Null, |base| &ours["bases"][base as usize]["name"]), &owner, "{name}");
    }
}

/// An optimiser may make a thunk a copy of its function, so only the first table is held to its roles.
fn check_roles(truth: &Value, ours: &Value) {
    let expected = |slot: &&Value| match slot["destructor"].as_str() {
        Some("complete") => json!("destructor"),
        Some(_) => json!("deleting_destructor"),
        None => Value::Null,
    };
    let first_table = slots(truth).iter().enumerate().take_while(|(index, slot)| slot["slot"] == *index).count();
    let roles: Vec<_> = slots(ours)[..first_table].iter().map(|slot| slot["role"].clone()).collect();
    assert_eq!(roles, Vec::from_iter(slots(truth)[..first_table].iter().map(expected)));
}

/// `build` makes the files `full`, with debug information, and `bare`, without that or local symbols.
fn check(build: impl Fn(&Workdir, &str) -> [&'static str; 2]) {
    for level in LEVELS {
        eprintln!("{level}");
        let work = Workdir::new();
        work.write("shapes.cpp", SHAPES);
        let [truth, ours] = build(&work, level).map(|file| Classes::of(&work.path(file)));
        check_sizes(&truth, &ours);
        check_places(truth.get("Circle"), ours.get("Circle"));
        check_roles(truth.get("Circle"), ours.get("Circle"));
        assert_eq!(list(&ours.get("Circle")["constructors"]).len(), 1);
    }
}

fn check_elf(compiler: Compiler, flags: &[&str]) {
    check(|work, level| {
        let common = ["shapes.cpp", level, "-g", "-fvisibility=hidden", "-fsized-deallocation"];
        work.compile(compiler, &[&common, flags].concat(), "full");
        work.run(if compiler == Compiler::Gcc { "strip" } else { "llvm-strip" }, ["full", "-o", "bare"]);
        ["full", "bare"]
    });
}

fn check_windows(target: &str) {
    check(|work, level| {
        work.build_pe(&["shapes.cpp"], &[target, level, "-fsized-deallocation"], &["/opt:noicf"], "full.dll");
        work.write("alone/bare.dll", work.bytes("full.dll"));
        work.write("beside/full.dll", work.bytes("full.dll"));
        work.rename("full.pdb", "beside/full.pdb");
        ["beside/full.dll", "alone/bare.dll"]
    });
}

fn check_apple(architecture: &str) {
    check(|work, level| {
        work.build_dylib(architecture, "shapes.cpp", &[level, "-fvisibility=hidden", "-fsized-deallocation"], "full");
        std::fs::create_dir(work.path("alone")).unwrap();
        work.run("llvm-strip", ["-x", "-S", "full", "-o", "alone/bare"]);
        ["full", "alone/bare"]
    });
}

#[test]
fn gcc_library() {
    check_elf(Compiler::Gcc, &["-shared", "-fPIC"]);
}

#[test]
fn gcc_program_at_a_fixed_address() {
    check_elf(Compiler::Gcc, &["-fno-pie", "-no-pie", "-nostartfiles", "-Wl,-e,make_shape"]);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++ -m32")]
fn gcc_i386() {
    check_elf(Compiler::Gcc, &["-m32", "-shared", "-fPIC"]);
}

#[test]
#[cfg_attr(not(all(has_clang, has_lld)), ignore = "needs clang and lld")]
fn clang_libraries() {
    let lld = lld_flags();
    for target in ["--target=x86_64-linux-gnu", "--target=i386-linux-gnu", "--target=aarch64-linux-gnu"] {
        eprintln!("{target}");
        check_elf(Compiler::Clang, &[target, "-shared", "-fPIC", "-nostdlib", &lld[0], &lld[1]]);
    }
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn windows_x64() {
    check_windows(WINDOWS_X64);
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn windows_x86() {
    check_windows(WINDOWS_X86);
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn windows_arm64() {
    check_windows(WINDOWS_ARM64);
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and ld64.lld")]
fn apple() {
    ["arm64", "x86_64"].into_iter().for_each(check_apple);
}
