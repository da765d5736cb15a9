//! Walks a container of the standard library in memory, and gives each allocation that it owns.
//!
//! The memory is that of a crashed program. So each step is checked against a link that leads back, or for a circle.

use std::ops::{ControlFlow, Range};

use super::{TypeRef, TypeTable, WORD};
use crate::loader::Memory;

/// A red-black tree this deep would not fit in memory.
const TREE_DEPTH: usize = 128;

/// Offsets count from the start of the container.
pub enum ContainerShape {
    /// `unit` is the size of a character.
    String {
        form: StringForm,
        data_at: u64,
        unit: u64,
        characters: TypeRef,
    },
    /// The pointers to the end and to the end of the storage follow.
    Vector {
        begin_at: u64,
        element: TypeRef,
    },
    GnuBits {
        begin_at: u64,
        bits: TypeRef,
    },
    LlvmBits {
        begin_at: u64,
        bits: TypeRef,
    },
    GnuDeque {
        map_at: u64,
        element: TypeRef,
        map: TypeRef,
    },
    LlvmDeque {
        map_at: u64,
        start_at: u64,
        element: TypeRef,
        map: TypeRef,
    },
    /// A ring through a head in the container. Of a node's two links, the one that is not `next_at` leads back.
    List {
        head_at: u64,
        next_at: u64,
        node: NodeShape,
    },
    /// Each node starts with the pointer to the next. A hash table has its buckets and their number too.
    Chain {
        first_at: u64,
        node: NodeShape,
        buckets: Option<(u64, TypeRef)>,
    },
    Tree {
        anchor_at: u64,
        links: TreeLinks,
        node: NodeShape,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StringForm {
    Gnu,
    /// libstdc++'s old ABI.
    CopyOnWrite,
    Llvm,
}

#[derive(Clone, Copy)]
pub struct NodeShape {
    pub element: TypeRef,
    pub lead: u64,
    pub tail: u64,
}

#[derive(Clone, Copy)]
pub struct TreeLinks {
    /// From the anchor: the node that is the root's parent.
    header_at: u64,
    left_at: u64,
    right_at: u64,
    parent_at: u64,
    /// Where the element may start.
    pub size: u64,
}

impl TreeLinks {
    pub const GNU: Self = Self { header_at: 0, parent_at: 8, left_at: 16, right_at: 24, size: 32 };
    /// The element may use the padding behind the colour.
    pub const LLVM: Self = Self { header_at: 8, left_at: 0, right_at: 8, parent_at: 16, size: 25 };
    /// From the anchor, in both libraries.
    const ROOT_AT: u64 = 8;
}

/// What one request to the allocator holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub start: u64,
    /// The bytes before the first live element: links, counts, or elements that were removed.
    pub lead: u64,
    pub ty: TypeRef,
    pub count: u64,
    /// The elements that there is room for, from the first live one.
    pub capacity: u64,
    /// The bytes after that room.
    pub tail: u64,
}

impl Allocation {
    pub fn array(start: u64, ty: TypeRef, count: u64) -> Self {
        Self { start, lead: 0, ty, count, capacity: count, tail: 0 }
    }

    pub fn single(start: u64, ty: TypeRef) -> Self {
        Self::array(start, ty, 1)
    }

    fn node(start: u64, node: NodeShape) -> Self {
        Self { lead: node.lead, tail: node.tail, ..Self::single(start, node.element) }
    }

    pub fn first(&self) -> u64 {
        self.start + self.lead
    }

    /// The size that was asked for.
    pub fn size(&self, types: &TypeTable) -> u64 {
        self.capacity.saturating_mul(types[self.ty].stride()).saturating_add(self.lead + self.tail)
    }
}

pub struct ContainerWalk<'a> {
    memory: &'a Memory,
    /// The container's own.
    address: u64,
    /// It may end the walk, as at a node that is freed.
    visit: &'a mut dyn FnMut(Allocation) -> ControlFlow<()>,
}

impl ContainerShape {
    /// The type of its elements, unless they are characters or bits.
    pub fn element(&self) -> Option<TypeRef> {
        match self {
            Self::String { .. } | Self::GnuBits { .. } | Self::LlvmBits { .. } => None,
            Self::Vector { element, .. } | Self::GnuDeque { element, .. } | Self::LlvmDeque { element, .. } => {
                Some(*element)
            }
            Self::List { node, .. } | Self::Chain { node, .. } | Self::Tree { node, .. } => Some(node.element),
        }
    }

    /// For a string, where its characters lie, and the size of each.
    pub fn text(&self, memory: &Memory, address: u64) -> Option<(Range<u64>, u64)> {
        let Self::String { form, data_at, unit, .. } = *self else { return None };
        let string = StringFields::read(memory, address + data_at, form, unit)?;
        Some((string.data..string.data.checked_add(string.length.checked_mul(unit)?)?, unit))
    }
}

struct StringFields {
    data: u64,
    length: u64,
    /// The start and the size of its block, unless the characters lie in the string itself.
    block: Option<(u64, u64)>,
}

