//! Which function each slot of a complete object holds.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::slots::SlotUse;
use super::{Position, PrefixEntry, prefix_offset};
use crate::abi::graph::{ClassDef, DESTRUCTOR, Object};
use crate::base::error::{Damage, Parsed};
use crate::model::{Adjustment, Destructor};
use crate::names;

pub struct Overriders<'a> {
    object: &'a Object,
    /// By signature: each subobject that declares it.
    declarers: FxHashMap<&'a str, Vec<Declarer>>,
}

#[derive(Clone, Copy)]
struct Declarer {
    subobject: usize,
    /// The index among its class's methods; `None` for an implicit destructor that is not listed there.
    method: Option<usize>,
}

/// What the declarations say about one slot. Classes are subobjects.
pub struct Resolved<'a> {
    pub signature: String,
    pub returns: Option<&'a str>,
    pub destructor: Option<Destructor>,
    /// `None` under an undefined base, which may have had the slot already.
    pub introduced_by: Option<usize>,
    pub overrider: usize,
    pub is_pure: bool,
    pub is_deleted: bool,
    /// The result type differs from that of the function that the slot was made for.
    pub is_covariant: bool,
    /// The classes that those two results point to: the overrider's, and that which callers of the slot expect.
    pub result_classes: Option<(&'a str, &'a str)>,
    /// The class on the table's primary chain whose function the overrider replaces.
    replaced: usize,
    key: &'a str,
}

impl<'a> Overriders<'a> {
    pub fn new(object: &'a Object) -> Parsed<Self> {
        let mut declarers = FxHashMap::<_, Vec<_>>::default();
        let mut declarations = 0;
        for (index, subobject) in object.subobjects.iter().enumerate().filter(|(_, part)| part.class.is_dynamic) {
            for (signature, method) in subobject.class.signatures()? {
                declarers.entry(signature).or_default().push(Declarer { subobject: index, method });
                declarations += 1;
            }
            if declarations > crate::base::limits::MEMBERS {
                return Err(Damage::past_limit("virtual functions", declarations, crate::base::limits::MEMBERS));
            }
        }
        Ok(Self { object, declarers })
    }

    /// The final overrider dominates all others, and so is the highest of them.
    fn final_overrider(&self, signature: &str, declarer: usize) -> Option<Declarer> {
        if signature == DESTRUCTOR {
            return self.declarers.get(signature)?.first().copied();
        }
        let overriders =
            self.declarers.get(signature)?.iter().filter(|outer| self.object.contains(outer.subobject, declarer));
        overriders.max_by_key(|found| self.object.subobjects[found.subobject].class.height).copied()
    }

    /// The slots of the table that a subobject owns, by number.
    pub fn slots(&self, owner: usize) -> Parsed<FxHashMap<usize, Resolved<'a>>> {
        let mut slots = FxHashMap::default();
        let mut nearest = FxHashMap::default();
        for link in self.object.primary_chain(owner) {
            let class = &self.object.subobjects[link].class;
            for (signature, _) in class.signatures()? {
                nearest.entry(signature).or_insert(link);
            }
            for (number, purpose) in class.added_slots() {
                if let Some(resolved) = self.resolve(link, purpose, &nearest)? {
                    slots.insert(number, resolved);
                }
            }
        }
        Ok(slots)
    }

    /// The slot that `introducer` added. `nearest` has the most derived class on the chain for each signature.
    fn resolve(
        &self,
        introducer: usize,
        purpose: SlotUse,
        nearest: &FxHashMap<&str, usize>,
    ) -> Parsed<Option<Resolved<'a>>> {
        let class = &self.object.subobjects[introducer].class;
        let (first, destructor) = match purpose {
            SlotUse::Method(index) => (class.method_details()?.get(index), None),
            SlotUse::Destructor(role) => (None, Some(role)),
        };
        let key = first.map_or(DESTRUCTOR, |method| &method.signature);

        let Some(overrider) = self.final_overrider(key, introducer) else { return Ok(None) };
        let holder = &self.object.subobjects[overrider.subobject].class;
        let method = overrider.method.and_then(|index| holder.methods.get(index));
        let details = holder.method_details()?;
        let declared = overrider.method.and_then(|index| details.get(index));
        let (signature, returns) = match destructor {
            Some(_) => (format!("~{}()", names::stem(&holder.name)), None),
            None => (key.to_owned(), declared.map(|declared| declared.returns.as_str())),
        };

        Ok(Some(Resolved {
            signature,
            returns,
            destructor,
            introduced_by: class.is_defined.then_some(introducer),
            overrider: overrider.subobject,
            is_pure: method.is_some_and(|method| method.is_pure),
            is_deleted: method.is_some_and(|method| method.is_deleted),
            is_covariant: returns != first.map(|method| method.returns.as_str()),
            result_classes: declared
                .zip(first)
                .and_then(|(own, first)| own.result_class.as_deref().zip(first.result_class.as_deref())),
            replaced: nearest.get(key).copied().unwrap_or(introducer),
            key,
        }))
    }

    /// What a call through a slot of `owner`'s table must do to `this`. No adjustment is the default one.
    pub fn this_adjustment(&self, owner: usize, slot: &Resolved, entry_size: u64) -> Option<Adjustment> {
        let parts = &self.object.subobjects;
        let (from, to, root) = (parts[owner].offset?, parts[slot.overrider].offset?, parts[slot.replaced].root);
        if from == to || parts[slot.overrider].root == root {
            return Some(Adjustment::by(to - from));
        }

        // The overrider lies beyond a virtual base: the thunk goes to that base, and adds a vcall offset.
        let prefix = parts[root].class.is_defined.then(|| parts[root].class.prefix(Position::VirtualBase).ok())??;
        let serves =
            |entry: &PrefixEntry| matches!(entry, PrefixEntry::Vcall(Some((_, signature))) if **signature == *slot.key);
        let place = prefix.entries.iter().position(serves)?;
        let fixed = if parts[owner].root == root { parts[root].offset? - from } else { 0 };
        Some(Adjustment { vtable_offset: Some(prefix_offset(place, entry_size)), ..Adjustment::by(fixed) })
    }

    /// The subobject of the final overrider that a vcall offset leads to.
    pub fn vcall_target(&self, served: &str, signature: &str) -> Option<usize> {
        let root = self.object.virtual_base(served)?;
        let declarer =
            self.declarers.get(signature)?.iter().find(|found| self.object.subobjects[found.subobject].root == root)?;
        self.final_overrider(signature, declarer.subobject).map(|overrider| overrider.subobject)
    }
}

/// What turns a pointer to `class` into one to its base of that name. `None` if its bases are not known well enough.
pub fn result_adjustment(class: &Arc<ClassDef>, base: &str, entry_size: u64) -> Option<Adjustment> {
    let object = Object::new(class).ok()?;
    let parts = &object.subobjects;
    let index = parts.iter().position(|part| *part.class.name == *base)?;
    let inwards = std::iter::successors(Some(index), |inner| parts[*inner].parent);
    let fixed =
        inwards.filter(|inner| parts[*inner].parent.is_some()).filter_map(|inner| Some(parts[inner].host?.1)).sum();
    if parts[index].root == 0 {
        return Some(Adjustment::by(fixed));
    }

    let prefix = class.is_defined.then(|| class.prefix(Position::NonVirtual).ok())??;
    let wanted = PrefixEntry::Vbase(parts[parts[index].root].class.name.clone());
    let place = prefix.entries.iter().position(|entry| *entry == wanted)?;
    Some(Adjustment { vtable_offset: Some(prefix_offset(place, entry_size)), ..Adjustment::by(fixed) })
}
