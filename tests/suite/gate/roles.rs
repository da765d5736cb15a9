//! Which exports are the library's to keep, and which names lower a severity. An old client settles each verdict.

use std::process::Command;

use super::{Report, diff_releases, snapshot_of};
use crate::support::{Compiler, Workdir};

/// Two releases of a library, built with `NEW` as 0 and 1, and a client of the first.
pub struct Releases {
    pub work: Workdir,
    compiler: Compiler,
}

impl Releases {
    pub fn of(compiler: Compiler, [header, source, main]: [&str; 3], flags: &[&str]) -> Self {
        let releases = Self { work: Workdir::new(), compiler };
        releases.work.write("api.h", format!("{header}\n"));
        releases.work.write("lib.cpp", format!("#include \"api.h\"\n{source}\n"));
        releases.work.write("client.cpp", format!("#include \"api.h\"\nint main() {{ {main} }}\n"));
        releases.build("old", &[flags, &["-DNEW=0"]].concat());
        releases.build("new", &[flags, &["-DNEW=1"]].concat());
        releases.work.compile(compiler, &[&["-w", "-DNEW=0", "client.cpp", "old/libl.so"], flags].concat(), "client");
        releases
    }

    pub fn build(&self, side: &str, flags: &[&str]) {
        std::fs::create_dir_all(self.work.path(side)).unwrap();
        let own = ["-g", "-w", "-fPIC", "-shared", "-Wl,-soname,libl.so", "lib.cpp"];
        self.work.compile(self.compiler, &[&own, flags].concat(), &format!("{side}/libl.so"));
    }

    fn client_breaks(&self) -> bool {
        let run = |side| Command::new(self.work.path("client")).env("LD_LIBRARY_PATH", self.work.path(side)).output();
        assert!(run("old").unwrap().status.success(), "the client fails with its own library");
        !run("new").unwrap().status.success()
    }

    #[track_caller]
    pub fn assert_break(&self, id: &str) {
        let report = diff_releases(&self.work, &[]);
        assert!(self.client_breaks() && report.is_breaking() && report.ids().contains(&id), "{report}");
    }

    #[track_caller]
    pub fn passing_report(&self) -> Report {
        let report = diff_releases(&self.work, &[]);
        assert!(!self.client_breaks() && report.code == 0, "{report}");
        report
    }

    /// From the old binary and from its snapshot, and with a stripped new one.
    #[track_caller]
    fn assert_table_hidden(&self, class: &str) {
        assert!(self.client_breaks());
        snapshot_of(&self.work.path("old/libl.so"));
        for side in ["old", "new"] {
            super::stripped(&self.work, &self.work.path(&format!("{side}/libl.so")));
        }
        for sides in [
            ["old/libl.so", "new/libl.so"],
            ["old/libl.json", "new/libl.so"],
            ["old/libl.stripped", "new/libl.stripped"],
        ] {
            let report = Report::within(&self.work, &[&["diff"], &sides[..]].concat());
            let finding = report.only("table-hidden");
            assert!(finding["severity"] == "risky" && finding["subject"] == class, "{report}");
        }
    }
}

#[test]
fn a_specialisation_in_std_is_the_librarys() {
    let header = "#include <functional>\nstruct Key { int id; }; int id(Key);
        template <> struct std::hash<Key> { std::size_t operator()(const Key&) const; };";
    let source = "int id(Key key) { return key.id; }
        #if !NEW\nstd::size_t std::hash<Key>::operator()(const Key& key) const { return key.id; }\n#endif";
    let main = "return std::hash<Key>()(Key{id(Key{2})}) != 2;";
    Releases::of(Compiler::Gcc, [header, source, main], &[]).assert_break("symbol-removed");
}

#[test]
fn an_explicit_instance_of_a_standard_template_is_the_librarys() {
    let header = "#include <vector>\nstruct Key { int id; }; int id(Key); extern template class std::vector<Key>;";
    let source = "int id(Key key) { return key.id; }\n#if !NEW\ntemplate class std::vector<Key>;\n#endif";
    let main = "std::vector<Key> keys; keys.resize(2); return id(keys[1]);";
    Releases::of(Compiler::Gcc, [header, source, main], &[]).assert_break("symbol-removed");
}

#[test]
fn a_chance_instance_of_a_standard_template_is_not() {
    let header = "struct Key { int id; }; int count(Key);";
    let source = "#include <map>\n#include <vector>\nint count(Key key) {
        #if !NEW\nstd::map<int, Key> map; map[1] = key; std::vector<Key> all; all.push_back(key); return all.size();\n#endif
        return 1; }";
    for flags in [&["-O0"][..], &["-O2"], &["-O1", "-Wl,-Bsymbolic-functions"]] {
        let report = Releases::of(Compiler::Gcc, [header, source, "return count(Key{}) - 1;"], flags).passing_report();
        assert!(report.is_clean(), "{flags:?}: {report}");
    }
}

