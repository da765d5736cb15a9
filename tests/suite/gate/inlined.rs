//! Breaks that live in headers. An old client runs with both libraries, and so tells which changes matter.

use std::process::Command;

use super::Report;
use crate::support::json::text;
use crate::support::{Compiler, Workdir};

fn releases(headers: [&str; 2], source: &str) -> Workdir {
    let work = Workdir::new();
    build_releases(&work, headers, source);
    work
}

/// Two stripped releases of `lib.cpp` in `old` and `new`, each with its own `include/api.h`.
fn build_releases(work: &Workdir, headers: [&str; 2], source: &str) {
    work.write("lib.cpp", format!("#include <api.h>\nint anchor() {{ return 0; }}\n{source}\n"));
    for (side, header) in ["old", "new"].into_iter().zip(headers) {
        work.write(&format!("{side}/include/api.h"), format!("int anchor();\n{header}\n"));
        let (folder, is_new) = (format!("-I{side}/include"), format!("-DNEW={}", u8::from(side == "new")));
        let flags = ["-s", "-O2", "-w", "-shared", "-fPIC", "-Wl,-soname,libl.so", &folder, &is_new, "lib.cpp"];
        work.compile(Compiler::Gcc, &flags, &format!("{side}/libl.so"));
    }
}

pub fn edits_to_a_header(work: &Workdir) -> Report {
    let [old, new] = [(1, "noexcept"), (2, "")].map(|(n, promise)| {
        format!("#define STEP {n}\ninline int step(int by = {n}) {{ return by + {n}; }}\nint parse() {promise};")
            + &format!("typedef void (*Hook)(int (*)[{n}]);")
    });
    build_releases(work, [&old, &new], "");
    Report::within(work, &["diff", "old", "new"])
}

/// Whether a client of the old release, which returns this expression, ends otherwise with the new one.
fn client_breaks(work: &Workdir, declarations: &str, result: &str) -> bool {
    let source = format!("#include <api.h>\n{declarations}\nint main() {{ return {result}; }}");
    let client = work.build_source(Compiler::Gcc, &source, &["-O2", "-Iold/include", "-Lold", "-ll"], "client");
    let run = |side| Command::new(&client).env("LD_LIBRARY_PATH", work.path(side)).output().unwrap().status;
    run("old") != run("new")
}

fn summary(report: &Report) -> Vec<String> {
    let line = |finding: &serde_json::Value| ["severity", "id", "subject"].map(|key| text(&finding[key])).join(" ");
    let mut lines: Vec<_> = report.findings().iter().map(line).collect();
    lines.sort();
    lines
}

#[track_caller]
fn assert_reports(work: &Workdir, expected: &str, words: &str) {
    let report = Report::within(work, &["diff", "old", "new"]);
    assert_eq!(summary(&report), [expected], "{report}");
    assert!(text(&report.findings()[0]["message"]).contains(words), "{report}");
}

#[test]
fn a_macro_or_a_constant_has_another_value() {
    for (header, name) in [
        ("#define BASE 0x10\n#undef BASE\n#define NO_ITEM (VALUE)", "NO_ITEM"),
        ("namespace geo { constexpr int none = VALUE; }", "geo::none"),
        ("struct Index { static const int none = VALUE; };", "Index::none"),
        ("struct Index { static constexpr long none{VALUE}; };", "Index::none"),
    ] {
        let headers = ["-1", "1 - 3"].map(|value| format!("{header}\nint find();").replace("VALUE", value));
        let work = releases([&headers[0], &headers[1]], &format!("int find() {{ return {name}; }}"));
        assert!(client_breaks(&work, "", &format!("find() == {name}")));
        assert_reports(&work, &format!("risky constant-changed {name}"), "from -1 to -2");
    }
}

#[test]
fn a_code_whose_number_another_has_taken_is_breaking() {
    let old = "#define HOST_MATCH 0\n#define HOST_UNKNOWN 1\n#define BUF_MIN 8\n#define BUF_MAX 16\nint check();";
    let new = "#define HOST_MATCH 1\n#define HOST_UNKNOWN 2\n#define BUF_MIN 16\n#define BUF_MAX 32\nint check();";
    let work = releases([old, new], "int check() { return HOST_MATCH; }");
    assert!(client_breaks(&work, "", "check() == HOST_UNKNOWN"));
    let risky = ["BUF_MAX", "BUF_MIN", "HOST_MATCH"].map(|name| format!("risky constant-changed {name}"));
    let expected = [&["breaking constant-changed HOST_UNKNOWN".to_owned()], &risky[..]].concat();
    assert_eq!(summary(&Report::within(&work, &["diff", "old", "new"])), expected);
}

