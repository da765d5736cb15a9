//! Bounds on what a file can make us do. `docs/limits.md` explains them to users.

use std::time::Duration;

/// A compressed section may claim this many times its stored size, plus [`INFLATE_SLACK`].
pub const INFLATE_RATIO: u64 = 64;
pub const INFLATE_SLACK: u64 = 64 << 20;

/// Bytes in one name, mangled, demangled or from DWARF.
pub const NAME_BYTES: usize = 1 << 20;

/// Time to parse one mangled name. A real one takes under a thousandth of this.
pub const DEMANGLING: Duration = Duration::from_secs(2);

/// Levels of pointers, arrays, typedefs, scopes and template arguments in one type.
pub const TYPE_DEPTH: usize = 256;

/// Entries visited to spell one type, since parameter lists can double at each level.
pub const TYPE_STEPS: usize = 100_000;

/// Levels of bases and by-value members in one class.
pub const CLASS_DEPTH: usize = 2048;

/// Base subobjects in one complete object.
pub const SUBOBJECTS: usize = 20_000;

/// Data members in one complete object.
pub const MEMBERS: usize = 1 << 20;

/// Members and bases that `--expand` shows inside one class, and how deeply it nests them.
pub const EXPANDED_MEMBERS: usize = 50_000;
pub const EXPANDED_DEPTH: usize = 32;

/// Bytes in one object or array. Sums of a few thousand such sizes, in bits, cannot overflow.
pub const OBJECT_BYTES: u64 = 1 << 48;

/// Entries in one vtable group or VTT.
pub const TABLE_ENTRIES: usize = 1 << 18;

/// Libraries followed from one binary.
pub const LIBRARIES: usize = 512;

/// Threads, unless the user asks for more.
pub const THREADS: usize = 8;

/// Stack for threads that walk classes, sized for [`CLASS_DEPTH`] in a debug build.
pub const STACK_BYTES: usize = 64 << 20;

/// Links from an inlined copy over the abstract instance and the definition to the declaration. LTO adds a few.
pub const DECLARATION_LINKS: usize = 8;

/// Other names of an export's address under which its definition is looked for.
pub const EXPORT_ALIASES: usize = 16;

/// Rival definitions of one class that `audit` compares. One with more is found by the first ones.
pub const CLASS_VARIANTS: usize = 8;
