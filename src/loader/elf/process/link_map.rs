//! What the dynamic linker's list of binaries adds to their headers: paths, and the numbers of thread-local blocks.

use super::core_file::path_of;
use super::modules::{LoadedBinary, TlsImage};
use crate::loader::{Memory, word_at};

const DT_DEBUG: u64 = 21;
/// Offsets in `struct r_debug` and in the public start of `struct link_map`, from `<link.h>`.
const FIRST_ENTRY_AT: u64 = 8;
const NAME_AT: u64 = 8;
const DYNAMIC_AT: u64 = 16;
const NEXT_AT: u64 = 24;
/// glibc's whole `struct link_map` is shorter than this.
const ENTRY_BYTES: u64 = 2048;
const PATH_BYTES: u64 = 4096;

pub fn complete(memory: &Memory, binaries: &mut [LoadedBinary]) {
    let Some(first) = binaries.iter().find_map(|binary| first_entry(memory, binary.dynamic?)) else {
        // A static program has no list, and its block is the first.
        if let [program] = binaries {
            program.tls_number = Some(1);
        }
        return;
    };
    // Entries without a file, as the vDSO's, are few. The bound ends a circular list.
    let entries = std::iter::successors(Some(first), |entry| memory.field(*entry, NEXT_AT).filter(|next| *next != 0));
    for entry in entries.take(2 * binaries.len() + 8) {
        let Some(dynamic) = memory.field(entry, DYNAMIC_AT) else { break };
        let after = binaries.partition_point(|binary| binary.range.start <= dynamic);
        let Some(binary) = binaries[..after].last_mut().filter(|binary| binary.dynamic == Some(dynamic)) else {
            continue;
        };
        binary.tls_number = binary.tls_image.and_then(|image| tls_number(memory, entry, image));
        if binary.path.is_none() {
            binary.path = name(memory, entry).map(path_of);
        }
    }
}

/// The dynamic linker puts the address of its `r_debug` into the program's dynamic section.
fn first_entry(memory: &Memory, dynamic: u64) -> Option<u64> {
    let tags = memory.bytes_from(dynamic).chunks_exact(16).map_while(|pair| word_at(pair, 0).zip(word_at(pair, 8)));
    let (_, debug) = tags.take_while(|(tag, _)| *tag != 0).find(|(tag, _)| *tag == DT_DEBUG)?;
    memory.field(debug, FIRST_ENTRY_AT)
}

fn name(memory: &Memory, entry: u64) -> Option<&[u8]> {
    let start = memory.field(entry, NAME_AT)?;
    let bytes = memory.bytes_in(start..start.saturating_add(PATH_BYTES));
    Some(&bytes[..memchr::memchr(0, bytes)?]).filter(|name| !name.is_empty())
}

/// `l_tls_modid` moves between releases, but stays six words behind `l_tls_initimage`, whose value we know.
fn tls_number(memory: &Memory, entry: u64, image: TlsImage) -> Option<u64> {
    let words: Vec<_> = memory.words(entry..entry + ENTRY_BYTES).map(|(_, word)| word).collect();
    let fields = words.windows(7).find(|fields| fields[..3] == [image.address, image.stored_size, image.size])?;
    Some(fields[6])
}
