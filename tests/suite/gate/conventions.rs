//! Changes that real releases make and that no client notices: private versions, moved symbols, growing structs.

use super::roles::Releases;
use super::{Report, diff_releases, two_releases};
use crate::support::Compiler::Gcc;
use crate::support::Workdir;
use crate::support::json::{list, text};

fn is_lowered_by(report: &Report, rule: &str) -> bool {
    report
        .findings()
        .iter()
        .any(|finding| finding["lowered_by"].as_array().is_some_and(|all| all.contains(&rule.into())))
}

#[test]
fn a_symbol_of_a_private_version_is_at_most_risky() {
    let work = Workdir::new();
    let source = "extern \"C\" { int kit_open() { return 1; } int inner_keep() { return 2; }
        #if !NEW\nint inner_probe() { return 3; }\n#endif\n}";
    for (version, code) in [("KIT_1_PRIVATE_API", 0), ("KIT_PRIVATEER", 1)] {
        work.write("v.map", format!("KIT_1 {{ global: kit_*; local: *; }}; {version} {{ global: inner_*; }};"));
        two_releases(&work, source, &["-Wl,--version-script=v.map"]);
        let report = diff_releases(&work, &[]);
        let shows_version = text(&report.only("symbol-removed")["message"]).contains(version);
        assert_eq!((report.code, shows_version), (code, code == 0), "{report}");
    }
}

#[test]
fn a_class_named_as_private_is_at_most_risky_in_a_stripped_library_too() {
    let work = Workdir::new();
    for (class, severity) in [("PanePrivate", "risky"), ("PanePrivateer", "breaking")] {
        let source = format!(
            "struct {class} {{\n#if NEW\nvirtual int added();\n#endif\nvirtual int kept(); }};
            #if NEW\nint {class}::added() {{ return 1; }}\n#endif\nint {class}::kept() {{ return 2; }}"
        );
        two_releases(&work, &source, &[]);
        for side in ["old", "new"] {
            super::stripped(&work, &work.path(&format!("{side}/libl.so")));
        }
        let report = Report::within(&work, &["diff", "old/libl.stripped", "new/libl.stripped"]);
        assert!(report.only("slot-moved")["severity"] == severity, "{report}");
    }
}

#[test]
fn a_symbol_that_moved_into_a_needed_library_is_compared_there() {
    let source = "int query() { return 0; }\n#if !NEW\nint search() { return 5; }\n#endif";
    let releases = Releases::of(Gcc, ["int query(); int search();", source, "return search() != 5;"], &[]);
    releases.assert_break("symbol-removed");
    for (result, is_harmless) in [("int", true), ("double", false)] {
        let flags = ["-g", "-shared", "-fPIC", "-Wl,-soname,libcore.so"];
        releases.work.build_source(Gcc, &format!("{result} search() {{ return 5; }}"), &flags, "new/libcore.so");
        releases.build("new", &["-DNEW=1", "-Wl,--no-as-needed", "new/libcore.so"]);
        if is_harmless {
            assert!(releases.passing_report().has_same_abi());
            assert_eq!(Report::within(&releases.work, &["diff", "old", "new"]).code, 0);
        } else {
            releases.assert_break("result-type-changed");
        }
    }
    // Lying beside it is not enough.
    releases.build("new", &["-DNEW=1"]);
    releases.assert_break("symbol-removed");
}

/// A table that the library hands out, with `first` as its first member and `added` before and after its last.
fn table_releases(first: &str, [before, after]: [&str; 2], more: &str) -> Releases {
    let header = format!(
        "struct Table {{ unsigned {first};\n#if NEW\n{before}\n#endif\nint code;\n#if NEW\n{after}\n#endif\n}};
        const Table* table(); {more}"
    );
    let source = "const Table* table() { static Table it; it.code = 7; return &it; }";
    Releases::of(Gcc, [&header, source, "return table()->code != 7;"], &[])
}

#[test]
fn a_struct_that_starts_with_its_size_may_grow_at_its_end() {
    let report = table_releases("struct_size", ["", "long added;"], "").passing_report();
    assert!(is_lowered_by(&report, "size-field"), "{report}");
    table_releases("struct_size", ["long added;", ""], "").assert_break("member-moved");
    // A buffer starts with the size of something else.
    assert!(diff_releases(&table_releases("size", ["", "long added;"], "").work, &[]).is_breaking());
}

#[test]
fn a_config_says_so_of_any_struct_that_nothing_holds_in_place() {
    let holder = "struct Pair { Table table; int next; }; inline __attribute__((used)) Pair pair;";
    for (added, more, code) in
        [(["", "long added;"], "", 0), (["long added;", ""], "", 1), (["", "long added;"], holder, 1)]
    {
        let releases = table_releases("kind", added, more);
        releases.work.write("vtinspect.toml", "[[extensible]]\nname = \"Table\"\n");
        let report = diff_releases(&releases.work, &["--config", "vtinspect.toml"]);
        assert!(report.code == code && (code == 1 || is_lowered_by(&report, "extensible")), "{added:?}: {report}");
    }
}

