//! `diff --used-by`: which of these stripped programs break? Each is run with the new library to tell.

use std::process::Command;

use serde_json::Value;

use super::{Report, arg, assert_refused, diff_releases, two_releases};
use crate::support::json::{list, text};
use crate::support::{Compiler::Gcc, Workdir};

const HEADER: &str = "
    struct Grid { Grid(); int cells[4 + 12 * NEW]; };
    struct Node { virtual ~Node() {}
    #if NEW
      virtual int added() { return 9; }
    #endif
      virtual int id() { return 0; } };
    extern int table[2 + 2 * NEW];
    extern \"C\" { int version(); int gone(); int fill(Grid*); int ask(void*); }
    template <class T> int twice(T n) { return 2 * n; }";
const LIBRARY: &str = "
    Grid::Grid() { fill(this); }
    int fill(Grid* grid) { for (int& cell : grid->cells) cell = 9; return 0; }
    int table[2 + 2 * NEW] = {1};
    int version() { return 1; }
    Node* node() { return new Node; }
    int ask(void* node) { return static_cast<Node*>(node)->id(); }
    #if !NEW
    int gone() { return twice(0); }
    #endif";
const HOLDS_GRID: &str = "struct { Grid grid; int after[12]; } all; int overrun() { return all.after[0]; }";

struct Shipment(Workdir);

impl Shipment {
    fn new() -> Self {
        let work = Workdir::new();
        work.write("api.h", HEADER);
        two_releases(&work, &format!("#include \"api.h\"{LIBRARY}"), &[]);
        for side in ["old", "new"] {
            work.write(&format!("{side}/libl.so.1"), work.bytes(&format!("{side}/libl.so")));
        }
        work.write("bin/README", "");
        Self(work)
    }

    fn build(&self, name: &str, source: &str, flags: &[&str]) {
        let flags = [&["-O1", "-s", "-DNEW=0", "-Wl,--as-needed,-rpath-link,old"], flags, &["-Lold", "-ll"]].concat();
        self.0.build_source(Gcc, &format!("{HEADER}\n{source}"), &flags, &format!("bin/{name}"));
    }

    fn runs(&self, name: &str, side: &str) -> bool {
        let mut command = Command::new(self.0.path(&format!("bin/{name}")));
        command.env("LD_LIBRARY_PATH", self.0.path(side)).env("LD_BIND_NOW", "1").output().unwrap().status.success()
    }

    /// The program's entry in the report. It must be `breaking` just if the program breaks.
    #[track_caller]
    fn judged(&self, name: &str, source: &str, flags: &[&str]) -> Value {
        self.build(name, source, flags);
        assert!(self.runs(name, "old"));
        let report = diff_releases(&self.0, &["--used-by", &format!("bin/{name}")]);
        let (entry, breaks) = (&report.json["programs"][0], !self.runs(name, "new"));
        assert_eq!((entry["verdict"] == "breaking", report.code), (breaks, i32::from(breaks)), "{entry} in {report}");
        entry.clone()
    }
}

fn lead(entry: &Value) -> [&str; 3] {
    ["by", "name", "id"].map(|field| text(&entry["causes"][0][field]))
}

