//! Finds a PE file's PDB, and reads what a PDB states.

use serde_json::json;

use crate::support::Workdir;
use crate::support::json::{list, named, text};
use crate::support::platforms::{WINDOWS_X64, WINDOWS_X86};

fn diamond(flags: &[&str]) -> Workdir {
    let dir = Workdir::new();
    dir.add_fixture("diamond.cpp");
    dir.build_pe(&["diamond.cpp"], flags, &["/pdbaltpath:C:\\build\\app.pdb"], "app.exe");
    dir
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_pdb_is_found_beside_the_file_by_name_or_in_a_symbol_store() {
    let dir = diamond(&[WINDOWS_X64]);
    let size = dir.class(&["app.exe", "Vertex3d"])["size"].clone();
    assert_eq!(dir.class(&["app.pdb", "Vertex3d"])["size"], size);

    let summary = dir.run("llvm-pdbutil", ["dump", "--summary", "app.pdb"]);
    let field = |name: &str| {
        summary.lines().find_map(|line| line.trim().strip_prefix(name)).unwrap().replace(['{', '}', '-'], "")
    };
    let stored = format!("store/app.pdb/{}{}/app.pdb", field("GUID: "), field("Age: "));
    dir.rename("app.pdb", &stored);
    dir.vtinspect(&["app.exe", "Vertex3d"]).says(1, &["no classes found", "app.pdb"]);
    assert_eq!(dir.class(&["app.exe", "Vertex3d", "--debug-dir", "store"])["size"], size);
    assert_eq!(dir.class(&["app.exe", "Vertex3d", "--debug-file", &stored])["size"], size);
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn the_pdb_of_another_build_is_refused() {
    let (dir, other) = (diamond(&[WINDOWS_X64]), diamond(&[WINDOWS_X64, "-D_x=_w"]));
    dir.write("app.pdb", other.bytes("app.pdb"));
    dir.vtinspect(&["app.exe", "Vertex3d", "--debug-file", "app.pdb"]).says(2, &["another build", "GUID"]);
    let outcome = dir.vtinspect(&["app.exe", "Vertex3d"]);
    assert!(outcome.stderr.contains("another build") && !outcome.stdout.contains("_w"), "{}", outcome.stderr);
}

#[test]
fn a_pdb_of_another_kind_is_named() {
    let dir = Workdir::new();
    dir.write("net.pdb", b"BSJB\x01\x00\x01\x00");
    dir.vtinspect(&["net.pdb"]).says(2, &["portable PDB"]);
}

/// Each class holds the compiler's figures in the bounds of an array.
const ODDITIES: &str = r#"
#pragma pack(push, 2)
struct Packed { char c; double d; };
#pragma pack(pop)
struct E1 {}; struct E2 {};
struct __declspec(empty_bases) Thin : E1, E2 { int i; };
struct Wide : E1, E2 { int i; };
struct Overlaid { char c; union { double d; struct { int low, high; }; }; short s; };
struct alignas(32) Aligned { int i; };
struct V { virtual void f(); char v; };
#pragma vtordisp(push, 2)
struct Forced : virtual V { int i; };
#pragma vtordisp(pop)
struct Pointers { char c; void (Forced::*function)(); int V::*data; };
struct Bits { char a : 2; int b : 3; int : 4; int c : 5; long long d : 40; };
void V::f() {}
template <class T> struct Figures { T object; char size[sizeof(T)]; char align[alignof(T)]; };
Figures<Packed> a; Figures<Thin> b; Figures<Wide> c; Figures<Overlaid> d; Figures<Aligned> e; Figures<Forced> f;
Figures<Pointers> g; Figures<Bits> h;
int main() {}
"#;

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn what_a_pdb_does_not_record_is_found_from_the_offsets() {
    for target in [WINDOWS_X64, WINDOWS_X86] {
        let dir = Workdir::new();
        dir.write("odd.cpp", ODDITIES);
        dir.build_pe(&["odd.cpp"], &[target], &[], "odd.exe");
        for name in ["Packed", "Thin", "Wide", "Overlaid", "Aligned", "Forced", "Pointers", "Bits"] {
            let (class, figures) =
                (dir.class(&["odd.exe", name]), dir.class(&["odd.exe", &format!("Figures<{name}>")]));
            for figure in ["size", "align"] {
                assert_eq!(
                    class[figure],
                    named(&figures["members"], figure)["size"],
                    "{figure} of {name} for {target}"
                );
            }
            assert_eq!(class["packed"], name == "Packed");
        }
        let forced = dir.class(&["odd.exe", "Forced"]);
        assert_eq!(
            (&forced["vtordisps"][0]["base"], &forced["vtordisps"][0]["source"]),
            (&json!("V"), &json!("inferred"))
        );
    }
}

const KINDS: &str = r#"
namespace geo { enum class Mode : short { off = -1, on = 300 }; template <class T, int N> struct Box { T items[N][2]; }; }
namespace { struct Hidden { virtual int f() { return 1; } int h; } hidden; }
struct All {
  const char* text; int (*callback)(double, ...); geo::Mode mode; geo::Box<long long, 3> box; struct { int x; } point;
  static int count;
  virtual void take(const All&) const&; virtual void take(const All&) &&;
};
typedef All Alias;
int All::count; void All::take(const All&) const& {} void All::take(const All&) && {}
Alias all;
int main() { return hidden.f(); }
"#;

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn names_and_types_are_spelled_as_on_elf() {
    let dir = Workdir::new();
    dir.write("kinds.cpp", KINDS);
    dir.build_pe(&["kinds.cpp"], &[WINDOWS_X64], &[], "kinds.exe");
    dir.compile(crate::support::Compiler::Gcc, &["-g", "kinds.cpp"], "kinds");

    let spellings = |file| {
        let class = dir.class(&[file, "Alias"]);
        let slots =
            list(&class["vtable"]["entries"]).iter().map(|entry| &entry["signature"]).filter(|name| name.is_string());
        let mut all: Vec<_> = list(&class["members"])
            .iter()
            .map(|member| &member["type"])
            .chain(slots)
            .map(|name| text(name).to_owned())
            .collect();
        all.sort();
        (all, dir.vtinspect(&[file, "Mode", "--format", "json"]).json()["enums"][0]["enumerators"].take())
    };
    assert_eq!(spellings("kinds.exe"), spellings("kinds"));

    let addresses = dir.mapped_symbols("kinds.map");
    assert_eq!(dir.class(&["kinds.exe", "All"])["static_members"][0]["address"], addresses["?count@All@@2HA"]);
    let hidden = dir.class(&["kinds.exe", "Hidden"]);
    assert_eq!(hidden["name"], "(anonymous namespace)::Hidden");
    assert!(hidden["vtable"]["address"].is_u64() && hidden["source"]["line"] == 3, "{hidden}");
}

#[test]
#[cfg_attr(not(has_mingw), ignore = "needs MinGW")]
fn mingws_own_compiler_lays_out_as_it_asserts() {
    let source = "struct V { virtual ~V() {} long v; }; struct D : virtual V { char a : 2; int b : 3; long l; } d;
        static_assert(sizeof(D) == 40 && sizeof(long) == 4); int main() {}";
    let dir = Workdir::new();
    dir.write("a.cpp", source);
    dir.run("x86_64-w64-mingw32-g++", ["-g", "a.cpp", "-o", "a.exe"]);
    let class = dir.class(&["a.exe", "D"]);
    assert_eq!(
        (&class["abi"], &class["size"], &class["vtable"]["symbol"]),
        (&json!("itanium"), &json!(40), &json!("_ZTV1D"))
    );

    dir.run("x86_64-w64-mingw32-strip", ["a.exe"]);
    assert_eq!(named(&dir.class(&["a.exe", "D"])["bases"], "V")["offset"], named(&class["bases"], "V")["offset"]);
}

/// Microsoft's 32-bit runtime has an 80-bit real, which is CodeView's type 0x42. clang writes 0x43, so that is patched.
#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_member_of_an_unread_type_is_opaque_and_no_damage() {
    let work = Workdir::new();
    work.write(
        "a.cpp",
        "struct Sum { int n; long double sum; int last; }; __declspec(dllexport) int n(Sum* s) { return s->n; }",
    );
    work.run("clang++", [WINDOWS_X64, "-Xclang", "-mlong-double-80", "-g", "-gcodeview", "-c", "a.cpp", "-o", "a.obj"]);
    let (mut object, member) = (work.bytes("a.obj"), b"\x43\0\0\0\x10\0sum");
    let at = object.windows(member.len()).position(|bytes| bytes == member).unwrap();
    object[at] = 0x42;
    work.write("a.obj", object);
    work.run("lld-link", ["/dll", "/noentry", "/nodefaultlib", "/debug", "a.obj", "/out:a.dll"]);

    let class = work.class(&["a.dll", "Sum"]);
    assert_eq!(class["opaque"], serde_json::json!([{"offset": 16, "size": 16}]));
    assert_eq!(class["members"][2]["offset"], 32);
    work.vtinspect(&["diff", "a.dll", "a.dll"]).says(0, &[]);
}
