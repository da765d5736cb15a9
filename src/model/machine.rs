//! What differs between machines: words, byte order and the alignment of scalars.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::Abi;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Architecture {
    X86_64,
    I386,
    Aarch64,
    Arm,
    Riscv64,
    PowerPc,
    PowerPc64,
    S390x,
    /// One whose relocations we cannot read, by its container's name and number for it.
    Unsupported {
        container: &'static str,
        number: u16,
        is_usually_big_endian: bool,
    },
}

const AVR: Architecture = Architecture::Unsupported { container: "elf", number: 83, is_usually_big_endian: false };
const MSP430: Architecture = Architecture::Unsupported { container: "elf", number: 105, is_usually_big_endian: false };

impl Architecture {
    const SUPPORTED: [Self; 8] = [
        Self::X86_64,
        Self::I386,
        Self::Aarch64,
        Self::Arm,
        Self::Riscv64,
        Self::PowerPc,
        Self::PowerPc64,
        Self::S390x,
    ];

    fn is_usually_big_endian(self) -> bool {
        match self {
            Self::X86_64 | Self::I386 | Self::Aarch64 | Self::Arm | Self::Riscv64 => false,
            Self::PowerPc | Self::PowerPc64 | Self::S390x => true,
            Self::Unsupported { is_usually_big_endian, .. } => is_usually_big_endian,
        }
    }
}

/// Whose rules a binary follows, beyond those of its processor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Platform {
    /// Every system that uses ELF.
    SystemV,
    /// Windows, with Microsoft's C++ ABI.
    Msvc,
    /// Windows, with the Itanium C++ ABI.
    MinGw,
    /// macOS and its kin.
    Apple,
}

impl Platform {
    const ALL: [Self; 4] = [Self::SystemV, Self::Msvc, Self::MinGw, Self::Apple];

    pub fn abi(self) -> Abi {
        if self == Self::Msvc { Abi::Msvc } else { Abi::Itanium }
    }

    /// Its linker gives unrelated functions with the same code one address, unless told otherwise.
    pub fn folds_functions(self) -> bool {
        self == Self::Msvc
    }

    /// Its linker exports the copies of inline functions, and does not mark them as weak.
    pub fn exports_inline_code_unmarked(self) -> bool {
        self == Self::MinGw
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::Msvc | Self::MinGw)
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::SystemV => "",
            Self::Msvc => "-msvc",
            Self::MinGw => "-mingw",
            Self::Apple => "-apple",
        }
    }
}

/// It is stored as its name.
#[derive(Debug, Clone, Copy, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Machine {
    pub architecture: Architecture,
    /// The size of an address in its files. See [`Self::pointer_size`].
    pub word: u64,
    pub big_endian: bool,
    pub platform: Platform,
}

impl Machine {
    /// A name that differs whenever the ABI does.
    pub fn name(&self) -> String {
        let order = match (self.big_endian, self.architecture.is_usually_big_endian()) {
            (true, false) => "be",
            (false, true) => "le",
            _ => "",
        };
        let name = match self.architecture {
            Architecture::X86_64 => "x86-64",
            Architecture::I386 => "i386",
            Architecture::Aarch64 => "aarch64",
            Architecture::Arm => "arm",
            Architecture::Riscv64 => "riscv64",
            Architecture::PowerPc => "powerpc",
            Architecture::PowerPc64 => "powerpc64",
            Architecture::S390x => "s390x",
            Architecture::Unsupported { container, number, .. } => {
                return format!("{container}{}{order}-machine-{number}", self.word * 8);
            }
        };
        format!("{name}{order}{}", self.platform.suffix())
    }

    /// All that a stored machine keeps: the parts of a supported one, and only the name of any other.
    fn identity(&self) -> Result<(Architecture, bool, Platform), String> {
        if self.is_supported() { Ok((self.architecture, self.big_endian, self.platform)) } else { Err(self.name()) }
    }

    /// One that has this name.
    fn named(name: &str) -> Option<Self> {
        let supported = Architecture::SUPPORTED.map(|architecture| {
            let is_narrow = matches!(architecture, Architecture::I386 | Architecture::Arm | Architecture::PowerPc);
            (architecture, if is_narrow { 4 } else { 8 })
        });
        let number = name.rsplit('-').next().and_then(|number| number.parse().ok());
        let unsupported = number.into_iter().flat_map(|number| {
            ["elf", "pe", "macho"].into_iter().flat_map(move |container| {
                let of_order =
                    |is_usually_big_endian| Architecture::Unsupported { container, number, is_usually_big_endian };
                [(of_order(false), 4), (of_order(false), 8), (of_order(true), 4), (of_order(true), 8)]
            })
        });
        let mut all = supported.into_iter().chain(unsupported).flat_map(|(architecture, word)| {
            Platform::ALL.into_iter().flat_map(move |platform| {
                [false, true].map(|big_endian| Self { architecture, word, big_endian, platform })
            })
        });
        all.find(|machine| machine.name() == name)
    }

    /// Whether we can read its relocations, and so its vtables.
    pub fn is_supported(&self) -> bool {
        !matches!(self.architecture, Architecture::Unsupported { .. })
    }

