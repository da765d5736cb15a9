//! What DWARF leaves out or spells oddly. The compiler's own assertions give the numbers.

use serde_json::{Value, json};

use crate::support::Compiler::{Clang, Gcc};
use crate::support::Workdir;
use crate::support::json::{Classes, list, slots, text};

#[test]
fn a_packed_member_does_not_make_its_holder_packed() {
    let work = Workdir::new();
    let source = "struct __attribute__((packed)) Header { unsigned a; unsigned short b, c; };
        struct Message { char k; Header h; int id; char g; int x; char y; } message;
        struct Smaller { int id, x; char k, g, y; Header h; };
        static_assert(alignof(Message) == 4 && sizeof(Smaller) == 20);";
    work.build_source(Gcc, source, &["-g", "-c"], "a.o");
    let class = work.class(&["a.o", "Message", "--reorder"]);
    assert_eq!(
        json!([class["align"], class["align_source"], class["packed"], class["reorder"]["size"]]),
        json!([4, "inferred", false, 20])
    );
}

#[test]
fn bytes_that_alignment_cannot_explain_are_no_padding() {
    let work = Workdir::new();
    let source = "struct Register { unsigned enable : 1, : 31, : 32; char id; int count; } r;";
    work.build_source(Gcc, source, &["-g", "-c"], "a.o");
    let class = work.class(&["a.o", "Register"]);
    assert_eq!(class["opaque"], json!([{"offset": 1, "size": 7}]));
    assert_eq!(class["padding"], json!([{"offset": 9, "size": 3}]));
}

