//! Which rules for calls a machine has.

use crate::model::machine::{Architecture, Machine, Platform};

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
    pub fn of(machine: &Machine) -> Option<Self> {
        match (machine.architecture, machine.platform) {
            (Architecture::X86_64, Platform::MinGw) => Some(Self::Windows64),
            (Architecture::X86_64, Platform::Msvc) => Some(Self::Microsoft64),
            (Architecture::X86_64, Platform::SystemV | Platform::Apple) => Some(Self::X86_64),
            (Architecture::I386, Platform::SystemV) => Some(Self::I386),
            (Architecture::Aarch64, Platform::SystemV) => Some(Self::AArch64),
            (Architecture::Aarch64, Platform::Apple) => Some(Self::AppleArm64),
            _ => None,
        }
    }
}

pub fn is_microsofts(machine: &Machine) -> bool {
    machine.platform == Platform::Msvc
}
