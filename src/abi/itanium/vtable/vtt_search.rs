//! Finds the VTTs of a stripped binary, and by them tells construction vtables from complete ones.

use std::sync::Arc;

use super::recover::{Recovered, top_offset_address};
use crate::abi::graph::Object;
use crate::abi::itanium::scanner::{Group, Scan};
use crate::loader::{Address, Image};
use crate::symbols::itanium::NameKind;

/// A VTT is a run of pointers, the first of which leads to the primary table of a complete object (ABI 2.6.2).
/// Any other group that it points into is for construction.
pub(super) fn find_vtts(image: &Image, scan: &Scan, all: &mut [Option<Recovered>]) {
    let word = image.machine.word;
    let mut pointers = scan.table_pointers.iter().peekable();
    while let Some(first) = pointers.next() {
        let complete = first.group;
        let own = all[complete].as_ref().filter(|own| can_start_vtt(scan, own, first.target));
        let Some(mut awaited) = own.and_then(AwaitedBases::of) else { continue };

        let mut vtt = Group { start: first.at, size: word, symbol: None };
        while let Some(pointer) = pointers.peek()
            && pointer.at == vtt.end()
            && let Some(other) = &mut all[pointer.group]
        {
            if pointer.group != complete && other.built_for != Some(complete) {
                if !awaited.claim(image, other) {
                    break;
                }
                other.built_for = Some(complete);
            }
            vtt.size += word;
            pointers.next();
        }

        if let Some(own) = &mut all[complete] {
            own.vtt = Some(vtt);
        }
    }
}

/// Only a class with virtual bases has a VTT, and their offsets come before its top offset.
fn can_start_vtt(scan: &Scan, own: &Recovered, target: Address) -> bool {
    let is_unclaimed = own.vtt.is_none() && own.built_for.is_none();
    is_unclaimed && own.first_address_point() == target && own.group.start < top_offset_address(scan, target)
}

/// The bases whose construction vtables a VTT has yet to point into: those with virtual bases.
struct AwaitedBases {
    names: Vec<Arc<str>>,
    /// Another binary defines some base, which may have more.
    may_be_more: bool,
}

impl AwaitedBases {
    fn of(complete: &Recovered) -> Option<Self> {
        let object = Object::new(&complete.class).ok()?;
        let bases = object.subobjects[1..].iter().filter(|base| base.class.may_have_virtual_bases());
        let names = bases.map(|base| base.class.name.clone()).collect();
        Some(Self { names, may_be_more: !complete.class.has_known_bases })
    }

    /// Whether a group is the construction vtable of one of them, which is then no longer awaited.
    fn claim(&mut self, image: &Image, other: &Recovered) -> bool {
        let Some(base) = self.names.iter().position(|name| *name == other.class.name) else {
            return self.may_be_more && other.has_imported_typeinfo();
        };
        if other.group.symbol.is_some_and(|id| NameKind::of(&image.symbol(id).name) == NameKind::Vtable) {
            return false;
        }
        self.names.swap_remove(base);
        true
    }
}
