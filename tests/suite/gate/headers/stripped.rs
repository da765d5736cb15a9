//! With their headers, stripped libraries get a decided verdict. A running client says which.

use super::Tongue::{C, Cxx};
use super::{Report, Shipped, diff_by, diff_releases, diffs_by_each_compiler};
use crate::support::json::{list, text};
use crate::support::{Compiler, tool};

#[test]
fn a_struct_an_enum_and_a_prototype_of_c_come_from_the_headers() {
    for (header, source, client, subject) in [
        (
            "struct span {\n#if NEW\nlong from;\n#endif\nint to; }; int span_end(struct span*);",
            "int span_end(struct span* s) { return s->to; }",
            "struct span s[4] = {{7}}; return span_end(s);",
            "span",
        ),
        (
            "enum level { QUIET, LOUD = 1 + NEW }; int is_loud(int);",
            "int is_loud(int level) { return level == LOUD; }",
            "return is_loud(LOUD);",
            "LOUD",
        ),
        (
            "#if NEW\n#define T double\n#else\n#define T int\n#endif\nint scale(T) __asm__(\"scale2\");",
            "int scale(T by) { return 3 * by; }",
            "return scale(5);",
            "scale2",
        ),
    ] {
        let shipped = Shipped::new(C, header, source);
        assert!(shipped.breaks(client), "{header}");
        for report in diffs_by_each_compiler(&shipped, &[]) {
            assert!(report.is_breaking() && report.to_string().contains(subject), "{header}: {report}");
        }
    }
}

#[test]
fn each_kind_of_export_gets_its_types() {
    let header = "#include <stdarg.h>
        namespace geo { inline namespace v1 {
        template <class T> struct Box { T value; };
        struct Shape { Shape(int); ~Shape(); R area() const; static R count; int n; friend R operator+(Shape&, int); };
        R measure(const Shape&); R measure(Box<long>*, ...); R print(va_list); extern R scale; extern \"C\" { }
        template <class T> R put(T); extern template R put<char>(char); } }
        extern \"C\" R plain(void);";
    let source = "namespace geo { inline namespace v1 {
        Shape::Shape(int) {} Shape::~Shape() {} R Shape::area() const { return 1; } R Shape::count, scale;
        R operator+(Shape&, int) { return 1; } R measure(const Shape&) { return 1; } R measure(Box<long>*, ...) { return 1; }
        R print(va_list) { return 1; } template <class T> R put(T) { return 1; } template R put<char>(char); } }
        R plain(void) { return 1; }";
    let shipped =
        Shipped::new(Cxx, &format!("#if NEW\ntypedef float R;\n#else\ntypedef int R;\n#endif\n{header}"), source);
    for report in diffs_by_each_compiler(&shipped, &[]) {
        let count = |id| report.ids().into_iter().filter(|own| *own == id).count();
        assert_eq!((count("result-type-changed"), count("variable-type-changed")), (6, 2), "{report}");
        assert_eq!(report.json["coverage"]["not_checked"], 0, "{}", report.json["gaps"]);
    }
}

#[test]
#[cfg_attr(not(all(has_clang, target_arch = "x86_64")), ignore = "needs clang on x86-64")]
fn a_function_keeps_its_calling_convention() {
    let header = "#if NEW\n#define CALL __attribute__((ms_abi))\n#else\n#define CALL\n#endif
        namespace geo { struct Box { friend int open(Box&); friend CALL int shut(Box&); };
        CALL int shut(Box&); CALL int scale(int, int); int scale(long); CALL int print(int, ...); } CALL int plain(int);";
    let source = "namespace geo { int open(Box&) { return 1; } CALL int shut(Box&) { return 2; }
        CALL int scale(int a, int b) { return a * b; } int scale(long a) { return a; } CALL int print(int a, ...) { return a; } }
        CALL int plain(int a) { return a; }";
    let shipped = Shipped::new(Cxx, header, source);
    assert!(shipped.breaks("return geo::scale(3, 7) == 21;"));
    let report = diff_by(&shipped, &tool(Compiler::Clang.program()).display().to_string(), &[]).json;
    let found: Vec<_> = list(&report["findings"]).iter().map(|it| (text(&it["id"]), text(&it["subject"]))).collect();
    let changed = ["geo::print(int, ...)", "geo::scale(int, int)", "geo::shut(geo::Box&)", "plain(int)"];
    assert_eq!(found, changed.map(|subject| ("convention-changed", subject)));
    assert_eq!(report["coverage"]["not_checked"], 0, "{}", report["gaps"]);
}