#[test]
fn an_inline_namespace_hides_no_class() {
    let work = Workdir::new();
    let unit =
        |name| format!("#include <sstream>\ntemplate class std::basic_stringstream<char>; std::stringstream* {name};");
    work.write(
        "old.cpp",
        format!(
            "#define _GLIBCXX_USE_CXX11_ABI 0\n{} namespace geo {{ template <class> struct Box {{}}; Box<int> a; }}",
            unit("old")
        ),
    );
    work.write(
        "new.cpp",
        format!(
            "{} namespace geo {{ inline namespace v2 {{ template <class> struct Box {{}}; Box<int> b; }} }}",
            unit("young")
        ),
    );
    work.compile(Gcc, &["-g", "-shared", "-fPIC", "old.cpp", "new.cpp"], "lib.so");
    for query in ["std::stringstream", "std::basic_stringstream", "geo::Box"] {
        assert_eq!(list(&work.vtinspect(&["lib.so", query, "--format", "json"]).json()["classes"]).len(), 2, "{query}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_class_that_is_only_declared_says_which_flag_defines_it() {
    let work = Workdir::new();
    work.build_source(Clang, "struct Only { Only(); int a; }; int get(Only* p) { return p->a; }", &["-g", "-c"], "a.o");
    work.vtinspect(&["a.o", "Only"]).says(1, &["only declares", "-fstandalone-debug"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn each_instance_of_a_generic_lambda_has_its_own_class() {
    let source = "template <class F> struct Holder { F f; virtual void call() { f(1); } Holder(F f) : f(f) {} };
        auto outer = [](auto x) { auto inner = [x](auto y) { return x + y; }; return new Holder<decltype(inner)>(inner); };
        int main() { outer(2.0); outer(1); }";
    let work = Workdir::new();
    let classes = Classes::of(&work.build_source(Clang, source, &["-g", "-std=c++17"], "app"));
    let holders: Vec<_> = classes.0.iter().filter(|class| text(&class["name"]).starts_with("Holder")).collect();
    assert_eq!(holders.len(), 2, "{:?}", classes.names());
    assert!(holders.iter().all(|class| class["evidence"] == "dwarf" && !class["vtable"].is_null()));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_class_of_a_module_is_read_from_its_symbols() {
    let work = Workdir::new();
    work.write(
        "m.cppm",
        "export module geo; export struct Shape { virtual int area(Shape*); }; int Shape::area(Shape*) { return 1; }",
    );
    work.compile(Clang, &["-std=c++20", "-shared", "-fPIC", "m.cppm"], "lib.so");
    assert_eq!(slots(&work.class(&["lib.so", "Shape"]))[0]["signature"], "area(Shape*)");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn relative_vtables_read_alike_in_an_object_file() {
    let work = Workdir::new();
    let source = "struct A { virtual void a(); virtual void b(); int x; }; struct B : virtual A { void a() override; }; void B::a() {}";
    for target in ["x86_64", "aarch64", "riscv64"] {
        let flags = [
            &format!("--target={target}-linux-gnu"),
            "-fPIC",
            "-fexperimental-relative-c++-abi-vtables",
            "-fstandalone-debug",
            "-g",
            "-c",
        ];
        work.build_source(Clang, source, &flags, "a.o");
        let class = work.class(&["a.o", "B"]);
        let symbols: Vec<_> = slots(&class).into_iter().map(|slot| text(&slot["symbol"])).collect();
        assert_eq!(symbols, ["_ZN1B1aEv", "_ZTv0_n12_N1B1aEv", "_ZN1A1bEv"], "{target}");
    }
}

#[test]
fn a_slot_without_a_symbol_takes_the_name_that_a_base_gives_it() {
    let work = Workdir::new();
    let source = r#"struct Shape { virtual ~Shape(); virtual int area(int); };
        Shape::~Shape() {} int Shape::area(int) { return 0; }
        namespace { struct Circle : Shape { int area(int) override { return 1; } }; }
        Shape* make() { return new Circle; }"#;
    work.build_source(Gcc, source, &["-shared", "-fPIC", "-s"], "lib.so");
    let circle = work.class(&["lib.so", "Circle"]);
    let described = |slot: &Value| json!([slot["signature"], slot["overrider"], slot["inferred"]]);
    assert_eq!(described(slots(&circle)[2]), json!(["area(int)", circle["name"], true]));
    assert_eq!(described(slots(&circle)[1]), json!(["~Circle()", circle["name"], true]));
}

/// How many vtables of a program have their symbol's address and length once it is stripped, and of how many.
fn exact_when_stripped(work: &Workdir) -> (usize, usize) {
    work.run("strip", ["app", "-o", "stripped"]);
    let classes = Classes::of(&work.path("stripped"));
    let tables = classes.0.iter().map(|class| &class["vtable"]).filter(|table| !table.is_null());
    let found: Vec<_> =
        tables.map(|table| json!([table["address"], size_of::<usize>() * list(&table["entries"]).len()])).collect();

    let symbols = work.run("nm", ["-S", "--defined-only", "app"]);
    let rows = symbols.lines().filter(|line| line.contains(" _ZTV") && !line.contains('@'));
    let extents =
        rows.map(|row| row.split(' ').take(2).map(|hex| u64::from_str_radix(hex, 16).unwrap()).collect::<Value>());
    let verdicts: Vec<_> = extents.map(|extent| found.contains(&extent)).collect();
    (verdicts.iter().filter(|is_exact| **is_exact).count(), verdicts.len())
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the code that is searched for addresses is x86's")]
fn a_table_of_functions_is_no_part_of_the_vtable_before_it() {
    let table = |n| {
        format!(
            "struct A{n} {{ virtual int f(); }}; int A{n}::f() {{ return {n}; }} int (*const t{n}[])() = {{g, h, g}};"
        )
    };
    let source = format!(
        "int g() {{ return 7; }} int h() {{ return 8; }} {} {}
        int main(int n, char**) {{ A1 a; A2 b; return t1[n]() + t2[n](); }}",
        table(1),
        table(2)
    );
    for kind in [["-fpie", "-pie"], ["-fno-pie", "-no-pie"]] {
        let work = Workdir::new();
        work.build_source(Gcc, &source, &[&kind[..], &["-fdata-sections", "-fno-toplevel-reorder"]].concat(), "app");
        assert_eq!(exact_when_stripped(&work), (2, 2), "{kind:?}");
    }
}

#[test]
fn the_vtables_of_the_standard_library_end_rightly_in_a_stripped_program() {
    let whole = [
        "-static-libstdc++",
        "-Wl,--whole-archive",
        "-l:libstdc++.a",
        "-Wl,--no-whole-archive,--allow-multiple-definition",
    ];
    for kind in ["-pie", "-no-pie"] {
        let work = Workdir::new();
        work.build_source(Gcc, "int main() {}", &[&whole[..], &[kind]].concat(), "app");
        let (exact, all) = exact_when_stripped(&work);
        println!("{kind}: {exact} of {all}");
        assert!(all > 200 && 100 * exact >= 98 * all, "{kind}: {exact} of {all}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_16_bit_machine_has_its_own_pointers_and_alignments() {
    for (target, size, align) in [("msp430", 16, 2), ("avr", 15, 1)] {
        let work = Workdir::new();
        let source = format!(
            "struct Ops {{ virtual void f(); char* name; char on; long count; void (Ops::*call)(); int& id; }};
             void Ops::f() {{}}
             static_assert(sizeof(char*) == 2 && sizeof(Ops) == {size} && alignof(Ops) == {align});"
        );
        work.build_source(Clang, &source, &[&format!("--target={target}"), "-w", "-g", "-c"], "a.o");
        let class = work.class(&["a.o", "Ops"]);
        let sizes: Vec<_> = list(&class["members"]).iter().map(|member| &member["size"]).collect();
        assert_eq!(json!([sizes, class["align"], class["packed"]]), json!([[2, 1, 4, 4, 2], align, false]), "{target}");
        assert_eq!(class["opaque"], json!([]));
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_template_argument_counts_as_one_level_of_a_name() {
    let work = Workdir::new();
    let source = "struct Nil {}; template <class Tail> struct Cons {};
        template <int N> struct Make { typedef Cons<typename Make<N - 1>::type> type; };
        template <> struct Make<0> { typedef Nil type; };
        struct Holder { Make<250>::type list; } holder;";
    work.build_source(Clang, source, &["-g", "-gsimple-template-names", "-c"], "a.o");
    let name = format!("{}Nil{}", "Cons<".repeat(250), ">".repeat(250));
    assert_eq!(work.class(&["a.o", "Holder", "--expand"])["members"][0]["size"], 1);
    assert_eq!(work.class(&["a.o", &name])["name"], name);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_frame_is_named_after_its_coroutine() {
    let source = "#include <coroutine>
        struct Task { struct promise_type { Task get_return_object() { return {}; }
            std::suspend_always initial_suspend() { return {}; } std::suspend_always final_suspend() noexcept { return {}; }
            void return_void() {} void unhandled_exception() {} }; };
        #define BODY { char buffer[4096]; buffer[n] = 1; co_await std::suspend_always{}; buffer[0] = buffer[n]; }
        namespace net { Task fetch(int n) BODY  struct Peer { Task run(long n) BODY };  template <class T> Task send(T n) BODY
            void use() { Peer().run(1); send('c'); } }";
    for compiler in [Gcc, Clang] {
        let work = Workdir::new();
        let classes = Classes::of(&work.build_source(compiler, source, &["-std=c++20", "-g", "-c"], "a.o"));
        for coroutine in ["net::fetch(int)", "net::Peer::run(long)", "net::send<char>(char)"] {
            assert!(classes.get(&format!("{coroutine}::__CoroutineFrame"))["size"].as_u64() > Some(4096));
        }
        assert_eq!(work.class(&["a.o", "net::fetch::__CoroutineFrame"])["name"], "net::fetch(int)::__CoroutineFrame");
        assert!(classes.0.iter().all(|class| class["align"].as_u64() <= class["size"].as_u64()));
    }
}

#[test]
fn a_trait_lends_no_name_to_a_lambda() {
    let work = Workdir::new();
    let source = "#include <functional>
        struct Outer { typedef struct { int i; } Inner; Inner inner; } outer;
        long work(int a) { long b = 2; char c = 3; auto sum = [a, b, c] { return a + b + c; };
            static_assert(sizeof sum == 24); return std::function<long()>(std::move(sum))(); }";
    work.build_source(Gcc, source, &["-g", "-shared", "-fPIC"], "lib.so");
    let all = work.vtinspect(&["lib.so", "--all", "--format", "json"]).json();
    assert_eq!(crate::support::json::named(&all["classes"], "work(int)::{unnamed}")["size"], 24);
    assert_eq!(work.class(&["lib.so", "Outer::Inner"])["name"], "Outer::Inner");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn a_member_that_overlaps_another_does_not_push_a_virtual_base() {
    let work = Workdir::new();
    let source = "struct alignas(4) None {}; struct Byte { char b; };
        struct Odd : virtual Byte { [[no_unique_address]] None x, y; unsigned bits : 24; };
        int get(Odd& odd) { return odd.bits; }";
    work.write("a.cpp", source);
    let flags = ["-std=c++20", "-g", "-fstandalone-debug", "-Xclang", "-fdump-record-layouts", "-c", "a.cpp"];
    let dump = work.run("clang++", flags);
    let line = dump.lines().find(|line| line.ends_with("struct Byte (virtual base)")).unwrap();
    let offset: u64 = line.split('|').next().unwrap().trim().parse().unwrap();
    assert_eq!(work.class(&["a.o", "Odd"])["bases"][0]["offset"], offset);
}
