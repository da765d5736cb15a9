//! What counts, what is only inferred, and what the figures of waste are worth.

use super::{Crash, SMALL_COUNTS, SMALL_NAMES, counts, row, small_heap_and};
use crate::support::Compiler;
use crate::support::json::{list, text};

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn dead_objects_do_not_count_and_the_bytes_are_mallocs_own() {
    let end = "void* volatile mapped[] = {malloc(1 << 20), malloc(1 << 20)}; puts(\"\");
        auto info = mallinfo2(); printf(\"%zu\", info.uordblks + info.hblkhd); fflush(stdout); abort();";
    // mallinfo takes the blocks in a thread's cache for used.
    let source = format!("#include <malloc.h>\n{}", small_heap_and(end));
    let crash = Crash::built_by(Compiler::Gcc, &source, &["-g"], &["GLIBC_TUNABLES=glibc.malloc.tcache_count=0"]);
    let report = crash.report(&[]);
    assert_eq!(counts(&report, SMALL_NAMES), SMALL_COUNTS);
    assert_eq!(counts(&report, ["Left", "Right"]), [0, 0]);
    assert_eq!(report["used_bytes"], crash.number(0));

    let sum = |rows: &str, field: &str| list(&report[rows]).iter().map(|row| row[field].as_u64().unwrap()).sum::<u64>();
    assert_eq!(report["named_bytes"], sum("census", "bytes") + sum("census", "overhead"));
    assert_eq!(report["named_bytes"], crash.number(0) - sum("unnamed", "bytes"));
    assert_eq!(report["unnamed"][0]["count"], 2);
    assert_eq!(list(&crash.report(&["Client", "Do*"])["objects"]).len(), 299 + 400);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_stripped_program_gives_its_polymorphic_classes() {
    let report = Crash::of(&small_heap_and("abort();"), &["-O1", "-s"]).report(&[]);
    assert_eq!(counts(&report, SMALL_NAMES), [200, 400, 299, 0]);
    // Two vptrs, two longs and a char.
    assert_eq!(row(&report, "Both")["size"], 40);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn an_allocation_that_may_be_a_larger_objects_gives_no_size() {
    let source = "struct Inner { virtual int f() { return a; } long a; }; struct Outer { Inner inner; long rest[9]; };
        Outer* volatile kept; int main() { for (int i = 0; i < 5; i++) kept = new Outer(); abort(); }";
    let report = Crash::of(source, &["-O1", "-s"]).report(&[]);
    assert_eq!(
        ["size", "count", "inferred"].map(|field| row(&report, "Inner")[field].as_u64()),
        [None, Some(5), Some(5)]
    );
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_static_program_and_the_old_string_abi_are_read_too() {
    let source = format!("#include <string>\nstd::string name(99, 'x');\n{}", small_heap_and("abort();"));
    let report = Crash::of(&source, &["-g", "-static", "-D_GLIBCXX_USE_CXX11_ABI=0"]).report(&[]);
    assert_eq!(counts(&report, SMALL_NAMES), SMALL_COUNTS);
    assert_eq!(counts(&report, ["characters of std::string"]), [1]);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn what_a_block_does_not_settle_is_marked() {
    let source = "
#include <memory_resource>
#include <list>
#include <vector>
struct Base { long a, b; }; struct Derived : Base { long c[6]; };
struct Point { long x[5]; }; struct Large { long x[20]; }; struct Node { long x[3]; };
struct Dot { virtual void draw() {} long x; }; struct Part { virtual void f() {} };
struct Holder { long id = -1; Part part; };
struct Tiny { int x, y; }; Tiny* tinies;
Base* base; Point* points; Large* wrong; void* volatile hidden; Point* dangling; Derived* mentioned;
std::pmr::monotonic_buffer_resource pool(4096); std::pmr::list<Node> pooled(&pool);
int main() {
  base = new Derived; points = new Point[10](); wrong = (Large*)new Point; hidden = new Holder; pooled.resize(7);
  tinies = new Tiny[3];
  std::vector<Dot> local(50); local.resize(30);
  dangling = new Point; delete dangling;
  abort();
}";
    let report = Crash::of(source, &["-g"]).report(&[]);
    let figures = |name| ["count", "inferred", "at_most"].map(|field| row(&report, name)[field].as_u64());
    assert_eq!(figures("Derived"), [Some(1), Some(1), None]);
    assert_eq!(figures("Point"), [Some(10), Some(10), None]);
    assert_eq!(figures("Tiny"), [Some(1), Some(1), None]);
    assert_eq!(figures("Node"), [Some(7), Some(0), None]);
    assert_eq!(figures("Dot"), [Some(30), Some(0), None]);
    assert_eq!(figures("Part"), [Some(0), Some(0), Some(1)]);
    assert_eq!(counts(&report, ["Large", "Base"]), [0, 0]);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn an_old_vptr_in_the_slack_of_a_block_is_no_second_object() {
    // malloc does not split a free chunk of 48 bytes for a request that needs 32.
    let source = "
#include <memory>
struct Owned { virtual ~Owned() {} long x; }; struct Pointed { virtual ~Pointed() {} long x; };
template <class T> T* in_a_used_block() { T* room = (T*)malloc(40); (new (room + 1) T)->~T(); return new (room) T; }
std::unique_ptr<Owned> owned; Pointed* pointed;
int main() { owned.reset(in_a_used_block<Owned>()); pointed = in_a_used_block<Pointed>(); abort(); }";
    let report = Crash::of(source, &["-g"]).report(&[]);
    let figures = |name| ["count", "inferred"].map(|field| row(&report, name)[field].as_u64());
    assert_eq!(figures("Owned"), [Some(1), Some(0)]);
    assert_eq!(figures("Pointed"), [Some(1), Some(1)]);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn the_saving_is_what_the_reordered_program_needs_less() {
    let source = "
#include <list>
#include <vector>
#if TIGHT
#define MEMBERS(n) long b[n]; char a, c;
#else
#define MEMBERS(n) char a; long b[n]; char c;
#endif
struct Steps { MEMBERS(2) }; struct Stays { MEMBERS(3) }; struct Packed { MEMBERS(1) }; struct Linked { MEMBERS(2) };
Steps* steps[100]; Stays* stays[1000]; std::vector<Packed> packed; std::list<Linked> linked;
int main() {
  for (auto& one : steps) one = new Steps;
  for (auto& one : stays) one = new Stays;
  packed.reserve(1000); packed.resize(700); linked.resize(50); abort();
}";
    let [loose, tight] = ["-DTIGHT=0", "-DTIGHT=1"].map(|order| Crash::of(source, &["-g", order]));
    let (before, after) = (loose.report(&["--sort", "saving"]), tight.report(&[]));
    for name in ["Steps", "Stays", "Packed", "Linked"] {
        let cost =
            |report| row(report, name)["bytes"].as_u64().unwrap() + row(report, name)["overhead"].as_u64().unwrap();
        assert_eq!(row(&before, name)["saving"], cost(&before) - cost(&after), "{name}");
    }
    assert_eq!([&row(&before, "Stays")["padding"], &row(&before, "Stays")["saving"]], [14_000, 0]);
    let ranked: Vec<_> = list(&before["census"]).iter().map(|row| text(&row["name"])).collect();
    assert_eq!(ranked[..3], ["Packed", "Steps", "Linked"]);

    let page = loose.dir.vtinspect(&["heap", "core", "--format", "html"]).stdout;
    assert!(page.contains("<a class=\"tile\" href=\"#class:Stays\"") && page.contains("<article id=\"class:Stays\""));
}

#[test]
#[cfg_attr(not(all(has_gdb, has_jemalloc)), ignore = "needs gdb and jemalloc")]
fn under_another_allocator_pointers_are_exact_and_the_scan_is_a_bound() {
    let crash = Crash::built_by(Compiler::Gcc, &small_heap_and("abort();"), &["-g"], &["LD_PRELOAD=libjemalloc.so.2"]);
    let report = crash.report(&[]);
    assert_eq!(counts(&report, SMALL_NAMES), SMALL_COUNTS);
    assert!(report["used_bytes"].is_null());
    // jemalloc leaves the vptrs of what was freed.
    assert!(crash.dir.vtinspect(&["heap", "core"]).stdout.contains("upper bound"));
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn the_guide_shows_todays_census_and_object() {
    let crash = Crash::of(include_str!("../../../fixtures/heap/server.cpp"), &["-g"]);
    let guide = include_str!("../../../docs/guide.md");
    let words = |line: &str, most| {
        Vec::from_iter(line.split_whitespace().filter(|word| !word.starts_with("0x")).take(most)).join(" ")
    };
    for (start, query) in [("count  size", "--sort=saving"), ("Session at 0x", &crash.said[0])] {
        let shown = guide[guide.find(start).unwrap()..].split(['…', '`']).next().unwrap();
        let screen = crash.dir.vtinspect(&["heap", "core", query]).stdout;
        // A block that malloc could not split adds to the overhead, so the census is held to its first three columns.
        let columns = if start.starts_with("count") { 3 } else { usize::MAX };
        let printed: Vec<_> = screen.lines().map(|line| words(line, columns)).collect();
        assert!(shown.lines().all(|line| printed.contains(&words(line, columns))), "{screen}");
    }
}

#[test]
#[cfg_attr(not(all(has_gdb, has_clang)), ignore = "needs gdb and clang")]
fn a_class_with_a_declared_string_keeps_its_alignment_in_a_node() {
    let source = "#include <forward_list>\n#include <list>\n#include <string>
        struct Leaf { long x[5]; }; struct Wide { std::string name; long double x; std::list<Leaf> leaves{3}; };
        std::forward_list<Wide> all(10); int main() { abort(); }";
    let report = Crash::built_by(Compiler::Clang, source, &["-g"], &[]).report(&[]);
    assert_eq!(counts(&report, ["Wide", "Leaf"]), [10, 30]);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_mixed_link_at_a_low_address_is_not_taken_for_a_plain_one() {
    // On one page in 16, mixing keeps a link aligned, and may turn it into the address of a live neighbour.
    let source = "struct Cell { long a, b, c; }; Cell* cells[40000];
        int main() { for (auto& cell : cells) cell = new Cell{1, 2, 3};
          for (int i = 0; i < 40000; i += 7) { delete cells[i]; cells[i] = 0; } abort(); }";
    let report = Crash::of(source, &["-g", "-static"]).report(&[]);
    assert_eq!(counts(&report, ["Cell"]), [40000 - 40000_u64.div_ceil(7)]);
}
