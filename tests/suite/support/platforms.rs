//! Builds binaries for Windows and macOS with clang and lld. They have no runtime, and are never run.

use std::collections::BTreeMap;

use super::Workdir;

pub const WINDOWS_X64: &str = "--target=x86_64-pc-windows-msvc";
pub const WINDOWS_X86: &str = "--target=i686-pc-windows-msvc";
pub const WINDOWS_ARM64: &str = "--target=aarch64-pc-windows-msvc";

/// Code that needs little of a runtime.
pub const WINDOWS_CODE: &[&str] = &["-w", "-fno-exceptions", "-fno-threadsafe-statics", "-mno-stack-arg-probe"];

impl Workdir {
    /// Builds `NAME.exe` or `NAME.dll` with `NAME.pdb` and `NAME.map`. The first flag names the target.
    pub fn build_pe(&self, sources: &[&str], flags: &[&str], link: &[&str], output: &str) {
        let (name, kind) = output.rsplit_once('.').unwrap();
        self.add_fixture("windows_runtime.cpp");
        self.run("clang++", [flags[0], "-c", "windows_runtime.cpp", "-o", "runtime.obj"]);

        let mut args = vec![
            "runtime.obj".to_owned(),
            format!("/out:{output}"),
            format!("/pdb:{name}.pdb"),
            format!("/map:{name}.map"),
        ];
        for source in sources {
            args.push(format!("{source}.obj"));
            let compile = ["-g", "-gcodeview", "-fstandalone-debug", "-c", source, "-o", args.last().unwrap()];
            self.run("clang++", [&["-std=c++20"], WINDOWS_CODE, flags, &compile].concat());
        }
        let start: &[_] = if kind == "dll" { &["/dll", "/noentry"] } else { &["/entry:main", "/subsystem:console"] };
        args.extend([&["/debug", "/nodefaultlib"], start, link].concat().into_iter().map(str::to_owned));
        self.run("lld-link", args);
    }

    /// The addresses that the linker's map gives.
    pub fn mapped_symbols(&self, map: &str) -> BTreeMap<String, u64> {
        let symbol = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [place, name, address, ..] if place.contains(':') => {
                Some((name.to_owned(), u64::from_str_radix(address, 16).ok()?))
            }
            _ => None,
        };
        self.read(map).lines().filter_map(symbol).collect()
    }

    /// Links Mach-O objects, and leaves the runtime's symbols to the loader.
    pub fn link_macho(&self, architecture: &str, args: &[&str], output: &str) {
        let platform = ["-arch", architecture, "-platform_version", "macos", "12.0", "12.0"];
        self.run("ld64.lld", [&platform, args, &["-undefined", "dynamic_lookup", "-o", output]].concat());
    }

    /// Builds a dylib from one source, and its dSYM. The object stays, as `OUTPUT.o`.
    pub fn build_dylib(&self, architecture: &str, source: &str, flags: &[&str], output: &str) {
        let (target, object) = (format!("--target={architecture}-apple-macos12"), format!("{output}.o"));
        self.run(
            "clang++",
            [&[&*target, "-std=c++20", "-w", "-g", "-fstandalone-debug", "-c", source, "-o", &object], flags].concat(),
        );
        self.link_macho(architecture, &["-dylib", "-install_name", "@rpath/lib.dylib", &object], output);
        self.run("dsymutil", [output]);
    }
}
