//! Links DLLs and their clients under Microsoft's ABI. There is no SDK, so the runtime is the `msvcrt.dll` of wine.

use std::process::Command;

use crate::support::{Workdir, tool};

const RUNTIME_EXPORTS: &str = "LIBRARY msvcrt.dll
EXPORTS
  printf\n  puts\n  putchar\n  exit\n  atexit\n  memset\n  memcpy\n  memmove\n  memcmp\n  _purecall
  ??2@YAPEAX_K@Z\n  ??3@YAXPEAX@Z\n  ??_V@YAXPEAX@Z
  _aligned_malloc\n  ??2@YAPEAX_KW4align_val_t@std@@@Z == _aligned_malloc
  _aligned_free\n  ??3@YAXPEAXW4align_val_t@std@@@Z == _aligned_free
";

/// Code that needs no more of a runtime than that.
pub const COMPILER_FLAGS: &[&str] = &[
    "--target=x86_64-pc-windows-msvc",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-fno-sized-deallocation",
    "-mno-stack-arg-probe",
];

/// Writes the import library of the runtime, for all sides.
pub fn prepare(workdir: &Workdir) {
    workdir.write("msvcrt.def", RUNTIME_EXPORTS);
    workdir.run("lld-link", ["/lib", "/machine:x64", "/def:msvcrt.def", "/out:msvcrt.lib"]);
}

fn linker() -> Command {
    let mut command = Command::new(tool("lld-link"));
    command.args(["/nodefaultlib", "../msvcrt.lib"]);
    command
}

/// Makes `l.dll`, with its PDB and its import library, from `lib.o`.
pub fn library_linker() -> Command {
    let mut command = linker();
    command.args(["/dll", "/noentry", "/debug", "lib.o", "/out:l.dll", "/pdbaltpath:l.pdb"]);
    command
}

pub fn client_linker() -> Command {
    let mut command = linker();
    // All of the stack is committed, since no code probes it.
    command.args(["/entry:start", "/subsystem:console", "/stack:1048576,1048576"]);
    command.args(["client.o", "l.lib", "/out:client.exe"]);
    command
}
