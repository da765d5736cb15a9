//! The platform, as far as its rules for the layout of a class differ.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Itanium,
    /// With Microsoft's bitfields, which take whole units of their type.
    MinGw,
    /// A class keeps its tail padding if it is a POD in C++11's meaning.
    AppleArm64,
    Microsoft,
}

impl Dialect {
    pub fn has_whole_bitfield_units(self) -> bool {
        matches!(self, Self::MinGw | Self::Microsoft)
    }
}
