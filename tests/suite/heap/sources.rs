//! Where the memory and the binaries come from.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use super::{Crash, SMALL_COUNTS, SMALL_HEAP, SMALL_NAMES, build, counts, small_heap_and};
use crate::support::{Compiler, Workdir};

const PER_THREAD: &str = "struct Own { long x[5]; }; thread_local std::vector<Own> own;";

#[test]
#[cfg_attr(not(has_kernel_cores), ignore = "the kernel writes its cores elsewhere")]
fn the_kernels_core_is_read_whole_or_cut_off() {
    let dir = Workdir::new();
    build(&dir, Compiler::Gcc, &small_heap_and("abort();"), &["-g"]);
    dir.run("sh", ["-c", "ulimit -c unlimited; ./a.out; mv core* dumped && mv dumped core"]);
    let crash = Crash { dir, said: Vec::new() };
    assert_eq!(counts(&crash.report(&[]), SMALL_NAMES), SMALL_COUNTS);

    // The heap comes before the C library, which has the arena.
    let core = crash.dir.bytes("core");
    let libraries = memchr::memmem::find_iter(&core, b"\x7fELF").filter(|at| at % 4096 == 0).nth(2).unwrap();
    crash.dir.write("core", &core[..libraries]);
    let outcome = crash.dir.vtinspect(&["heap", "core", "--format", "json"]);
    outcome.says(0, &["cut off", "main arena"]);
    assert_eq!(counts(&outcome.json(), SMALL_NAMES), SMALL_COUNTS);
    assert_eq!(outcome.json()["damage"]["lost_bytes"], core.len() - libraries);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_core_is_read_as_systemd_compresses_it() {
    let crash = Crash::of(&small_heap_and("abort();"), &["-g"]);
    let (core, plain) = (crash.dir.bytes("core"), crash.report(&[]));
    let mut lz4 = lz4_flex::frame::FrameEncoder::new(Vec::new());
    lz4.write_all(&core).unwrap();
    crash.dir.run("xz", ["-0", "core"]);
    for packed in [zstd::encode_all(&core[..], 1).unwrap(), lz4.finish().unwrap(), crash.dir.bytes("core.xz")] {
        crash.dir.write("core", packed);
        assert_eq!(crash.report(&[]), plain);
    }
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn only_a_file_of_the_same_build_is_used() {
    let source =
        "struct NAME { virtual void f() {} long x; }; int main() { for (int i = 0; i < 50; i++) new NAME; abort(); }";
    let crash = Crash::of(source, &["-g", "-DNAME=Aaa"]);
    let (dir, rooted) = (&crash.dir, format!("root{}", crash.dir.path("a.out").canonicalize().unwrap().display()));
    dir.rename("a.out", &rooted);
    build(dir, Compiler::Gcc, source, &["-g", "-DNAME=Bbb"]);

    let outcome = dir.vtinspect(&["heap", "core"]);
    outcome.says(0, &["a.out is of another build"]);
    assert!(!outcome.stdout.contains("Bbb") && outcome.stdout.contains("unnamed"));
    for way in [["--sysroot", "root"], ["--debug-file", &rooted]] {
        assert_eq!(counts(&crash.report(&way), ["Aaa", "Bbb"]), [50, 0]);
    }

    // What debuginfod's clients have fetched is taken from their cache, so no server is asked.
    let id = dir.run("readelf", ["-n", &rooted]).split("Build ID: ").nth(1).unwrap()[..40].to_owned();
    dir.rename(&rooted, &format!("cache/{id}/executable"));
    let mut command = crate::support::vtinspect_command(["heap", "core", "--debuginfod", "--format", "json"]);
    let fetched =
        crate::support::Outcome::of(command.current_dir(dir.root()).env("DEBUGINFOD_CACHE_PATH", dir.path("cache")));
    assert_eq!(counts(&fetched.json(), ["Aaa"]), [50]);

    dir.vtinspect(&["heap", "a.out"]).says(2, &["not a core dump"]);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_binary_without_a_build_id_is_used_only_if_named() {
    let crash = Crash::of(&small_heap_and("abort();"), &["-g", "-Wl,--build-id=none"]);
    crash.dir.vtinspect(&["heap", "core"]).says(0, &["has no build ID"]);
    assert_eq!(counts(&crash.report(&["--debug-file", "a.out"]), SMALL_NAMES), SMALL_COUNTS);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn the_variables_of_libraries_lead_to_objects_too() {
    let dir = Workdir::new();
    let library = |name: &str| {
        format!(
            "#include <vector>\nstruct {name} {{ long x[5]; }}; std::vector<{name}> all{name};
            thread_local std::vector<{name}> own{name}; extern \"C\" void fill{name}() {{ all{name}.resize(3); own{name}.resize(40); }}"
        )
    };
    for name in ["Linked", "Opened"] {
        dir.build_source(
            Compiler::Gcc,
            &library(name),
            &["-g", "-shared", "-fPIC", "-Wl,--build-id"],
            &format!("{name}.so"),
        );
    }
    // Its use of the library's variable makes the dynamic linker copy that into the program.
    let program = "#include <dlfcn.h>\nextern \"C\" void fillLinked(); extern char allLinked[];
        int main() { fillLinked(); ((void (*)())dlsym(dlopen(\"./Opened.so\", RTLD_NOW), \"fillOpened\"))();
        if (allLinked[0] != 1) abort(); }";
    build(&dir, Compiler::Gcc, program, &["-g", "./Linked.so", "-ldl"]);
    assert_eq!(counts(&Crash::run_in(dir, &[]).report(&[]), ["Linked", "Opened"]), [43, 43]);
}

#[test]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), ignore = "needs Linux on x86-64")]
fn a_running_process_is_read_and_goes_on() {
    let dir = Workdir::new();
    let main = "int main() { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); fill(); own.resize(11);
        printf(\"%p\\n\", boths[1]); fflush(stdout); return getchar() == EOF ? 0 : 1; }";
    build(&dir, Compiler::Gcc, &format!("#include <sys/prctl.h>\n{SMALL_HEAP}{PER_THREAD}{main}"), &["-g"]);
    let mut child = Command::new(dir.path("a.out")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let outcome = dir.vtinspect(&["heap", "--pid", &child.id().to_string(), &address, "--format", "json"]);
    assert!(child.wait().unwrap().success());
    let report = outcome.json();
    assert_eq!((counts(&report, SMALL_NAMES), counts(&report, ["Own"])), (SMALL_COUNTS, [11]));
    assert_eq!(report["objects"][0]["class"], "Both");
}

#[test]
#[cfg_attr(not(has_qemu), ignore = "needs qemu and a compiler for AArch64")]
fn a_process_of_aarch64_is_read() {
    let dir = Workdir::new();
    dir.add_fixture("heap/dump.h");
    let main = "int main() { fill(); own.resize(11); return !dump::write_core(\"core\"); }";
    dir.write("a.cpp", format!("#include \"heap/dump.h\"\n{SMALL_HEAP}{PER_THREAD}{main}"));
    dir.run("aarch64-linux-gnu-g++-12", ["-g", "-std=c++17", "a.cpp"]);
    dir.run("qemu-aarch64", ["-L", "/usr/aarch64-linux-gnu", "./a.out"]);
    let report = Crash { dir, said: Vec::new() }.report(&[]);
    assert_eq!((counts(&report, SMALL_NAMES), counts(&report, ["Own"])), (SMALL_COUNTS, [11]));
    assert!(report["used_bytes"].as_u64() > Some(300 * 32));
}
