//! What a client and its library take each other to be. The running client says whether they disagree.

use std::process::Command;

use super::Report;
use crate::support::Workdir;
use crate::support::json::text;

/// A header that differs by `NEW`, its library, and a client that exits with 0 if all is well.
pub struct Parties<'a> {
    pub build: &'a [&'a str],
    pub header: &'a str,
    pub library: &'a str,
    pub client: &'a str,
}

const C: &[&str] = &["gcc", "-O1", "-xc"];
const C_32: &[&str] = &["gcc", "-m32", "-O2", "-xc"];
const CXX: &[&str] = &["g++", "-O1", "-xc++"];
const LIBCXX: &[&str] = &["clang++", "-stdlib=libc++", "-fvisibility=hidden", "-fstandalone-debug", "-xc++"];
const LIBSTDCXX: &[&str] = &["clang++", "-fvisibility=hidden", "-fstandalone-debug", "-xc++"];

impl Parties<'_> {
    fn compile(&self, work: &Workdir, source: &str, flags: &[&str]) {
        work.write("unit", format!("#include \"api.h\"\n{source}\n"));
        work.run(self.build[0], [&self.build[1..], &["-g", "-w", "unit"], flags].concat());
    }

    /// Whether the old client works with the new library, and what `audit` says of the two. The old library must do.
    pub fn upgrade(&self, work: &Workdir) -> (bool, Report) {
        work.write("api.h", format!("{}\n", self.header));
        let library = |define| self.compile(work, self.library, &[define, "-shared", "-fPIC", "-o", "libl.so"]);
        let outcome = || {
            let works = Command::new(work.path("client")).current_dir(work.root()).status().unwrap().success();
            (works, Report::within(work, &["audit", "client", "libl.so", "--fail-on", "risky"]))
        };
        library("-DNEW=0");
        self.compile(work, self.client, &["-DNEW=0", "-L.", "-Wl,--as-needed,-rpath,$ORIGIN", "-ll", "-o", "client"]);
        let (works, report) = outcome();
        assert!(works && report.is_clean(), "{report}");
        library("-DNEW=1");
        outcome()
    }

    /// Gives the message.
    #[track_caller]
    fn assert_breaks(&self, id: &str, subject: &str) -> String {
        let (works, report) = self.upgrade(&Workdir::new());
        assert!(!works && report.code == 1 && report.only(id)["subject"] == subject, "{report}");
        text(&report.only(id)["message"]).to_owned()
    }

    #[track_caller]
    fn assert_works(&self) {
        let (works, report) = self.upgrade(&Workdir::new());
        assert!(works && report.is_clean(), "{report}");
    }
}

pub const OTHER_RESULT: Parties = Parties {
    build: CXX,
    header: "#if NEW\ndouble\n#else\nint\n#endif\nscale(int);",
    library: "decltype(scale(0)) scale(int by) { return 21.0 * by; }",
    client: "int main() { return scale(2) != 42; }",
};

#[test]
fn a_result_that_the_symbol_does_not_show() {
    let message = OTHER_RESULT.assert_breaks("signature-mismatch", "scale(int)");
    assert!(message.contains("as int(int)") && message.contains("as double(int)"), "{message}");
}

#[test]
fn a_c_function_with_other_parameters() {
    let client = "int main(void) { long n = -1; return get(&n, 7) != 7 || n != 0; }";
    for (new, body) in [("long* n, int unused, int a", "*n = 0; return a;"), ("int* n, int a", "*n = 0; return a;")] {
        let header =
            &format!("#if NEW\n#define TAKES {new}\n#else\n#define TAKES long* n, int a\n#endif\nint get(TAKES);");
        let library = &format!("int get(TAKES) {{ {body} }}");
        Parties { build: C, header, library, client }.assert_breaks("signature-mismatch", "get");
    }
}

