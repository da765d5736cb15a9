//! The layout rules on small hierarchies. The expected values are those of `g++ -fdump-lang-class`.

use std::sync::Arc;

use super::examples::{base_with_data, class, with_virtual_base};
use super::{Overriders, Position, PrefixEntry, smaller_order};
use crate::abi::graph::{ClassDef, LastMember, Object};
use crate::model::{Adjustment, Provenance};

fn placed(class: &Arc<ClassDef>) -> Object {
    let mut object = Object::new(class).unwrap();
    object.compute_offsets();
    object
}

fn offset_of(class: &Arc<ClassDef>, virtual_base: &str) -> Option<i64> {
    let object = placed(class);
    object.subobjects[object.virtual_base(virtual_base).unwrap()].offset
}

#[test]
fn a_virtual_base_follows_the_data_at_its_alignment() {
    assert_eq!(offset_of(&with_virtual_base(), "V"), Some(16));
    assert_eq!(placed(&with_virtual_base()).data_sizes().whole, Some(28));
}

#[test]
fn no_offset_is_given_if_the_rules_miss_the_stated_size() {
    let too_large = class("D", 64).virtual_base(&base_with_data(), -24).integer(8, 4).build();
    assert_eq!(offset_of(&too_large, "V"), None);
}

/// `struct E {}; struct A : virtual E {}; struct B : E {}; struct C : B, virtual E {};`
#[test]
fn an_empty_virtual_base_lies_at_zero_unless_its_twin_does() {
    let empty = class("E", 1).build();
    assert_eq!(offset_of(&class("A", 8).virtual_base(&empty, -24).build(), "E"), Some(0));

    let twin = class("B", 1).base(&empty, 0).build();
    assert_eq!(offset_of(&class("C", 16).base(&twin, 0).virtual_base(&empty, -24).build(), "E"), Some(8));
}

/// `struct N { virtual void f(); }; struct P : virtual N { int p; };`
#[test]
fn only_a_nearly_empty_virtual_base_is_primary() {
    let derived = class("P", 16).virtual_base(&class("N", 8).virtual_f().build(), -32).integer(8, 4).build();
    assert_eq!(derived.primary.as_ref().map(|base| &*base.class.name), Some("N"));
    assert_eq!(offset_of(&derived, "N"), Some(0));
    assert!(with_virtual_base().primary.is_none());

    let vcall = PrefixEntry::Vcall(Some(("N".into(), "f()".into())));
    assert_eq!(derived.prefix(Position::NonVirtual).unwrap().entries, [vcall, PrefixEntry::Vbase("N".into())]);
}

#[test]
fn a_class_adds_vcall_offsets_only_as_a_virtual_base() {
    assert_eq!(base_with_data().prefix(Position::NonVirtual).unwrap().vcall_count(), 0);
    assert_eq!(base_with_data().prefix(Position::VirtualBase).unwrap().vcall_count(), 1);
}

/// The slot holds `_ZTv0_n24_N1D1fEv`.
#[test]
fn an_overrider_beyond_a_virtual_base_is_reached_by_a_vcall_offset() {
    let object = placed(&with_virtual_base());
    let (overriders, base) = (Overriders::new(&object).unwrap(), object.virtual_base("V").unwrap());
    let slot = &overriders.slots(base).unwrap()[&0];
    assert_eq!(slot.overrider, 0);
    assert_eq!(
        overriders.this_adjustment(base, slot, 8),
        Some(Adjustment { vtable_offset: Some(-24), ..Adjustment::by(0) })
    );
}

/// `struct S { char c; long l; };` as it is, under `#pragma pack(2)` and under `#pragma pack(1)`.
#[test]
fn packing_is_inferred_from_the_gaps() {
    for (offset, source) in [(8, Provenance::Computed), (2, Provenance::Inferred), (1, Provenance::Inferred)] {
        let alignment = class("S", offset + 8).integer(0, 1).integer(offset, 8).build().alignment.unwrap();
        assert_eq!((alignment.whole, alignment.source), (offset, source));
    }
}

/// `struct U { int : 32; };`
#[test]
fn unnamed_bitfields_make_a_class_not_empty() {
    assert!(class("E", 1).build().is_empty);
    assert!(!class("U", 4).build().is_empty);
}

/// `struct S { char a; long l; char b; };`
#[test]
fn reordering_closes_holes_and_keeps_a_pinned_member_last() {
    let holey = class("S", 24).integer(0, 1).integer(8, 8).integer(16, 1).build();
    assert_eq!(smaller_order(&holey, LastMember::Movable).map(|order| order.size), Ok(16));
    assert_eq!(smaller_order(&holey, LastMember::Pinned).ok().and_then(|order| order.fields.last().copied()), Some(2));
}
