//! Classes whose bases are defined in a needed library.

use serde_json::Value;

use crate::support::json::{list, named};
use crate::support::{Compiler, Workdir};

const HEADER: &str = "
    struct Shared { virtual ~Shared(); long shared; };
    struct Widget : virtual Shared { virtual void draw(); int width; };
";

const LIBRARY: &str = "Shared::~Shared() {} void Widget::draw() {}";

const PROGRAM: &str = r#"
    #include <cstdio>
    struct Button : Widget { void draw() override {} char label; } button;
    long at(void* part) { return (char*)part - (char*)&button; }
    int main() { std::printf("%ld %ld", at((Shared*)&button), at(&button.width)); }
"#;

/// Builds `app` and its library, and gives the offsets of `Shared` and `width` that it prints.
fn build(dir: &Workdir, library_flags: &[&str], rpath: &str) -> Vec<u64> {
    let flags = [&["-shared", "-fPIC", "-Wl,-soname,libwidget.so"], library_flags].concat();
    dir.build_source(Compiler::Gcc, &[HEADER, LIBRARY].concat(), &flags, "libwidget.so");
    let flags = ["-g", "libwidget.so", "-Wl,-rpath,$ORIGIN", rpath];
    dir.build_source(Compiler::Gcc, &[HEADER, PROGRAM].concat(), &flags, "app");
    numbers(&dir.run("./app", [""; 0]))
}

fn numbers(printed: &str) -> Vec<u64> {
    printed.split(' ').map(|number| number.parse().unwrap()).collect()
}

fn offset(items: &Value, name: &str) -> u64 {
    named(items, name)["offset"].as_u64().unwrap()
}

#[test]
fn a_librarys_debug_information_completes_the_class() {
    let dir = Workdir::new();
    let printed = build(&dir, &["-g"], "-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib");
    dir.rename("libwidget.so", "lib/libwidget.so");
    let class = dir.class(&["app", "Button"]);
    assert_eq!([offset(&class["bases"], "Shared"), offset(&class["members"], "width")], printed[..]);
    assert!(list(&class["opaque"]).is_empty());
}

#[test]
fn a_stripped_library_under_the_sysroot_gives_the_bases() {
    let dir = Workdir::new();
    let printed = build(&dir, &["-s"], "-Wl,--disable-new-dtags,-rpath,/opt/widgets");
    dir.rename("libwidget.so", "root/opt/widgets/libwidget.so");
    let class = dir.class(&["app", "Button", "--sysroot", "root"]);
    assert_eq!(offset(&class["bases"], "Shared"), printed[0]);
    assert_eq!(named(&class["bases"], "Widget")["evidence"], "rtti");
}

#[test]
fn a_base_that_no_file_defines_is_opaque_and_never_padding() {
    let dir = Workdir::new();
    let printed = build(&dir, &["-g"], "-Wl,-rpath,/nowhere");
    dir.rename("libwidget.so", "elsewhere/libwidget.so");
    let class = dir.class(&["app", "Button"]);
    let covers = |runs: &Value, byte: u64| {
        list(runs).iter().any(|run| byte.wrapping_sub(run["offset"].as_u64().unwrap()) < run["size"].as_u64().unwrap())
    };
    for byte in [printed[0] + 8, printed[1]] {
        assert!(covers(&class["opaque"], byte) && !covers(&class["padding"], byte), "byte {byte} of {class}");
    }
    dir.vtinspect(&["app", "Button"]).says(0, &["only declares", "--debug-file"]);
    let class = dir.class(&["app", "Button", "--debug-file", "elsewhere/libwidget.so"]);
    assert_eq!(offset(&class["members"], "width"), printed[1]);
}

fn check_standard_bases(compiler: Compiler, flags: &[&str], namespace: &str) {
    let source = r#"
        #include <cstdio>
        #include <ostream>
        #include <stdexcept>
        struct Log : std::ostream { Log() : std::ostream(nullptr) {} int level; } stream;
        struct Fault : std::runtime_error { using runtime_error::runtime_error; int code; } fault("");
        int main() {
          std::printf("%td %td", (char*)(std::ios_base*)&stream - (char*)&stream, (char*)&fault.code - (char*)&fault);
        }
    "#;
    let dir = Workdir::new();
    dir.build_source(compiler, source, &[&["-g"], flags].concat(), "app");
    let printed = numbers(&dir.run("./app", [""; 0]));
    let (log, fault) = (dir.class(&["app", "Log"]), dir.class(&["app", "Fault"]));
    assert_eq!(offset(&log["bases"], &format!("{namespace}::ios_base")), printed[0]);
    assert!(list(&log["vtable"]["entries"]).iter().all(|entry| entry["kind"] != "unknown"));
    assert_eq!((offset(&fault["bases"], "std::exception"), offset(&fault["members"], "code")), (0, printed[1]));
}

#[test]
fn standard_bases_come_from_libstdcxx() {
    check_standard_bases(Compiler::Gcc, &[], "std");
}

#[test]
#[cfg_attr(not(all(has_clang, has_libcxx)), ignore = "needs clang and libc++")]
fn standard_bases_come_from_libcxx() {
    check_standard_bases(Compiler::Clang, &["-stdlib=libc++"], "std::__1");
}
