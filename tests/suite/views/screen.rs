//! `--expand`, cache lines, and the shape of the screen.

use super::printed;
use crate::support::{Compiler, Outcome, Workdir, vtinspect_command};

/// The offset in the row of the layout that ends in `text`.
#[track_caller]
fn offset_of<'a>(screen: &'a str, text: &str) -> &'a str {
    let row = screen.lines().find(|line| line.ends_with(text)).unwrap_or_else(|| panic!("no {text} in\n{screen}"));
    row.split_whitespace().next().unwrap()
}

#[test]
fn opened_members_lie_where_the_program_finds_them() {
    let source = r#"#include <cstdio>
        #include <cstring>
        struct Shared { short shared; };
        struct Inner : virtual Shared { char tag; unsigned low : 3, high : 9; };
        struct Middle { int count; Inner inner; };
        struct Outer { char first; Middle middle; Middle many[2]; } outer;
        long at(const void* part) { return (const char*)part - (const char*)&outer; }
        int main() {
          Inner& inner = outer.middle.inner;
          std::printf("%ld %ld %ld ", at(&outer.middle.count), at(&inner.tag), at(&inner.shared));
          std::memset(&outer, 0, sizeof outer);
          inner.high = 1;
          for (unsigned bit = 0; bit < 8 * sizeof outer; ++bit)
            if (((char*)&outer)[bit / 8] >> bit % 8 & 1) std::printf("%u:%u", bit / 8, bit % 8);
        }"#;
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, source, &["-g", "-w"], "nested");
    let screen = printed(&file, &["Outer", "--expand"]);
    let shown = ["int count", "char tag", "short shared", "unsigned int high"].map(|member| offset_of(&screen, member));
    assert_eq!(shown.join(" "), work.run("./nested", [""; 0]));
    assert_eq!(screen.matches("int count").count(), 2, "an array opens once");
    assert!(!printed(&file, &["Outer"]).contains("int count"));
}

#[test]
fn opening_stops_at_its_limit_and_says_so() {
    // Opened whole, it has 2^19 members. Each further level doubles the time that g++ takes.
    let levels = (1..=18).map(|level| format!("struct L{level} {{ L{} a, b; }};", level - 1));
    let source = format!("struct L0 {{ char c; }}; {} L18* deep; int size = sizeof *deep;", levels.collect::<String>());
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, &source, &["-g", "-c"], "deep.o");
    let outcome = crate::support::vtinspect([file.to_str().unwrap(), "L18", "--expand"]);
    assert_eq!(outcome.code, Some(0));
    assert!(outcome.stderr.contains("limit") && outcome.stdout.lines().count() < 100_000, "{}", outcome.stderr);
}

#[test]
fn cache_lines_are_marked_with_the_members_that_straddle_them() {
    let source = "struct Wide { char head[60]; int pair[2]; long tail; } wide; struct Narrow { char all[64]; } narrow;";
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, source, &["-g", "-c"], "wide.o");
    let straddling = |args: &[&str]| {
        let screen = printed(&file, &[&["Wide"], args].concat());
        screen.lines().filter(|line| line.contains("straddles")).map(|line| line.contains("pair")).collect::<Vec<_>>()
    };
    assert_eq!(straddling(&[]), [true]);
    assert_eq!(straddling(&["--cache-line", "128"]), [false; 0]);
    assert_eq!(offset_of(&printed(&file, &["Wide"]), "cache line 1 ┄┄┄┄"), "64");
    assert!(!printed(&file, &["Wide", "--cache-line", "0"]).contains("cache line"));
    assert!(!printed(&file, &["Narrow"]).contains("cache line"));
}

#[test]
fn every_view_of_long_names_fits_80_columns() {
    let source =
        "#include <fstream>\n#include <map>\nstruct Log : std::fstream { std::map<std::string, long> sizes; } journal;";
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, source, &["-g", "-c", "-femit-class-debug-always"], "log.o");
    let args = [file.to_str().unwrap(), "Log", "std::ios_base", "--casts", "--construction", "--expand", "--derived"];
    let screen = Outcome::of(vtinspect_command(args).arg("--all").env("COLUMNS", "80")).stdout;
    assert!(screen.contains("_Rb_tree_header") && screen.contains("VTT["), "{screen}");
    assert_eq!(screen.lines().find(|line| line.chars().count() > 80 || line.ends_with(' ')), None);
}

#[test]
fn static_members_are_listed_with_their_addresses_and_briefly() {
    let source = "struct Base { static int a, b, c, d, e; }; int Base::a, Base::b, Base::c, Base::d, Base::e;
        struct Left : Base {}; struct Right : Base {};
        struct Both : Left, Right { static long own; } both; long Both::own; int main() {}";
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, source, &["-g"], "statics");
    let screen = printed(&file, &["Both", "--expand"]);
    let symbols = work.run("nm", ["-C", "statics"]);
    for (symbol, member) in [("Both::own", "long own"), ("Base::a", "int a"), ("Base::e", "int e")] {
        let address = symbols.lines().find(|line| line.ends_with(symbol)).unwrap().split(' ').next().unwrap();
        let row = format!("0x{}  {member}", address.trim_start_matches('0'));
        assert_eq!(screen.matches(&row).count(), 1, "{row} in\n{screen}");
    }
    assert!(printed(&file, &["Both"]).contains("and 2 more"));
}

#[test]
fn hex_changes_every_offset_and_size_but_no_count() {
    let work = Workdir::new();
    let file = work.build_fixture(Compiler::Gcc, "two_bases.cpp", &["-g"]);
    let screen = printed(&file, &["Both", "--hex", "--casts"]);
    assert_eq!([offset_of(&screen, "int b"), offset_of(&screen, "int d")], ["0x18", "0x1c"]);
    for words in ["size 0x20, align 0x8", "vtable + 0x30", "slot 1 [+0x8]", "adds -0x10 to this", "7 entries"] {
        assert!(screen.contains(words), "no {words} in\n{screen}");
    }
    assert_eq!(offset_of(&printed(&file, &["--hex"]), "Both"), "0x20");
}
