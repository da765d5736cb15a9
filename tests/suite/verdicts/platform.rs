//! What a library is written in and built for.

use crate::support::Compiler;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X86_64,
    I386,
    Aarch64,
}

impl Processor {
    pub fn word_size(self) -> u32 {
        if self == Self::I386 { 4 } else { 8 }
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
    pub processor: Processor,
    pub dialect: Dialect,
}

impl Platform {
    pub fn is_cxx(self) -> bool {
        self.dialect == Dialect::Cxx
    }
}
