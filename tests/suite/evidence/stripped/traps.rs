//! Code that suggests a wrong number. Each source asserts the right one.

use serde_json::{Value, json};

use super::{library, offsets};
use crate::support::json::list;
use crate::support::{Compiler, Workdir};

fn size(class: &Value) -> [&Value; 2] {
    [&class["size"], &class["size_source"]]
}

#[test]
fn an_inherited_delete_this_does_not_size_the_derived_class() {
    let text = "struct Base { virtual void retain(); virtual void release(); long count; };
        struct Derived : Base { virtual long last(); long more[7]; };
        void Base::retain() {} void Base::release() { delete this; }
        long Derived::last() { return more[6]; }
        static_assert(sizeof(Base) == 16 && sizeof(Derived) == 72);";
    for visibility in ["-fvisibility=default", "-fvisibility=hidden"] {
        let class = library(text, &["-O2", visibility]).class(&["l.so", "Derived"]);
        assert_eq!([&class["size"], &class["min_size"]], [&Value::Null, &json!(72)], "{visibility}");
    }
}

#[test]
fn a_class_that_is_the_first_member_of_another_keeps_its_own_size() {
    let text = "struct Inner { virtual int f(); long a; }; int Inner::f() { return a; }
        struct Outer { Inner in; long rest[9]; };
        Outer* make() { return new Outer(); }
        Inner alone;
        static_assert(sizeof(Inner) == 16);";
    let class = library(text, &["-O2"]).class(&["l.so", "Inner"]);
    assert_eq!((size(&class), offsets(&class)), ([&json!(16), &json!("code")], vec![8]));
}

#[test]
fn the_allocation_of_a_derived_class_does_not_size_its_base() {
    let text = "struct Base { Base(); virtual int f(); int a; };
        struct Derived : Base { int f() override; long more[4]; };
        __attribute__((noinline)) Base::Base() : a(1) {}
        int Base::f() { return a; } int Derived::f() { return more[0]; }
        Base* make() { return new Derived; }
        static_assert(sizeof(Derived) == 48);";
    for level in ["-O0", "-O2"] {
        let work = library(text, &[level]);
        let base = work.class(&["l.so", "Base"]);
        assert_eq!([&base["size"], &base["min_size"]], [&Value::Null, &json!(12)], "{level}");
        assert_eq!(size(&work.class(&["l.so", "Derived"])), [&json!(48), &json!("inferred")], "{level}");
    }
}

#[test]
fn without_a_sized_delete_only_the_allocation_tells() {
    let text = "struct Old { virtual ~Old(); long a[3]; }; Old::~Old() {} Old* make() { return new Old; }
        static_assert(sizeof(Old) == 32, \"\");";
    assert_eq!(size(&library(text, &["-O2", "-std=c++11"]).class(&["l.so", "Old"])), [&json!(32), &json!("inferred")]);
}

#[test]
fn an_over_aligned_class_states_its_size_too() {
    let text = "struct alignas(64) Line { virtual ~Line(); char c[70]; }; Line::~Line() {} static_assert(sizeof(Line) == 128);";
    let work = library(text, &["-O2", "-fvisibility=hidden"]);
    assert_eq!(size(&work.class(&["l.so", "Line"])), [&json!(128), &json!("code")]);
}

#[test]
fn symbols_give_the_members_of_a_class_without_a_vtable() {
    let text = "struct Other { long a, b, c, d, e, f; };
        struct Counter {
          Counter(); void add(int); void label(const char*); double mean() const; static long peek(Other*);
          int count; const char* name; double sum;
        };
        Counter::Counter() {} void Counter::add(int n) { count += n; } void Counter::label(const char* s) { name = s; }
        double Counter::mean() const { return sum / 2; } long Counter::peek(Other* other) { return other->f; }
        static_assert(__builtin_offsetof(Counter, name) == 8 && __builtin_offsetof(Counter, sum) == 16);";
    let class = library(text, &["-O2"]).class(&["l.so", "Counter"]);
    assert_eq!((offsets(&class), &class["min_size"]), (vec![0, 8, 16], &json!(24)));
    assert_eq!(list(&class["constructors"]).len(), 1);
}

#[test]
fn the_diamond_needs_no_virtual_function() {
    let work = Workdir::new();
    let text = "struct Point2d { float x{1}, y{2}; };
        struct Vertex : virtual Point2d { Vertex* next{}; };
        struct Point3d : virtual Point2d { float z{3}; };
        struct Vertex3d : Vertex, Point3d { float mumble{4}; };
        static_assert(sizeof(Vertex3d) == 40);
        int main() { return (new Vertex3d)->mumble; }";
    work.build_source(Compiler::Gcc, text, &["-s"], "a.out");
    let class = work.class(&["a.out", "Vertex3d"]);
    assert_eq!((size(&class), offsets(&class)), ([&json!(40), &json!("inferred")], vec![8, 24, 28, 32, 36]));
}

#[test]
fn a_base_whose_operator_delete_frees_the_derived_class_states_no_size() {
    let text = "template <class D> struct State {
          virtual ~State() {} long depth;
          static void operator delete(void* p) { ::operator delete(p, sizeof(D)); }
        };
        struct Named { virtual ~Named() {} const char* name; };
        struct Idle : State<Idle>, Named { ~Idle() override; };
        Idle::~Idle() {}
        template struct State<Idle>;
        static_assert(sizeof(State<Idle>) == 16 && sizeof(Idle) == 32);";
    let work = library(text, &["-O2"]);
    assert_eq!(size(&work.class(&["l.so", "State<Idle>"])), [&json!(16), &json!("inferred")]);
    assert_eq!(size(&work.class(&["l.so", "Idle"])), [&json!(32), &json!("code")]);
}

