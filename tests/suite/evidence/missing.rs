//! Files that tell little say so, and say how to get more.

use crate::support::json::{list, named};
use crate::support::{Compiler, Workdir};

#[test]
fn without_g_the_hierarchy_is_shown_and_members_are_asked_for() {
    let dir = Workdir::new();
    dir.build_fixture(Compiler::Gcc, "diamond.cpp", &[]);
    let class = dir.class(&["a.out", "Vertex3d"]);
    assert_eq!(named(&class["bases"], "Point2d")["offset"], 32);
    assert!(class["size"].is_null() && list(&class["members"]).is_empty() && list(&class["padding"]).is_empty());
    dir.vtinspect(&["a.out", "Vertex3d"]).says(0, &["rebuild with -g"]);
}

#[test]
fn a_file_with_no_evidence_says_what_it_lacks() {
    let dir = Workdir::new();
    dir.build_fixture(Compiler::Gcc, "diamond.cpp", &["-fno-rtti", "-s"]);
    dir.vtinspect(&["a.out"]).says(1, &["no debug information, no vtable symbols and no RTTI"]);
    dir.build_source(Compiler::Gcc, "struct Plain { int i; } plain; int main() {}", &["-g1"], "lines");
    dir.vtinspect(&["lines"]).says(1, &["-g1", "rebuild with -g"]);
}

#[test]
fn an_unknown_machine_gets_layouts_and_a_word_on_vtables() {
    const E_MACHINE: usize = 18;
    let dir = Workdir::new();
    dir.build_fixture(Compiler::Gcc, "diamond.cpp", &["-g"]);
    let mut bytes = dir.bytes("a.out");
    bytes[E_MACHINE..][..2].copy_from_slice(&0x7777u16.to_le_bytes());
    dir.write("alien", bytes);
    let class = dir.class(&["alien", "Vertex3d"]);
    assert_eq!(named(&class["bases"], "Point2d")["offset"], 32);
    assert!(class["vtable"].is_null());
    dir.vtinspect(&["alien", "Vertex3d"]).says(0, &["vtables cannot be read"]);
}