#[test]
fn a_program_is_told_the_import_that_breaks_it() {
    let shipment = Shipment::new();
    let holder = shipment.judged("holder", &format!("{HOLDS_GRID} int main() {{ return overrun(); }}"), &[]);
    assert_eq!(lead(&holder)[..2], ["import", "Grid::Grid()"]);
    assert_eq!(
        lead(&shipment.judged("caller", "int main() { return gone(); }", &[])),
        ["import", "gone", "symbol-removed"]
    );

    let other = shipment.judged("other", "int main() { return version() - 1; }", &[]);
    assert!(other["verdict"] == "risky" && list(&other["maybe_inlined"]).contains(&"Grid".into()), "{other}");
    let report = diff_releases(&shipment.0, &["--used-by", "bin/other"]);
    assert!(
        !report.ids().contains(&"symbol-removed") && report.only("size-changed")["lowered_by"][0] == "not-known-used"
    );

    let unrelated = shipment.judged("unrelated", "int main() {}", &[]);
    assert!(unrelated["verdict"] == "unchanged" && unrelated["uses_library"] == false);
    for format in ["text", "markdown", "html"] {
        let printed = shipment
            .0
            .vtinspect(&["diff", "old/libl.so", "new/libl.so", "--used-by", "bin", "--format", format])
            .stdout;
        assert!(
            printed.contains("bin/holder") && printed.contains("2 breaking, 1 risky, 1 not using the library"),
            "{printed}"
        );
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs copy relocations in a PIE")]
fn a_copy_relocation_leads_to_its_variable() {
    let shipment = Shipment::new();
    shipment.build("copier", "int main() { return table[1]; }", &[]);
    let report = diff_releases(&shipment.0, &["--used-by", "bin"]);
    assert_eq!(lead(&report.json["programs"][0]), ["copy", "table", "symbol-size-changed"]);
}

#[test]
fn hidden_rtti_leads_to_a_base() {
    let source = "struct Mine : Node { int id() override { return 5; } virtual int own() { return 6; } };
        int main() { Mine mine; return ask(&mine) != 5; }";
    let shipment = Shipment::new();
    shipment.0.write("hidden.map", "{ local: *; };");
    let entry = shipment.judged("subclass", source, &["-Wl,--version-script=hidden.map"]);
    assert_eq!(lead(&entry)[..2], ["rtti", "Node"]);
}

#[test]
fn a_program_breaks_through_its_own_library() {
    let shipment = Shipment::new();
    shipment.build("libmid.so", HOLDS_GRID, &["-shared", "-fPIC"]);
    let entry = shipment.judged(
        "app",
        "int overrun(); int main() { return overrun(); }",
        &["-Lbin", "-lmid", "-Wl,-rpath,$ORIGIN"],
    );
    assert!(text(&entry["causes"][0]["through"]).ends_with("libmid.so"), "{entry}");

    let report = diff_releases(&shipment.0, &["--used-by", "bin"]);
    assert_eq!(list(&report.json["programs"]).iter().filter(|entry| entry["verdict"] == "breaking").count(), 2);
}

#[test]
fn a_program_that_opens_the_library_is_judged_by_the_names_that_it_has() {
    let source = "#include <dlfcn.h>
        int room[16];
        int main() { ((int (*)(void*))dlsym(dlopen(\"libl.so.1\", RTLD_NOW), \"fill\"))(room); return room[4]; }";
    assert_eq!(lead(&Shipment::new().judged("host", source, &[]))[..2], ["lookup", "fill"]);
}

#[test]
fn an_import_of_inline_code_is_a_break_and_a_weak_one_is_not() {
    let shipment = Shipment::new();
    let entry =
        shipment.judged("borrower", "extern template int twice(int); int main() { return twice(0); }", &["-O0"]);
    assert_eq!(lead(&entry)[2], "symbol-removed");
    let source = "#pragma weak gone\nint main() { return version() - 1 + (gone ? gone() : 0); }";
    assert_eq!(shipment.judged("careful", source, &[])["verdict"], "risky");
}

#[test]
fn an_allowance_clears_a_program_and_a_removed_library_breaks_it() {
    let shipment = Shipment::new();
    shipment.build("caller", "int main() { return gone(); }", &[]);
    let report = diff_releases(&shipment.0, &["--used-by", "bin", "--allow", "symbol-removed"]);
    assert!(report.code == 0 && report.json["programs"][0]["verdict"] == "risky", "{report}");

    shipment.0.write("later/README", "");
    shipment.0.build_source(Gcc, "int other() { return 0; }", &["-g", "-shared"], "later/libother.so");
    std::fs::remove_file(shipment.0.path("old/libl.so")).unwrap();
    let report = Report::within(&shipment.0, &["diff", "old", "later", "--used-by", "bin"]);
    assert_eq!(lead(&report.json["programs"][0]), ["library", "libl.so.1", "library-removed"]);
}

#[test]
fn a_stripped_library_leaves_its_programs_undecided() {
    let shipment = Shipment::new();
    shipment.build("holder", &format!("{HOLDS_GRID} int main() {{ return overrun(); }}"), &[]);
    shipment.0.run("strip", ["old/libl.so", "new/libl.so"]);
    let report = diff_releases(&shipment.0, &["--used-by", "bin"]);
    assert!(report.code != 0 && report.json["programs"][0]["undecided"] == true, "{report}");
}

#[test]
fn an_object_file_is_no_program() {
    let work = Shipment::new().0;
    let (object, library) = (work.build_source(Gcc, "int x;", &["-c"], "x.o"), work.path("old/libl.so"));
    assert_refused(&["diff", arg(&library), arg(&library), "--used-by", arg(&object)], &["x.o", "is no program"]);
}
