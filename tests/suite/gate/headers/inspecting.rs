//! A class from the headers with the file's own vtables, unless the file contradicts them.

use serde_json::{Value, json};

use super::Shipped;
use super::Tongue::Cxx;
use crate::support::Workdir;
use crate::support::json::{named, text};

const HEADERS: [&str; 2] = ["--headers", "old/include"];

fn class(shipped: &Shipped, name: &str, flags: &[&str]) -> Value {
    shipped.work.class(&[&["old/libl.so", name], &HEADERS[..], flags].concat())
}

#[test]
fn members_come_from_the_header_and_the_vtable_from_the_file() {
    let header = "struct Point2d { float x, y; }; struct Vertex : virtual Point2d { Vertex(); virtual void draw(); Vertex* next; char tag; };";
    let source = "Vertex::Vertex() {} void Vertex::draw() {}
        static_assert(sizeof(Vertex) == 32 && __builtin_offsetof(Vertex, tag) == 16, \"\");";
    let shipped = Shipped::new(Cxx, header, source);
    let vertex = class(&shipped, "Vertex", &[]);
    assert_eq!((&vertex["size"], text(&vertex["evidence"])), (&json!(32), "headers"));
    assert_eq!(named(&vertex["members"], "tag")["offset"], 16);
    assert!(vertex["vtable"]["address"].is_u64());

    for (view, shown) in [
        (&["--at", "16"][..], "tag"),
        (&["--call", "0"], "draw"),
        (&["--casts"], "Point2d"),
        (&["--construction"], "Point2d"),
        (&["--reorder"], "Vertex"),
        (&["--expand"], "next"),
        (&["--derived"], "Vertex"),
        (&["--format", "c"], "next"),
        (&["--format", "html"], "next"),
        (&["--format", "dot"], "Point2d"),
    ] {
        let outcome = shipped.work.vtinspect(&[&["old/libl.so", "Vertex"], &HEADERS[..], view].concat());
        assert!(
            outcome.code == Some(0) && outcome.stdout.contains(shown),
            "{view:?}: {}{}",
            outcome.stdout,
            outcome.stderr
        );
    }
}

#[test]
fn the_binarys_own_definition_wins_and_the_headers_fill_its_gaps() {
    let work = Workdir::new();
    work.write(
        "include/api.h",
        "struct Used { int n[COUNT]; }; struct Idle { long n; }; struct Holder { Used used; };",
    );
    let source = "#include \"include/api.h\"\nint f(Used* used) { return *used->n; }";
    work.build_source(crate::support::Compiler::Gcc, source, &["-g", "-DCOUNT=3", "-shared", "-fPIC"], "libl.so");
    let args = |name| ["libl.so", name, "--headers", "include", "--cflags=-DCOUNT=1"];
    let facts = |name| Some(work.class(&args(name))).map(|class| (class["size"].clone(), class["evidence"].clone()));
    assert_eq!((facts("Used"), facts("Idle")), (Some((json!(12), json!("dwarf"))), Some((json!(8), json!("headers")))));
    work.vtinspect(&args("Holder")).says(1, &["12 bytes in the binary and 4 in the headers"]);
}

#[test]
fn a_class_that_the_binary_contradicts_is_not_used() {
    for (members, source, contradiction) in [
        (
            "struct Task { Task(); virtual ~Task();\nIF long started;\nEND int id; };",
            "Task::Task() {} Task::~Task() {}",
            "24 bytes",
        ),
        ("struct Task { virtual void run();\nIF virtual void trace() {}\nEND };", "void Task::run() {}", "entries"),
        (
            "struct Task {\nIF virtual void a(); virtual void b();\n#else\nvirtual void b(); virtual void a();\nEND };",
            "int n; void Task::a() { n = 1; } void Task::b() { n = 2; }",
            "slot",
        ),
        (
            "struct A { virtual void a() {}\nIF long started;\nEND }; struct B { virtual void b() {} }; struct Task : A, B { void a(); };",
            "void Task::a() {}",
            "offset 16",
        ),
        ("struct Task {\nIF long started;\nEND int id; }; extern Task idle;", "Task idle;", "16 bytes"),
    ] {
        let header = members.replace("IF ", "#ifdef TRACE\n").replace("END ", "#endif\n");
        let flags = ["-DTRACE", "-Wl,--build-id=uuid"];
        let shipped = Shipped::built_with(Cxx, &format!("{header}\nstruct Queue {{ Task first; }};"), source, &flags);
        for name in ["Task", "Queue"] {
            let outcome = shipped.work.vtinspect(&[&["old/libl.so", name, "--format", "json"], &HEADERS[..]].concat());
            assert!(outcome.code != Some(0) || outcome.json()["classes"][0]["evidence"] != "headers", "{header}");
            assert!([contradiction, "-DTRACE"].iter().all(|word| outcome.stderr.contains(word)), "{}", outcome.stderr);
        }
        assert_eq!(text(&class(&shipped, "Queue", &["--cflags", "-DTRACE"])["evidence"]), "headers");
        assert_eq!((shipped.diff(&[]).code, shipped.diff(&["--cflags=-DTRACE"]).code), (3, 0), "{header}");
    }
}

#[test]
fn a_source_file_or_a_header_stands_for_a_binary() {
    let work = Workdir::new();
    let text = "struct A { virtual void f() {} int a; }; struct B : virtual A { char b; }; static_assert(sizeof(B) == 32, \"\");";
    for name in ["a.cpp", "a.h"] {
        work.write(name, text);
        assert_eq!(work.class(&[name, "B"])["size"], 32);
    }
    work.write("c.h", "struct only_c { int class[WIDTH]; };");
    assert_eq!(work.class(&["c.h", "only_c", "--cflags=-DWIDTH=3"])["size"], 12);
    work.vtinspect(&["c.h", "only_c"]).says(2, &["c.h:1", "--cflags"]);
}
