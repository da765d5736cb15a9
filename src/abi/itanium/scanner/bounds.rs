//! Where a table ends whose symbol has no size, as in PE and Mach-O: before the next symbol, or earlier.
//!
//! Between the two may lie padding, and in a file that names only its exports, other objects.

use super::{Group, TypeinfoRef};
use crate::base::limits;
use crate::loader::{Image, SymbolKind, Word};
use crate::symbols::itanium::NameKind;

/// The least alignment that can leave a word of padding.
const PADDED_ALIGNMENT: u64 = 8;

impl Group {
    /// Cuts a group that reaches to the next symbol back to the words that can be its own.
    pub(super) fn trimmed(self, image: &Image, name: &str) -> Self {
        let word = image.machine.word;
        let count = (self.size / word).min(limits::TABLE_ENTRIES as u64 + 1);
        let words = (0..count).map(|index| image.word(self.start.plus((index * word) as i64)));
        let own = match NameKind::of(name) {
            NameKind::Vtable | NameKind::ConstructionVtable => {
                vtable_length(words.map(|word| WordKind::of(image, word)), NamedTable::of(image))
            }
            NameKind::Vtt => words.take_while(|entry| leads_to_address_point(image, *entry)).count(),
            _ => return self,
        };
        Self { size: own as u64 * word, ..self }
    }

    /// Whether zeros at its end may be padding before the next object, and not null slots.
    pub fn may_end_in_padding(&self, image: &Image) -> bool {
        let is_aligned = self.end().0.is_multiple_of(PADDED_ALIGNMENT.max(2 * image.machine.word));
        self.symbol.is_some() && !image.has_sizes() && (is_aligned || !image.has_symtab)
    }
}

fn leads_to_address_point(image: &Image, entry: Word) -> bool {
    let before = entry
        .address()
        .filter(|to| !image.is_only_code(*to))
        .map(|to| image.word(to.plus(-(image.machine.word as i64))));
    before.is_some_and(|word| {
        word == Word::Int(0) || word.target().is_some_and(|target| TypeinfoRef::of(image, target).is_some())
    })
}

/// What a word may be in a vtable.
#[derive(Debug, Clone, PartialEq, Eq)]
enum WordKind {
    Zero,
    Number,
    Typeinfo(TypeinfoRef),
    Function,
    /// A pointer to other data, which no vtable holds.
    Foreign,
    /// A relocation that we cannot follow fills it.
    Unread,
}

impl WordKind {
    fn of(image: &Image, word: Word) -> Self {
        let Some(target) = word.target() else {
            return match word.int() {
                Some(0) => Self::Zero,
                Some(_) => Self::Number,
                None => Self::Unread,
            };
        };
        if let Some(typeinfo) = TypeinfoRef::of(image, target) {
            return Self::Typeinfo(typeinfo);
        }
        let is_import =
            target.symbol.is_some_and(|(id, addend)| addend == 0 && image.symbol(id).kind != SymbolKind::Data);
        if target.address.map_or(is_import, |at| image.is_code(at)) { Self::Function } else { Self::Foreign }
    }

    fn is_number(&self) -> bool {
        matches!(self, Self::Zero | Self::Number)
    }
}

/// Which objects of a file have a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NamedTable {
    All,
    /// So other objects may lie before the next symbol.
    OnlyExports,
}

impl NamedTable {
    fn of(image: &Image) -> Self {
        if image.has_symtab { Self::All } else { Self::OnlyExports }
    }
}

/// The words of a group so far.
#[derive(Default)]
struct GroupSoFar {
    words: Vec<WordKind>,
    /// The one before its first function. A group built with `-fno-rtti` has none.
    typeinfo: Option<TypeinfoRef>,
    has_functions: bool,
}

impl GroupSoFar {
    /// If a word shows that another object has begun: how many of the words before it are that object's.
    fn words_of_next_object(&self, word: &WordKind, named: NamedTable) -> Option<usize> {
        let is_first_table = self.typeinfo.is_none() && !self.has_functions;
        match word {
            WordKind::Foreign => Some(0),
            // Another group starts with the top offset before its typeinfo.
            WordKind::Typeinfo(found) if !is_first_table && !self.starts_secondary_table(found) => Some(1),
            WordKind::Function if named == NamedTable::OnlyExports && self.ends_in_header_without_rtti() => Some(2),
            _ => None,
        }
    }

