//! `--format dwarf`: gdb debugs a stripped program with the written file, and LLVM finds that sound.

use super::SHAPES;
use crate::support::json::named;
use crate::support::{Compiler, Workdir};

const MAIN: &str = "
    static_assert(sizeof(void*) == 4 || sizeof(Circle) == 96 && __builtin_offsetof(Circle, radius) == 32);
    int main(int count, char**) { return make_shape(count + 6)->area() + make_plain()->count(); }";

/// The stripped `a.out`, with its debug file where gdb looks below the folder `debug`.
fn program_and_debug_file(flags: &[&str]) -> (Workdir, String) {
    let work = Workdir::new();
    let flags = [&["-w", "-O1", "-s", "-Wl,--build-id=0x12345678"], flags].concat();
    work.build_source(Compiler::Gcc, &[SHAPES, MAIN].concat(), &flags, "a.out");
    let name = "debug/.build-id/12/345678.debug".to_owned();
    work.write(&name, "");
    work.vtinspect(&["a.out", "--format", "dwarf", "-o", &name]).says(0, &[]);
    (work, name)
}

fn gdb(work: &Workdir, commands: &[&str]) -> String {
    let options = ["-q", "-nx", "-batch", "-iex=set debug-file-directory debug", "./a.out"].map(String::from);
    work.run("gdb", options.into_iter().chain(commands.iter().map(|command| format!("-ex={command}"))))
}

#[track_caller]
fn assert_says(said: &str, all: &[&str]) {
    all.iter().for_each(|words| assert!(said.contains(words), "no {words:?} in {said}"));
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn gdb_breaks_on_a_slot_and_prints_the_object() {
    for flags in [&[][..], &["-fno-pie", "-no-pie"]] {
        let (work, _) = program_and_debug_file(flags);
        let asked = ["p *this", "p sizeof(Circle)", "set print object on", "p *(Listener*)this", "info vtbl this"];
        let said = gdb(&work, &[&["break Circle::slot_2", "run"][..], &asked].concat());
        assert_says(
            &said,
            &[
                "Circle::slot_2 (this=0x",
                "field_0x8 = 2",
                "field_0x20 = 7",
                "$2 = 96",
                "$3 = (Circle",
                "<Circle::slot_5()>",
            ],
        );
    }
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_size_that_is_only_inferred_is_marked_by_a_member() {
    let (work, _) = program_and_debug_file(&[]);
    assert_says(&gdb(&work, &["ptype Plain"]), &["inferred_end"]);
    assert!(!gdb(&work, &["ptype Circle"]).contains("inferred_end"));
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn headers_give_the_debug_file_its_names() {
    let work = Workdir::new();
    work.write(
        "include/meter.h",
        "struct Unit { enum Kind { Volt, Watt } kind = Watt; };
        struct Meter : virtual Unit { virtual long read(int scale); long last = 4711; };",
    );
    let source = "#include \"include/meter.h\"\nlong Meter::read(int scale) { return last * scale; }
        int main() { Meter* volatile meter = new Meter; return meter->read(0); }";
    work.build_source(Compiler::Gcc, source, &["-s", "-Wl,--build-id=0x12345678"], "a.out");
    let name = "debug/.build-id/12/345678.debug";
    work.write(name, "");
    work.vtinspect(&["a.out", "Meter", "Unit", "--headers", "include", "--format", "dwarf", "-o", name]).says(0, &[]);
    assert_says(&gdb(&work, &["break Meter::read", "run", "p *this"]), &["last = 4711", "kind = Unit::Watt"]);
}

#[test]
#[cfg_attr(not(all(has_dwarfdump, has_multilib)), ignore = "needs llvm-dwarfdump and g++ -m32")]
fn llvm_finds_no_fault_in_it() {
    for flags in [&[][..], &["-m32"], &["-fno-rtti"]] {
        let (work, name) = program_and_debug_file(flags);
        assert_says(&work.run("llvm-dwarfdump", ["--verify", &name]), &["No errors"]);
    }
    // From DWARF it gets members of every type.
    let work = Workdir::new();
    work.add_fixture("measure.h");
    for fixture in ["types.cpp", "construction.cpp"] {
        work.build_fixture(Compiler::Gcc, fixture, &["-w", "-std=c++20", "-g", "-shared", "-fPIC"]);
        work.vtinspect(&["a.out", "--all", "--format", "dwarf", "-o", "a.debug"]).says(0, &[]);
        assert_says(&work.run("llvm-dwarfdump", ["--verify", "a.debug"]), &["No errors"]);
    }
}

#[test]
fn it_is_read_when_named_but_never_taken_for_the_compilers() {
    let (work, name) = program_and_debug_file(&[]);
    let circle = work.class(&[&name, "Circle"]);
    assert_eq!([&circle["size"], &named(&circle["members"], "field_0x20")["offset"]], [96, 32]);
    assert_eq!(work.class(&["a.out", "Plain", "--debug-dir", "debug"])["size_source"], "inferred");
}

#[test]
fn it_replaces_its_like_and_nothing_else() {
    let (work, name) = program_and_debug_file(&[]);
    work.vtinspect(&["a.out", "Circle", "--format", "dwarf", "-o", &name]).says(0, &[]);
    work.write("other", work.bytes("a.out"));
    work.vtinspect(&["a.out", "--format", "dwarf", "-o", "other"]).says(2, &["is a binary"]);
    work.vtinspect(&["a.out", "--format", "dwarf"]).says(2, &["-o"]);
    work.build_source(Compiler::Gcc, SHAPES, &["-c"], "a.o");
    work.vtinspect(&["a.o", "--format", "dwarf", "-o", "b.debug"]).says(2, &["linked ELF file"]);
}
