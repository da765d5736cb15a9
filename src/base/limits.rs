//! Bounds on what a file can make us do. `docs/limits.md` explains them to users.

/// Any compressed section may claim this many times its stored size.
pub const INFLATE_RATIO: u64 = 64;

/// What all open sections together may claim beyond that. zstd packs units that repeat one header a thousandfold.
pub const INFLATED_EXCESS_BYTES: u64 = 2 << 30;

/// The symbols of MiniDebugInfo, once unpacked.
pub const MINI_DEBUG_BYTES: u64 = 256 << 20;

/// Bytes in one name, mangled, demangled or from DWARF.
pub const NAME_BYTES: usize = 1 << 20;

/// How many times its own length a name may have once demangled. Real ones reach some 60.
pub const DEMANGLED_GROWTH: usize = 1024;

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

/// Rounds in which the length of one table may narrow that of another.
pub const LENGTH_ROUNDS: usize = 4;

/// Names kept for a slot whose function the linker folded with others.
pub const SLOT_ALIASES: usize = 64;

/// Readings of its vcall and vbase offsets that are kept for a class whose primary base is not known.
pub const PREFIX_READINGS: usize = 16;

/// Classes that may or may not be PODs, whose every combination is tried to place virtual bases.
pub const DOUBTS_TRIED: usize = 8;

/// Bytes from the start of a subobject within which an empty class inside a member can collide with another.
pub const EMPTY_MEMBER_REACH: u64 = 128;

/// Members visited in the search for such classes, per subobject.
pub const EMPTY_MEMBER_STEPS: usize = 1024;

/// Up to this many members, the best order is found by trying every subset.
pub const REORDER_EXHAUSTIVE_MEMBERS: usize = 12;

/// Beyond this many, even the greedy search takes too long.
pub const REORDER_MEMBERS: usize = 4096;

/// Bases that may or may not be PODs, beyond which no order is advised.
pub const REORDER_DOUBTS: usize = 6;

/// Frames of recursion in the demangler.
pub const DEMANGLER_FRAMES: u32 = 2 * TYPE_DEPTH as u32;

/// Lists of template arguments in one name that the demangler reads twice.
pub const DEMANGLER_LOOKAHEADS: usize = 4;

/// No object's vptr lies further than this from its start.
pub const TOP_OFFSET: u64 = 1 << 30;

/// The highest code in a table of DWARF abbreviations.
pub const ABBREVIATION_CODE: usize = 1 << 18;

/// Records in one chain of symbol versions.
pub const SYMBOL_VERSIONS: usize = 4096;

/// Bases in the graph on a page. A larger one tells less than the layout's table does.
pub const GRAPH_BASES: usize = 48;

/// Symbolic links followed in one path, as in Linux.
pub const SYMBOLIC_LINKS: usize = 40;

/// Bytes in the path of a source file.
pub const PATH_BYTES: usize = 4096;

/// Bytes in a name that is offered for a mistyped one.
pub const SUGGESTED_NAME_BYTES: usize = 256;

/// How many times over the names of symbols may use their string table, in which they can overlap.
pub const NAME_OVERLAP: usize = 16;

/// Elements in a SIMD vector.
pub const VECTOR_LANES: u64 = 1 << 16;

/// Above this much debug information, an exact name is answered by its first definition, and an index is kept.
pub const LARGE_DEBUG_BYTES: usize = 32 << 20;

/// All the indexes that are kept.
pub const INDEX_FOLDER_BYTES: u64 = 1 << 30;

/// Names listed in a message.
pub const NAMES_LISTED: usize = 12;

/// Classes in memory at a time: enough to keep all cores busy, and few enough to stop soon at a closed pipe.
pub const CLASSES_AT_A_TIME: usize = 256;

/// Classes of a PDB that a listing decodes before it frees them. Each takes some 10 KB.
pub const CLASSES_PER_BATCH: usize = 2048;

/// Warnings on standard error. JSON has them all.
pub const WARNINGS_SHOWN: usize = 20;

/// The start of a file, in which its first visible character is looked for.
pub const OPENING_BYTES: usize = 4096;

/// GitHub refuses a comment of more than 65,536 characters.
pub const MARKDOWN_BYTES: usize = 60_000;

/// Types visited to list the scalars in one value. A larger one counts as changed if its type has another name.
pub const SCALAR_STEPS: usize = 100_000;

/// Runs of scalars that are recorded for a class of the standard library.
pub const STANDARD_SCALARS: usize = 16;

/// Bytes in the headers of one folder.
pub const HEADER_BYTES: usize = 256 << 20;
/// Tokens that are read to expand one macro.
pub const MACRO_STEPS: usize = 4096;
/// Characters of a constant's value or an inline function's body that are kept. A digest stands for the rest.
pub const INLINE_CHARACTERS: usize = 400;