    /// Such a table repeats the typeinfo, after a top offset that is not zero.
    fn starts_secondary_table(&self, typeinfo: &TypeinfoRef) -> bool {
        self.typeinfo.as_ref() == Some(typeinfo) && self.words.last() != Some(&WordKind::Zero)
    }

    /// Without RTTI a group starts with two zeros: its top offset and its null typeinfo.
    fn ends_in_header_without_rtti(&self) -> bool {
        self.has_functions && self.typeinfo.is_none() && self.words.ends_with(&[WordKind::Zero, WordKind::Zero])
    }

    fn push(&mut self, word: WordKind) {
        match &word {
            WordKind::Typeinfo(found) => self.typeinfo = Some(found.clone()),
            WordKind::Function => self.has_functions = true,
            _ => {}
        }
        self.words.push(word);
    }

    /// Up to its last pointer, and on through the zeros behind that, which may be null slots.
    fn length_without_trailing_numbers(&self) -> usize {
        let pointers_end = self.words.iter().rposition(|word| !word.is_number()).map_or(0, |last| last + 1);
        pointers_end + self.words[pointers_end..].iter().take_while(|word| **word == WordKind::Zero).count()
    }
}

/// How many of the words from a vtable's symbol to the next symbol are its own.
fn vtable_length(words: impl IntoIterator<Item = WordKind>, named: NamedTable) -> usize {
    let mut group = GroupSoFar::default();
    for word in words {
        if let Some(foreign) = group.words_of_next_object(&word, named) {
            group.words.truncate(group.words.len().saturating_sub(foreign));
            break;
        }
        group.push(word);
    }
    // Without typeinfo the last table may consist of numbers alone.
    match group.typeinfo.is_none() && named == NamedTable::All {
        true => group.words.len(),
        false => group.length_without_trailing_numbers(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `own` and `after` have a letter for each word: `0`, `n` for a number, `f` for a function, `d` for a pointer to
    /// data, and a capital for the typeinfo of a class.
    #[track_caller]
    fn assert_ends(own: &str, after: &str, named: NamedTable) {
        let kind = |letter| match letter {
            '0' => WordKind::Zero,
            'n' => WordKind::Number,
            'f' => WordKind::Function,
            'd' => WordKind::Foreign,
            class => WordKind::Typeinfo(TypeinfoRef::Imported(format!("1{class}"))),
        };
        assert_eq!(vtable_length(own.chars().chain(after.chars()).map(kind), named), own.len());
    }

    #[test]
    fn a_group_keeps_its_secondary_tables_and_null_slots() {
        assert_ends("n0AffnnAf00", "", NamedTable::All);
    }

    #[test]
    fn other_data_ends_a_group() {
        assert_ends("0Aff", "df", NamedTable::OnlyExports);
        assert_ends("0Aff", "n0n", NamedTable::OnlyExports);
    }

    #[test]
    fn the_next_group_takes_its_offsets_with_it() {
        assert_ends("0Aff", "0Bf", NamedTable::OnlyExports);
        assert_ends("0Aff", "n0Bf", NamedTable::OnlyExports);
        assert_ends("00ff", "0Bf", NamedTable::OnlyExports);
    }

    /// A construction vtable for `A` repeats the typeinfo of `A`.
    #[test]
    fn a_top_offset_of_zero_starts_another_group_of_the_same_class() {
        assert_ends("n0Af", "n0Af", NamedTable::OnlyExports);
    }

    #[test]
    fn without_rtti_two_zeros_start_a_group_only_where_that_may_lack_a_symbol() {
        assert_ends("00ff", "00f", NamedTable::OnlyExports);
        assert_ends("00ff00f", "", NamedTable::All);
    }

    /// `struct D : A, B {}` where `B` has a virtual base and no virtual function.
    #[test]
    fn without_rtti_the_last_table_may_be_numbers_alone() {
        assert_ends("n00fnn0", "", NamedTable::All);
    }
}
