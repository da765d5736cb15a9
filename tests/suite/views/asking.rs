//! Questions by number: `--at`, `--call`, an address, and `--hex`. A running program gives the numbers.

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

const NESTED: &str = r#"#include <cstddef>
#include <cstdio>
struct Slot { char tag; long key; };
struct Header { int count; Slot slots[4]; short grid[3][5]; };
struct Base { virtual ~Base() {} int id; };
struct Packet : Base { Header hdr; union { float real; unsigned bits; }; };
#define SHOW(path) printf("%s %ld\n", #path, (char*)&packet.path - (char*)&packet)
int main() { Packet packet; SHOW(id); SHOW(hdr.slots[3].key); SHOW(hdr.slots[0].tag); SHOW(hdr.grid[2][1]); SHOW(real); }"#;

fn paths(class: &Value) -> Vec<&str> {
    list(&class["at"]).iter().map(|found| text(&found["path"])).collect()
}

#[test]
fn an_offset_leads_down_through_members_and_arrays() {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, NESTED, &["-g"], "app");
    let at = |offset: u64| work.class(&["app", "Packet", "--at", &format!("{offset:#x}")]);
    let printed = work.run("./app", [""; 0]);
    let offsets: Vec<_> = printed.lines().map(|line| line.split_once(' ').unwrap()).collect();
    let offset = |index: usize| offsets[index].1.parse::<u64>().unwrap();

    for (index, (path, _)) in offsets.iter().enumerate().take(4) {
        assert_eq!(paths(&at(offset(index))), [*path]);
        assert_eq!(at(offset(index))["at"][0]["offset"], offset(index));
    }
    assert_eq!(paths(&at(offset(4) + 1)), ["real", "bits"]);
    assert_eq!(paths(&at(offset(2) + 1)), ["hdr.slots[0].(padding)"]);
    assert_eq!(paths(&at(3)), ["(vptr)"]);

    let past = work.vtinspect(&["app", "Packet", "--at", "4096"]);
    assert!(past.code == Some(1) && past.stdout.contains("the object ends at"), "{}", past.stdout);
}

#[test]
fn an_offset_past_the_end_may_be_in_a_flexible_array() {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, "struct Text { int length; short letters[]; } text;", &["-g", "-c"], "a.o");
    assert_eq!(paths(&work.class(&["a.o", "Text", "--at", "10"])), ["letters[3]"]);
}

const CALLS: &str = r#"#include <cstdio>
struct A { virtual int f() { return 1; } virtual int g() { return 2; } long a; };
struct B { virtual int h() { return 3; } virtual int k() { return 4; } };
struct C : A, B { int g() override { return 5; } int k() override { return 6; } };
struct D : C { int g() override { return 7; } };
int main() {
    C c; D d;
    void** tables[] = {*(void***)&c, *(void***)(B*)&c};
    printf("%p %p %p %p", tables[0], tables[1], tables[0][0], tables[0][1]);
}"#;

#[test]
fn a_call_offset_names_the_function_behind_each_vptr() {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, CALLS, &["-g", "-c"], "a.o");
    let second = (size_of::<usize>()).to_string();
    let class = work.class(&["a.o", "C", "--call", &second]);
    let calls: Vec<_> = list(&class["call"])
        .iter()
        .map(|call| json!([call["slot"], call["name"], call["overridden_by"][0]["name"]]))
        .collect();
    assert_eq!(calls, [json!([1, "C::g()", "D"]), json!([1, "C::k()", null])]);
    assert_eq!(work.vtinspect(&["a.o", "C", "--call", "0x100"]).code, Some(1));
}

#[test]
fn the_addresses_in_a_running_program_lead_to_its_classes() {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, CALLS, &["-no-pie", "-fno-pie", "-s"], "app");
    let printed = work.run("./app", [""; 0]);
    let [first, second, inherited, own] = printed.split(' ').collect::<Vec<_>>()[..] else { panic!("{printed}") };

    for (address, sharer) in [(first, "C"), (second, "B")] {
        let class = work.class(&["app", address]);
        assert_eq!(
            json!([class["name"], class["located"][0]["kind"], class["located"][0]["classes"][0]]),
            json!(["C", "address_point", sharer])
        );
    }
    assert_eq!(work.class(&["app", own])["located"][0]["slot"], 1);
    let holders = work.vtinspect(&["app", inherited, "--format", "json"]).json();
    assert_eq!(list(&holders["classes"]).iter().map(|class| text(&class["name"])).collect::<Vec<_>>(), ["A", "C", "D"]);
    work.vtinspect(&["app", "0x7f0000001000"]).says(1, &["counted from where the file was loaded"]);
}

#[test]
fn hex_reaches_the_listing_the_screen_and_the_page() {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, "struct Big { char a[250]; int b; } big;", &["-g", "-c"], "a.o");
    for args in [&["a.o"][..], &["a.o", "Big"], &["a.o", "Big", "--format", "html"]] {
        let printed = work.vtinspect(&[args, &["--hex"]].concat()).stdout;
        assert!(printed.contains("0x100") && !printed.contains(" 256"), "{printed}");
    }
}
