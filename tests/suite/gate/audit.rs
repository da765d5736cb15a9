//! Programs and libraries that disagree.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Report, arg, assert_refused, library, stripped};
use crate::support::json::text;
use crate::support::{Compiler::Gcc, Workdir};

fn audit(path: &Path) -> Report {
    Report::of(&["audit", arg(path)])
}

/// g++ only declares a class whose vtable is in a library, which leaves the audit of a sound program undecided.
fn audit_with_gaps(path: &Path) -> Report {
    Report::of(&["audit", arg(path), "--allow", "not-checked"])
}

/// A program that is sound with the library as it was built, which is then built again with `flag`.
pub fn outdated(work: &Workdir, source: [&str; 2], main: &str, flag: &str) -> PathBuf {
    library(work, Gcc, source, &[], "libapi.so");
    let program = work.build_source(
        Gcc,
        &format!("#include \"api.h\"\n{main}"),
        &["-g", "-L.", "-lapi", "-Wl,-rpath,$ORIGIN"],
        "program",
    );
    work.run("./program", [""; 0]);
    let report = audit_with_gaps(&program);
    assert!(report.is_clean(), "{report}");
    library(work, Gcc, source, &[flag], "libapi.so");
    program
}

#[test]
fn a_macro_in_one_unit_is_an_odr_violation() {
    let work = Workdir::new();
    work.write("config.h", "struct Config { int level;\n#ifdef TRACE\nlong calls;\n#endif\n};\nstruct App { Config config; int id; };\nint id(App&);");
    work.write("plain.cpp", "#include \"config.h\"\nint main() { App app{}; return id(app); }");
    work.write(
        "traced.cpp",
        "#ifndef SOUND\n#define TRACE\n#endif\n#include \"config.h\"\nint id(App& app) { return app.id; }",
    );
    assert!(audit(&work.compile(Gcc, &["-g", "-DSOUND", "plain.cpp", "traced.cpp"], "sound")).is_clean());
    let report = audit(&work.compile(Gcc, &["-g", "plain.cpp", "traced.cpp"], "program"));
    let finding = report.only("odr-violation");
    assert!(report.is_breaking() && text(&finding["message"]).contains("plain.cpp and traced.cpp"), "{report}");
    assert_eq!((&finding["subject"], &finding["affected"]), (&json!("Config"), &json!(["App"])));
}

#[test]
fn a_virtual_function_in_one_unit_is_an_odr_violation() {
    let work = Workdir::new();
    work.write(
        "job.h",
        "struct Job {\n#ifdef TRACE\nvirtual void trace() {}\n#endif\nvirtual int run() { return 0; } };\nJob* make();",
    );
    work.write("a.cpp", "#include \"job.h\"\nint main() { Job own; return make()->run(); }");
    work.write("b.cpp", "#define TRACE\n#include \"job.h\"\nJob* make() { return new Job; }");
    assert_eq!(audit(&work.compile(Gcc, &["-g", "a.cpp", "b.cpp"], "program")).only("odr-violation")["subject"], "Job");
}

#[test]
fn types_that_are_local_to_their_units_may_share_a_name() {
    let work = Workdir::new();
    work.write(
        "a.cpp",
        "namespace { struct Node { int a; }; } int main() { struct L { int a; } l{}; Node n{}; return n.a + l.a; }",
    );
    work.write(
        "b.cpp",
        "namespace { struct Node { long a, b; }; } long f() { struct L { long a; } l{}; Node n{}; return n.b + l.a; }",
    );
    work.write("c.c", "struct state { int a; } c;");
    work.write("d.c", "struct state { long a, b; } d;");
    let report = audit(&work.compile(Gcc, &["-g", "a.cpp", "b.cpp", "-xc", "c.c", "d.c"], "program"));
    assert!(report.is_clean(), "{report}");
}

#[test]
fn a_layout_differs_from_the_librarys() {
    let work = Workdir::new();
    let source = [
        "struct Size {\n#ifdef NEW\nint depth;\n#endif\nint w; };\nint width(Size*);",
        "int width(Size* s) { return s->w; }",
    ];
    let program = outdated(&work, source, "int main() { Size s{}; return width(&s); }", "-DNEW");
    let report = audit(&program);
    assert!(report.is_breaking() && text(&report.only("layout-mismatch")["message"]).contains("libapi.so"), "{report}");
    let report = audit(&stripped(&work, &program));
    assert!(report.code == 3 && report.json["not_checked"].to_string().contains("program.stripped"));
}

