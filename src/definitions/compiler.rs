//! The compiler of a unit, as far as its layout rules differ.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Compiler {
    #[default]
    Gcc,
    /// g++ in C++20 or later.
    GccWithoutAggregateConstructors,
    GccForC,
    Clang,
}

impl Compiler {
    /// From `DW_AT_producer`, such as `GNU C++17 12.2.0 -g`.
    pub fn from_producer(producer: &str) -> Self {
        match (producer.strip_prefix("GNU C++"), producer.starts_with("GNU C")) {
            (Some(dialect), _) if dialect.starts_with(['2', '3']) => Self::GccWithoutAggregateConstructors,
            (None, true) => Self::GccForC,
            (None, false) if producer.contains("clang") => Self::Clang,
            _ => Self::Gcc,
        }
    }

    pub fn is_clang(self) -> bool {
        self == Self::Clang
    }

    pub fn is_c(self) -> bool {
        self == Self::GccForC
    }

    /// Whether even a defaulted or deleted constructor ends a class's being a POD.
    pub fn counts_declared_constructors(self) -> bool {
        self == Self::GccWithoutAggregateConstructors
    }
}
