//! Which function each slot of a complete object holds.

use rustc_hash::FxHashMap;

use super::slots::{DESTRUCTOR, SlotUse};
use super::{Object, PrefixEntry};
use crate::error::Parsed;
use crate::model::{Adjustment, Destructor};
use crate::names;

pub struct Overriders<'a> {
    object: &'a Object,
    /// By signature: each subobject that declares it, with the index among its class's methods.
    declarers: FxHashMap<&'a str, Vec<(usize, Option<usize>)>>,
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
                declarers.entry(signature).or_default().push((index, method));
                declarations += 1;
            }
            if declarations > crate::limits::MEMBERS {
                return Err("it has more virtual functions than the limit".into());
            }
        }
        Ok(Self { object, declarers })
    }

    /// The final overrider dominates all others, and so is the highest of them.
    fn final_overrider(&self, signature: &str, declarer: usize) -> Option<(usize, Option<usize>)> {
        if signature == DESTRUCTOR {
            return self.declarers.get(signature)?.first().copied();
        }
        let overriders =
            self.declarers.get(signature)?.iter().filter(|(outer, _)| self.object.contains(*outer, declarer));
        overriders.max_by_key(|(index, _)| self.object.subobjects[*index].class.height).copied()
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
                let (first, destructor) = match purpose {
                    SlotUse::Method(index) => (class.details()?.methods.get(index), None),
                    SlotUse::Destructor(role) => (None, Some(role)),
                };
                let key = first.map_or(DESTRUCTOR, |method| &method.signature);
                let Some((overrider, index)) = self.final_overrider(key, link) else { continue };
                let holder = &self.object.subobjects[overrider].class;
                let method = index.and_then(|index| holder.methods.get(index));
                let details = holder.details()?;
                let returns = index
                    .and_then(|index| details.methods.get(index))
                    .filter(|_| destructor.is_none())
                    .map(|own| own.returns.as_str());
                let resolved = Resolved {
                    signature: if destructor.is_some() {
                        format!("~{}()", names::stem(&holder.name))
                    } else {
                        key.to_owned()
                    },
                    returns,
                    destructor,
                    introduced_by: class.is_defined.then_some(link),
                    overrider,
                    is_pure: method.is_some_and(|method| method.is_pure),
                    is_deleted: method.is_some_and(|method| method.is_deleted),
                    is_covariant: returns != first.map(|method| method.returns.as_str()),
                    replaced: nearest.get(key).copied().unwrap_or(link),
                    key,
                };
                slots.insert(number, resolved);
            }
        }
        Ok(slots)
    }

    /// What a call through a slot of `owner`'s table must do to `this`. No adjustment is the default one.
    pub fn this_adjustment(&self, owner: usize, slot: &Resolved, entry_size: u64) -> Option<Adjustment> {
        let parts = &self.object.subobjects;
        let (from, to, root) = (parts[owner].offset?, parts[slot.overrider].offset?, parts[slot.replaced].root);
        if from == to || parts[slot.overrider].root == root {
            return Some(Adjustment { fixed: to - from, vtable_offset: None });
        }
        let prefix = parts[root].class.is_defined.then(|| parts[root].class.prefix(true).ok())??;
        let serves =
            |entry: &PrefixEntry| matches!(entry, PrefixEntry::Vcall(Some((_, signature))) if **signature == *slot.key);
        let position = prefix.entries.iter().position(serves)? as i64;
        let fixed = if parts[owner].root == root { parts[root].offset? - from } else { 0 };
        Some(Adjustment { fixed, vtable_offset: Some(-(position + 3) * entry_size as i64) })
    }

    /// The subobject of the final overrider that a vcall offset leads to.
    pub fn vcall_target(&self, served: &str, signature: &str) -> Option<usize> {
        let root = self.object.virtual_base(served)?;
        let (declarer, _) =
            self.declarers.get(signature)?.iter().find(|(index, _)| self.object.subobjects[*index].root == root)?;
        self.final_overrider(signature, *declarer).map(|(overrider, _)| overrider)
    }
}