#[test]
fn a_variable_of_another_type() {
    let header = "#if NEW\n#define T float\n#else\n#define T int\n#endif\nextern T level;";
    let client = "int main(void) { return level != 3; }";
    Parties { build: C, header, library: "T level = 3;", client }.assert_breaks("signature-mismatch", "level");
}

#[test]
fn c_may_declare_a_function_loosely() {
    let library =
        "#if NEW\nstruct impl { long n; }; int get(struct impl* p, unsigned a) { return a; } void done(void) {}
        #else\nint get(void* p, int a) { return a; } int done(void) { return 0; }\n#endif
        int sum(int a, int b) { return a + b; }";
    let client = "struct handle; int get(struct handle*, int, int); int done(void); int sum();
        int main(void) { done(); return get(0, 2, 3) + sum(1, 2) != 5; }";
    Parties { build: C, header: "", library, client }.assert_works();
}

const WIDE_TIME: &str = "#if NEW\n#define _FILE_OFFSET_BITS 64\n#define _TIME_BITS 64\n#endif
    #include <sys/types.h>\n#include <time.h>\n";

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs gcc -m32")]
fn off_t_and_timespec_have_two_sizes() {
    let header = &format!("{WIDE_TIME}int queue(off_t, int); long nanos(struct timespec*);");
    let library =
        "int queue(off_t at, int size) { return size; } long nanos(struct timespec* t) { return t->tv_nsec; }";
    let parties = |client| Parties { build: C_32, header, library, client };
    parties("int main(void) { return queue(0, 77) != 77; }").assert_breaks("signature-mismatch", "queue");
    parties("int main(void) { struct timespec t[2] = {{1, 77}}; return nanos(t) != 77; }")
        .assert_breaks("layout-mismatch", "timespec");
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs gcc -m32")]
fn a_timespec_behind_a_handle_does_not_cross() {
    let header = &format!(
        "{WIDE_TIME}struct timer; struct timer* start(void);\n#ifndef CLIENT\nstruct timer {{ struct timespec at; }};\n#endif"
    );
    let build = &[C_32, &["-DCLIENT"]].concat();
    let library =
        "#undef CLIENT\n#include \"api.h\"\nstruct timer* start(void) { static struct timer one; return &one; }";
    let client = "struct timespec own; int main(void) { return !start(); }";
    Parties { build, header, library, client }.assert_works();
}

pub const OTHER_KIND: Parties = Parties {
    build: C,
    header: "",
    library: "#if NEW\nint get = 5;\n#else\nint get(void) { return 0; }\n#endif",
    client: "int get(void); int main(void) { return get(); }",
};

#[test]
fn a_function_became_a_variable() {
    OTHER_KIND.assert_breaks("symbol-kind-mismatch", "get");
}

/// The library is linked again with `-Bsymbolic`.
pub fn symbolic(work: &Workdir) -> Report {
    let library = "int level; const int limit = 5; void raise_level(void) { level = 5; }";
    let client = "extern int level; extern const int limit; int main(void) { raise_level(); return level != limit; }";
    let parties = Parties { build: C, header: "void raise_level(void);", library, client };
    assert!(parties.upgrade(work).0);
    parties.compile(work, library, &["-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", "libl.so"]);
    assert!(!Command::new(work.path("client")).status().unwrap().success());
    Report::within(work, &["audit", "client"])
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs copy relocations in a PIE")]
fn a_library_ignores_the_programs_copy() {
    assert_eq!(symbolic(&Workdir::new()).only("copy-ignored")["subject"], "level");
}

pub const HIDDEN_TYPEINFO: Parties = Parties {
    build: LIBCXX,
    header: "#define API __attribute__((visibility(\"default\")))\n#if NEW\n#define SHARED\n#else\n#define SHARED API\n#endif
        #include <stdexcept>
        struct SHARED Tool { virtual ~Tool() {} }; struct SHARED Saw : Tool { virtual int cut() = 0; }; API Tool* make();
        struct SHARED Jam : std::runtime_error { Jam() : runtime_error(\"\") {} }; API void jam();",
    library: "struct Mine : Saw { int cut() override { return 1; } }; Tool* make() { return new Mine; }
        void jam() { throw Jam(); }",
    client: "int main() { return !dynamic_cast<Saw*>(make()); }",
};

#[test]
#[cfg_attr(not(all(has_clang, has_libcxx)), ignore = "needs clang++ and libc++")]
fn two_typeinfos_hurt_only_under_libcxx() {
    let catches = "int main() { try { jam(); } catch (Jam&) { return 0; } catch (...) {} return 1; }";
    HIDDEN_TYPEINFO.assert_breaks("typeinfo-duplicated", "Saw");
    Parties { client: catches, ..HIDDEN_TYPEINFO }.assert_breaks("typeinfo-duplicated", "Jam");
    Parties { build: LIBSTDCXX, ..HIDDEN_TYPEINFO }.assert_works();
}

const PLUGIN: Parties = Parties {
    build: CXX,
    header: "#include <dlfcn.h>\nstruct Host {\n#if NEW\nlong added;\n#endif\nint level; }; extern \"C\" int plugin_start(Host*);",
    library: "int plugin_start(Host* host) { return host->level; }",
    client: "Host host[4] = {{7}};
        int main() { return ((int (*)(Host*))dlsym(dlopen(\"./libl.so\", RTLD_NOW), \"plugin_start\"))(host) != 7; }",
};

#[test]
fn a_host_is_held_to_the_plugin_whose_entry_it_names() {
    let work = Workdir::new();
    assert!(!PLUGIN.upgrade(&work).0);
    let report = Report::within(&work, &["audit", "."]);
    let finding = report.only("layout-mismatch");
    assert!(finding["subject"] == "Host" && finding["severity"] == "risky", "{report}");

    PLUGIN.compile(
        &work,
        "extern \"C\" int unrelated(Host* host) { return 0; }",
        &["-DNEW=1", "-shared", "-o", "libl.so"],
    );
    assert!(Report::within(&work, &["audit", "."]).is_clean());
}

#[test]
fn a_host_that_makes_up_the_name_is_held_to_a_plugin_that_is_named_with_it() {
    let client = "Host host[4] = {{7}}; char name[] = \"?lugin_start\";
        int main() { *name = 'p'; return ((int (*)(Host*))dlsym(dlopen(\"./libl.so\", RTLD_NOW), name))(host) != 7; }";
    Parties { client, ..PLUGIN }.assert_breaks("layout-mismatch", "Host");
}

#[test]
fn two_units_order_virtual_overloads_differently() {
    let work = Workdir::new();
    let overloads = ["virtual int put(int) { return 1; }", "virtual int put(long) { return 2; }"];
    work.write(
        "one.cpp",
        format!("struct Sink {{ {} {} }}; Sink* make() {{ return new Sink; }}", overloads[0], overloads[1]),
    );
    work.write(
        "two.cpp",
        format!(
            "struct Sink {{ {} {} }}; Sink* make(); int main() {{ return make()->put(0) != 2; }}",
            overloads[1], overloads[0]
        ),
    );
    work.run("g++", ["-g", "-femit-class-debug-always", "one.cpp", "two.cpp", "-o", "app"]);
    work.run("./app", [""; 0]);
    assert_eq!(Report::within(&work, &["audit", "app"]).only("odr-violation")["subject"], "Sink");
}

#[test]
fn a_stripped_library_leaves_the_run_undecided_only_if_it_is_named() {
    let work = Workdir::new();
    let parties = Parties {
        build: C,
        header: "int get(void);",
        library: "int get(void) { return 0; }",
        client: "int main(void) { return get(); }",
    };
    assert!(parties.upgrade(&work).0);
    work.run("strip", ["libl.so"]);
    let alone = Report::within(&work, &["audit", "client"]);
    assert!(alone.code == 0 && alone.json["not_checked"].to_string().contains("libl.so"), "{alone}");
    assert_eq!(Report::within(&work, &["audit", "client", "libl.so"]).code, 3);
}
