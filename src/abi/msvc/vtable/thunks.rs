//! What a thunk must do. A virtual function's `this` is that of the base that introduced it, wherever that lies
//! in an object of the overrider's own class.

use std::sync::Arc;

use super::placed::{MicrosoftObject, Vfptr, offset_in_root};
use super::slots::DeclaredSlot;
use super::vbtables::ENTRY_BYTES;
use crate::abi::graph::{ClassDef, DESTRUCTOR, Object};
use crate::abi::msvc::layout::facts;
use crate::model::Adjustment;

/// What turns a pointer to `class` into one to its base of that name.
pub fn result_adjustment(class: &Arc<ClassDef>, base: &str) -> Option<Adjustment> {
    let object = Object::new(class).ok()?;
    let index = object.subobjects.iter().position(|part| *part.class.name == *base)?;
    let (root, fixed) = (object.subobjects[index].root, Adjustment::by(offset_in_root(&object, index) as i64));
    if root == 0 {
        return Some(fixed);
    }
    let entry = vbtable_offset(class, &object.subobjects[root].class.name)?;
    Some(Adjustment { vbptr: Some(facts(class).vbptr? as i64), vbtable_offset: Some(entry), ..fixed })
}

fn vbtable_offset(class: &ClassDef, base: &str) -> Option<i64> {
    Some(facts(class).vbtable_index(base)? as i64 * ENTRY_BYTES as i64)
}

impl MicrosoftObject {
    /// What a call through a vfptr must do to `this`. `overrider` is `None` for a destructor that is not listed.
    pub(super) fn this_adjustment(&self, vfptr: &Vfptr, overrider: Option<DeclaredSlot>) -> Option<Adjustment> {
        let (parts, from) = (&self.object.subobjects, vfptr.offset as i64);
        let holder = &parts[overrider.map_or(0, |overrider| overrider.subobject)];
        let within = match overrider.filter(|overrider| overrider.key != DESTRUCTOR) {
            Some(overrider) => *facts(&holder.class).this_offsets.get(overrider.method)?,
            None => self.destructor_this()?,
        };
        let direct = Adjustment::by(holder.offset? + within - from);

        // While a constructor runs, a virtual base may lie elsewhere than its functions expect. The vtordisp says how far.
        let root = parts[vfptr.holder].root;
        let vtordisp = self.vtordisps.iter().find(|vtordisp| root != 0 && *vtordisp.base == *parts[root].class.name);
        let Some(vtordisp) = vtordisp.filter(|_| holder.root != root).map(|vtordisp| vtordisp.offset as i64 - from)
        else {
            return Some(direct);
        };
        if holder.root == 0 {
            return Some(Adjustment { vtordisp: Some(vtordisp), ..direct });
        }
        // The overrider is in another virtual base, which only the vbtable can find.
        let class = self.object.class();
        Some(Adjustment {
            vtordisp: Some(vtordisp),
            vbptr: Some(facts(class).vbptr? as i64 - from),
            vbtable_offset: Some(vbtable_offset(class, &parts[holder.root].class.name)?),
            ..Adjustment::by(within)
        })
    }

    /// The object itself, unless only virtual bases have a virtual destructor: then the first of those.
    fn destructor_this(&self) -> Option<i64> {
        let parts = &self.object.subobjects;
        let introduces =
            |class: &ClassDef| class.methods.iter().any(|method| method.is_destructor && method.slot.is_some());
        parts.iter().filter(|part| introduces(&part.class)).map(|part| parts[part.root].offset).min()?
    }
}
