//! The size of a class that only `make_shared` allocates: that of its control block, less the counts.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::abi::seam::{TableId, Trace};
use crate::classes::{Catalog, Found};
use crate::code::{ClassCode, Code};
use crate::model::{CodeSize, SizeSource};
use crate::names;

/// A template of a standard library, with the words and the further bytes before the object that it holds.
const CONTROL_BLOCKS: [(&str, u64, u64); 3] =
    [("_Sp_counted_ptr_inplace", 1, 8), ("__shared_ptr_emplace", 3, 0), ("_Ref_count_obj2", 1, 8)];

/// By the name of the class that each holds: its table, and the offset of that object.
#[derive(Default)]
pub struct ControlBlocks(OnceLock<FxHashMap<String, (TableId, u64)>>);

impl Catalog {
    fn find_control_blocks(&self, word: u64) -> FxHashMap<String, (TableId, u64)> {
        let mut by_class = FxHashMap::default();
        for (stem, words, bytes) in CONTROL_BLOCKS {
            for traced in self.program.abi().traced(Some(stem), None) {
                let arguments = names::arguments(names::unqualified(&traced.name));
                // Another allocator may have state, which lies before the object.
                let is_plain =
                    arguments.get(1).is_none_or(|it| it.starts_with("std::") && names::stem(it) == "allocator");
                if let (Trace::Table(table), Some(class), true) = (traced.trace, arguments.first(), is_plain) {
                    by_class.insert((*class).to_owned(), (table, words * word + bytes));
                }
            }
        }
        by_class
    }

    /// It is too large for a class whose alignment puts it further into the block.
    pub(super) fn size_when_shared(&self, found: &Found, code: Code) -> Option<CodeSize> {
        // Classes in the anonymous namespaces of two units have the same name, and a plain one may end within a word.
        found.table.filter(|_| !names::is_internal(&found.class.name))?;
        let all = self.control_blocks.0.get_or_init(|| self.find_control_blocks(found.class.word));
        let (table, offset) = *all.get(&*found.class.name)?;
        let block = ClassCode::new(code, &self.outline_of_table(table)?).size()?;
        let bytes = block.bytes.checked_sub(offset).filter(|bytes| *bytes > 0)?;
        Some(CodeSize { bytes, source: SizeSource::Inferred, ..block })
    }
}
