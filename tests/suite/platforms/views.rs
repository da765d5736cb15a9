//! The further views under Microsoft's ABI.

use serde_json::json;

use crate::support::Workdir;
use crate::support::json::{list, named, text};
use crate::support::platforms::{WINDOWS_X64, WINDOWS_X86};

const SOURCE: &str = "
struct A { virtual void f() {} virtual ~A() {} int a; };
struct B : virtual A { B() {} void f() override {} virtual void g() {} char b; };
struct C : virtual A { double c; };
struct D : B, C { MEMBERS };
D object;
int main() {}
";
const MEMBERS: &str = "char d; long long e; unsigned k : 3; char x; short s : 2; unsigned m : 4; int i;";

fn build(target: &str, members: &str, checks: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write("d.cpp", SOURCE.replace("MEMBERS", members) + checks);
    dir.build_pe(&["d.cpp"], &[target], &[], "d.exe");
    dir
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn questions_by_number_know_the_hidden_fields_and_each_table() {
    let dir = build(WINDOWS_X64, MEMBERS, "");
    let (class, addresses) = (dir.class(&["d.exe", "D", "--casts", "--call", "0"]), dir.mapped_symbols("d.map"));
    let at =
        |offset: &serde_json::Value| dir.class(&["d.exe", "D", "--at", &offset.to_string()])["at"][0]["kind"].take();
    assert_eq!([&class["vbptrs"][1], &class["vtordisps"][0]].map(|field| at(&field["offset"])), ["vbptr", "vtordisp"]);
    assert_eq!(list(&class["call"]).iter().map(|call| text(&call["name"])).collect::<Vec<_>>(), ["B::g()", "B::f()"]);

    let cast = list(&class["casts"]).iter().find(|cast| cast["to"] == "A").unwrap();
    assert_eq!((&cast["from_vtable"]["vbptr"], &cast["from_vtable"]["entry"]), (&json!(8), &json!(4)));

    let located = dir.class(&["d.exe", &format!("{:#x}", addresses["??_7D@@6BA@@@"])]);
    assert_eq!((&located["name"], &located["located"][0]["kind"]), (&json!("D"), &json!("address_point")));
    assert_eq!(located["located"][0]["vptr_offset"], named(&class["bases"], "A")["offset"]);

    let overrides = dir.class(&["d.exe", "A", "--derived"])["overrides"].take();
    assert_eq!(list(&overrides).iter().map(|row| list(&row["overridden_by"]).len()).collect::<Vec<_>>(), [1, 3]);
    dir.vtinspect(&["d.exe", "D", "--construction"]).says(0, &["--construction does not apply"]);
    let page = dir.vtinspect(&["d.exe", "D", "--format", "html"]).stdout;
    assert!(["vfptr", "vbtable", "vtordisp"].iter().all(|word| page.contains(word)));
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn the_compiler_agrees_with_an_order_and_with_the_header() {
    for target in [WINDOWS_X64, WINDOWS_X86] {
        let dir = build(target, MEMBERS, "");
        let advice = dir.class(&["d.exe", "D", "--reorder"])["reorder"].take();
        let members: String = list(&advice["declarations"]).iter().map(text).collect();
        build(target, &members, &format!("static_assert(sizeof(D) == {});", advice["size"]));

        let header = dir.vtinspect(&["d.exe", "D", "--format", "c"]).stdout;
        assert!(header.contains("vbptr_") && header.contains("vtordisp_"), "{header}");
        dir.write("d.c", header);
        // Its assertions are for compilers that call themselves GNU C.
        dir.run("clang", [target, "-fgnuc-version=12", "-fsyntax-only", "d.c"]);
    }
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_listing_of_more_classes_than_one_batch_has_each_once_and_in_order() {
    const COUNT: usize = 2500;
    let dir = Workdir::new();
    let classes = (1..=COUNT).map(|size| format!("struct S{size} : Root {{ char more[{size}]; }} s{size};"));
    dir.write("many.cpp", format!("struct Root {{ char first; }}; {} int main() {{}}", classes.collect::<String>()));
    dir.build_pe(&["many.cpp"], &[WINDOWS_X64], &[], "many.exe");

    let report = dir.vtinspect(&["many.exe", "--sort", "size", "--min-size", "2", "--format", "json"]).json();
    let listed = list(&report["classes"]).iter().map(|class| json!([class["name"], class["size"]]));
    assert!(listed.eq((1..=COUNT).rev().map(|size| json!([format!("S{size}"), size + 1]))));
}