#[test]
fn a_default_argument_has_another_value() {
    let headers =
        [0, 1].map(|mode| format!("struct File {{ static int open(const char* name, int mode = {mode}); }};"));
    let work = releases([&headers[0], &headers[1]], "int File::open(const char*, int mode) { return mode == NEW; }");
    assert!(client_breaks(&work, "", "File::open(\"\")"));
    assert_reports(&work, "risky default-changed File::open(const char*, int)", "parameter 2 changed from 0 to 1");
}

#[test]
fn an_inline_function_has_another_body() {
    for (header, call, name) in [
        ("inline int id(int kind) { return kind << BITS; }", "id(3)", "id(int)"),
        ("template <class T> T id(T kind) { return kind << BITS; }", "id(3)", "id(T)"),
        ("struct Id { Id(int kind) : n(kind << BITS) {} int n; };", "Id(3).n", "Id::Id(int)"),
        (
            "struct Id { operator int() const; };\ninline Id::operator int() const { return 3 << BITS; }",
            "Id()",
            "Id::operator int() const",
        ),
    ] {
        let headers = ["4", "8"].map(|bits| format!("{header}\nint kind_of(int);").replace("BITS", bits));
        let work = releases([&headers[0], &headers[1]], "int kind_of(int id) { return id >> (NEW ? 8 : 4); }");
        assert!(client_breaks(&work, "", &format!("kind_of({call})")));
        assert_reports(&work, &format!("risky inline-changed {name}"), "<<8");
    }
}

#[test]
fn a_function_loses_noexcept() {
    let source = "#if NEW\nint parse() { throw 1; }\n#else\nint parse() noexcept { return 0; }\n#endif";
    let work = releases(["int parse() noexcept;", "int parse();"], source);
    assert!(client_breaks(&work, "int guarded() { try { return parse(); } catch (int) { return 0; } }", "guarded()"));
    assert_reports(&work, "risky noexcept-lost parse()", "noexcept");
}

#[test]
fn versions_comments_spacing_and_spellings_are_no_finding() {
    let old = r#"#include <assert.h>
        #define GEO_VERSION_MINOR 1
        #define GEO_BANNER "geo 1.1.0"
        #define GEO_ID (100 + GEO_VERSION_MINOR)
        #define GEO_API
        #define GEO_FLAG 0x10
        #define GEO_GONE 1
        constexpr int kMinorVersion = 1, width = 4, built = GEO_ID;
        int init(int abi = GEO_ID, unsigned flags = 16);
        inline int minor() { return GEO_VERSION_MINOR; }
        inline int twice(int n) { assert(n < 9); int sum = n+n; return sum; }"#;
    let new = r#"#include <assert.h>
        #define GEO_VERSION_MINOR 2
        #define GEO_BANNER "geo 1.2.0"
        #define GEO_ID (100 + GEO_VERSION_MINOR)
        #define GEO_API __attribute__((visibility("default")))
        #define GEO_FLAG (1 << 4)
        constexpr int kMinorVersion = 2, half = 2, width = 2 * half, built = GEO_ID;
        GEO_API int init(int version = GEO_ID, unsigned = GEO_FLAG) noexcept;
        inline int minor() { return GEO_VERSION_MINOR; }
        // Doubles.
        [[nodiscard]] inline int twice(int number) {
          assert(number < 9);
          int total = number + number;  /* no overflow */
          return total;
        }"#;
    let source = "int init(int, unsigned flags) noexcept(NEW) { return flags; }";
    let work = releases([old, new], source);
    assert!(!client_breaks(&work, "", "init() + twice(width) + GEO_FLAG"));
    let report = Report::within(&work, &["diff", "old", "new"]);
    assert!(report.is_clean(), "{report}");
}

#[test]
fn a_change_is_not_taken_for_that_of_a_version_with_the_same_numbers() {
    let headers = [1, 2].map(|n| format!("#define GEO_VERSION {n}\ninline int step() {{ return {n}; }}"));
    assert_reports(&releases([&headers[0], &headers[1]], ""), "risky inline-changed step()", "return 2");
}