#[test]
fn a_member_whose_class_was_only_renamed_is_no_mismatch() {
    let work = Workdir::new();
    let header = "#ifdef NEW\n#define Vec SmallVec\n#endif\nstruct Vec { int a[2]; };\nstruct Doc { Vec own; Vec* other; };\nint first(Doc*);";
    let source = [header, "int first(Doc* d) { return d->own.a[0]; }"];
    let report = audit(&outdated(&work, source, "int main() { Doc d{}; return first(&d); }", "-DNEW"));
    assert!(report.is_clean(), "{report}");
}

#[test]
fn the_library_takes_a_class_in_another_way() {
    let work = Workdir::new();
    let header = "struct Id { long n;\n#ifdef NEW\n~Id() {}\n#endif\n};\nint get(Id);";
    let source = [header, "int get(Id id) { return id.n; }"];
    let report = audit(&outdated(&work, source, "int main() { Id id{}; return get(id); }", "-DNEW"));
    assert!(text(&report.only("layout-mismatch")["message"]).contains("hidden pointer"), "{report}");
}

pub const SHAPE: [&str; 2] = [
    "struct Shape { Shape(); virtual ~Shape();\n#ifdef SLOT\nvirtual int color();\n#endif\nvirtual int area(); long id;\n#ifdef MEMBER\nlong more;\n#endif\n};",
    "Shape::Shape() {} Shape::~Shape() {} int Shape::area() { return 0; }\n#ifdef SLOT\nint Shape::color() { return 1; }\n#endif",
];
pub const SUBCLASS: &str =
    "struct Mine : Shape { long own; ~Mine() {} }; int main() { Shape* s = new Mine; return s->area(); }";

