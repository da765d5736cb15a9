//! What people type out of habit from other tools: debuggers' names and addresses, `help`, and a pager.

use std::process::Command;

use crate::support::json::{list, text};
use crate::support::{Compiler, Outcome, Workdir, program, vtinspect};

const SOURCE: &str = r#"
    #include <cstdint>
    #include <cstdio>
    #include <memory>
    #include <string>
    #include <vector>
    namespace geo {
        struct Shape { virtual double area() const { return 0; } void grow(); static int count; long id; };
        struct Disc : Shape { virtual void roll() {} double radius; };
        void Shape::grow() {}
        int Shape::count;
    }
    typedef geo::Shape Figure;
    struct Raw { const Figure* shape; };
    struct Owner { std::unique_ptr<geo::Shape> shape; char flag; };
    struct Holder { geo::Shape shape; };
    template <class T> struct Box { T value; };
    geo::Disc disc; Raw raw; Owner owner; Holder holder; Box<Figure*> figure; Box<uint64_t> wide; Box<char> narrow;
    std::vector<std::string> words; std::vector<int> numbers;
    extern char __executable_start;
    int main() { printf("%lx %zu", *(char**)&disc - &__executable_start, sizeof(geo::Disc)); }
"#;

fn built() -> Workdir {
    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, SOURCE, &["-g", "-fPIE", "-pie"], "app");
    dir
}

fn names(dir: &Workdir, args: &[&str]) -> Vec<String> {
    let report = dir.vtinspect(&[&["app", "--format", "json"], args].concat()).json();
    list(&report["classes"]).iter().map(|class| text(&class["name"]).to_owned()).collect()
}

#[test]
fn a_class_may_be_named_as_source_code_or_a_debugger_names_it() {
    let dir = built();
    let declarations =
        ["const Shape", "const geo::Shape&", "Shape *", "vtable for geo::Shape", "app!geo::Shape::`vftable'"];
    let members =
        ["Shape::area", "geo::Shape::area() const", "Shape::grow", "Shape::id", "Shape::count", "Shape::~Shape"];
    for typed in declarations.into_iter().chain(members) {
        assert_eq!(names(&dir, &[typed]), ["geo::Shape"], "for {typed}");
    }
    dir.vtinspect(&["app", "Shape::Missing"]).says(1, &["no class is named Shape::Missing"]);

    assert_eq!(names(&dir, &["Box<Figure*>", "Box<uint64_t>"]), ["Box<geo::Shape*>", "Box<unsigned long>"]);
    let vectors = names(&dir, &["std::vector<std::string>"]);
    assert!(vectors.len() == 1 && vectors[0].starts_with("std::vector<std::__cxx11::basic_string<char"), "{vectors:?}");
    dir.vtinspect(&["app", "Box<Figure>"]).says(1, &["no class is named"]);
}

#[test]
fn addresses_and_filters_find_classes_without_their_names() {
    let dir = built();
    let printed = dir.run("./app", [""; 0]);
    let (vptr, size) = printed.split_once(' ').unwrap();
    for typed in [format!("00000000`{vptr:0>8}"), format!("{vptr:0>16}"), format!("app+0x{vptr}")] {
        assert_eq!(names(&dir, &[&typed]), ["geo::Disc"], "for {typed}");
    }
    dir.vtinspect(&["app", &format!("other+0x{vptr}")]).says(2, &["other is not the name of app"]);

    assert_eq!(names(&dir, &["--size", size]), ["geo::Disc"]);
    assert_eq!(names(&dir, &["--max-size", "1"]), ["Box<char>"]);
    assert_eq!(names(&dir, &["--points-to", "geo::Shape"]), ["Box<geo::Shape*>", "Owner", "Raw"]);
    assert_eq!(names(&dir, &["--contains", "geo::Shape"]), ["Holder", "geo::Disc"]);

    assert_eq!(names(&dir, &["--at", "16"]), ["geo::Disc"]);
    assert_eq!(names(&dir, &["--call", "8"]), ["geo::Disc"]);
    dir.vtinspect(&["app", "--call", "800"]).says(1, &["no class has anything at that offset"]);
}

