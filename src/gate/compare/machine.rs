//! What comparison knows of a machine, by the name that a surface gives it.

/// The machines whose rules for calls are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Psabi {
    X86_64,
    I386,
    AArch64,
    AppleArm64,
    Windows64,
    /// With Microsoft's rules for classes.
    Microsoft64,
}

impl Psabi {
    pub fn of(machine: &str) -> Option<Self> {
        match machine {
            "x86-64-mingw" => Some(Self::Windows64),
            "x86-64-msvc" => Some(Self::Microsoft64),
            "x86-64" | "x86-64-apple" => Some(Self::X86_64),
            "i386" => Some(Self::I386),
            "aarch64" | "aarch64be" => Some(Self::AArch64),
            "aarch64-apple" => Some(Self::AppleArm64),
            _ => None,
        }
    }
}

pub fn is_microsofts(machine: &str) -> bool {
    machine.ends_with("-msvc")
}

pub fn pointer_size(machine: &str) -> u64 {
    let machine = machine.trim_end_matches("-msvc").trim_end_matches("-mingw");
    let is_narrow =
        matches!(machine, "i386" | "arm" | "armbe" | "powerpc" | "powerpcle") || machine.starts_with("elf32");
    if is_narrow { 4 } else { 8 }
}
