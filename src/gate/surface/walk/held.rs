//! A type that no installed header defines is public all the same if a public type or function holds it by value.

use rustc_hash::FxHashSet;

use super::Walk;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{TypeForm, TypeId};
use crate::gate::surface::sight::Sight;
use crate::model::surface::Surface;
use crate::names;
use crate::names::conventions::is_named_as_private;

impl Walk<'_> {
    /// Call once the type has its key.
    pub(super) fn hold(&mut self, mut ty: Option<TypeId>) -> Parsed<()> {
        if self.privacy.interface().is_none() {
            return Ok(());
        }
        for _ in 0..limits::TYPE_DEPTH {
            let Some(held) = ty else { break };
            match self.debug()?.form(held)? {
                TypeForm::Array { of, .. } => ty = of,
                form @ (TypeForm::Class { .. } | TypeForm::Enum) => return self.reveal(held, &form),
                _ => break,
            }
        }
        Ok(())
    }

    fn reveal(&mut self, ty: TypeId, form: &TypeForm) -> Parsed<()> {
        let key = self.key(Some(ty), "", 0)?;
        if self.frontier.reached.contains(&key) || !self.frontier.revealed.insert(key.clone()) {
            return Ok(());
        }
        let sight = std::mem::replace(&mut self.sight, Sight::Everything);
        let entered = match form {
            TypeForm::Enum => self.enter_enum(&key, ty),
            _ => self.enter_class(&key, names::stem(&key), ty, 0),
        };
        self.sight = sight;
        self.surface.types.extend(entered?.map(|form| (key, form)));
        Ok(())
    }

    /// Clients have compiled in whatever they hold by value, so only its name can still cast a doubt on it.
    pub(super) fn settle_held(&mut self) {
        if self.privacy.interface().is_none() && self.sight != Sight::Doubtful {
            return;
        }
        let surface = &mut self.surface;
        self.frontier.revealed.iter().for_each(|key| set_doubt(surface, key, true));

        let declared = surface.promised_symbols().map(|(_, export)| export).filter(|export| !export.undeclared);
        let by_value =
            declared.flat_map(|export| export.parameters.iter().chain(&export.result).chain(&export.type_name));
        let public = surface.classes.iter().filter(|(_, class)| !class.maybe_private).map(|(key, _)| key);
        let (mut pending, mut seen) = (Vec::from_iter(by_value.chain(public).cloned()), FxHashSet::default());
        while let Some(key) = pending.pop() {
            let key = surface.element(&key).to_owned();
            let is_doubted = is_named_as_private(&key);
            if seen.insert(key.clone()) && !is_doubted {
                set_doubt(surface, &key, false);
                pending.extend(held_by(surface, &key).cloned());
            }
        }
    }
}

fn set_doubt(surface: &mut Surface, key: &str, maybe_private: bool) {
    let of_class = surface.classes.get_mut(key).map(|class| &mut class.maybe_private);
    let of_enum = surface.enums.get_mut(key).map(|shape| &mut shape.maybe_private);
    of_class.into_iter().chain(of_enum).for_each(|doubt| *doubt = maybe_private);
}

/// The types of a class's bases and members, and those that its virtual functions hand over.
fn held_by<'a>(surface: &'a Surface, key: &str) -> impl Iterator<Item = &'a String> + use<'a> {
    surface.classes.get(key).into_iter().flat_map(|class| {
        let passed = class.slots().flat_map(|slot| slot.parameters.iter().chain(&slot.result));
        class
            .bases
            .iter()
            .map(|base| &base.name)
            .chain(class.members.iter().map(|member| &member.type_name))
            .chain(passed)
    })
}