#[test]
fn help_helps_and_a_mistyped_command_is_corrected() {
    assert_eq!(vtinspect(["help"]).stdout, vtinspect(["--help"]).stdout);
    assert_eq!(vtinspect(["help", "diff"]).stdout, vtinspect(["diff", "--help"]).stdout);
    for typed in [&["dif", "a", "b"][..], &["dif", "a", "b", "--strict"], &["help", "dif"]] {
        vtinspect(typed).says(2, &["did you mean `vtinspect diff`?"]);
    }

    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, "struct help {} h;", &["-g", "-c"], "dif");
    assert_eq!(dir.class(&["dif", "help"])["name"], "help");
}

#[test]
fn each_help_has_only_its_own_formats_and_flags_and_the_real_folder() {
    let help = |command| vtinspect(["help", command]).stdout;
    assert!(help("diff").contains("sarif") && !help("diff").contains(" dot") && !help("heap").contains("sarif"));
    assert!(!help("schema").contains("--sysroot") && !help("snapshot").contains("--format"));
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/cache/vtinspect");
    assert!(help("diff").contains(folder) && vtinspect(["--help"]).stdout.contains(folder));
}

#[test]
#[cfg_attr(not(has_script), ignore = "needs script")]
fn only_text_that_is_taller_than_the_terminal_is_paged() {
    let dir = built();
    let on_terminal = |args: &str, pager: &str| {
        let line = format!("stty rows 24 cols 100; '{}' app {args}", program().display());
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--command", &line, "/dev/null"]).current_dir(dir.root());
        let outcome = Outcome::of(script.env("PAGER", pager).env("TERM", "xterm").env("SHELL", "/bin/sh"));
        assert!(outcome.code == Some(0) && outcome.stdout.contains("Raw"), "{}", outcome.stdout);
        outcome.stdout
    };
    let pager = "sed 's/^/paged /'";
    assert!(on_terminal("'*'", pager).starts_with("paged "));
    assert!(!on_terminal("Raw", pager).contains("paged") && !on_terminal("'*' --no-pager", pager).contains("paged"));
    assert_eq!(on_terminal("'*'", "no-such-pager"), on_terminal("'*'", ""));
    on_terminal("Raw '*' --all", "head -3");
}

#[test]
fn a_container_of_nodes_points_to_its_elements() {
    let dir = Workdir::new();
    let source = "#include <list>\n#include <map>\n#include <memory>\n#include <optional>\n#include <vector>
        struct Item { int n; }; struct A { std::map<int, Item> all; } a; struct B { std::list<const Item*> all; } b;
        struct C { std::vector<std::shared_ptr<Item>> all; } c; struct D { std::optional<Item> one; std::list<int> all; } d;
        int main() {}";
    dir.build_source(Compiler::Gcc, source, &["-g", "-std=c++17"], "app");
    assert_eq!(names(&dir, &["--points-to", "Item"]), ["A", "B", "C"]);
}

#[test]
fn an_instance_that_a_header_does_not_use_is_laid_out() {
    let dir = Workdir::new();
    dir.write("box.h", "template <class T> struct Box { T value[3]; };");
    assert_eq!(dir.class(&["box.h", "Box<short>"])["size"], 6);
    dir.vtinspect(&["box.h", "Bag<short>"]).says(1, &[]);
}

#[test]
#[cfg_attr(not(has_libcxx), ignore = "needs clang and libc++")]
fn a_typedef_in_an_inline_namespace_is_not_ambiguous() {
    let dir = Workdir::new();
    dir.write("text.h", "#include <string>\nstruct Text { std::string a; std::pmr::string b; };");
    let mut command =
        crate::support::vtinspect_command(["text.h", "std::string", "--cflags=-stdlib=libc++ -std=c++17"]);
    command.env("CXX", crate::support::tool(Compiler::Clang.program())).current_dir(dir.root());
    Outcome::of(&mut command).prints(0, &["std::__1::allocator<char>"]);
}
