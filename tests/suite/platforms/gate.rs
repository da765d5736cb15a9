//! `diff`, `snapshot`, `check` and `audit` on DLLs and dylibs.

use serde_json::Value;

use crate::support::json::{list, text};
use crate::support::platforms::{WINDOWS_X64, WINDOWS_X86};
use crate::support::{Compiler, Workdir};

const HEADER: &str = r#"
#ifdef _WIN32
#define API __declspec(dllexport)
#else
#define API
#endif
struct Point { int x, y; POINT };
struct API Shape {
  virtual ~Shape();
  virtual int area(int) const;
  OVERLOAD
  static Point origin;
  ACCESS: int sides();
};
API Point middle(Point*);
extern "C" API int CONVENTION geo_version(RELEASE);
"#;

const SOURCE: &str = r#"
#include "geo.h"
struct Cache { CACHE };
Shape::~Shape() { Cache cache; }
int Shape::area(int) const { return 1; }
int Shape::sides() { return 2; }
Point Shape::origin;
Point middle(Point* point) { return *point; }
int CONVENTION geo_version(RELEASE) { return 3; }
"#;

const USUAL: [&str; 6] = ["-DPOINT=", "-DOVERLOAD=", "-DACCESS=public", "-DCONVENTION=", "-DRELEASE=int", "-DCACHE="];

#[derive(Clone, Copy, Debug)]
enum Platform {
    Msvc(&'static str),
    MinGw,
    Apple,
    Linux,
}

/// Builds the library with one macro defined otherwise, and gives its name.
fn library(dir: &Workdir, platform: Platform, name: &str, change: &str) -> String {
    dir.write("geo.h", HEADER);
    dir.write("geo.cpp", SOURCE);
    std::fs::create_dir(dir.path(name)).unwrap();
    let (flags, output) = ([&USUAL[..], &["-w", change]].concat(), format!("{name}/geo.dll"));
    match platform {
        Platform::Msvc(target) => dir.build_pe(&["geo.cpp"], &[&[target], &flags[..]].concat(), &[], &output),
        Platform::MinGw => {
            _ = dir.run("x86_64-w64-mingw32-g++", [&flags[..], &["-g", "-shared", "geo.cpp", "-o", &output]].concat())
        }
        Platform::Apple => dir.build_dylib("arm64", "geo.cpp", &flags, &output),
        Platform::Linux => {
            _ = dir.compile(Compiler::Gcc, &[&flags[..], &["-g", "-shared", "-fPIC", "geo.cpp"]].concat(), &output)
        }
    }
    output
}

fn report(dir: &Workdir, args: &[&str]) -> (Option<i32>, Value) {
    let outcome = dir.vtinspect(&[args, &["--format", "json"]].concat());
    (outcome.code, serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr)))
}

