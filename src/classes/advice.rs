//! Spells a smaller order of members as C++.

use std::sync::Arc;

use super::{Catalog, Found};
use crate::abi::graph::{ClassDef, Field, FieldType, LastMember, NoOrder};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::model::{ClassKind, Reorder};
use crate::names;

impl Catalog {
    /// A smaller order, or why there is none.
    pub(super) fn reorder(&self, class: &Arc<ClassDef>) -> Parsed<Result<Reorder, String>> {
        let order = match self.program.abi().smaller_order(class, last_member(class)?) {
            Ok(order) => order,
            Err(refusal) => return Ok(Err(reason(class, refusal))),
        };
        let mut advice =
            Reorder { size: order.size, inferred: order.is_inferred, members: Vec::new(), declarations: Vec::new() };
        order.fields.into_iter().try_for_each(|index| declare(&mut advice, class, index, 0, Naming::Direct))?;
        Ok(Ok(advice))
    }

    /// What a smaller order of its members saves. `None` where there may be one that we cannot find.
    pub fn saving(&self, Found { class, .. }: &Found) -> Option<Saving> {
        let abi = self.program.abi();
        // Names are spelled only for a class that has such an order at all.
        let order = match abi.smaller_order(class, LastMember::Movable) {
            Ok(_) => abi.smaller_order(class, last_member(class).ok()?),
            refusal => refusal,
        };
        match order {
            Ok(order) => Some(Saving { bytes: class.size?.checked_sub(order.size)?, is_inferred: order.is_inferred }),
            Err(refusal) => (!refusal.leaves_saving_open()).then_some(Saving { bytes: 0, is_inferred: false }),
        }
    }

    pub fn saved_bytes(&self, found: &Found) -> Option<u64> {
        self.saving(found).map(|saving| saving.bytes)
    }
}

#[derive(Clone, Copy)]
pub struct Saving {
    pub bytes: u64,
    pub is_inferred: bool,
}

fn reason(class: &ClassDef, refusal: NoOrder) -> String {
    match refusal {
        NoOrder::Undefined => "the file does not define it with all its bases and members".to_owned(),
        NoOrder::Union => "the members of a union overlap in any order".to_owned(),
        NoOrder::Packed => "it is packed".to_owned(),
        NoOrder::TooFewMembers => "it has fewer than two members of its own".to_owned(),
        NoOrder::TooManyMembers => {
            format!("it has {} members, past the limit of {}", class.fields.len(), limits::REORDER_MEMBERS)
        }
        NoOrder::MarkedPlace => "an array of no length marks a place among its members".to_owned(),
        NoOrder::Irregular => {
            "the usual rules do not give its layout, as with unnamed bitfields or [[no_unique_address]]".to_owned()
        }
        NoOrder::Unrecorded => {
            "its layout rests on what a PDB does not record, such as alignas or an anonymous union".to_owned()
        }
        NoOrder::FalseSharing(index) => {
            format!("a smaller one would put other members on the cache line of {}", class.fields[index].name)
        }
        NoOrder::Smallest => "its alignment rounds every order of its own members up to this size".to_owned(),
        NoOrder::NoneFound => format!(
            "none was found, though with {} members, past the limit of {}, not every order is tried",
            class.fields.len(),
            limits::REORDER_EXHAUSTIVE_MEMBERS
        ),
    }
}

/// Before C99, `char data[1];` at the end stood for a flexible array.
///
/// The habit is one of spelling: `jmp_buf` and `va_list` have one element too, and can move.
fn last_member(class: &ClassDef) -> Parsed<LastMember> {
    let is_old_flexible = class.details()?.field_types.last().is_some_and(|ty| ty.type_name().ends_with("[1]"));
    Ok(if is_old_flexible { LastMember::Pinned } else { LastMember::Movable })
}

/// How code reaches a member from the class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    /// It is the class's own, or in one of its anonymous unions and structs.
    Direct,
    /// As `x` in `struct { int x; } point;`.
    ThroughMember,
}

fn declare(advice: &mut Reorder, holder: &ClassDef, index: usize, depth: usize, naming: Naming) -> Parsed<()> {
    if depth > limits::TYPE_DEPTH || advice.declarations.len() > limits::MEMBERS {
        return Err(Damage::nested_past("its unnamed types are nested", limits::TYPE_DEPTH));
    }
    let field = &holder.fields[index];
    let ty = holder.details()?.field_types.get(index).ok_or("a member has no type")?;
    let (declaration, indent) = (ty.declaring(&field.name), "  ".repeat(depth));
    advice.members.extend((naming == Naming::Direct && !field.name.is_empty()).then(|| field.name.clone()));
    let alignas = over_alignment(field).map(|align| format!("alignas({align}) ")).unwrap_or_default();

    // A type without a name can only be spelled by its definition.
    let unnamed = field.class().filter(|inner| names::is_unnamed(&inner.name) && inner.bases.is_empty());
    let around = unnamed.and_then(|inner| declaration.split_once(&*inner.name));
    let Some((inner, (qualifiers, declarator))) = unnamed.zip(around) else {
        let declaration = declaration.replace(&format!("{}::", names::ANONYMOUS_NAMESPACE), "");
        let width = field.width.map(|width| format!(" : {}", width.0)).unwrap_or_default();
        advice.declarations.push(format!("{indent}{alignas}{declaration}{width};"));
        return Ok(());
    };
    let keyword = if inner.kind == Some(ClassKind::Union) { "union" } else { "struct" };
    let own_alignas = inner.stated_align.map(|align| format!(" alignas({align})")).unwrap_or_default();
    advice.declarations.push(format!("{indent}{alignas}{qualifiers}{keyword}{own_alignas} {{"));
    let inner_naming = if field.name.is_empty() { naming } else { Naming::ThroughMember };
    for index in 0..inner.fields.len() {
        declare(advice, inner, index, depth + 1, inner_naming)?;
    }
    advice.declarations.push(format!("{indent}}}{declarator};"));
    Ok(())
}

/// An alignment beyond that of the member's type.
fn over_alignment(field: &Field) -> Option<u64> {
    let natural = match &field.ty {
        FieldType::Scalar { align, .. } => *align,
        FieldType::Class(class) => class.alignment?.whole,
    };
    field.stated_align.filter(|stated| *stated > natural)
}