#[test]
fn an_argument_may_look_like_a_constructor() {
    let header = "struct ADC1 { int raw; }; int ready(); template <class T> struct Port { int read(T); };";
    let source = "int ready() { return 0; } template <class T> int Port<T>::read(T unit) { return unit.raw; }
        #if !NEW\ntemplate struct Port<ADC1>;\n#endif";
    let main = "return Port<ADC1>().read(ADC1{ready()});";
    Releases::of(Compiler::Gcc, [header, source, main], &[]).assert_break("symbol-removed");
}

#[test]
fn a_runtime_that_is_linked_in_is_not_the_library() {
    let source = "#include <sstream>\nint digits(int n) {
        #if !NEW\nstd::ostringstream out; out << n; return out.str().size();\n#endif
        return 3; }";
    let sources = ["extern \"C\" int digits(int);", source, "return digits(120) - 3;"];
    let report = Releases::of(Compiler::Gcc, sources, &["-static-libstdc++"]).passing_report();
    assert!(report.is_clean(), "{report}");
}

#[test]
fn the_runtime_itself_keeps_all_that_it_defines() {
    let work = Workdir::new();
    let source = "namespace std { int kept() { return 1; }\n#if !NEW\nint gone() { return 2; }\n#endif\n}";
    work.write("versions.map", "GLIBCXX_3.4 { global: *; };");
    for (flag, code) in [("-Wl,-soname,libc++.so.1", 1), ("-Wl,--version-script=versions.map", 1), ("-O0", 0)] {
        super::two_releases(&work, &format!("{source} int own() {{ return 3; }}"), &[flag]);
        assert_eq!(diff_releases(&work, &[]).code, code, "{flag}");
    }
}

fn enum_releases(enumerators: &str, used: &str) -> Releases {
    let header = format!("enum Kind : unsigned {{ {enumerators} }}; bool is(Kind);");
    let source = format!("bool is(Kind kind) {{ return kind == {used}; }}");
    Releases::of(Compiler::Gcc, [&header, &source, &format!("return !is({used});")], &[])
}

#[test]
fn a_value_that_only_ends_in_count_is_no_marker() {
    enum_releases("CASH,\n#if NEW\nVOUCHER,\n#endif\nACCOUNT", "ACCOUNT").assert_break("enumerator-changed");
    enum_releases("NONE, ALL = 0x7fffffffu << NEW | 1", "ALL").assert_break("enumerator-changed");
}

#[test]
fn a_marker_is_lowered_by_its_rule() {
    for (enumerators, rule) in [
        ("A, B,\n#if NEW\nC,\n#endif\nKIND_COUNT, KIND_TOTAL = KIND_COUNT, ROWS = A", "end-marker"),
        ("A, B, KIND_MAX_VALUE = 0xffffffff >> NEW", "width-marker"),
    ] {
        let report = enum_releases(enumerators, "B").passing_report();
        assert_eq!(report.findings()[0]["lowered_by"][0], rule, "{report}");
    }
}

#[test]
#[cfg_attr(not(all(has_clang, has_libcxx)), ignore = "needs clang and libc++")]
fn a_typeinfo_that_is_hidden_is_a_finding() {
    let header = "#define API __attribute__((visibility(\"default\")))
        struct\n#if !NEW\nAPI\n#endif\nError { virtual ~Error() {} }; API void parse();";
    let main = "try { parse(); } catch (Error&) { return 0; } catch (...) { return 1; }";
    let sources = [header, "void parse() { throw Error(); }", main];
    Releases::of(Compiler::Clang, sources, &["-stdlib=libc++", "-fvisibility=hidden"]).assert_table_hidden("Error");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn the_vtable_of_a_final_class_that_is_hidden_is_a_finding() {
    let header = "struct Base { virtual ~Base(); }; struct Leaf final : Base {}; Base* make();";
    let sources =
        [header, "Base::~Base() {} Base* make() { return new Leaf; }", "return !dynamic_cast<Leaf*>(make());"];
    let releases = Releases::of(Compiler::Clang, sources, &["-O2"]);
    releases.work.write("hide.map", "{ global: *; local: _ZTV4Leaf; };");
    releases.build("new", &["-O2", "-Wl,--version-script=hide.map"]);
    releases.assert_table_hidden("Leaf");
}

#[test]
fn a_weak_vtable_that_is_optimised_away_is_none() {
    let header = "struct Base { virtual int f() { return 0; } }; struct Leaf : Base { int f(); }; Base* make();";
    let sources = [header, "int Leaf::f() { return 0; } Base* make() { return new Leaf; }", "return make()->f();"];
    let releases = Releases::of(Compiler::Gcc, sources, &["-O0"]);
    releases.build("new", &["-O2"]);
    let exports = |side: &str| releases.work.run("nm", ["-D", &format!("{side}/libl.so")]);
    assert!(exports("old").contains("_ZTV4Base") && !exports("new").contains("_ZTV4Base"));
    let report = releases.passing_report();
    assert!(report.has_same_abi(), "{report}");
}