#[test]
fn a_snapshot_remembers_what_clients_compile_in() {
    let headers = [1, 2].map(|n| format!("#define STEP {n}\ninline int step(int by = STEP) {{ return by + STEP; }}"));
    let work = releases([&headers[0], &headers[1]], "");
    work.vtinspect(&["snapshot", "old/libl.so", "--headers", "old/include", "-o", "abi.json"]).says(0, &[]);
    let stored = Report::within(&work, &["diff", "abi.json", "new/libl.so", "--headers", "new/include"]);
    assert_eq!(summary(&stored).len(), 3, "{stored}");
    assert_eq!(summary(&stored), summary(&Report::within(&work, &["diff", "old", "new"])));
}

#[test]
fn constants_come_from_the_debug_information_too() {
    let work = Workdir::new();
    work.write("include/api.h", "struct Index { static constexpr int none = NEW ? -2 : -1; int find(); };\n");
    work.write("include/caps.h", "namespace geo { const unsigned most = 4 + NEW; const double part = 0.5 + NEW; }\n");
    let source = "#include <api.h>\n#include <caps.h>\nint Index::find() { return none + geo::most * geo::part; }";
    super::two_releases(&work, source, &["-Iinclude", "-fno-eliminate-unused-debug-types"]);
    let of_class = "risky constant-changed Index::none";
    assert_eq!(summary(&super::diff_releases(&work, &[])), [of_class]);
    let with_headers = super::diff_releases(&work, &["--headers", "include", "--cflags=-DNEW=0"]);
    assert_eq!(summary(&with_headers), [of_class, "risky constant-changed geo::most"]);
}

#[test]
fn libraries_that_share_headers_report_a_change_once() {
    let work = releases(["#define STEP 1", "#define STEP 2"], "");
    for side in ["old", "new"] {
        let flags = ["-shared", "-fPIC", "-Iold/include", "lib.cpp"];
        work.compile(Compiler::Gcc, &flags, &format!("{side}/libother.so"));
    }
    assert_reports(&work, "risky constant-changed STEP", "from 1 to 2");
}

#[test]
fn a_code_is_no_version_for_its_last_word() {
    for [one, other] in [["MAT_ROW_MAJOR", "MAT_COL_MAJOR"], ["HTTP_PATCH", "HTTP_GET"]] {
        let headers = [1, 2].map(|n| format!("#define {one} {n}\n#define {other} 5\nint code();"));
        let work = releases([&headers[0], &headers[1]], &format!("int code() {{ return {one}; }}"));
        assert!(client_breaks(&work, "", &format!("code() == {one}")));
        assert_reports(&work, &format!("risky constant-changed {one}"), "2");
    }
    let headers = [1, 2].map(|n| format!("#define GEO_MAJOR 1\n#define GEO_MINOR {n}\n#define GEO_PATCH {n}"));
    assert!(Report::within(&releases([&headers[0], &headers[1]], ""), &["diff", "old", "new"]).is_clean());
}

#[test]
fn a_new_code_takes_the_number_of_an_old_one() {
    let headers = ["#define HOST_UNKNOWN 2", "#define HOST_REVOKED 2\n#define HOST_UNKNOWN 3"]
        .map(|last| format!("#define HOST_MATCH 1\n{last}\nint verify();"));
    let work = releases([&headers[0], &headers[1]], "int verify() { return HOST_UNKNOWN; }");
    assert!(client_breaks(&work, "", "verify() == HOST_UNKNOWN"));
    assert_reports(&work, "breaking constant-changed HOST_UNKNOWN", "HOST_REVOKED");
}

#[test]
fn a_callback_that_no_prototype_names_has_another_type() {
    let headers = ["", "double, long,"].map(|first| format!("typedef int (*Writer)({first} int); int set(void*);"));
    let source = "int set(void* writer) {\n#if NEW\nreturn Writer(writer)(0, 0, 7);\n#else\nreturn Writer(writer)(7);\n#endif\n}";
    let work = releases([&headers[0], &headers[1]], source);
    assert!(client_breaks(&work, "int echo(int n) { return n; }", "set((void*)echo)"));
    assert_reports(&work, "risky callback-changed Writer", "double, long, int");
}
