//! What a library is written in and built for.

use crate::support::Compiler;

/// On Linux, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    X86_64,
    I386,
    Aarch64,
    /// Under Microsoft's ABI.
    WindowsX64,
}

impl Target {
    pub fn word_size(self) -> u32 {
        if self == Self::I386 { 4 } else { 8 }
    }

    pub fn long_size(self) -> u32 {
        if self == Self::WindowsX64 { 4 } else { self.word_size() }
    }

    pub fn library_name(self) -> &'static str {
        if self == Self::WindowsX64 { "l.dll" } else { "libl.so" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    C,
    Cxx,
}

#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub compiler: Compiler,
    pub target: Target,
    pub dialect: Dialect,
}

impl Platform {
    /// Only ELF has visibility, symbol versions, ifuncs and exported thread-local variables.
    pub fn is_elf(self) -> bool {
        self.target != Target::WindowsX64
    }

    pub fn is_cxx(self) -> bool {
        self.dialect == Dialect::Cxx
    }
}
