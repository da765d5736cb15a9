//! The compiler and flags that build a library, and rebuilds that change only those.

use std::process::Command;

use super::dice::Dice;
use super::mutation::{Mutator, Promise, require};
use super::platform::{Dialect, Platform, Target};
use super::windows;
use crate::support::{Compiler, Workdir, tool};

/// Debian's package without the version cannot be installed beside `g++-multilib`.
const AARCH64_GCC: &str = "aarch64-linux-gnu-g++-12";
const OPTIMISATIONS: &[&str] = &["-O0", "-O0", "-O1", "-O2", "-Os"];
const DWARF_VERSIONS: &[&str] = &["-gdwarf-4", "-gdwarf-5", "-gdwarf-5"];
const INCIDENTAL_FLAGS: &[&str] =
    &["-gz", "-g3", "-gsplit-dwarf", "-fno-inline", "-fvisibility-inlines-hidden", "-fno-plt"];
/// Each draws another share of a static libstdc++ into the library, which then exports that.
const RUNTIME_PARTS: &[Option<&str>] = &[Some("_ZNSt8ios_base4InitC1Ev"), Some("_ZNSt11logic_errorC1EPKc"), None];

#[derive(Clone)]
pub struct Recipe {
    platform: Platform,
    optimisation: &'static str,
    dwarf_version: &'static str,
    has_type_units: bool,
    incidental_flag: Option<&'static str>,
    /// Describes even the classes whose vtables or constructors the library does not hold.
    pub describes_all_classes: bool,
    pub has_versions: bool,
    static_runtime: Option<&'static str>,
}

pub const REBUILDS: &[Mutator<Recipe>] = &[
    ("rebuild: optimisation", |recipe, dice| {
        recipe.optimisation = dice.pick_other(OPTIMISATIONS, recipe.optimisation);
        Some(Promise::Harmless)
    }),
    ("rebuild: DWARF version", |recipe, dice| {
        require(dice.platform.is_elf())?;
        recipe.dwarf_version = dice.pick_other(DWARF_VERSIONS, recipe.dwarf_version);
        Some(Promise::Harmless)
    }),
    ("rebuild: type units", |recipe, dice| {
        require(dice.platform.is_elf())?;
        recipe.has_type_units = !recipe.has_type_units;
        Some(Promise::Harmless)
    }),
    ("rebuild: another flag", |recipe, dice| {
        recipe.incidental_flag = Some(if dice.platform.is_elf() { dice.pick(INCIDENTAL_FLAGS) } else { "-fno-inline" });
        Some(Promise::Harmless)
    }),
    ("rebuild: the other compiler", |recipe, dice| {
        require(cfg!(has_clang) && dice.platform.is_elf())?;
        recipe.platform.compiler = dice.pick_other(&[Compiler::Gcc, Compiler::Clang], recipe.platform.compiler);
        Some(Promise::Harmless)
    }),
    ("rebuild: another share of a static runtime", |recipe, dice| {
        require(recipe.may_link_runtime())?;
        recipe.static_runtime = dice.pick_other(RUNTIME_PARTS, recipe.static_runtime);
        Some(Promise::Harmless)
    }),
    ("rebuild: first version script", |recipe, dice| {
        require(!recipe.has_versions && dice.platform.is_elf())?;
        recipe.has_versions = true;
        Some(Promise::Harmless)
    }),
];

impl Recipe {
    pub fn random(dice: &mut Dice) -> Self {
        Self {
            platform: dice.platform,
            optimisation: dice.pick(OPTIMISATIONS),
            dwarf_version: dice.pick(DWARF_VERSIONS),
            has_type_units: dice.percent(15),
            incidental_flag: None,
            describes_all_classes: dice.percent(20),
            has_versions: dice.percent(30),
            static_runtime: if dice.percent(25) { dice.pick(RUNTIME_PARTS) } else { None },
        }
    }

    /// A version script would tie the client to the library's copy of the runtime.
    fn may_link_runtime(&self) -> bool {
        self.platform.is_cxx() && matches!(self.platform.target, Target::X86_64 | Target::I386) && !self.has_versions
    }

    fn linker_with_runtime(&self, symbol: &str) -> Command {
        let mut command = Command::new(tool(Compiler::Gcc.program()));
        command.args((self.platform.target == Target::I386).then_some("-m32"));
        command.args(["-shared", "-static-libstdc++", "-Wl,--build-id,-soname=libl.so", "-u", symbol]);
        command.args(["lib.o", "-o", "libl.so"]);
        command
    }

