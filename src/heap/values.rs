//! Reads the values of an object's members. Text from the process is escaped like a name.

use std::ops::{ControlFlow, Range};

use super::HeapAnalysis;
use super::trace::Trust;
use super::types::{Allocation, ContainerShape, ContainerWalk, HeapTypeKind, StdShape, TypeRef, TypedField};
use crate::base::limits;
use crate::base::prose::counted;
use crate::loader::Memory;
use crate::model::heap::{HeapObject, MemberValue, StoredValue};
use crate::names::printable;

/// An object whose values are being read.
struct ValueReader<'a, 'p> {
    analysis: &'a mut HeapAnalysis<'p>,
    memory: &'p Memory,
    /// Of the complete object.
    extent: Range<u64>,
    values_left: usize,
    depth: usize,
}

impl HeapAnalysis<'_> {
    pub(super) fn object(&mut self, address: u64, ty: TypeRef, trust: Trust) -> HeapObject {
        let size = self.types[ty].size.filter(|_| self.types.has_stated_size(ty));
        let (memory, extent) = (&self.process.memory, address..address + self.types[ty].stride());
        let mut reader = ValueReader { analysis: self, memory, extent, values_left: limits::HEAP_VALUES, depth: 0 };
        let MemberValue { type_name, value, members, .. } = reader.read(String::new(), address, ty);
        HeapObject { address, class: type_name, size, certainty: trust.certainty(), value, members }
    }
}

impl ValueReader<'_, '_> {
    fn blank(&self, name: String, address: u64, ty: TypeRef) -> MemberValue {
        MemberValue {
            name,
            type_name: self.analysis.types[ty].name.to_string(),
            offset: (self.extent.start..=self.extent.end).contains(&address).then(|| address - self.extent.start),
            value: None,
            points_to: None,
            members: Vec::new(),
        }
    }

    fn read(&mut self, name: String, address: u64, ty: TypeRef) -> MemberValue {
        let mut member = self.blank(name, address, ty);
        if self.values_left == 0 || self.depth == limits::HEAP_VALUE_DEPTH {
            return MemberValue { value: Some(StoredValue::Words("…".into())), ..member };
        }
        (self.values_left, self.depth) = (self.values_left - 1, self.depth + 1);
        match self.analysis.types.shape(ty).filter(|shape| shape.hides_members()) {
            Some(shape) => _ = self.fill_standard(&mut member, address, &shape),
            None => self.fill(&mut member, address, ty),
        }
        self.depth -= 1;
        member
    }

    fn fill(&mut self, member: &mut MemberValue, address: u64, ty: TypeRef) {
        let types = &mut self.analysis.types;
        match types[ty].kind {
            HeapTypeKind::Class(_) | HeapTypeKind::Entry { .. } => {
                let fields = types.fields(ty);
                let shown = fields.iter().take(self.values_left + 1);
                member.members = shown.map(|field| self.read_field(address, field)).collect();
            }
            HeapTypeKind::Array { of, count } if &*types[of].name == "char" => {
                member.value = self.c_string(self.memory.bytes_in(address..address.saturating_add(count)));
            }
            HeapTypeKind::Array { of, count } => {
                member.value = Some(StoredValue::Words(counted(count, "element")));
                self.add_elements(member, &Allocation::array(address, of, count));
            }
            HeapTypeKind::Pointer(_) => {
                let to = types.pointee(ty);
                self.fill_pointer(member, address, to);
            }
            _ => {
                let size = types[ty].stride();
                member.value = self.unsigned(address, size).and_then(|bits| self.scalar(bits, 8 * size as u32, ty));
            }
        }
    }

    fn read_field(&mut self, object: u64, field: &TypedField) -> MemberValue {
        let (name, address) = (field.name.to_string(), object + field.offset);
        let Some((first, width)) = field.bits else { return self.read(name, address, field.ty) };
        let stored =
            self.unsigned(address, first.saturating_add(width).div_ceil(8)).filter(|_| (1..=64).contains(&width));
        let value = stored.and_then(|stored| self.scalar((stored >> first) % (1 << width), width as u32, field.ty));
        MemberValue { value, ..self.blank(name, address, field.ty) }
    }

    fn unsigned(&self, address: u64, size: u64) -> Option<u128> {
        let mut bytes = [0; 16];
        bytes.get_mut(..size as usize).filter(|_| size > 0)?.copy_from_slice(self.memory.bytes(address, size)?);
        Some(u128::from_le_bytes(bytes))
    }

    /// `width` is the number of bits that count, from 1 to 128.
    fn scalar(&self, bits: u128, width: u32, ty: TypeRef) -> Option<StoredValue> {
        let signed_value = ((bits << (128 - width)) as i128) >> (128 - width);
        let raw = || StoredValue::Words(format!("bytes {bits:#x}"));
        Some(match &self.analysis.types[ty].kind {
            HeapTypeKind::Bool if bits <= 1 => StoredValue::Bool(bits == 1),
            HeapTypeKind::Integer { signed: true } | HeapTypeKind::Byte { signed: true } => {
                StoredValue::Integer(signed_value)
            }
            HeapTypeKind::Bool | HeapTypeKind::Integer { .. } | HeapTypeKind::Byte { .. } => {
                i128::try_from(bits).map_or_else(|_| raw(), StoredValue::Integer)
            }
            // Through its shortest text, so that 0.1f does not read as 0.10000000149011612.
            HeapTypeKind::Float if width == 32 => real(f32::from_bits(bits as u32).to_string().parse().ok()?),
            HeapTypeKind::Float if width == 64 => real(f64::from_bits(bits as u64)),
            HeapTypeKind::Enum(enumerators) => {
                let is_signed = enumerators.iter().any(|enumerator| enumerator.value < 0);
                let value = if is_signed { signed_value } else { bits as i128 };
                let named = enumerators.iter().find(|enumerator| enumerator.value == value);
                named.map_or(StoredValue::Integer(value), |enumerator| StoredValue::Words(enumerator.name.clone()))
            }
            _ => raw(),
        })
    }