    /// A 16-bit machine has 32-bit files, and clang's DWARF does not state how wide its pointers are.
    pub fn pointer_size(&self) -> u64 {
        if matches!(self.architecture, MSP430 | AVR) { 2 } else { self.word }
    }

    /// The alignment of a scalar as a member: outside Windows, i386 puts a `double` at any multiple of 4.
    pub fn scalar_align(&self, size: u64) -> u64 {
        use Architecture::*;
        let greatest = match self.architecture {
            // Its one 16-byte scalar is `__float128`.
            I386 if size == 16 => 16,
            I386 if self.platform.is_windows() => 8,
            I386 => 4,
            Arm | S390x => 8,
            X86_64 | Aarch64 | Riscv64 | PowerPc | PowerPc64 => 16,
            AVR => 1,
            MSP430 => 2,
            Unsupported { .. } => 2 * self.word,
        };
        natural_align(size).min(greatest)
    }

    /// A `_BitInt` of more than 64 bits is an array of 64-bit chunks, but on AArch64 one of 128-bit chunks.
    pub fn bit_precise_align(&self) -> u64 {
        self.scalar_align(if self.architecture == Architecture::Aarch64 { 16 } else { 8 })
    }

    pub fn vector_align(&self, size: u64) -> u64 {
        use Architecture::*;
        let greatest = match self.architecture {
            Arm | S390x => 8,
            Aarch64 | Unsupported { .. } => 16,
            X86_64 | I386 | Riscv64 | PowerPc | PowerPc64 => size,
        };
        natural_align(size).min(greatest.max(1))
    }

    /// A function pointer without the bit by which ARM marks Thumb code.
    pub fn code_address(&self, pointer: u64) -> u64 {
        if self.architecture == Architecture::Arm { pointer & !1 } else { pointer }
    }

    /// Reads a signed integer of up to eight bytes.
    pub fn read(&self, bytes: &[u8]) -> i64 {
        let mut bytes = bytes;
        let len = bytes.len();
        if self.big_endian { bytes::Buf::get_int(&mut bytes, len) } else { bytes::Buf::get_int_le(&mut bytes, len) }
    }

    pub fn write(&self, mut bytes: &mut [u8], value: i64) {
        let len = bytes.len();
        if self.big_endian {
            bytes::BufMut::put_int(&mut bytes, value, len);
        } else {
            bytes::BufMut::put_int_le(&mut bytes, value, len);
        }
    }

    /// Wraps a sum to the machine's addresses.
    pub fn wrap(&self, value: i64) -> u64 {
        if self.word == 8 { value as u64 } else { u64::from(value as u32) }
    }
}

impl PartialEq for Machine {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Hash for Machine {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Ord for Machine {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for Machine {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self { architecture: Architecture::X86_64, word: 8, big_endian: false, platform: Platform::SystemV }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name())
    }
}

impl From<Machine> for String {
    fn from(machine: Machine) -> Self {
        machine.name()
    }
}

impl TryFrom<String> for Machine {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or_else(|| format!("unknown machine `{name}`"))
    }
}

fn natural_align(size: u64) -> u64 {
    1 << size.max(1).trailing_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;

    const I386: Machine =
        Machine { architecture: Architecture::I386, word: 4, big_endian: false, platform: Platform::SystemV };
    const ARM: Machine = Machine { architecture: Architecture::Arm, ..I386 };
    const X86_64: Machine = Machine { architecture: Architecture::X86_64, word: 8, ..I386 };

    #[test]
    fn scalars_align_as_each_psabi_says() {
        // `short`, `double`, i386's `long double`, `__float128`.
        assert_eq!([2, 8, 12, 16].map(|size| I386.scalar_align(size)), [2, 4, 4, 16]);
        assert_eq!(Machine { platform: Platform::Msvc, ..I386 }.scalar_align(8), 8);
        assert_eq!(ARM.scalar_align(8), 8);
        assert_eq!(X86_64.scalar_align(16), 16);
    }

    #[test]
    fn a_stored_name_gives_the_machine_back() {
        let of = |name| Machine::named(name).map(|machine| (machine.word, machine.big_endian, machine.platform));
        assert_eq!(of("i386-msvc"), Some((4, false, Platform::Msvc)));
        assert_eq!(of("aarch64be"), Some((8, true, Platform::SystemV)));
        assert_eq!(of("powerpc64le"), Some((8, false, Platform::SystemV)));
        assert_eq!(of("elf32be-machine-8"), Some((4, true, Platform::SystemV)));
        assert_eq!(of("vax"), None);
    }

    #[test]
    fn arm_caps_the_alignment_of_vectors() {
        assert_eq!(ARM.vector_align(16), 8);
        assert_eq!(X86_64.vector_align(32), 32);
    }

    #[test]
    fn words_are_signed_and_addresses_wrap() {
        assert_eq!(I386.read(&[0xf8, 0xff, 0xff, 0xff]), -8);
        assert_eq!(Machine { big_endian: true, ..ARM }.read(&[0, 0, 1, 2]), 0x102);
        assert_eq!(I386.wrap(-8), 0xffff_fff8);
    }
}
