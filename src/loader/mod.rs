//! Maps files, finds their companions, and resolves data words through relocations.
//!
//! What this folder gives out is the same for every container. All that one container knows lies
//! in a folder of its own (`elf/`, `pe/`, `macho/`), and only `input.rs` calls into that.

mod companion;
mod compressed;
mod container;
mod debug;
mod debug_link;
mod elf;
mod functions;
mod image;
mod index_folder;
mod input;
mod machine;
mod macho;
mod map;
mod memory;
pub mod packages;
mod pe;
mod references;
mod search;
mod symbols;
mod tree_file;
mod zlib;

pub use compressed::{Buffer, RepackedRun, SectionData};
pub use debug::{DebugData, DebugSections};
pub use elf::{LibrarySearch, is_own_debug_file};
pub use elf::{LoadedBinary, ProcessImage, thread_local_symbols};
pub use functions::FunctionRanges;
pub use image::{Address, Image, ImageKind, Pointee, Word};
pub use index_folder::{IndexFile, IndexFolder};
pub use input::{Input, MachSlice, SplitFiles, binary_at, debug_files_of};
pub use machine::{Architecture, Machine, Platform};
pub use map::map_file;
pub use memory::{Mapping, Memory, word_at};
pub use pe::PdbFile;
pub use search::{LibraryPlace, NamedFiles, Needed, SearchPaths, real_path};
pub use symbols::{Symbol, SymbolId, SymbolKind};
pub use tree_file::{TreeFile, has_name_of_library, target_within};
pub use zlib::{BlockBoundary, Checkpoint};