#[test]
fn two_allocations_that_share_the_store_of_their_vptrs_keep_their_sizes() {
    let text = "struct Base { Base(); virtual int f(); long a; };
        struct Small : Base { int f() override; long b; }; struct Large : Base { int f() override; long c[5]; };
        __attribute__((noinline)) Base::Base() : a(1) {}
        int Base::f() { return a; } int Small::f() { return b; } int Large::f() { return c[1]; }
        void make(Base** made, int kind) { if (kind) *made = new Small; else *made = new Large; }
        static_assert(sizeof(Small) == 24 && sizeof(Large) == 56);";
    for level in ["-O2", "-Os"] {
        let work = library(text, &[level]);
        let sizes = ["Base", "Small", "Large"].map(|name| work.class(&["l.so", name])["size"].as_u64());
        assert_eq!(sizes, [None, Some(24), Some(56)], "{level}");
    }
}

#[test]
fn a_class_that_only_make_shared_allocates_is_sized_by_its_control_block() {
    let text = "#include <memory>
        struct Cache { virtual int f(); long a[6]; }; int Cache::f() { return a[0]; }
        std::shared_ptr<Cache> make() { return std::make_shared<Cache>(); }
        static_assert(sizeof(Cache) == 56);";
    assert_eq!(size(&library(text, &["-O2"]).class(&["l.so", "Cache"])), [&json!(56), &json!("inferred")]);
}

#[test]
fn an_overrider_that_is_inlined_on_a_guess_gives_the_base_no_member() {
    let source =
        "struct Base { virtual ~Base() {} virtual long get() const = 0; virtual long twice() const; long own; };
        struct Only : Base { long room[20], value; long get() const override { return value; } };
        long Base::twice() const { return 2 * get(); } Base* make() { return new Only; }";
    let base = library(source, &["-O2", "-fvisibility-inlines-hidden"]).class(&["l.so", "Base"]);
    assert!(base["min_size"].as_u64().or(base["size"].as_u64()).unwrap() <= 16, "{base}");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn an_integer_that_is_converted_in_a_vector_register_is_no_double() {
    let work = Workdir::new();
    let source =
        "struct Count { virtual double get() const; unsigned long n; }; double Count::get() const { return n; }";
    work.build_source(Compiler::Clang, source, &["-O2", "-s", "-shared", "-fPIC"], "l.so");
    assert_ne!(work.class(&["l.so", "Count"])["accessed"][0]["kind"].as_str().unwrap(), "float");
}

#[test]
fn the_list_of_derived_classes_marks_an_inferred_size() {
    let source = "struct Base { virtual void f(); }; void Base::f() {} struct Part : Base { long n; void f(); };
        void Part::f() {} void* make() { return new Part; }";
    library(source, &["-O2"]).vtinspect(&["l.so", "Base", "--derived"]).prints(0, &["~16  Part"]);
}
