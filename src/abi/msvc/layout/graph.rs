//! Which of a class's bases lend it their vfptr and their vbptr.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use crate::abi::graph::{BaseDef, ClassDef, ClassParts};
use crate::base::error::Parsed;
use crate::debug::definitions::{Compiler, MicrosoftFacts};

/// The first non-virtual base that starts with a vfptr is primary. A virtual base never is.
pub fn class(mut parts: ClassParts) -> Parsed<Arc<ClassDef>> {
    add_unlisted_virtual_bases(&mut parts);
    let primary = parts.bases.iter().find(|base| base.offset() == Some(0) && leads_with_vfptr(&base.class)).cloned();
    let mut class = ClassDef::in_graph(parts)?;
    class.primary = primary;
    Ok(Arc::new(class))
}

/// clang lists no indirect virtual base that is also a direct, non-virtual one.
///
/// A vbtable starts with the entries of the base that lends its vbptr, and the others follow in the order of layout.
fn add_unlisted_virtual_bases(parts: &mut ClassParts) {
    let Some(own) = &mut parts.microsoft else { return };
    let listed: FxHashSet<_> = own.vbtable.iter().map(|(name, _)| name.clone()).collect();
    let mut indirect = parts.bases.iter().flat_map(|base| &base.class.virtual_bases);
    if indirect.all(|base| listed.contains(&base.name)) {
        return;
    }
    let lent = |base: &'_ BaseDef| facts(&base.class).vbptr?.checked_add_signed(base.offset()?);
    let lender = parts.bases.iter().find(|base| lent(base).is_some());
    let mut names: Vec<_> = lender.iter().flat_map(|base| facts(&base.class).vbtable.clone()).collect();
    names.sort_by_key(|(_, index)| *index);

    let mut seen = FxHashSet::default();
    let further = in_order_of_building(&parts.bases).into_iter().map(|base| base.name.clone());
    let all = names.into_iter().map(|(name, _)| name).chain(further).filter(|name| seen.insert(name.clone()));
    own.vbtable = all.zip(1..).collect();
    own.vbptr = own.vbptr.or(lender.and_then(lent));
    parts.compiler = Compiler::Clang;
}

pub fn facts(class: &ClassDef) -> &MicrosoftFacts {
    static NONE: LazyLock<MicrosoftFacts> = LazyLock::new(MicrosoftFacts::default);
    class.microsoft.as_deref().unwrap_or(&NONE)
}

/// Whether it has a vfptr whose table a derived class can extend.
pub fn leads_with_vfptr(class: &ClassDef) -> bool {
    class.has_own_vptr || class.primary.is_some()
}

/// A class shares the vbptr of its first non-virtual base that has one.
pub fn has_own_vbptr(class: &ClassDef) -> bool {
    facts(class).vbptr.is_some() && class.non_virtual_bases().all(|(_, base)| facts(base).vbptr.is_none())
}

/// Left to right, each after its own.
fn in_order_of_building(bases: &[BaseDef]) -> Vec<&Arc<ClassDef>> {
    fn add<'a>(bases: &'a [BaseDef], seen: &mut FxHashSet<usize>, order: &mut Vec<&'a Arc<ClassDef>>) {
        for base in bases {
            if !base.class.virtual_bases.is_empty() && seen.insert(Arc::as_ptr(&base.class).addr()) {
                add(&base.class.bases, seen, order);
            }
            order.extend(base.is_virtual().then_some(&base.class));
        }
    }
    let (mut order, mut names) = (Vec::new(), FxHashSet::default());
    add(bases, &mut FxHashSet::default(), &mut order);
    order.retain(|base| names.insert(&*base.name));
    order
}

/// They are laid out as they are built.
///
/// Microsoft's compiler lists the non-virtual bases first, so that only its list of the virtual ones can tell.
pub fn virtual_bases_in_order(class: &ClassDef) -> Vec<&Arc<ClassDef>> {
    let mut order = in_order_of_building(&class.bases);
    if class.compiler == Compiler::Cl {
        order.sort_by_cached_key(|base| facts(class).vbtable.iter().position(|(name, _)| *name == base.name));
    }
    order
}
