//! A stranger's headers get nothing run, read no other file into the output, and cannot exhaust the machine.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::Tongue::C;
use super::{BOTH, Shipped, compilers, with_compiler};
use crate::support::Workdir;

const SECRET: &str = "hunter2";

fn library() -> Shipped {
    Shipped::built_with(C, "struct good { int n; }; int version(void);", "int version(void) { return NEW; }", &[])
}

/// `bad.h` must end as not checked for this reason, and cost no other header.
#[track_caller]
fn assert_refused(shipped: &Shipped, compiler: &str, reason: &str) {
    let outcome = with_compiler(&shipped.work, compiler, &["snapshot", "old/libl.so", "--headers", "old/include"]);
    assert!(
        !outcome.stdout.contains(SECRET) && !outcome.stderr.contains(SECRET),
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
    let snapshot = outcome.json();
    let unchecked = &snapshot["headers"]["not_checked"];
    assert!(unchecked[0]["file"] == "bad.h" && unchecked[0]["reason"].to_string().contains(reason), "{unchecked}");
    assert!(unchecked[1].is_null() && snapshot["classes"]["good"]["size"] == 4, "{snapshot}");
}

#[test]
fn no_file_outside_the_folders_reaches_the_output() {
    let (shipped, elsewhere) = (library(), Workdir::new());
    let code = elsewhere.write("code", format!("struct {SECRET} {{ int n; }};\n")).display().to_string();
    let prose = elsewhere.write("prose", format!("#{SECRET}\n{SECRET} {SECRET}\n")).display().to_string();
    let reading = format!("__asm__(\".section .debug_str\\n.inc\" \"bin \\\"{code}\\\"\");");
    for (text, reason) in [
        (format!("#include \"{code}\""), "outside"),
        (format!("#include \"{prose}\""), "outside"),
        (format!("#include \"../../../../../../../..{code}\"\n#include <absent.h>"), "outside"),
        (format!("#line 2 \"{prose}\"\nint a b;"), "expected"),
        (reading, "assembly"),
    ] {
        shipped.install("bad.h", &text);
        compilers().iter().for_each(|compiler| assert_refused(&shipped, compiler, reason));
    }

    std::fs::remove_file(shipped.work.path("old/include/bad.h")).unwrap();
    symlink(&code, shipped.work.path("old/include/bad.h")).unwrap();
    assert_refused(&shipped, &compilers()[0], "link");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn an_embedded_file_counts_as_read() {
    let (shipped, elsewhere) = (library(), Workdir::new());
    let key = elsewhere.write("key", "7");
    let embed = format!("enum {{ FIRST =\n#embed \"{}\"\n}};", key.display());
    shipped.install("bad.h", &format!("#ifdef __has_embed\n{embed}\n#else\n#include \"{}\"\n#endif", key.display()));
    assert_refused(&shipped, &compilers()[1], "outside");
}

#[test]
fn a_source_file_is_held_to_the_same_folders() {
    let (work, elsewhere) = (Workdir::new(), Workdir::new());
    let code = elsewhere.write("code.h", format!("struct {SECRET} {{ int n; }};\n"));
    work.write("a.cpp", format!("#include \"{}\"\n", code.display()));
    work.vtinspect(&["a.cpp"]).says(2, &["outside"]);
    assert!(
        work.vtinspect(&["a.cpp", "--cflags", &format!("-I{}", elsewhere.root().display())]).stdout.contains(SECRET)
    );
}

#[test]
fn a_header_that_expands_without_end_costs_only_itself() {
    let shipped = library();
    let levels: String = (1..40).map(|level| format!("#define X{level}(a) X{0}(a a)\n", level - 1)).collect();
    shipped.install("bad.h", &format!("#define X0(a) a\n{levels}X39(int)"));
    assert_refused(&shipped, &compilers()[0], "limit");
}

#[test]
fn nothing_is_linked_or_run_and_each_run_is_bounded() {
    let Shipped { work, .. } = library();
    let start =
        "int creat(const char*, unsigned); __attribute__((constructor)) void start(void) { creat(\"ran\", 0600); }";
    work.write("old/include/start.h", start);
    let script = format!("#!/bin/sh\necho \"$(ulimit -v) $(ulimit -t) $*\" >>calls\nexec {} \"$@\"\n", compilers()[0]);
    let spy = work.write("spy", script);
    std::fs::set_permissions(&spy, PermissionsExt::from_mode(0o755)).unwrap();

    with_compiler(&work, spy.to_str().unwrap(), &[&["diff", "old/libl.so", "new/libl.so"], &BOTH[..]].concat())
        .says(0, &[]);
    let calls = work.read("calls");
    let stops_early = |call: &str| [" -E ", " -S ", " -c "].iter().any(|stage| call.contains(stage));
    assert!(
        calls.lines().count() > 1 && calls.lines().all(|call| stops_early(call) && !call.contains("unlimited")),
        "{calls}"
    );
    assert!(!work.path("ran").exists());
}

#[test]
fn a_precompiled_header_of_the_package_is_not_loaded() {
    let Shipped { work, .. } = library();
    work.write("other.h", format!("struct {SECRET} {{ int n; }}; int version(void);"));
    work.run("gcc", ["-g", "-x", "c-header", "other.h", "-o", "old/include/api.h.gch"]);
    let snapshot = work.vtinspect(&["snapshot", "old/libl.so", "--headers", "old/include"]).json();
    assert!(snapshot["classes"]["good"].is_object() && !snapshot.to_string().contains(SECRET), "{snapshot}");
}
