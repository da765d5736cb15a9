//! `--format c`: a C compiler holds each header to its own assertions, and C code uses real objects through one.

use crate::generator::{Oddities, batches_with, source};
use crate::oracle::DIALECT;
use crate::support::{Compiler, Workdir};

fn compile_header(work: &Workdir, args: &[&str], least_checks: usize) {
    work.vtinspect(&[args, &["--format", "c", "-o", "classes.h"]].concat()).says(0, &[]);
    assert!(work.read("classes.h").matches("_Static_assert").count() > least_checks);
    work.write("user.c", "#include \"classes.h\"\n");
    work.run("gcc", ["-Wall", "-Wextra", "-Werror", "-Wno-packed-not-aligned", "-fsyntax-only", "user.c"]);
}

#[test]
fn the_header_of_generated_hierarchies_compiles() {
    for (_, hierarchy) in batches_with(3, Oddities::Some) {
        let work = Workdir::new();
        work.build_source(Compiler::Gcc, &source::program(&hierarchy), &[DIALECT, &["-g", "-c"]].concat(), "a.o");
        compile_header(&work, &["a.o"], hierarchy.classes.len());
    }
}

#[test]
fn the_header_of_the_standard_library_compiles() {
    let work = Workdir::new();
    let source = "#include <fstream>\n#include <future>\n#include <map>\n#include <optional>\n#include <sstream>
        std::map<int, std::fstream> files; std::optional<std::stringstream> text; std::promise<int> promise;";
    let flags = ["-std=c++17", "-g", "-c", "-femit-class-debug-always", "-fno-eliminate-unused-debug-types"];
    work.build_source(Compiler::Gcc, source, &flags, "a.o");
    compile_header(&work, &["a.o", "--all"], 1000);
}

#[test]
fn c_reads_members_and_calls_virtual_functions() {
    let work = Workdir::new();
    let library = r#"struct Tag { virtual int tag() { return 1; } int restrict = 2; };
        struct Shape { virtual ~Shape() {} virtual double scaled(double by, const char*) { return by; } char kind = 3; };
        struct Circle : Shape, virtual Tag {
            double scaled(double by, const char*) override { return radius * by; }
            unsigned flag : 1, : 4; long long wide : 40; union { float radius; int bits; }; short grid[2][3];
            Circle() : flag(1), wide(-5), radius(1.5f) { grid[1][2] = 6; }
        };
        extern "C" Circle* make() { return new Circle; }"#;
    work.build_source(Compiler::Gcc, library, &["-g", "-c"], "a.o");
    compile_header(&work, &["a.o", "Circle"], 5);
    work.write(
        "user.c",
        r#"#include "classes.h"
        int printf(const char*, ...); struct Circle* make(void);
        int main() {
            struct Circle* c = make();
            printf("%d %d %d %lld %d %g", c->restrict_, c->kind, c->flag, (long long)c->wide, c->grid[1][2], c->vptr->scaled(c, 3, ""));
            c->vptr->deleting_destructor(c);
        }"#,
    );
    work.run("gcc", ["user.c", "a.o", "-lstdc++", "-o", "user"]);
    assert_eq!(work.run("./user", [""; 0]), "2 3 1 -5 6 4.5");
}

const CALLBACKS: &str = "namespace geo { enum Unit { Metre = 1, Foot = -2 }; enum class Small : char { On = 7 }; struct Point;
    struct Hooks { Unit unit; Small small[2]; Unit (*pick)(Point*, char**); void (*done[2])(); int (*log)(const char*, ...); }; }
    geo::Hooks hooks; int main() {}";

/// It compiles only if the members have these very types.
const CLIENT: &str = "#include \"a.h\"
    _Static_assert(geo_Unit_Foot == -2 && geo_Small_On == 7 && sizeof(geo_Small) == 1, \"\");
    enum geo_Unit pick(struct geo_Point*, char**); void done(void);
    enum geo_Unit *fill(struct geo_Hooks* h) { h->pick = pick; h->done[1] = done; h->pick(0, 0); h->done[0](); return &h->unit; }";

fn assert_client_compiles(work: &Workdir, file: &str) {
    work.vtinspect(&[file, "geo::Hooks", "--format", "c", "-o", "a.h"]).says(0, &[]);
    work.write("client.c", CLIENT);
    work.run("g++", ["-xc", "-Werror", "-Wno-address-of-packed-member", "-fsyntax-only", "client.c"]);
    work.run("g++", ["-xc++", "-fsyntax-only", "a.h"]);
}

#[test]
fn members_keep_their_enums_and_callbacks_their_prototypes() {
    let work = Workdir::new();
    work.build_source(crate::support::Compiler::Gcc, CALLBACKS, &["-g"], "app");
    assert_client_compiles(&work, "app");
}

#[test]
#[cfg_attr(not(all(target_arch = "x86_64", has_lld_link)), ignore = "needs clang and lld-link on x86-64")]
fn a_pdb_gives_enums_and_callbacks_too() {
    let work = Workdir::new();
    work.write("a.cpp", CALLBACKS);
    work.build_pe(&["a.cpp"], &[crate::support::platforms::WINDOWS_X64], &[], "app.exe");
    assert_client_compiles(&work, "app.exe");
}