/// One run of the preprocessor on headers, and one of the compiler: their memory and their CPU time.
pub const PREPROCESSOR_MEMORY_BYTES: u64 = 1 << 30;
pub const PREPROCESSOR_SECONDS: u64 = 20;
pub const COMPILER_MEMORY_BYTES: u64 = 4 << 30;
pub const COMPILER_SECONDS: u64 = 120;

/// How many times its CPU time such a run may take on the clock.
pub const COMPILER_PATIENCE: u64 = 5;

/// Each file that it writes, and its messages.
pub const COMPILER_OUTPUT_BYTES: u64 = 512 << 20;
pub const COMPILER_MESSAGE_BYTES: u64 = 64 << 20;

/// All runs for one side's headers: the preprocessor counts 1, the compiler 4, and a run that reaches a limit 64 more.
pub const COMPILER_WORK: usize = 1024;

/// Times that one unit is compiled again without the probes that failed.
pub const PROBE_ROUNDS: usize = 4;

/// Characters that are kept of a compiler's error.
pub const REASON_CHARS: usize = 300;

/// A `.pc` file, and each value in it.
pub const PKG_CONFIG_BYTES: usize = 64 << 10;

/// Tokens in an `extern template` declaration.
pub const DECLARATION_TOKENS: usize = 256;

/// Steps that are shown of the path from a symbol to a type.
pub const EXPOSURE_STEPS: usize = 8;

/// Names that are not found in one binary, for which a similar name is looked for.
pub const MISSES_ADVISED: usize = 20;

/// Times that lookups pass over the definitions of one template, after which all are read and named.
pub const PASSES_OVER_NAMES: usize = 256;

/// Searches for a typedef, after which all are indexed.
pub const TYPEDEF_SEARCHES: usize = 16;

/// A package may unpack to this many times its size plus [`UNPACK_SLACK`], and to [`UNPACKED_BYTES`] at most.
pub const UNPACK_RATIO: u64 = 100;
pub const UNPACK_SLACK: u64 = 256 << 20;
pub const UNPACKED_BYTES: u64 = 32 << 30;

/// Files and links in one package.
pub const PACKAGE_ENTRIES: usize = 1 << 20;

/// Memory that an xz stream may ask for. `xz -9` needs a quarter of this.
pub const XZ_KILOBYTES: u32 = 256 << 10;

/// The window that a package's zstd stream may ask for, which is the largest that `zstd --long` writes.
pub const ZSTD_WINDOW_BITS: u32 = if usize::BITS == 64 { 31 } else { 30 };

/// A package's list of checksums.
pub const MANIFEST_BYTES: u64 = 256 << 20;

/// One download from a debuginfod server, unless its variables say otherwise.
pub const DOWNLOAD_BYTES: u64 = 16 << 30;
pub const DOWNLOAD_SECONDS: u64 = 1800;

/// Bytes in a decorated name of Microsoft's ABI, whose compiler hashes a longer one.
pub const DECORATED_BYTES: usize = 4096;

/// The most that such a name may be able to grow to, going by its back-references, for it to be demangled.
pub const DECORATED_GROWTH_BYTES: f64 = (16 << 20) as f64;

/// Slots in the tables of all the bases through which one vftable is built up.
pub const SLOT_STEPS: usize = 1 << 22;

/// Bytes of one function that are decoded.
pub const FUNCTION_BYTES: usize = 256 << 10;

/// How many times over a binary's code may be decoded, where its functions overlap.
pub const CODE_OVERLAP: usize = 16;

/// Words of one function's stack whose values are followed.
pub const STACK_SLOTS: usize = 64;

/// Blocks of one function that wait their turn.
pub const PENDING_BLOCKS: usize = 2048;

/// Calls through which an object is followed.
pub const CALL_DEPTH: usize = 4;

/// Calls that are searched for the constructor of a base, and objects of one class that one function builds.
pub const CONSTRUCTOR_CALLS: usize = 16;

/// Instructions that use one vtable or call one function, whose functions are read.
pub const USES_FOLLOWED: usize = 1024;

/// Callers of one constructor that are searched for an allocation.
pub const CALLERS_FOLLOWED: usize = 32;

/// Reads, writes and calls that are visited for the members of one class.
pub const CLASS_STEPS: usize = 50_000;

/// Bases of a class without RTTI that are inferred from the order of its vptr stores.
pub const INFERRED_BASES: usize = 32;

/// Classes whose methods are searched for among the symbols, after which all symbols are indexed.
pub const METHOD_SEARCHES: usize = 32;

/// Pointers that are followed for each word of a core. A sound heap needs one or two.
pub const HEAP_STEPS_PER_WORD: u64 = 16;

/// Values that are read of one object in a process, and levels of its members.
pub const HEAP_VALUES: usize = 2000;
pub const HEAP_VALUE_DEPTH: usize = 12;

/// What is shown of one container, of one string, and of the words that point to one object.
pub const HEAP_ELEMENTS_SHOWN: u64 = 8;
pub const HEAP_TEXT_CHARACTERS: usize = 200;
pub const HEAP_REFERRERS_SHOWN: usize = 20;