#[test]
fn the_word_for_a_convention_changes_no_other_function() {
    let header = "#if NEW\nenum { pascal, fastcall, vectorcall, ms_abi };\n#endif
        struct Box { friend int open(Box&); friend int operator+(Box&, int); }; int print(int, ...); int print(long);";
    let source = "int open(Box&) { return 1; } int operator+(Box&, int) { return 2; }
        int print(int a, ...) { return a; } int print(long a) { return a; }";
    for report in diffs_by_each_compiler(&Shipped::new(Cxx, header, source), &[]) {
        assert!(report.code == 0 && report.json["coverage"]["not_checked"] == 0, "{report}");
    }
}

#[test]
fn a_template_that_is_only_named_is_laid_out() {
    let header = "template <class T> struct Box { T room[1 + NEW]; int last; }; int last(Box<long>*);";
    let shipped = Shipped::new(Cxx, header, "int last(Box<long>* box) { return box->last; }");
    assert!(shipped.breaks("Box<long> boxes[2] = {{{1}, 2}, {{3}, 4}}; return last(boxes);"));
    for report in diffs_by_each_compiler(&shipped, &[]) {
        assert!(report.is_breaking() && report.to_string().contains("Box<long>"), "{report}");
    }
}

#[test]
fn a_private_class_of_a_template_is_laid_out_too() {
    let header = "template <class T> struct Link { T value; };
        template <int N> class Pool { struct Block { Link<long>* first; char room[N]; }; Block* blocks; };
        struct Document { Pool<8> pool; }; int load(Document*);";
    let shipped = Shipped::new(Cxx, header, "int load(Document*) { return NEW; }");
    for report in diffs_by_each_compiler(&shipped, &["--strict"]) {
        assert!(report.is_clean(), "{}", report.json);
    }
}

#[test]
fn a_harmless_release_passes_with_everything_checked() {
    let header = "typedef struct db db; db* db_open(void);\n#if NEW\nint db_size(db*);\n#endif";
    let source = "struct db { long pages[1 + NEW]; }; db* db_open(void) { static db one; return &one; }
        int helper(void) { return 1; }\n#if NEW\nint db_size(db* d) { return sizeof *d; }\n#endif";
    let shipped = Shipped::new(C, header, source);
    assert!(!shipped.breaks("return !db_open();"));
    let report = shipped.diff(&["--strict"]);
    assert_eq!((report.code, report.ids()), (0, vec!["symbol-added"]), "{}", report.json);
}

#[test]
fn the_new_headers_alone_tell_nothing_of_the_old_layouts() {
    let shipped =
        Shipped::new(C, "struct s { int a[1 + NEW], b; }; int f(struct s*);", "int f(struct s* s) { return s->b; }");
    for flags in [["--headers", "new/include"], ["--old-headers", "old/include"]] {
        assert_eq!(diff_releases(&shipped.work, &flags).code, 3, "{flags:?}");
    }
}

