//! Classes whose mangled names say more than their names do, or are hard to read.

use crate::support::Compiler::Gcc;
use crate::support::Workdir;

#[test]
fn the_symbol_of_a_table_picks_one_of_two_classes_with_one_name() {
    let work = Workdir::new();
    let source = "template <auto V> struct T { decltype(V) v[4]; virtual void f() {} }; T<1> narrow; T<1LL> wide;";
    work.build_source(Gcc, source, &["-std=c++17", "-g", "-shared", "-fPIC"], "lib.so");
    for (symbol, element) in [("_ZTV1TILi1EE", 4), ("_ZTI1TILx1EE", 8)] {
        let classes = work.vtinspect(&["lib.so", symbol, "--format", "json"]).json()["classes"].clone();
        assert!(classes[1].is_null() && classes[0]["members"][0]["size"] == 4 * element, "{classes}");
    }
    assert_eq!(work.vtinspect(&["lib.so", "_ZTV1TILs1EE"]).code, Some(1));
}

#[test]
fn a_name_outside_ascii_is_found_in_every_form_of_file() {
    let work = Workdir::new();
    let source = "namespace 图 { struct Größe { virtual int wert(Größe*); }; int Größe::wert(Größe*) { return 1; } }";
    for flags in [&["-g"][..], &["-g0"], &["-s", "-fvisibility=hidden"]] {
        work.build_source(Gcc, source, &[&["-shared", "-fPIC"], flags].concat(), "lib.so");
        let class = work.class(&["lib.so", "Größe"]);
        assert_eq!(class["name"], "图::Größe", "{flags:?}");
        if !flags.contains(&"-s") {
            assert_eq!(class["vtable"]["entries"][2]["name"], "图::Größe::wert(图::Größe*)", "{flags:?}");
        }
    }
}
