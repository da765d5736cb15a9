//! Universal files and dSYM bundles.

use crate::support::Workdir;
use crate::support::json::named;

const SOURCE: &str = "struct S { virtual ~S(); long double wide; }; S::~S() {}";

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
fn a_universal_file_is_read_by_the_slice_that_is_named() {
    let dir = Workdir::new();
    dir.write("s.cpp", SOURCE);
    ["arm64", "x86_64"].into_iter().for_each(|architecture| dir.build_dylib(architecture, "s.cpp", &[], architecture));
    dir.run("llvm-lipo", ["-create", "arm64", "x86_64", "-output", "both"]);

    dir.vtinspect(&["both", "S"]).says(2, &["universal", "--arch arm64", "--arch x86_64"]);
    dir.vtinspect(&["both", "S", "--arch", "ppc"]).says(2, &["no slice for ppc"]);
    // Apple's arm64 has a `long double` of 8 bytes.
    for (architecture, size) in [("arm64", 8), ("x86_64", 16)] {
        let class = dir.class(&["both", "S", "--arch", architecture]);
        assert_eq!(named(&class["members"], "wide")["size"], size);
        assert_eq!(class["vtable"]["symbol"], "_ZTV1S");
    }
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
fn a_dsym_serves_its_own_build_and_no_other() {
    let dir = Workdir::new();
    dir.write("s.cpp", SOURCE);
    dir.build_dylib("arm64", "s.cpp", &[], "one");
    dir.build_dylib("arm64", "s.cpp", &["-Dwide=broad", "-O2"], "other");
    std::fs::remove_file(dir.path("one.o")).unwrap();
    std::fs::rename(dir.path("one.dSYM"), dir.path("kept.dSYM")).unwrap();

    dir.vtinspect(&["one", "S"]).says(0, &["dSYM"]);
    assert_eq!(dir.class(&["one", "S", "--debug-file", "kept.dSYM"])["size"], 16);
    assert_eq!(dir.class(&["kept.dSYM", "S"])["size"], 16);
    dir.vtinspect(&["one", "S", "--debug-file", "other.dSYM"]).says(2, &["another build"]);
}
