//! Classes for unit tests, stated as g++'s DWARF states them on x86-64.

use std::sync::Arc;

use crate::abi::graph::{BaseDef, ClassDef, ClassParts, Field, FieldType};
use crate::debug::definitions::{Bits, MethodDetails, Placement, VirtualMethod};
use crate::model::{ClassKind, FactSources};

pub struct Example(ClassParts);

pub fn class(name: &str, size: u64) -> Example {
    let mut parts = ClassParts::named(name.into(), FactSources::DEBUG_INFO, 8);
    parts.kind = Some(ClassKind::Struct);
    parts.size = Some(size);
    Example(parts)
}

impl Example {
    pub fn base(mut self, class: &Arc<ClassDef>, offset: i64) -> Self {
        self.0.bases.push(BaseDef { class: class.clone(), placement: Placement::At(offset) });
        self
    }

    pub fn virtual_base(mut self, class: &Arc<ClassDef>, vtable_offset: i64) -> Self {
        self.0.bases.push(BaseDef { class: class.clone(), placement: Placement::Virtual { vtable_offset } });
        self
    }

    /// An integer member, aligned to its size.
    pub fn integer(mut self, offset: u64, size: u64) -> Self {
        self.0.fields.push(Field {
            name: format!("at{offset}"),
            start: Bits::of_bytes(offset),
            width: None,
            size: Some(size),
            ty: FieldType::Scalar { align: size, is_reference: false },
            count: None,
            element_size: Some(size),
            is_atomic: false,
            stated_align: None,
        });
        self
    }

    /// `virtual void f();`, in the first slot.
    pub fn virtual_f(mut self) -> Self {
        self.0.methods.push(VirtualMethod {
            slot: Some(0),
            is_destructor: false,
            is_implicit: false,
            is_pure: false,
            is_deleted: false,
        });
        let methods = vec![MethodDetails { signature: "f()".into(), returns: "void".into(), result_class: None }];
        self.0.defer_method_details(|| Ok(methods));
        self
    }

    pub fn build(self) -> Arc<ClassDef> {
        super::class(self.0).unwrap()
    }
}

/// `struct V { virtual void f(); int v; };`
pub fn base_with_data() -> Arc<ClassDef> {
    class("V", 16).virtual_f().integer(8, 4).build()
}

/// `struct D : virtual V { void f(); int d; };`, whose vtable is `16 0 typeinfo D::f -16 -16 typeinfo thunk`.
pub fn with_virtual_base() -> Arc<ClassDef> {
    class("D", 32).virtual_base(&base_with_data(), -24).virtual_f().integer(8, 4).build()
}
