//! The compiler of a unit, as far as its layout rules differ.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Compiler {
    #[default]
    Gcc,
    /// g++ up to 15 in C++20 or later.
    GccWithoutAggregateConstructors,
    GccForC,
    Clang,
    Rustc,
    /// Microsoft's, or one that a PDB does not tell from it.
    Cl,
}

impl Compiler {
    /// From `DW_AT_producer`, such as `GNU C++17 12.2.0 -g`.
    pub fn from_producer(producer: &str) -> Self {
        // It calls itself `clang LLVM (rustc version 1.95.0 ..)`.
        if producer.contains("rustc version") {
            return Self::Rustc;
        }
        match (producer.strip_prefix("GNU C++"), producer.starts_with("GNU C")) {
            (Some(dialect), _) if dialect.starts_with(['2', '3']) && !has_abi_21(dialect) => {
                Self::GccWithoutAggregateConstructors
            }
            (None, true) => Self::GccForC,
            (None, false) if producer.contains("clang") => Self::Clang,
            _ => Self::Gcc,
        }
    }

    pub fn is_clang(self) -> bool {
        self == Self::Clang
    }

    /// The flag that makes it define every class that a unit uses.
    pub fn flag_for_whole_classes(self) -> &'static str {
        match self {
            Self::Clang => "-fstandalone-debug",
            Self::Cl => "/Zi, or under clang with -fstandalone-debug",
            _ => "-femit-class-debug-always",
        }
    }

    pub fn is_c(self) -> bool {
        self == Self::GccForC
    }

    /// Whether even a defaulted or deleted constructor ends a class's being a POD.
    pub fn counts_declared_constructors(self) -> bool {
        self == Self::GccWithoutAggregateConstructors
    }
}

/// Version 21 of g++'s ABI, the default since g++ 16, lays out C++20 as it does C++17.
fn has_abi_21(dialect_and_flags: &str) -> bool {
    let number = |text: &str| text.split('.').next()?.parse::<u32>().ok();
    let mut words = dialect_and_flags.split(' ');
    let is_new = words.nth(1).and_then(number).is_some_and(|major| major >= 16);
    let asked = words.filter_map(|flag| number(flag.strip_prefix("-fabi-version=")?)).next_back();
    is_new && asked.is_none_or(|version| version == 0 || version >= 21)
}
