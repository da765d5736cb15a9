//! What the file leaves open is marked or unknown in every view. The compiler asserts the true figures.

use crate::support::Compiler::{Clang, Gcc};
use crate::support::Workdir;
use crate::support::json::{list, named, text};

fn built(source: &str) -> Workdir {
    let work = Workdir::new();
    work.build_source(Gcc, source, &["-g", "-shared", "-fPIC"], "lib.so");
    work
}

#[test]
fn a_listing_marks_an_inferred_alignment() {
    let work = built("#pragma pack(4)\nstruct R { int x; long a; int y; } r; static_assert(alignof(R) == 4);");
    let listed = &work.vtinspect(&["lib.so", "--format", "json"]).json()["classes"][0];
    assert_eq!(listed["align_source"], "inferred");
    work.vtinspect(&["lib.so"]).prints(0, &["~"]);
}

#[test]
fn a_holder_shows_packing_that_leaves_no_trace_in_the_class() {
    let work = built(
        "struct [[gnu::packed]] Wire { unsigned a, b; unsigned long c; }; struct Frame { char kind; Wire w; long id; } f;
         struct Plain { unsigned a, b; unsigned long c; }; struct [[gnu::packed]] Tight { char c; Plain p; long id; } t;
         static_assert(alignof(Wire) == 1 && alignof(Plain) == 8);",
    );
    let align = |name| Some(work.class(&["lib.so", name])).map(|it| (it["align"].clone(), it["align_source"].clone()));
    assert_eq!(align("Wire"), Some((1.into(), "inferred".into())));
    assert_eq!(align("Plain"), Some((8.into(), "computed".into())));
    work.write("vtinspect.toml", "[[class]]\nname = 'Wire'\nalign = 8");
    work.vtinspect(&["check", "lib.so"]).prints(1, &["rule-undecided"]);
}

#[test]
fn a_saving_is_known_behind_a_base_of_another_library_and_else_null() {
    let work = built(
        "#include <streambuf>
         struct Buf : std::streambuf { char a; long b; char c; long d; char e; int sync() override; };
         struct Sorted : std::streambuf { long b, d; char a, c, e; };
         static_assert(sizeof(Buf) - sizeof(Sorted) == 16);
         int Buf::sync() { return 0; }
         struct Gapped { char a; long : 64; long b; char c; } gapped;",
    );
    let listing = work.vtinspect(&["lib.so", "--sort", "saving", "--format", "json"]).json();
    assert_eq!(named(&listing["classes"], "Buf")["saving"], 16);
    assert_eq!(named(&listing["classes"], "Gapped").get("saving"), Some(&serde_json::Value::Null));
}

#[test]
fn what_derives_from_a_class_of_another_library_is_listed() {
    let work = built(
        "#include <stdexcept>
         struct IoError : std::runtime_error { using runtime_error::runtime_error; };
         struct Timeout : IoError { using IoError::IoError; };
         void fail() { throw Timeout(\"late\"); }",
    );
    work.vtinspect(&["lib.so", "std::runtime_error", "--derived"]).prints(0, &["IoError", "Timeout"]);
}

#[test]
fn a_namesake_in_an_inline_namespace_is_shown_too() {
    let work = Workdir::new();
    work.build_source(
        Gcc,
        "namespace net { inline namespace v2 { struct Conn { long id; } b; } }",
        &["-g", "-c"],
        "b.o",
    );
    work.build_source(Gcc, "namespace net { struct Conn { int fd; } a; }", &["-g", "-shared", "b.o"], "lib.so");
    let names = |query| {
        let found = work.vtinspect(&["lib.so", query, "--format", "json"]).json();
        list(&found["classes"]).iter().map(|class| text(&class["name"]).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("net::Conn"), ["net::Conn", "net::v2::Conn"]);
    assert_eq!(names("net::v2::Conn"), ["net::v2::Conn"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_class_of_objective_c_is_refused_with_the_reason() {
    let work = Workdir::new();
    work.write(
        "a.mm",
        "__attribute__((objc_root_class)) @interface View { Class isa; double alpha; } @end\n@implementation View @end",
    );
    work.compile(Clang, &["--target=arm64-apple-macos12", "-g", "-c", "a.mm"], "a.o");
    work.vtinspect(&["a.o", "View"]).says(1, &["Objective-C"]);
}

#[test]
fn a_struct_of_rust_can_be_named_in_a_diff() {
    let work = Workdir::new();
    for (output, id) in [("old.so", "u32"), ("new.so", "u64")] {
        let functions = "#[no_mangle] pub extern \"C\" fn time(hit: &Hit) -> f64 { hit.time }";
        work.write("a.rs", format!("#[repr(C)] pub struct Hit {{ pub id: {id}, pub time: f64 }} {functions}"));
        work.run("rustc", ["-g", "--crate-type", "cdylib", "-C", "prefer-dynamic", "a.rs", "-o", output]);
    }
    work.vtinspect(&["diff", "old.so", "old.so", "Hit"]).prints(0, &["1 class"]);
    work.vtinspect(&["diff", "old.so", "new.so", "Hit"]).prints(1, &["member-type-changed"]);
}