#[test]
fn a_snapshot_of_a_stripped_library_keeps_what_the_headers_told() {
    let header = "struct s { int a[1 + NEW], b; }; int f(struct s*);";
    let Shipped { work, .. } =
        Shipped::new(C, header, "int f(struct s* s) { return s->b; }\n#if !NEW\nint helper;\n#endif");
    work.vtinspect(&["snapshot", "old/libl.so", "--headers", "old/include", "-o", "abi.json"]).says(0, &[]);
    assert!(!work.read("abi.json").contains(work.root().to_str().unwrap()));

    let report = Report::within(&work, &["diff", "abi.json", "new/libl.so", "--headers", "new/include"]);
    assert!(report.is_breaking() && text(&report.only("symbol-removed")["severity"]) == "risky", "{report}");
}

#[test]
fn what_no_client_can_name_is_at_most_risky() {
    let header = "class Hidden; int scale(int);
        class Tally { public: Tally(); int add(int n); int twice() { return used(2); }
          private: int used(int);\n#if !NEW\nint clamp(int); static int limit;\n#endif\nHidden* d; };";
    let source = "Tally::Tally() {} int Tally::add(int n) { return n; } int Tally::used(int n) { return n; }
        int scale(int n) { return n; }\n#if !NEW
        int Tally::clamp(int n) { return n; } int Tally::limit; long scale(long n) { return n; }
        class Hidden { public: int size(); }; int Hidden::size() { return 1; }
        struct Local {}; bool operator==(Local, Local) { return true; }\n#endif";
    let shipped = Shipped::new(Cxx, header, source);
    assert!(!shipped.breaks("Tally t; return t.add(1) + t.twice() + scale(2L);"));
    for report in diffs_by_each_compiler(&shipped, &[]) {
        assert_eq!((report.code, report.ids()), (0, vec!["symbol-removed"; 5]), "{report}");
    }
}

#[test]
fn a_private_method_that_inline_code_calls_is_public() {
    let header =
        "class Tally { public:\n#if !NEW\nint twice() { return used(2); } private: int used(int);\n#endif\n}; int f();";
    let shipped =
        Shipped::new(Cxx, header, "int f() { return 1; }\n#if !NEW\nint Tally::used(int n) { return n; }\n#endif");
    assert!(shipped.breaks("return Tally().twice();") && shipped.diff(&[]).is_breaking());
}

#[test]
fn a_name_is_declared_however_the_header_spells_it() {
    for declaration in [
        "#define NAME(a, b) a##_##b\nint NAME(geo, close)();",
        "inline const char* usual() { return R\"(\nAccept: */*\n)\"; }\nint geo_close();",
        "#if defined(__cplusplus) || defined(GEO_INTERNAL)\nint geo_close();\n#endif",
    ] {
        let source = "int geo_open() { return 1; }\n#if !NEW\nint geo_close() { return 2; }\n#endif";
        let shipped = Shipped::new(Cxx, &format!("int geo_open();\n{declaration}"), source);
        assert!(shipped.breaks("return geo_close();") && shipped.diff(&[]).is_breaking(), "{declaration}");
    }
}

#[test]
fn the_string_abi_follows_the_binary() {
    let header = "#include <string>\nstruct Named { std::string name; int id; void set(const char*); };";
    let source = "void Named::set(const char* text) { name = text; } static_assert(sizeof(Named) == 16, \"\");";
    let shipped = Shipped::built_with(Cxx, header, source, &["-D_GLIBCXX_USE_CXX11_ABI=0"]);
    assert_eq!(shipped.work.class(&["old/libl.so", "Named", "--headers", "old/include"])["size"], 16);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn the_headers_are_compiled_for_the_files_machine() {
    let source = "int f(struct s* s) { return s->n; } _Static_assert(sizeof(struct s) == 8, \"\");";
    let shipped = Shipped::built_with(C, "struct s { void* p; long n; }; int f(struct s*);", source, &["-m32"]);
    assert_eq!(shipped.work.class(&["old/libl.so", "s", "--headers", "old/include"])["size"], 8);
}

#[test]
fn a_class_that_only_inline_code_uses_is_at_most_risky() {
    let header = "#pragma once\nstruct Style { Style() : bits{} {} long bits[1 + NEW]; }; int version();";
    let shipped = Shipped::new(Cxx, header, "int version() { return 1; }");
    assert!(!shipped.breaks("Style style; return version() + style.bits[0];"));
    let report = shipped.diff(&[]);
    assert!(report.code == 0 && report.findings().iter().all(|it| it["lowered_by"][0] == "inline-only"), "{report}");

    shipped.install("options.h", "#include \"api.h\"\nstruct Options { Style* style; };");
    assert!(shipped.diff(&[]).is_breaking());
}

#[test]
fn spare_room_and_the_insides_of_a_librarys_own_struct_may_change() {
    let header = "struct kit__io {\n#if NEW\nlong bits;\n#else\nvoid* call;\n#endif\n};
        struct stats { struct kit__io io; long f_type;\n#if NEW\nlong f_block;\n#endif\nlong f_spare[4 - NEW]; };
        void fill(struct stats*);";
    let shipped = Shipped::new(C, header, "void fill(struct stats* all) { *all = (struct stats){.f_type = 7}; }");
    assert!(!shipped.breaks("struct stats all; fill(&all); return all.f_type;"));
    assert_eq!(shipped.diff(&[]).code, 0, "{}", shipped.diff(&[]));
}

#[test]
fn a_declaration_does_not_make_an_export_inline() {
    for (header, source, client) in [
        (
            "int hook(void); int kept(void);",
            "#if !NEW\n__attribute__((weak)) int hook(void) { return 3; }\n#endif",
            "hook()",
        ),
        (
            "struct Key {}; namespace std { template <class> struct hash; template <> struct hash<Key> { int of(); }; } int kept();",
            "#if !NEW\nint std::hash<Key>::of() { return 3; }\n#endif",
            "std::hash<Key>().of()",
        ),
    ] {
        let tongue = if header.contains("namespace") { Cxx } else { C };
        let shipped = Shipped::new(tongue, header, &format!("int kept(void) {{ return 0; }}\n{source}"));
        assert!(shipped.breaks(&format!("return {client};")) && shipped.diff(&[]).is_breaking(), "{header}");
    }
}

#[test]
fn packing_that_moves_no_member_is_asked_of_the_compiler() {
    for (tongue, before, attribute) in
        [(Cxx, "#pragma pack(1)", ""), (C, "#pragma pack(4)", ""), (C, "", "__attribute__((packed))")]
    {
        let body = "{ __int128 a, b; }; void clear(struct wide*);";
        let header = format!(
            "#if NEW\nstruct wide {body}\n#else\n{before}\nstruct {attribute} wide {body}\n#pragma pack()\n#endif"
        );
        let shipped =
            Shipped::new(tongue, &header, "void clear(struct wide* w) { struct wide none = {0}; *w = none; }");
        let client =
            "static struct __attribute__((aligned(16))) { char c; struct wide w; } all; clear(&all.w); return 0;";
        assert_eq!(shipped.breaks(client), cfg!(target_arch = "x86_64"));
        let from = if before.contains('4') { "from 4 to 16" } else { "from 1 to 16" };
        for report in diffs_by_each_compiler(&shipped, &[]) {
            assert!(report.is_breaking() && report.to_string().contains(from), "{header}: {report}");
        }
    }
}

#[test]
fn a_final_class_has_no_subclass_to_break() {
    let header =
        "namespace geo { struct Leaf final { Leaf(); virtual int f();\n#if NEW\nvirtual int g();\n#endif\n}; }";
    let source =
        "geo::Leaf::Leaf() {} int geo::Leaf::f() { return 1; }\n#if NEW\nint geo::Leaf::g() { return 2; }\n#endif";
    let shipped = Shipped::new(Cxx, header, source);
    assert!(!shipped.breaks("return geo::Leaf().f();"));
    let report = shipped.diff(&[]);
    assert!(report.code == 0 && report.ids().contains(&"slot-added"), "{report}");
}

#[test]
fn a_program_that_imports_what_a_macro_hides_is_undecided() {
    let header =
        "int kept(void);\n#ifdef WITH_TLS\nstruct tls { int room[1 + NEW], port; }; int port(struct tls*);\n#endif";
    let source = "int kept(void) { return 0; } int port(struct tls* t) { return t->port; }";
    let shipped = Shipped::built_with(C, header, source, &["-DWITH_TLS"]);
    assert!(shipped.breaks("int port(int*); int tls[3] = {1, 2, 3}; return port(tls);"));
    assert_eq!(shipped.diff(&["--used-by", "client"]).code, 3);
    assert_eq!(shipped.diff(&["--used-by", "client", "--cflags=-DWITH_TLS"]).code, 1);
    shipped.work.vtinspect(&["diff", "old", "new"]).prints(0, &["Left out as in no header: 1 export, such as port"]);
    shipped.work.vtinspect(&["diff", "old", "new", "tls", "--used-by", "client"]).says(2, &["its own --used-by"]);
    shipped.work.vtinspect(&["diff", "old", "new", "--cflags=--bogus"]).prints(3, &["--bogus"]);

    assert!(!shipped.breaks("return kept();"));
    assert_eq!(shipped.diff(&["--used-by", "client"]).code, 0);
}

#[test]
fn what_is_tied_to_one_release_may_change_with_it() {
    let header =
        "#define GEO_VERSION (100 + NEW)\nstruct App { enum { BuiltWith = GEO_VERSION }; App(int = BuiltWith); };";
    let shipped = Shipped::new(Cxx, header, "App::App(int) {}");
    shipped.install("geo/public.h", "struct Point { int x; };");
    shipped.install("geo/1.0.0/platform.h", "struct Backend { int room[1 + NEW]; };");
    assert!(!shipped.breaks("App app; return 0;"));
    assert_eq!(shipped.diff(&[]).code, 0, "{}", shipped.diff(&[]));
}

#[test]
fn libraries_that_share_headers_report_a_change_once() {
    let shipped = Shipped::new(C, "struct loose { int room[1 + NEW]; }; int one(void);", "int one(void) { return 1; }");
    for side in ["old", "new"] {
        shipped.build(
            "int one(void) { return 2; }",
            &["-s", "-shared", "-fPIC", "-Wl,-soname,libm2.so"],
            &format!("{side}/libm2.so"),
        );
    }
    let report = Report::within(&shipped.work, &["diff", "old", "new"]);
    assert_eq!(report.ids().into_iter().filter(|id| *id == "size-changed").count(), 1, "{report}");
}

#[test]
fn an_explicit_instance_counts_beside_a_runtime_that_is_linked_in() {
    let header = "template <class T> struct Box { T room[1 + NEW], value; T get() const; };
        template <class T> T Box<T>::get() const { return value; } extern template struct Box<long>;";
    let shipped = Shipped::new(Cxx, header, "");
    for side in ["old", "new"] {
        let flags = [
            "-g",
            "-shared",
            "-fPIC",
            "-static-libstdc++",
            "-u",
            "_ZNSt11logic_errorC1EPKc",
            "-Wl,-soname,libl.so",
            "-I",
            &format!("{side}/include"),
        ];
        shipped.build("#include <api.h>\ntemplate struct Box<long>;", &flags, &format!("{side}/libl.so"));
    }
    assert!(shipped.breaks("Box<long> boxes[2] = {{{1}, 2}, {{3}, 4}}; return boxes->get();"));
    assert!(diff_releases(&shipped.work, &[]).is_breaking());
}

#[test]
fn a_name_outside_ascii_is_found_in_the_headers() {
    let shipped = Shipped::new(
        Cxx,
        "#if !NEW\nint größe();\n#endif\nint kept();",
        "#if !NEW\nint größe() { return 3; }\n#endif\nint kept() { return 0; }",
    );
    assert!(shipped.breaks("return größe();"));
    assert!(diffs_by_each_compiler(&shipped, &[]).iter().all(Report::is_breaking));
}