impl StringFields {
    fn read(memory: &Memory, at: u64, form: StringForm, unit: u64) -> Option<Self> {
        /// The length, the capacity and a count of references.
        const SHARED_HEADER: u64 = 3 * WORD;
        let [first, second, third] = [0, 1, 2].map(|index| memory.word(at + index * WORD));
        let (first, with_terminator) = (first?, |capacity: u64| capacity.saturating_add(1).saturating_mul(unit));
        Some(match form {
            StringForm::Gnu if first == at + 2 * WORD => Self { data: first, length: second?, block: None },
            StringForm::Gnu => Self { data: first, length: second?, block: Some((first, with_terminator(third?))) },
            StringForm::CopyOnWrite => {
                let header = first.checked_sub(SHARED_HEADER)?;
                let size = with_terminator(memory.field(header, WORD)?).saturating_add(SHARED_HEADER);
                Self { data: first, length: memory.word(header)?, block: Some((header, size)) }
            }
            // The lowest bit marks a long string.
            StringForm::Llvm if first & 1 == 0 => Self { data: at + unit, length: (first & 0xff) >> 1, block: None },
            StringForm::Llvm => {
                Self { data: third?, length: second?, block: Some((third?, (first - 1).saturating_mul(unit))) }
            }
        })
    }
}

impl<'a> ContainerWalk<'a> {
    /// Gives the allocations in the order of the elements. Says whether the container is whole.
    ///
    /// `stride` is the size of an element.
    pub fn run(
        shape: &ContainerShape,
        stride: u64,
        memory: &'a Memory,
        address: u64,
        visit: &'a mut dyn FnMut(Allocation) -> ControlFlow<()>,
    ) -> bool {
        let mut walk = Self { memory, address, visit };
        let outcome = match *shape {
            ContainerShape::String { form, data_at, unit, characters } => walk.string(form, data_at, unit, characters),
            ContainerShape::Vector { begin_at, element } => walk.vector(begin_at, element, stride),
            ContainerShape::GnuBits { begin_at, bits } => walk.gnu_bits(begin_at, bits),
            ContainerShape::LlvmBits { begin_at, bits } => walk.llvm_bits(begin_at, bits),
            ContainerShape::GnuDeque { map_at, element, map } => walk.gnu_deque(map_at, element, stride, map),
            ContainerShape::LlvmDeque { map_at, start_at, element, map } => {
                walk.llvm_deque(map_at, start_at, element, stride, map)
            }
            ContainerShape::List { head_at, next_at, node } => walk.list(head_at, next_at, node),
            ContainerShape::Chain { first_at, node, buckets } => walk.chain(first_at, node, buckets),
            ContainerShape::Tree { anchor_at, links, node } => walk.tree(anchor_at, links, node),
        };
        outcome.is_some()
    }

    /// A word of the container itself.
    fn own(&self, offset: u64) -> Option<u64> {
        self.memory.word(self.address + offset)
    }

    fn own_words<const N: usize>(&self, offset: u64) -> Option<[u64; N]> {
        let (words, _) = self.memory.bytes(self.address + offset, N as u64 * WORD)?.as_chunks();
        Some(std::array::from_fn(|index| u64::from_le_bytes(words[index])))
    }

    fn give(&mut self, allocation: Allocation) -> Option<()> {
        let start = Memory::untagged(allocation.start);
        (start == 0 || (self.visit)(Allocation { start, ..allocation }).is_continue()).then_some(())
    }

    fn buffer(&mut self, start: u64, ty: TypeRef, size: u64) -> Option<()> {
        self.give(Allocation::array(start, ty, size))
    }

    fn string(&mut self, form: StringForm, data_at: u64, unit: u64, characters: TypeRef) -> Option<()> {
        match StringFields::read(self.memory, self.address + data_at, form, unit).and_then(|string| string.block) {
            Some((start, size)) => self.buffer(start, characters, size),
            None => Some(()),
        }
    }

    fn vector(&mut self, begin_at: u64, element: TypeRef, stride: u64) -> Option<()> {
        let [begin, end, storage_end] = self.own_words(begin_at)?;
        let (count, capacity) = (elements_between(begin, end, stride)?, elements_between(begin, storage_end, stride)?);
        (count <= capacity).then_some(())?;
        self.give(Allocation { capacity, ..Allocation::array(begin, element, count) })
    }

    /// Two iterators, each a word and a bit in it, are followed by the end of the storage.
    fn gnu_bits(&mut self, begin_at: u64, bits: TypeRef) -> Option<()> {
        let [begin, _, _, _, storage_end] = self.own_words(begin_at)?;
        self.buffer(begin, bits, storage_end.checked_sub(begin)?)
    }

    fn llvm_bits(&mut self, begin_at: u64, bits: TypeRef) -> Option<()> {
        let [begin, _, capacity_in_words] = self.own_words(begin_at)?;
        self.buffer(begin, bits, capacity_in_words.checked_mul(WORD)?)
    }

