//! Spells a smaller order of members as C++.

use std::sync::Arc;

use crate::error::Parsed;
use crate::itanium::layout::{ClassDef, Field, FieldType, smaller_order};
use crate::limits;
use crate::model::{ClassKind, Reorder};
use crate::names;

pub fn reorder(class: &Arc<ClassDef>) -> Parsed<Option<Reorder>> {
    // Before C99, a last array of one element stood for a flexible one.
    let is_old_flexible = class.details()?.field_types.last().is_some_and(|ty| ty.type_name().ends_with("[1]"));
    let Some(order) = smaller_order(class, is_old_flexible) else { return Ok(None) };
    let mut advice = Reorder { size: order.size, members: Vec::new(), declarations: Vec::new() };
    order.fields.into_iter().try_for_each(|index| declare(&mut advice, class, index, 0, true))?;
    Ok(Some(advice))
}

/// `is_own` holds for the class's members and those of its anonymous unions and structs.
fn declare(advice: &mut Reorder, holder: &ClassDef, index: usize, depth: usize, is_own: bool) -> Parsed<()> {
    if depth > limits::TYPE_DEPTH || advice.declarations.len() > limits::MEMBERS {
        return Err("its unnamed types nest past the limit".into());
    }
    let field = &holder.fields[index];
    let ty = holder.details()?.field_types.get(index).ok_or("a member has no type")?;
    let (declaration, indent) = (ty.declaring(&field.name), "  ".repeat(depth));
    advice.members.extend((is_own && !field.name.is_empty()).then(|| field.name.clone()));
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
    for index in 0..inner.fields.len() {
        declare(advice, inner, index, depth + 1, is_own && field.name.is_empty())?;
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