    fn fill_pointer(&mut self, member: &mut MemberValue, address: u64, to: Option<TypeRef>) {
        let Some(pointer) = self.memory.word(address) else { return };
        member.value = Some(StoredValue::Words(if pointer == 0 { "null".into() } else { format!("{pointer:#x}") }));
        let target = Memory::untagged(pointer);
        let is_freed = self.analysis.malloc.blocks.around(target).is_some_and(|block| !block.is_used());
        let is_text = to.is_some_and(|to| &*self.analysis.types[to].name == "char") && !is_freed;
        member.points_to = match self.c_string(self.analysis.bytes_from(target)).filter(|_| is_text) {
            _ if pointer == 0 => None,
            Some(StoredValue::Text(text)) => Some(format!("\"{text}\"")),
            _ => self.analysis.name_of_target(target),
        };
    }

    fn c_string(&self, bytes: &[u8]) -> Option<StoredValue> {
        let start = &bytes[..bytes.len().min(limits::HEAP_TEXT_CHARACTERS + 1)];
        (!bytes.is_empty()).then(|| text(&start[..memchr::memchr(0, start).unwrap_or(start.len())], 1))
    }

    fn fill_standard(&mut self, member: &mut MemberValue, address: u64, shape: &StdShape) -> Option<()> {
        match *shape {
            StdShape::Container(ref container) => self.fill_container(member, address, container),
            StdShape::Unique { pointer_at, .. } => self.fill_pointer(member, address + pointer_at, None),
            StdShape::Shared { is_weak, .. } => {
                self.fill_pointer(member, address, None);
                let block = self.memory.word(address + super::types::WORD).filter(|_| is_weak)?;
                let control = self.analysis.types.vptr(self.memory.word(block)?)?.control?;
                if !control.has_owners(self.memory, block) {
                    member.points_to = Some("expired object".into());
                }
            }
            StdShape::Choice { index_at, index_size, ref alternatives } => {
                let index = self.memory.number(address + index_at, index_size)?;
                match alternatives.get(index as usize).copied().flatten() {
                    Some(held) => *member = self.read(std::mem::take(&mut member.name), address, held),
                    None => member.value = Some(StoredValue::Words("no value".into())),
                }
            }
            StdShape::Control(_) => {}
        }
        Some(())
    }

    fn fill_container(&mut self, member: &mut MemberValue, address: u64, shape: &ContainerShape) {
        if let Some((characters, unit)) = shape.text(self.memory, address) {
            let is_saved = characters.is_empty() || !self.memory.bytes_from(characters.start).is_empty();
            member.value = is_saved.then(|| text(self.memory.bytes_in(characters), unit as usize));
            return;
        }
        let Some(element) = shape.element() else { return };
        let (mut count, mut first_runs) = (0u64, Vec::new());
        let stride = self.analysis.types[element].stride();
        let is_whole = ContainerWalk::run(shape, stride, self.memory, address, &mut |allocation| {
            if allocation.ty == element {
                first_runs.extend((count < limits::HEAP_ELEMENTS_SHOWN && allocation.count > 0).then_some(allocation));
                count = count.saturating_add(allocation.count);
            }
            ControlFlow::Continue(())
        });
        let elements = counted(count, "element");
        member.value = Some(StoredValue::Words(if is_whole { elements } else { format!("broken after {elements}") }));
        first_runs.iter().for_each(|run| self.add_elements(member, run));
    }

    fn add_elements(&mut self, member: &mut MemberValue, run: &Allocation) {
        let (stride, room) =
            (self.analysis.types[run.ty].stride(), limits::HEAP_ELEMENTS_SHOWN - member.members.len() as u64);
        for index in 0..run.count.min(room) {
            let element = self.read(format!("[{}]", member.members.len()), run.first() + index * stride, run.ty);
            member.members.push(element);
        }
    }
}

/// JSON has no words for what is not finite.
fn real(value: f64) -> StoredValue {
    if value.is_finite() { StoredValue::Float(value) } else { StoredValue::Words(value.to_string()) }
}

/// `unit` is the size of a character: UTF-8, UTF-16 or UTF-32.
fn text(bytes: &[u8], unit: usize) -> StoredValue {
    let shown = &bytes[..bytes.len().min(limits::HEAP_TEXT_CHARACTERS * unit)];
    let decoded: String = match unit {
        2 => String::from_utf16_lossy(
            &shown.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)).collect::<Vec<_>>(),
        ),
        4 => {
            let character =
                |unit: &[u8; 4]| char::from_u32(u32::from_le_bytes(*unit)).unwrap_or(char::REPLACEMENT_CHARACTER);
            shown.as_chunks().0.iter().map(character).collect()
        }
        _ => String::from_utf8_lossy(shown).into_owned(),
    };
    StoredValue::Text(printable(decoded.as_bytes()).into_owned() + if shown.len() < bytes.len() { "…" } else { "" })
}
