//! What decides how calls hand a class over, beside its bytes and its triviality under the Itanium ABI.

use rustc_hash::FxHashSet;

use crate::abi::graph::ClassDef;
use crate::abi::seam::ClassForCalls;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{ClassId, Compiler, DataMember, DebugInfo, TypeForm};
use crate::model::machine::Architecture;
use crate::model::surface::{CallTraits, ClassShape};
use crate::program::Program;

/// Completes the shape of a class that is small enough for registers.
pub fn add_to(shape: &mut ClassShape, program: &Program, id: ClassId, compiler: Compiler) -> Parsed<()> {
    let Some(debug) = program.debug_info() else { return Ok(()) };
    let is_aarch64 = program.own().image.machine.architecture == Architecture::Aarch64;
    let may_have_traits = is_aarch64 || compiler.is_clang() || !program.abi().kind().passes_trivial_classes_as_bytes();
    if !may_have_traits || shape.size.is_none_or(|size| size > CallTraits::LARGEST_IN_REGISTERS) {
        return Ok(());
    }
    let Some(class) = with_parts(program, debug, id)? else { return Ok(()) };
    if let Some(plain) = program.abi().plain_bytes(&class) {
        (shape.trivial_for_calls, shape.calls.plain_result) = (plain.as_parameter, plain.as_result);
        shape.calls.runs_code = class.own.stated_to_run_code;
        shape.calls.special_members_within = class.parts.iter().map(|part| part.special_members.len()).sum();
        return Ok(());
    }

    let members = || class.all().flat_map(|part| &part.members);
    let is_flexible = |member: &DataMember| {
        member.ty.is_some_and(|ty| matches!(debug.form(ty), Ok(TypeForm::Array { count: None, .. })))
    };
    // gcc takes `_Atomic float` for a `float`. It gets here only on AArch64, since elsewhere it overlooks a flexible array too.
    shape.calls.irregular = members().any(|member| is_flexible(member) || member.is_atomic && compiler.is_clang());
    if is_aarch64 && shape.align >= Some(16) {
        shape.calls.natural_align = natural_align(&*program.resolver.defined(id)?);
    }
    Ok(())
}

/// `None` if a part is only declared, or there are more parts than a small class can have in earnest.
fn with_parts(program: &Program, debug: &dyn DebugInfo, id: ClassId) -> Parsed<Option<ClassForCalls>> {
    let is_dynamic = |id| Parsed::Ok(program.resolver.defined(id)?.is_dynamic);
    let mut class = ClassForCalls { own: debug.declarations(id)?, parts: Vec::new(), holds_vptr: is_dynamic(id)? };
    let (mut open, mut seen) = (class.own.held_classes.clone(), FxHashSet::default());
    while let Some(held) = open.pop() {
        let Some(part) = debug.definition_of(held)?.filter(|_| seen.len() < limits::TYPE_DEPTH) else {
            return Ok(None);
        };
        if seen.insert(part) {
            let declared = debug.declarations(part)?;
            open.extend(&declared.held_classes);
            class.holds_vptr |= is_dynamic(part)?;
            class.parts.push(declared);
        }
    }
    Ok(Some(class))
}

/// The greatest alignment of its members and bases, without any that the class itself asks for.
fn natural_align(class: &ClassDef) -> Option<u64> {
    let of_members = class.fields.iter().map(|field| field.align());
    let of_bases = class.bases.iter().map(|base| Some(base.class.alignment?.whole));
    of_members.chain(of_bases).try_fold(1, |greatest, align| Some(align?.max(greatest)))
}