#[test]
fn the_insides_of_a_struct_with_reserved_names_may_change_within_its_size() {
    let source = "void start(lock* it) { it->__data.__count = 1; } int count(lock* it) { return it->__data.__count; }";
    let releases = |members: &str| {
        let header = format!(
            "struct __lock_s {{\n#if NEW\n{members}\n#else\nint __owner, __count;\n#endif\n}};
            struct lock {{ __lock_s __data; }}; void start(lock*); int count(lock*);"
        );
        Releases::of(Gcc, [&header, source, "lock it; start(&it); return count(&it) != 1;"], &[])
    };
    let report = releases("int __count, __owner;").passing_report();
    assert!(is_lowered_by(&report, "implementation-name"), "{report}");
    assert!(diff_releases(&releases("int __owner, __spins, __count;").work, &[]).is_breaking());
}

#[test]
fn a_kernel_module_exports_what_its_table_lists() {
    let work = Workdir::new();
    let source = "extern \"C\" { char __this_module[64];
        #if GONE != 1\nint helper() { return 0; }\n#endif
        int other() { return 1; } __attribute__((used)) static int (*__ksymtab_other)() asm(\"__ksymtab_other\") = other;
        #if GONE != 2\nint listed() { return 2; }
        __attribute__((used)) static int (*entry)() asm(\"__ksymtab_listed\") = listed;\n#endif\n}";
    for gone in 0..3 {
        work.build_source(Gcc, source, &["-g", "-c", &format!("-DGONE={gone}")], &format!("{gone}.ko"));
    }
    assert!(Report::within(&work, &["diff", "0.ko", "1.ko"]).is_clean());
    let report = Report::within(&work, &["diff", "0.ko", "2.ko"]);
    assert!(report.is_breaking() && report.only("symbol-removed")["subject"] == "listed", "{report}");
}

const ORIGINAL: &str = "namespace geo { struct Point { float x, y; };
    struct Hit { unsigned id; Point ends[2]; unsigned char a : 3, b : 5; double t; const char* name; } hit; }";

fn mirror_report(work: &Workdir) -> Report {
    work.build_source(Gcc, ORIGINAL, &["-g", "-shared", "-fPIC"], "original.so");
    Report::within(work, &["diff", "original.so", "mirror.so", "geo::Hit=RawHit"])
}

pub(super) fn with_mirror(work: &Workdir, members: &str) -> Report {
    work.build_source(Gcc, &format!("struct RawHit {{ {members} }} raw;"), &["-g", "-shared", "-fPIC"], "mirror.so");
    mirror_report(work)
}

#[test]
fn a_mirror_is_held_to_the_place_and_kind_of_each_byte() {
    let work = Workdir::new();
    for (members, verdict, subjects) in [
        ("int n; float v[4]; char flags; double t; void* p;", "unchanged", &[][..]),
        ("int n; float v[4]; char flags, pad[3]; double t; void* p;", "compatible", &["geo::Hit"]),
        ("int n; float v[4]; char flags; double t; unsigned long long p;", "risky", &["geo::Hit::name"]),
        ("int n; float v[3]; int y; char flags; double t; void* p;", "breaking", &["geo::Hit::ends[1].y"]),
        ("int n; float v[4]; double t; void* p;", "breaking", &["geo::Hit::a", "geo::Hit::b"]),
        ("int n; float v[4]; char flags; double t; void* p; int more;", "breaking", &["geo::Hit"]),
    ] {
        let report = with_mirror(&work, members);
        let found: Vec<_> = list(&report.json["findings"]).iter().map(|finding| text(&finding["subject"])).collect();
        assert!(report.json["verdict"] == verdict && found == subjects, "{members}: {report}");
    }
}

#[test]
fn a_mirror_may_be_in_rust() {
    let work = Workdir::new();
    for (id, code) in [("u32", 0), ("f32", 1)] {
        let fields = format!("id: {id}, ends: [[f32; 2]; 2], flags: u8, t: f64, name: *const u8");
        let user = "#[no_mangle] pub extern \"C\" fn t(hit: &RawHit) -> f64 { hit.t }";
        work.write("mirror.rs", format!("#![no_std]\n#[repr(C)] pub struct RawHit {{ {fields} }}\n{user}"));
        work.run("rustc", ["-g", "-Awarnings", "--crate-type=lib", "--emit=obj", "mirror.rs", "-o", "mirror.o"]);
        work.run("ld", ["-shared", "mirror.o", "-o", "mirror.so"]);
        let report = mirror_report(&work);
        assert_eq!(report.code, code, "{report}");
    }
}