#[test]
fn a_subclass_shows_what_the_program_took_its_base_to_be() {
    let work = Workdir::new();
    let program = outdated(&work, SHAPE, SUBCLASS, "-DSLOT");
    for program in [stripped(&work, &program), program] {
        assert_eq!(audit(&program).only("vtable-mismatch")["subject"], "Shape");
    }
    let report = audit(&outdated(&work, SHAPE, SUBCLASS, "-DMEMBER"));
    assert!(text(&report.only("layout-mismatch")["message"]).contains("Mine::own"), "{report}");
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs copy relocations in a PIE")]
fn a_copy_relocation_has_the_wrong_size() {
    let work = Workdir::new();
    let source = ["#ifndef N\n#define N 4\n#endif\nextern char table[N];", "char table[N];"];
    let report = audit(&outdated(&work, source, "int main() { return table[0]; }", "-DN=8"));
    let message = text(&report.only("copy-size-mismatch")["message"]);
    assert!(report.is_breaking() && message.contains("reserves 4") && message.contains("defines 8"), "{report}");
}

#[test]
fn symbols_and_libraries_are_missing() {
    let work = Workdir::new();
    let program = outdated(&work, SHAPE, SUBCLASS, "-fno-rtti");
    let report = audit(&program);
    assert!(report.is_breaking() && report.only("symbol-missing")["subject"] == "typeinfo for Shape", "{report}");
    fs::remove_file(work.path("libapi.so")).unwrap();
    assert_eq!(audit(&program).ids(), ["library-missing"]);
}

#[test]
fn the_two_string_abis_meet() {
    const OLD_ABI: &str = "-D_GLIBCXX_USE_CXX11_ABI=0";
    let work = Workdir::new();
    let in_symbol =
        ["#include <string>\nint length(const std::string&);", "int length(const std::string& s) { return s.size(); }"];
    let in_class = [
        "#include <string>\nstruct User { std::string name; int id; };\nint id(User&);",
        "int id(User& u) { return u.id; }",
    ];
    for (source, main) in
        [(in_symbol, "int main() { return length(\"\"); }"), (in_class, "int main() { User u{}; return id(u); }")]
    {
        let report = audit(&outdated(&work, source, main, OLD_ABI));
        assert!(report.is_breaking() && report.ids().iter().all(|id| *id == "string-abi-mix"), "{report}");
    }
}

#[test]
fn a_directory_is_audited_as_a_whole() {
    let work = Workdir::new();
    fs::create_dir_all(work.path("dist/plugins")).unwrap();
    work.write("dist/README", "not a binary");
    assert_refused(&["audit", arg(&work.path("dist"))], &["holds no binary"]);
    library(&work, Gcc, ["", "int helper() { return 0; }"], &[], "libapi.so");
    work.build_source(
        Gcc,
        "int helper(); int host() { return 1; } int main() { return helper(); }",
        &["-g", "-rdynamic", "-L.", "-lapi"],
        "dist/host",
    );
    fs::rename(work.path("libapi.so"), work.path("dist/libapi.so")).unwrap();
    let plugin = library(&work, Gcc, ["int host();", "int start() { return host(); }"], &[], "dist/plugins/plugin.so");
    assert_eq!(audit(&plugin).only("symbol-missing")["severity"], "risky");
    let report = audit_with_gaps(&work.path("dist"));
    assert!(report.is_clean(), "{report}");
    work.write("dist/cut.so", &fs::read(plugin).unwrap()[..100]);
    assert_eq!(audit(&work.path("dist")).ids(), ["file-damaged"]);
}

const CONFIG: &str = "namespace mathconst { struct Config { int level;\n#ifdef TRACE\nlong calls;\n#endif\n}; }";

#[test]
fn loose_objects_and_the_archives_in_a_folder_are_audited() {
    let work = Workdir::new();
    work.write("config.h", CONFIG);
    for (name, flag) in [("a", "-DTRACE"), ("b", "-DPLAIN")] {
        work.write(
            &format!("{name}.cpp"),
            format!("#include \"config.h\"\nint {name}(mathconst::Config& c) {{ return c.level; }}"),
        );
        work.compile(Gcc, &["-g", "-c", flag, &format!("{name}.cpp")], &format!("{name}.o"));
    }
    let ids = |files: &[&str]| Report::within(&work, &[&["audit"], files].concat()).ids().join(" ");
    assert_eq!([ids(&["a.o", "b.o"]), ids(&["."])], ["odr-violation"; 2]);

    work.write("lib/empty.a", "!<arch>\n");
    work.run("ar", ["rc", "lib/both.a", "a.o", "b.o"]);
    assert_eq!(ids(&["lib"]), "odr-violation");

    ["a", "b"].iter().for_each(|name| work.rename(&format!("{name}.o"), &format!("build/{name}.dir/{name}.o")));
    assert_eq!(ids(&["build"]), "");
}

#[test]
fn one_tag_may_name_different_structs_in_c() {
    let work = Workdir::new();
    work.write("state.h", "struct state { long words[SIZE]; };");
    work.write("a.c", "#define SIZE 1\n#include \"state.h\"\nstruct state a; int main(void) { return 0; }");
    work.write("b.c", "#define SIZE 2\n#include \"state.h\"\nstruct state b;");
    work.run("gcc", ["-g", "a.c", "b.c", "-o", "program"]);
    assert!(audit(&work.path("program")).is_clean());
}

#[test]
fn the_imports_of_a_plugin_are_one_risk() {
    let work = Workdir::new();
    let header = "namespace host { struct Pass { Pass(); void run(); void own() { run(); } }; int log(); }";
    let source = "namespace host { int start() { Pass().own(); return log(); } }";
    let report = audit(&library(&work, Gcc, [header, source], &["-O0"], "plugin.so"));
    assert_eq!((report.code, &report.only("symbol-missing")["severity"]), (0, &json!("risky")));
}

#[test]
fn the_frame_of_a_coroutine_is_no_damage() {
    let work = Workdir::new();
    let header = "#include <coroutine>\nstruct Task { struct promise_type { Task get_return_object() { return {}; }
        std::suspend_always initial_suspend() { return {}; } std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {} void unhandled_exception() {} }; };";
    let file = library(&work, Gcc, [header, "Task count(int) { co_return; }"], &["-std=c++20", "-O0"], "lib.so");
    assert!(audit(&file).is_clean());
    assert!(work.vtinspect(&["lib.so", "--all"]).stdout.contains("Frame"));
}
