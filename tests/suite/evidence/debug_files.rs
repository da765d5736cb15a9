//! The search for a separate debug file.

use super::{diamond_size, split_diamond};
use crate::support::json::{list, slots};
use crate::support::{Compiler, Workdir};

#[test]
fn a_build_id_is_looked_up_in_debug_dirs_and_the_sysroot() {
    let dir = Workdir::new();
    let id = split_diamond(&dir, &[]);
    assert_eq!(diamond_size(&dir, &["app", "--debug-file", "app.debug"]), Some(40));
    dir.rename("app.debug", &format!("root/usr/lib/debug/.build-id/{}/{}.debug", &id[..2], &id[2..]));
    assert_eq!(diamond_size(&dir, &["app"]), None);
    assert_eq!(diamond_size(&dir, &["app", "--sysroot", "root"]), Some(40));
    assert_eq!(diamond_size(&dir, &["app", "--debug-dir", "root/usr/lib/debug"]), Some(40));
    dir.vtinspect(&["app", "Vertex3d"]).says(0, &["no debug information", &id]);
}

#[test]
fn a_debug_link_is_followed_to_each_of_gdbs_places() {
    let dir = Workdir::new();
    split_diamond(&dir, &["-Wl,--build-id=none"]);
    dir.run("objcopy", ["--add-gnu-debuglink=app.debug", "app"]);
    dir.rename("app", "root/opt/app");
    let mut last = "app.debug";
    for place in ["root/opt/app.debug", "root/opt/.debug/app.debug", "root/usr/lib/debug/opt/app.debug"] {
        dir.rename(last, place);
        assert_eq!(diamond_size(&dir, &["root/opt/app", "--sysroot", "root"]), Some(40), "at {place}");
        last = place;
    }
    dir.write(last, [dir.bytes(last), vec![0]].concat());
    dir.vtinspect(&["root/opt/app", "--sysroot", "root"]).says(0, &["app.debug", "checksum"]);
    assert_eq!(diamond_size(&dir, &["root/opt/app", "--sysroot", "root"]), None);
}

#[test]
fn the_debug_file_of_another_build_is_refused_by_name() {
    let dir = Workdir::new();
    split_diamond(&dir, &["-O1"]);
    dir.rename("app.debug", "other.debug");
    split_diamond(&dir, &[]);
    dir.vtinspect(&["app", "--debug-file", "other.debug"]).says(2, &["other.debug", "another build"]);
}

#[test]
fn a_debug_file_alone_gives_layouts_and_says_where_the_vtables_are() {
    let dir = Workdir::new();
    split_diamond(&dir, &[]);
    let class = dir.class(&["app.debug", "Vertex3d"]);
    let shared = crate::support::json::named(&class["bases"], "Point2d");
    assert_eq!((&shared["offset"], &shared["offset_source"]), (&32.into(), &"computed".into()));
    assert!(class["vtable"].is_null());
    dir.vtinspect(&["app.debug", "Vertex3d"]).says(0, &["vtables are in the binary"]);
}

#[test]
fn mini_debug_info_names_the_slots() {
    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, "struct A { virtual void f() {} } a; int main() {}", &[], "full");
    dir.run("objcopy", ["--only-keep-debug", "full", "symbols"]);
    dir.run("objcopy", ["--strip-all", "--keep-symbol=_ZN1A1fEv", "symbols"]);
    dir.run("xz", ["symbols"]);
    dir.run("objcopy", ["--strip-all", "full", "bare"]);
    dir.run("objcopy", ["--add-section", ".gnu_debugdata=symbols.xz", "bare", "app"]);
    assert!(slots(&dir.class(&["bare", "A"]))[0]["symbol"].is_null());
    assert_eq!(slots(&dir.class(&["app", "A"]))[0]["symbol"], "_ZN1A1fEv");
}

#[test]
fn a_missing_dwo_file_is_named() {
    let dir = Workdir::new();
    dir.add_fixture("diamond.cpp");
    dir.compile(Compiler::Gcc, &["-g", "-gsplit-dwarf", "-c", "diamond.cpp"], "diamond.o");
    dir.compile(Compiler::Gcc, &["diamond.o"], "app");
    dir.rename("diamond.dwo", "elsewhere/moved.dwo");
    let report = dir.vtinspect(&["app", "Vertex3d", "--format", "json"]).json();
    assert!(list(&report["warnings"])[0].as_str().unwrap().contains("diamond.dwo"), "{report}");
    assert_eq!(diamond_size(&dir, &["app", "--debug-file", "elsewhere/moved.dwo"]), Some(40));
}
