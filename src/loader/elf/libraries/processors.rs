//! The kinds of processor for which glibc's dynamic linker searches different folders.

use crate::loader::{Architecture, Machine};

pub struct Processor {
    pub name: &'static str,
    /// What `$PLATFORM` stands for.
    pub platform: Option<&'static str>,
    /// They are tried in this order before each folder of a search path.
    pub subfolders: &'static [&'static str],
}

const fn processor(name: &'static str, platform: &'static str, subfolders: &'static [&'static str]) -> Processor {
    Processor { name, platform: Some(platform), subfolders }
}

const V2: &str = "glibc-hwcaps/x86-64-v2";
const V3: &str = "glibc-hwcaps/x86-64-v3";
const V4: &str = "glibc-hwcaps/x86-64-v4";

/// Only Intel's processors are `haswell`. glibc 2.37 dropped the subfolders outside `glibc-hwcaps`.
const X86_64: &[Processor] = &[
    processor("x86-64", "x86_64", &[]),
    processor("x86-64-v2", "x86_64", &[V2]),
    processor("x86-64-v3", "haswell", &[V3, V2]),
    processor("x86-64-v4", "haswell", &[V4, V3, V2]),
    processor("x86-64 with glibc before 2.37", "haswell", &["tls", "haswell", "x86_64"]),
];
const I386: &[Processor] =
    &[processor("i686", "i686", &[]), processor("i686 with glibc before 2.37", "i686", &["tls", "i686", "sse2"])];
const AARCH64: &[Processor] = &[processor("aarch64", "aarch64", &[])];
const POWERPC64: &[Processor] = &[
    processor("power8", "power8", &[]),
    processor("power9", "power9", &["glibc-hwcaps/power9"]),
    processor("power10", "power10", &["glibc-hwcaps/power10", "glibc-hwcaps/power9"]),
];
const S390X: &[Processor] = &[
    processor("zEC12", "zEC12", &[]),
    processor("z13", "z13", &["glibc-hwcaps/z13"]),
    processor("z14", "z14", &["glibc-hwcaps/z14", "glibc-hwcaps/z13"]),
    processor("z15", "z15", &["glibc-hwcaps/z15", "glibc-hwcaps/z14", "glibc-hwcaps/z13"]),
    processor("z16", "z16", &["glibc-hwcaps/z16", "glibc-hwcaps/z15", "glibc-hwcaps/z14", "glibc-hwcaps/z13"]),
];
const OTHER: &[Processor] = &[Processor { name: "any processor", platform: None, subfolders: &[] }];

impl Processor {
    /// The oldest first.
    pub fn all_for(machine: Machine) -> &'static [Self] {
        match machine.architecture {
            Architecture::X86_64 => X86_64,
            Architecture::I386 => I386,
            Architecture::Aarch64 => AARCH64,
            Architecture::PowerPc64 => POWERPC64,
            Architecture::S390x => S390X,
            _ => OTHER,
        }
    }

    pub fn every_subfolder() -> impl Iterator<Item = &'static str> {
        let all = [X86_64, I386, POWERPC64, S390X].into_iter().flatten();
        let names: std::collections::BTreeSet<_> = all.flat_map(|processor| processor.subfolders).copied().collect();
        names.into_iter()
    }
}
