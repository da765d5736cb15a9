//! Runs over the entries that tell the scan nothing, which are nine in ten, with no branch on their kind.

use crate::debug::dwarf::unit::Offset;

/// The codes that take one byte. Compilers give them to the commonest entries.
const SHORT_CODES: usize = 128;
/// Deeper entries are left to the scan.
const DEEPEST: usize = 63;

/// How to pass an entry of fixed size.
#[derive(Clone, Copy, Default)]
pub struct Stride {
    /// With its code. 0 for an entry that the scan has to read.
    pub len: u8,
    pub depth_change: i8,
    pub is_function: bool,
}

/// For each first byte of an entry.
pub struct Strides([Stride; 256]);

impl Default for Strides {
    fn default() -> Self {
        let mut strides = [Stride::default(); 256];
        strides[0] = Stride { len: 1, depth_change: -1, is_function: false };
        Self(strides)
    }
}

/// A place between two entries of a unit.
pub struct WalkPosition {
    pub at: usize,
    pub depth: usize,
    /// For each depth, the function that the last run entered it through. No entry starts at 0, which stands for none.
    functions: [Offset; DEEPEST + 2],
    /// The least depth of that run.
    shallowest: usize,
}

impl Strides {
    pub fn set(&mut self, code: usize, stride: Stride) {
        if code < SHORT_CODES {
            self.0[code] = stride;
        }
    }
}

impl WalkPosition {
    pub fn at_root(root: Offset) -> Self {
        Self { at: root as usize, depth: 0, functions: [0; DEEPEST + 2], shallowest: 0 }
    }

    /// Stops before an entry that has no stride, or before the end of the children at depth `floor`.
    #[inline(always)]
    pub fn run(&mut self, strides: &Strides, bytes: &[u8], floor: usize) {
        let (mut at, mut depth, mut shallowest) = (self.at, self.depth, self.depth);
        while let Some(code) = bytes.get(at) {
            let stride = strides.0[usize::from(*code)];
            let next_depth = depth.wrapping_add_signed(stride.depth_change.into());
            if stride.len == 0 || next_depth < floor || !(1..=DEEPEST).contains(&depth) {
                break;
            }
            self.functions[depth + 1] = at as Offset * Offset::from(stride.is_function);
            (at, depth, shallowest) = (at + usize::from(stride.len), next_depth, shallowest.min(next_depth));
        }
        (self.at, self.depth, self.shallowest) = (at, depth, shallowest);
    }

    /// The functions that the last run entered and did not leave, outermost first: each with the depth of its children.
    #[inline(always)]
    pub fn entered_functions(&self) -> impl Iterator<Item = (Offset, usize)> {
        (self.shallowest + 1..self.depth + 1)
            .map(|depth| (self.functions[depth], depth))
            .filter(|(start, _)| *start != 0)
    }
}
