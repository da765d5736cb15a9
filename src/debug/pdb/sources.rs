//! Where each class and enum is defined.

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::Pdb;
use super::records::{Cursor, RecordStream, TypeIndex};
use super::streams::{self, ID_STREAM, PdbModules};
use crate::base::error::Parsed;
use crate::model::Source;

const LF_UDT_SRC_LINE: u16 = 0x1606;
/// What a linker makes of the former: its file is in the table of names, and it tells the module.
const LF_UDT_MOD_SRC_LINE: u16 = 0x1607;

const NAMES_HEADER_BYTES: usize = 12;

#[derive(Default)]
pub struct SourceIndex {
    ids: RecordStream,
    names: Bytes,
    /// The id that tells the line of each definition.
    by_type: FxHashMap<TypeIndex, TypeIndex>,
}

impl Pdb {
    fn read_sources(&self) -> Parsed<SourceIndex> {
        let (ids, mut by_type) = (RecordStream::new(streams::stream(&self.file, ID_STREAM)?)?, FxHashMap::default());
        for id in ids.indices() {
            if let (LF_UDT_SRC_LINE | LF_UDT_MOD_SRC_LINE, mut record) = ids.raw(id)? {
                by_type.entry(record.index()?).or_insert(id);
            }
        }
        let names = self.file.open()?.named_stream(b"/names").map(|names| Bytes::copy_from_slice(&names));
        Ok(SourceIndex { ids, names: names.unwrap_or_default(), by_type })
    }

    /// The kind of the id for a definition, and its contents behind the type.
    fn line_record(&self, definition: TypeIndex) -> Option<(&SourceIndex, u16, Cursor<'_>)> {
        let sources = self.sources.get_or_init(|| self.or_warn("source lines", self.read_sources()));
        let (kind, mut record) = sources.ids.raw(*sources.by_type.get(&definition)?).ok()?;
        Some((sources, kind, *record.skip(4).ok()?))
    }

    /// The path has forward slashes, as on the other platforms.
    pub(super) fn source(&self, definition: TypeIndex) -> Option<Source> {
        let (sources, kind, mut record) = self.line_record(definition)?;
        let (file, line) = (record.u32().ok()?, record.u32().ok()?);
        let name = match kind {
            LF_UDT_SRC_LINE => sources.ids.raw(TypeIndex(file)).ok()?.1.skip(4).ok()?.name(),
            _ => Cursor(&sources.names).skip(NAMES_HEADER_BYTES + file as usize).ok()?.name(),
        };
        let is_path = (1..=crate::base::limits::PATH_BYTES).contains(&name.0.len());
        is_path.then(|| Source { file: name.text().replace('\\', "/"), line: line.into() })
    }

    pub(super) fn modules(&self) -> &PdbModules {
        self.modules.get_or_init(|| self.or_warn("modules", streams::visit_modules(&self.file, &mut |_, _| Ok(()))))
    }

    /// The object that first brought a definition, where the linker noted it.
    pub(super) fn module_of(&self, definition: TypeIndex) -> Option<&str> {
        let (_, LF_UDT_MOD_SRC_LINE, mut record) = self.line_record(definition)? else { return None };
        let number = usize::from(record.skip(8).ok()?.u16().ok()?).checked_sub(1)?;
        self.modules().names.get(number).map(String::as_str)
    }
}