fn breaks(report: &Value) -> Vec<&str> {
    let breaking = list(&report["findings"]).iter().filter(|finding| finding["severity"] == "breaking");
    let mut ids: Vec<_> = breaking.map(|finding| text(&finding["id"])).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Each change with the breaks that it must give, against the binary and against its snapshot.
fn judges(platform: Platform, changes: &[(&str, &[&str])]) {
    let dir = Workdir::new();
    let old = library(&dir, platform, "old", "-g");
    dir.vtinspect(&["snapshot", &old, "-o", "old.json"]).says(0, &[]);
    for (index, (change, expected)) in changes.iter().enumerate() {
        let new = library(&dir, platform, &format!("new{index}"), change);
        for side in [&*old, "old.json"] {
            let (code, report) = report(&dir, &["diff", side, &new]);
            let found = breaks(&report);
            assert!(expected.iter().all(|id| found.contains(id)), "{change} on {platform:?}: {report:#}");
            assert_eq!(code, Some(i32::from(!expected.is_empty())), "{change} on {platform:?}: {report:#}");
            assert!(!expected.is_empty() || report["coverage"]["not_checked"] == 0, "{report:#}");
        }
    }
}

const ANYWHERE: [(&str, &[&str]); 3] =
    [("-DCACHE=int more;", &[]), ("-DPOINT=int z;", &["size-changed"]), ("-DRELEASE=double", &["parameters-changed"])];
const OVERLOAD: &str = "-DOVERLOAD=virtual int area(char) const { return 0; }";

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn under_microsofts_abi_an_overload_moves_its_sibling_and_access_is_in_the_name() {
    let own = [(OVERLOAD, &["slot-moved"][..]), ("-DACCESS=protected", &["symbol-removed"])];
    judges(Platform::Msvc(WINDOWS_X64), &[&ANYWHERE[..], &own].concat());
    judges(Platform::Msvc(WINDOWS_X86), &[ANYWHERE[0], ("-DCONVENTION=__stdcall", &["symbol-removed"])]);
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
fn a_dylib_is_judged_by_its_exports() {
    judges(Platform::Apple, &[&ANYWHERE[..], &[(OVERLOAD, &["slot-added"][..]), ("-DACCESS=protected", &[])]].concat());
}

#[test]
#[cfg_attr(not(has_mingw), ignore = "needs MinGW")]
fn a_dll_of_mingw_is_judged_by_its_exports() {
    judges(Platform::MinGw, &[&ANYWHERE[..], &[("-DACCESS=protected", &[][..])]].concat());
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn what_is_not_judged_on_windows_counts_as_not_checked() {
    let dir = Workdir::new();
    // With a constructor, the class is returned by a hidden pointer.
    let [old, new] = [("old", "-g"), ("new", "-DPOINT=Point() {}")]
        .map(|(name, change)| library(&dir, Platform::Msvc(WINDOWS_X64), name, change));
    let (code, diff) = report(&dir, &["diff", &old, &new, "--strict"]);
    assert!(code == Some(1) && diff["not_checked"].to_string().contains("the way of passing"), "{diff:#}");

    std::fs::remove_file(dir.path("new/geo.pdb")).unwrap();
    assert_eq!(breaks(&report(&dir, &["diff", "old", "new"]).1), ["evidence-lost"]);
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn check_holds_a_dll_to_its_rules() {
    let dir = Workdir::new();
    let dll = library(&dir, Platform::Msvc(WINDOWS_X64), "old", "-g");
    for (size, code) in [(8, 0), (12, 1)] {
        dir.write("vtinspect.toml", format!("[[class]]\nname = \"Point\"\nsize = {size}\n"));
        dir.vtinspect(&["check", &dll]).says(code, &[]);
    }
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_named_class_is_compared_across_platforms() {
    let dir = Workdir::new();
    let [linux, windows] = [("linux", Platform::Linux), ("windows", Platform::Msvc(WINDOWS_X64))]
        .map(|(name, platform)| library(&dir, platform, name, "-DPOINT=long z;"));
    dir.vtinspect(&["diff", &linux, &windows]).says(2, &["name the classes"]);
    let (code, diff) = report(&dir, &["diff", &linux, &windows, "Point"]);
    assert!(
        code == Some(1) && ["size 16", "size 12"].iter().all(|size| diff["classes"].to_string().contains(size)),
        "{diff:#}"
    );
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn audit_finds_two_layouts_and_says_that_it_follows_no_imports() {
    let dir = Workdir::new();
    dir.write("node.h", "struct Node { int a; MORE };");
    dir.write(
        "a.cpp",
        "#define MORE\n#include \"node.h\"\nint use(Node*); int main() { Node node{}; return use(&node); }",
    );
    dir.write("b.cpp", "#define MORE int b;\n#include \"node.h\"\nint use(Node* node) { return node->b; }");
    dir.build_pe(&["a.cpp", "b.cpp"], &[WINDOWS_X64], &[], "app.exe");
    let (code, audit) = report(&dir, &["audit", "app.exe"]);
    assert_eq!((code, breaks(&audit)), (Some(1), vec!["odr-violation"]));
    assert!(audit["not_checked"].to_string().contains("does not follow imports"), "{audit:#}");
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_pdb_describes_long_double_and_the_constructor_of_a_template() {
    let dir = Workdir::new();
    let source = "__declspec(dllexport) long double half(long double x) { return x / 2; }
        template <class T> struct Box { Box(T); T value; }; template <class T> Box<T>::Box(T v) : value(v) {}
        template struct __declspec(dllexport) Box<void*>;";
    dir.write("box.h", source);
    dir.write("box.cpp", "#include \"box.h\"");
    dir.build_pe(&["box.cpp"], &[WINDOWS_X64], &[], "box.dll");
    let (_, report) = report(&dir, &["diff", "box.dll", "box.dll"]);
    assert_eq!(report["coverage"]["not_checked"], 0, "{}", report["gaps"]);
}
