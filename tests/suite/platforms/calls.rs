//! Classes that keep their size and travel in another way. clang's lowering of a function is the oracle.

use crate::support::Workdir;
use crate::support::platforms::WINDOWS_X64;

const AARCH64: &str = "--target=aarch64-linux-gnu";
const X86_64: &str = "--target=x86_64-linux-gnu";
const APPLE: &str = "--target=arm64-apple-macos12";

const TAKES: &str = "API int use(int, Value value) { return *(char*)&value; }";
const GIVES: &str = "API Value use(int) { static char bytes[sizeof(Value)]; return *(Value*)bytes; }";

/// Builds one side, and gives its file with the signature that `use` is lowered to.
fn side(dir: &Workdir, target: &str, name: &str, [value, function]: [&str; 2]) -> (String, String) {
    let api = if target == WINDOWS_X64 { "extern \"C\" __declspec(dllexport)" } else { "extern \"C\"" };
    dir.write(&format!("{name}/value.h"), format!("{value};\n"));
    let source = format!("{name}/l.cpp");
    dir.write(&source, format!("#define API {api}\n#include \"value.h\"\n{function}\n"));

    let library = format!("{name}/l.dll");
    match target {
        WINDOWS_X64 => dir.build_pe(&[&source], &[target], &[], &library),
        APPLE => dir.build_dylib("arm64", &source, &[], &library),
        _ => {
            dir.run("clang++", [target, "-w", "-g", "-fstandalone-debug", "-fPIC", "-c", &source, "-o", "l.o"]);
            dir.run("ld.lld", ["-shared", "l.o", "-o", &library]);
        }
    }
    let lowered = dir.run("clang++", [target, "-w", "-S", "-emit-llvm", &source, "-o", "-"]);
    let signature = lowered.lines().find(|line| line.starts_with("define") && line.contains("@use("));
    (library, signature.unwrap().to_owned())
}

/// `code` is the exit code if the two are lowered differently. Otherwise the change must pass.
#[track_caller]
fn assert_follows_clang(target: &str, function: &str, values: [&str; 2], code: i32) {
    let dir = Workdir::new();
    let (old, was) = side(&dir, target, "old", [values[0], function]);
    let (new, is) = side(&dir, target, "new", [values[1], function]);
    assert_eq!(was != is, code != 0, "{was}\n{is}");

    dir.vtinspect(&["snapshot", &old, "-o", "old.json"]).says(0, &[]);
    for baseline in [&old, "old.json"] {
        let outcome = dir.vtinspect(&["diff", baseline, &new]);
        assert_eq!(outcome.code, Some(code), "{values:?}\n{}", outcome.stdout);
        assert_eq!(outcome.stdout.contains("passing-changed"), code == 1, "{}", outcome.stdout);
    }
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn microsofts_abi_returns_only_a_plain_struct_in_a_register() {
    let plain = "struct Value { int x, y; }";
    for changed in ["struct Value { int x; protected: int y; }", "struct Value { int x; const int y; }"] {
        assert_follows_clang(WINDOWS_X64, GIVES, [plain, changed], 1);
        assert_follows_clang(WINDOWS_X64, TAKES, [plain, changed], 0);
    }
    assert_follows_clang(WINDOWS_X64, GIVES, [plain, "struct Value { int x, y; ~Value() = default; }"], 0);
    assert_follows_clang(
        WINDOWS_X64,
        GIVES,
        ["struct Value { int x[3]; }", "struct Value { int x[3]; Value() {} }"],
        0,
    );
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_constructor_that_may_have_a_body_leaves_the_run_undecided() {
    let values = ["struct Value { int x, y; Value() = default; }", "struct Value { int x, y; Value() {} }"];
    assert_follows_clang(WINDOWS_X64, GIVES, values, 3);
    assert_follows_clang(WINDOWS_X64, TAKES, values, 0);
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_union_that_loses_its_destructor_leaves_the_run_undecided() {
    let values = ["union Value { int x; double y; ~Value() {} }", "union Value { int x; double y; }"];
    assert_follows_clang(WINDOWS_X64, GIVES, values, 3);
}

const OWN_AND_MEMBERS_ALIGNMENT: [&str; 2] =
    ["struct alignas(16) Value { long from, to; }", "struct Value { alignas(16) long from; long to; }"];

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn on_aarch64_a_members_alignment_chooses_an_even_register() {
    assert_follows_clang(AARCH64, TAKES, OWN_AND_MEMBERS_ALIGNMENT, 1);
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
fn apple_has_no_even_register() {
    assert_follows_clang(APPLE, TAKES, OWN_AND_MEMBERS_ALIGNMENT, 0);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn clang_has_other_rules_for_an_atomic_member_and_a_flexible_array() {
    for changed in ["struct Value { _Atomic(float) x; float y; }", "struct Value { float x, y; float rest[]; }"] {
        for target in [X86_64, AARCH64] {
            assert_follows_clang(target, TAKES, ["struct Value { float x, y; }", changed], 1);
        }
    }
}
