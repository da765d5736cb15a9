//! Asks the compiler for the alignment of classes, where the headers pack any. Debug information never marks packing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compiler::Language;
use super::installed::Installed;
use super::object::HeaderObject;
use super::probes::is_plain_code;
use crate::debug::definitions::{ClassId, DebugInfo, TypeForm};
use crate::model::ClassKind;

const PROBE: &str = "vtinspect_aligned";

#[derive(Clone, Copy)]
pub struct MeasuredClass {
    pub size: u64,
    pub align: u64,
}

/// Each defines a struct with a pointer to one class, and an array as long as that is aligned.
pub fn probes(object: &HeaderObject, installed: &Installed, unit: usize, language: Language) -> Vec<String> {
    let members = |ty: &str| format!("{{ {ty}* of; char bytes[__alignof__({ty})]; }};");
    let probe = |(number, class): (usize, ClassId)| {
        let stated = object.debug.clone().read_class(class).ok().filter(|stated| is_plain_code(&stated.name))?;
        let name = &stated.name;
        Some(match language {
            // An explicit instantiation may name a private class.
            Language::Cxx => vec![format!("template struct {PROBE}_{unit}<{name} >;")],
            // The name may be a tag or a typedef, and the probe that fails is dropped.
            Language::C => {
                let keyword = if stated.kind == Some(ClassKind::Union) { "union" } else { "struct" };
                let by_tag = format!("struct {PROBE}_{unit}_{number}_tag {}", members(&format!("{keyword} {name}")));
                vec![by_tag, format!("struct {PROBE}_{unit}_{number} {}", members(name))]
            }
        })
    };
    let template =
        (language == Language::Cxx).then(|| format!("template <class T> struct {PROBE}_{unit} {}", members("T")));
    template
        .into_iter()
        .chain(object.own_classes(installed).into_iter().enumerate().filter_map(probe).flatten())
        .collect()
}

/// What those probes say, by the name of the class.
pub fn answers(object: &HeaderObject) -> FxHashMap<Arc<str>, MeasuredClass> {
    let debug = &*object.debug;
    let answer = |probe: ClassId| {
        debug.class_name(probe).ok().filter(|name| name.starts_with(PROBE))?;
        let members = debug.declarations(probe).ok()?.members;
        let form = |index: usize| debug.form(members.get(index)?.ty?).ok();
        let (TypeForm::Pointer { to: Some(class) }, TypeForm::Array { count: Some(align), .. }) = (form(0)?, form(1)?)
        else {
            return None;
        };
        let class = debug.definition_of(class).ok()??;
        let size = debug.form(debug.outline(class).ty).ok()?.class_size()?;
        Some((debug.class_name(class).ok()?, MeasuredClass { size, align }))
    };
    let is_candidate = |class: &ClassId| !debug.is_in_standard_namespace(debug.outline(*class).ty);
    debug.classes().into_iter().filter(is_candidate).filter_map(answer).collect()
}
