//! Finds what may be vtables in a binary that has neither RTTI nor symbols for them: two zeros, and then functions.

use super::{Group, Scan};
use crate::base::limits;
use crate::loader::{Address, Image, Word};

/// The vcall and vbase offsets that are looked past for a group's next table.
const MOST_OFFSETS: i64 = 64;

/// The words around one address, counted from it.
#[derive(Clone, Copy)]
struct Around<'a> {
    scan: &'a Scan,
    image: &'a Image,
    at: Address,
}

impl Around<'_> {
    fn address(self, words: i64) -> Address {
        self.at.plus(words * self.image.machine.word as i64)
    }

    fn moved(self, words: i64) -> Self {
        Self { at: self.address(words), ..self }
    }

    fn word(self, words: i64) -> Word {
        self.image.word(self.address(words))
    }

    fn is_function(self, words: i64) -> bool {
        self.word(words).target().is_some_and(|target| self.scan.is_function(self.image, target))
    }

    fn are_zeros(self, words: std::ops::Range<i64>) -> bool {
        words.into_iter().all(|index| self.word(index) == Word::Int(0))
    }

    /// From an address point to the end of its functions.
    fn past_slots(self) -> Self {
        let is_slot =
            |index: &i64| self.is_function(*index) && (*index == 0 || !self.scan.is_referenced(self.address(*index)));
        self.moved((0..limits::TABLE_ENTRIES as i64).take_while(is_slot).count() as i64)
    }

    /// From the end of a table to the address point of the next in its group, which a negative top offset marks.
    fn next_table(self) -> Option<Self> {
        let numbers = (0..MOST_OFFSETS).take_while(|index| self.word(*index).int().is_some()).count() as i64;
        let next = self.moved(numbers);
        let is_top_offset = |top: i64| top < 0 && top.unsigned_abs() < limits::TOP_OFFSET;
        let has_header = numbers >= 2 && next.word(-2).int().is_some_and(is_top_offset) && next.are_zeros(-1..0);
        (has_header && next.is_function(0)).then_some(next)
    }
}

impl Group {
    /// Of a group that starts with its top offset, as a nameless one does.
    pub fn first_address_point(&self, image: &Image) -> Address {
        self.start.plus(2 * image.machine.word as i64)
    }
}

impl Scan {
    /// By address. A table of function pointers can look the same, so each needs code that takes it for a vtable.
    pub fn nameless_groups(&self, image: &Image) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for &first in &self.functions_after_zeros {
            let first = Around { scan: self, image, at: first };
            let has_symbol = || image.symbol_around(first.at).is_some();
            if !first.is_function(0) || groups.last().is_some_and(|last| first.at < last.end()) || has_symbol() {
                continue;
            }
            // g++ leaves the destructors of an abstract class null.
            let has_null_slots =
                first.are_zeros(-4..0) && self.is_referenced(first.address(-2)) && !self.is_referenced(first.at);
            let start = first.address(if has_null_slots { -4 } else { -2 });

            let mut end = first.past_slots();
            while let Some(next) = end.next_table() {
                end = next.past_slots();
            }
            groups.push(Group { start, size: end.at.since(start) as u64, symbol: None });
        }
        groups
    }
}

/// The pointers that have two zeros before them, in data that can hold a table.
pub(super) fn after_zeros(image: &Image, pointers: impl Iterator<Item = Address>) -> Vec<Address> {
    let (word, mut last) = (image.machine.word as i64, Address(0));
    let is_after_zeros = |at: &Address| {
        let is_apart = at.since(std::mem::replace(&mut last, *at)) > 2 * word;
        is_apart && [-word, -2 * word].iter().all(|back| image.word(at.plus(*back)) == Word::Int(0))
    };
    pointers.filter(is_after_zeros).filter(|at| image.may_hold_table(*at)).collect()
}