    /// The map and its size are followed by two iterators: element, its block's start and end, and that block's place.
    fn gnu_deque(&mut self, map_at: u64, element: TypeRef, stride: u64, map: TypeRef) -> Option<()> {
        const BLOCK_BYTES: u64 = 512;
        let [map_start, map_size, first, first_block, _, first_place, last, last_block, _, last_place] =
            self.own_words(map_at)?;
        if map_start == 0 {
            return Some(());
        }
        self.buffer(map_start, map, map_size.checked_mul(WORD)?)?;
        let per_block = (BLOCK_BYTES / stride).max(1);
        let full_blocks = Some(elements_between(first_place, last_place, WORD)?).filter(|count| *count < map_size)?;
        let end = full_blocks.checked_mul(per_block)?.checked_add(elements_between(last_block, last, stride)?)?;
        let live = elements_between(first_block, first, stride)?..end;
        self.deque_blocks(first_place, full_blocks + 1, live, Allocation::array(0, element, per_block), stride)
    }

    /// The map is its start, the first and the last place in use, and its end. The size follows the first index.
    fn llvm_deque(&mut self, map_at: u64, start_at: u64, element: TypeRef, stride: u64, map: TypeRef) -> Option<()> {
        let [map_start, first_place, places_end, map_end] = self.own_words(map_at)?;
        let [first, count] = self.own_words(start_at)?;
        self.buffer(map_start, map, map_end.checked_sub(map_start)?)?;
        let whole = Allocation::array(0, element, if stride < 256 { 4096 / stride } else { 16 });
        let block_count = elements_between(first_place, places_end, WORD)?;
        self.deque_blocks(first_place, block_count, first..first.checked_add(count)?, whole, stride)
    }

    /// `live` counts elements from the start of the first block, and `whole` is a full block.
    fn deque_blocks(
        &mut self,
        places: u64,
        count: u64,
        live: Range<u64>,
        whole: Allocation,
        stride: u64,
    ) -> Option<()> {
        for index in 0..count {
            let start = self.memory.field(places, index * WORD).filter(|start| *start != 0)?;
            let within = |position: u64| position.saturating_sub(index * whole.capacity).min(whole.capacity);
            let (first, end) = (within(live.start), within(live.end));
            let count = end.checked_sub(first)?;
            self.give(Allocation { start, lead: first * stride, count, capacity: whole.capacity - first, ..whole })?;
        }
        Some(())
    }

    fn list(&mut self, head_at: u64, next_at: u64, node: NodeShape) -> Option<()> {
        let head = self.address + head_at;
        let mut last = head;
        loop {
            match self.memory.field(last, next_at)? {
                // A variable that is not constructed yet is all zeros.
                0 if last == head => return Some(()),
                next if next == head => return Some(()),
                next if self.memory.field(next, WORD - next_at)? == last => last = next,
                _ => return None,
            }
            self.give(Allocation::node(last, node))?;
        }
    }

    fn chain(&mut self, first_at: u64, node: NodeShape, buckets: Option<(u64, TypeRef)>) -> Option<()> {
        if let Some((buckets_at, ty)) = buckets {
            let [start, count] = self.own_words(buckets_at)?;
            self.buffer(start, ty, count.checked_mul(WORD)?)?;
        }
        // Brent's method: a circle comes back to the mark, which moves on at each power of two.
        let (mut next, mut mark, mut steps) = (self.own(first_at)?, 0, 0u64);
        while next != 0 {
            (next != mark).then_some(())?;
            steps += 1;
            if steps.is_power_of_two() {
                mark = next;
            }
            let after = self.memory.word(next)?;
            self.give(Allocation::node(next, node))?;
            next = after;
        }
        Some(())
    }

    /// A node that does not name its parent costs what is below it.
    fn tree(&mut self, anchor_at: u64, links: TreeLinks, node: NodeShape) -> Option<()> {
        let memory = self.memory;
        let (mut parent, mut next) =
            (self.address + anchor_at + links.header_at, self.own(anchor_at + TreeLinks::ROOT_AT)?);
        let (mut above, mut is_whole) = (Vec::new(), true);
        loop {
            while next != 0 {
                if above.len() == TREE_DEPTH || memory.field(next, links.parent_at) != Some(parent) {
                    is_whole = false;
                    break;
                }
                above.push(next);
                // Its right child is needed later, and can be fetched while the left one is.
                std::hint::black_box(memory.field(next, links.right_at).and_then(|right| memory.word(right)));
                (parent, next) = (next, memory.field(next, links.left_at)?);
            }
            let Some(current) = above.pop() else { return is_whole.then_some(()) };
            self.give(Allocation::node(current, node))?;
            (parent, next) = (current, memory.field(current, links.right_at)?);
            (next == 0 || memory.field(current, links.left_at) != Some(next)).then_some(())?;
        }
    }
}

fn elements_between(start: u64, end: u64, stride: u64) -> Option<u64> {
    end.checked_sub(start).filter(|bytes| bytes.is_multiple_of(stride)).map(|bytes| bytes / stride)
}
