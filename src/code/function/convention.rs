//! Where each calling convention has the arguments, the result and the stack pointer.

use crate::code::decode::{InstructionSet, Reg};
use crate::loader::Platform;

/// How many arguments of a call are followed.
pub const ARGUMENTS: usize = 4;

#[derive(Clone, Copy)]
pub enum ArgumentPlace {
    In(Reg),
    /// In that word of the stack, counted from the first argument there.
    OnStack(u8),
}

pub struct Convention {
    /// Those of a method, so `this` comes first.
    pub arguments: [ArgumentPlace; ARGUMENTS],
    /// Where among them the arguments of a plain function start.
    pub first_plain_argument: usize,
    pub stack: Reg,
    /// The registers that a result can come back in. A pointer comes in the first.
    pub results: &'static [Reg],
    /// A method that returns a class by value gets the place for that before `this`.
    pub has_result_before_this: bool,
    /// Constructors return `this`, and callers go on with that.
    pub structors_return_this: bool,
    /// A callee may pop its arguments.
    pub callee_pops: bool,
}

const fn general(number: u8) -> ArgumentPlace {
    ArgumentPlace::In(Reg::general(number))
}

const SYSTEM_V_X86_64: Convention = Convention {
    // rdi, rsi, rdx, rcx.
    arguments: [general(7), general(6), general(2), general(1)],
    first_plain_argument: 0,
    stack: Reg::general(4),
    results: &[Reg::general(0), Reg::general(2), Reg::lanes(0)[0], Reg::lanes(0)[1], Reg::lanes(1)[0]],
    has_result_before_this: true,
    structors_return_this: false,
    callee_pops: false,
};

/// rcx, rdx, r8, r9.
const MINGW_X86_64: Convention =
    Convention { arguments: [general(1), general(2), general(8), general(9)], ..SYSTEM_V_X86_64 };

const MSVC_X86_64: Convention =
    Convention { has_result_before_this: false, structors_return_this: true, ..MINGW_X86_64 };

const SYSTEM_V_I386: Convention = Convention {
    arguments: [
        ArgumentPlace::OnStack(0),
        ArgumentPlace::OnStack(1),
        ArgumentPlace::OnStack(2),
        ArgumentPlace::OnStack(3),
    ],
    ..SYSTEM_V_X86_64
};

/// `thiscall` has `this` in ecx.
const MINGW_I386: Convention = Convention {
    arguments: [general(1), ArgumentPlace::OnStack(0), ArgumentPlace::OnStack(1), ArgumentPlace::OnStack(2)],
    first_plain_argument: 1,
    callee_pops: true,
    ..SYSTEM_V_X86_64
};

const MSVC_I386: Convention = Convention { has_result_before_this: false, structors_return_this: true, ..MINGW_I386 };

const SYSTEM_V_AARCH64: Convention = Convention {
    arguments: [general(0), general(1), general(2), general(3)],
    stack: Reg::general(31),
    results: &[Reg::general(0), Reg::general(1), Reg::lanes(0)[0], Reg::lanes(0)[1], Reg::lanes(1)[0]],
    has_result_before_this: false,
    ..SYSTEM_V_X86_64
};

const APPLE_AND_MSVC_AARCH64: Convention = Convention { structors_return_this: true, ..SYSTEM_V_AARCH64 };

impl Convention {
    pub fn of(set: InstructionSet, platform: Platform) -> &'static Self {
        match (set, platform) {
            (InstructionSet::X86_64, Platform::Msvc) => &MSVC_X86_64,
            (InstructionSet::X86_64, Platform::MinGw) => &MINGW_X86_64,
            (InstructionSet::X86_64, _) => &SYSTEM_V_X86_64,
            (InstructionSet::I386, Platform::Msvc) => &MSVC_I386,
            (InstructionSet::I386, Platform::MinGw) => &MINGW_I386,
            (InstructionSet::I386, _) => &SYSTEM_V_I386,
            (InstructionSet::Aarch64, Platform::Apple | Platform::Msvc) => &APPLE_AND_MSVC_AARCH64,
            (InstructionSet::Aarch64, _) => &SYSTEM_V_AARCH64,
        }
    }
}
