//! Tells the test suite which optional tools are installed, so that a test
//! that lacks one is reported as ignored. The program itself uses none of this.

use std::{env, fs, path::Path};

const PROGRAMS: &[(&str, &[&str])] = &[
    ("has_clang", &["clang++", "ld.lld"]),
    ("has_gdb", &["gdb", "xz"]),
    ("has_lld", &["ld.lld"]),
    ("has_dwarfdump", &["llvm-dwarfdump"]),
    ("has_llvm_dwp", &["llvm-dwp"]),
    ("has_gold", &["ld.gold"]),
    ("has_musl", &["musl-gcc"]),
    ("has_mold", &["ld.mold"]),
    ("has_dwz", &["dwz"]),
    ("has_debuginfod", &["debuginfod"]),
    ("has_chromium", &["chromium"]),
    ("has_firefox", &["firefox-esr"]),
    ("has_graphviz", &["dot"]),
    ("has_zip", &["zip", "zstd", "bzip2"]),
    ("has_mandoc", &["mandoc"]),
    ("has_gfortran", &["gfortran"]),
    ("has_dpkg_deb", &["dpkg-deb"]),
    ("has_rpmbuild", &["rpmbuild", "eu-strip", "cpio"]),
    ("has_mingw", &["x86_64-w64-mingw32-g++"]),
    ("has_script", &["script"]),
    ("has_wine", &["wine"]),
    ("has_qemu", &["qemu-aarch64", "aarch64-linux-gnu-g++-12"]),
    ("has_lld_link", &["clang++", "lld-link", "llvm-pdbutil"]),
    ("has_ld64", &["clang++", "ld64.lld", "dsymutil", "llvm-lipo", "llvm-dwarfdump", "llvm-strip"]),
];

/// A file that lies under some child of a directory, such as one per version.
const FILES: &[(&str, &str, &str)] = &[
    ("has_multilib", "/usr/lib/gcc/x86_64-linux-gnu", "32/libstdc++.a"),
    ("has_jemalloc", "/usr/lib", "libjemalloc.so.2"),
    ("has_libcxx", "/usr/lib", "include/c++/v1/vector"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=VTINSPECT_ALL_TOOLS");
    let all = env::var_os("VTINSPECT_ALL_TOOLS").is_some_and(|value| value == "1");
    for (cfg, programs) in PROGRAMS {
        declare(cfg, all || programs.iter().all(|name| on_path(name)));
    }
    for (cfg, directory, file) in FILES {
        declare(cfg, all || under_a_child(Path::new(directory), file));
    }
    // No package gives this, so it is never demanded.
    declare("has_kernel_cores", fs::read_to_string("/proc/sys/kernel/core_pattern").is_ok_and(|name| name == "core\n"));
}

fn declare(cfg: &str, present: bool) {
    println!("cargo::rustc-check-cfg=cfg({cfg})");
    if present {
        println!("cargo::rustc-cfg={cfg}");
    }
}

/// Debian installs LLVM's programs under names such as `clang++-19`.
fn on_path(name: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|directory| {
        directory.join(name).is_file() || (15..40).any(|version| directory.join(format!("{name}-{version}")).is_file())
    })
}

fn under_a_child(directory: &Path, file: &str) -> bool {
    fs::read_dir(directory).is_ok_and(|children| children.flatten().any(|child| child.path().join(file).is_file()))
}