    /// Builds the library from `lib.c`.
    pub fn build_library(&self, workdir: &Workdir, side: &str) {
        let mut command = self.compiler();
        command.args([self.optimisation, "-g"]).args(self.incidental_flag);
        if self.platform.is_elf() {
            command.args(["-fPIC", self.dwarf_version]).args(self.has_type_units.then_some("-fdebug-types-section"));
        }
        if self.describes_all_classes && self.platform.is_cxx() {
            command.arg(match self.platform.compiler {
                Compiler::Gcc => "-femit-class-debug-always",
                Compiler::Clang => "-fstandalone-debug",
            });
        }
        command.args(["-c", "lib.c", "-o", "lib.o"]);
        run_logged(command, workdir, side);
        run_logged(self.linker(), workdir, side);
    }

    /// Going through clang's driver would take as long as compiling. The client brings the runtime.
    fn linker(&self) -> Command {
        if let Some(symbol) = self.static_runtime.filter(|_| self.may_link_runtime()) {
            return self.linker_with_runtime(symbol);
        }
        let (program, emulation) = match self.platform.target {
            Target::X86_64 => ("ld", "elf_x86_64"),
            Target::I386 => ("ld", "elf_i386"),
            Target::Aarch64 => ("ld.lld", "aarch64linux"),
            Target::WindowsX64 => return windows::library_linker(),
        };
        let mut command = Command::new(tool(program));
        command.args(["-m", emulation, "-shared", "--build-id", "--eh-frame-hdr", "-soname=libl.so"]);
        command.args(self.has_versions.then_some("--version-script=versions.map"));
        command.args((self.incidental_flag == Some("-gz")).then_some("--compress-debug-sections=zlib"));
        command.args(["lib.o", "-o", "libl.so"]);
        command
    }

    /// Builds `client` from `client.c`, with or without copy relocations.
    pub fn build_client(&self, workdir: &Workdir, side: &str, dice: &mut Dice) {
        let mut command = self.compiler();
        command.arg(dice.pick(&["-O0", "-O0", "-O1"]));
        if !self.platform.is_elf() {
            command.args(["-c", "client.c", "-o", "client.o"]);
            run_logged(command, workdir, side);
            return run_logged(windows::client_linker(), workdir, side);
        }
        command.args(dice.pick(&[["-fPIC", "-pie"], ["-fPIE", "-pie"], ["-fno-pic", "-no-pie"]]));
        command.args(["client.c", "-o", "client", "-Wl,--no-as-needed", "-L.", "-ll"]);
        if !self.platform.is_cxx() {
            // AArch64 compares a `long double` in software.
            command.args(["-nodefaultlibs", "-lc", "-lgcc_s"]);
        }
        run_logged(command, workdir, side);
    }

    /// The LLVM IR of `lib.c`.
    pub fn lower(&self, workdir: &Workdir, side: &str) -> String {
        let mut command = self.compiler();
        command.args(["-S", "-emit-llvm", "-fno-discard-value-names", "lib.c", "-o", "lib.ll"]);
        run_logged(command, workdir, side);
        workdir.read(&format!("{side}/lib.ll"))
    }

    fn compiler(&self) -> Command {
        let is_cross_gcc = (self.platform.compiler, self.platform.target) == (Compiler::Gcc, Target::Aarch64);
        let mut command = Command::new(tool(if is_cross_gcc { AARCH64_GCC } else { self.platform.compiler.program() }));
        command.args(["-w", "-pipe", "-fno-stack-protector"]);
        command.args::<&[&str], _>(match self.platform.target {
            Target::X86_64 => &[],
            // Without SSE, the two compilers disagree on vectors.
            Target::I386 => &["-m32", "-msse2"],
            Target::Aarch64 if is_cross_gcc => &[],
            Target::Aarch64 => &["--target=aarch64-linux-gnu"],
            Target::WindowsX64 => windows::COMPILER_FLAGS,
        });
        command.args(match self.platform.dialect {
            Dialect::C => ["-x", "c", "-std=gnu11"],
            Dialect::Cxx => ["-x", "c++", "-std=gnu++17"],
        });
        command
    }
}

/// Leaves the command in `commands.txt`, for whoever looks into a kept folder.
fn run_logged(mut command: Command, workdir: &Workdir, side: &str) {
    let log = format!("{side}/commands.txt");
    let earlier = if workdir.path(&log).exists() { workdir.read(&log) } else { String::new() };
    workdir.write(&log, format!("{earlier}{command:?}\n"));

    let output = command.current_dir(workdir.path(side)).output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
}
