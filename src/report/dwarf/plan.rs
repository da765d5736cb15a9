//! Decides which bases and fields each class is written with.
//!
//! A class inherits where its bases are written too, and a debugger can find them. Any other holds all its fields itself.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::mirror::{Mirror, Storage};
use crate::model::{Access, Base, Class, Member, Span};

#[derive(Default)]
pub struct ClassPlan<'a> {
    /// Each as an index into the mirrors.
    pub bases: Vec<(usize, BasePlace)>,
    /// Its own, by offset.
    pub fields: Vec<(Span, FieldContent<'a>)>,
    /// Where the size is unknown, the end of what is known.
    pub size: u64,
    /// Its fields leave out its virtual bases, so that it can be a base itself.
    can_be_base: bool,
}

#[derive(Clone, Copy)]
pub enum BasePlace {
    At(u64),
    /// Its offset is in the vtable, that many bytes before the address point.
    Virtual(u64),
}

#[derive(Clone, Copy)]
pub enum FieldContent<'a> {
    Vptr,
    Member(&'a Member, &'a Storage),
    Accessed(&'a Access),
    /// Bytes that may be members.
    Unknown,
}

/// One for each mirror.
pub fn plans(mirrors: &[Mirror]) -> Vec<ClassPlan<'_>> {
    let mut planner =
        ClassPlanner { plans: mirrors.iter().map(|_| ClassPlan::default()).collect(), by_name: FxHashMap::default() };
    let mut bases_first: Vec<_> = mirrors.iter().enumerate().collect();
    bases_first.sort_by_key(|(_, mirror)| mirror.class.bases.len());
    for (index, mirror) in bases_first {
        planner.plans[index] = planner.plan(mirror);
        // Of two classes with one name, either may be meant as a base.
        planner.by_name.entry(&mirror.class.name).and_modify(|known| *known = None).or_insert(Some(index));
    }
    planner.plans
}

struct ClassPlanner<'a> {
    plans: Vec<ClassPlan<'a>>,
    /// Those that are planned so far.
    by_name: FxHashMap<&'a str, Option<usize>>,
}

/// What a class has from its bases.
#[derive(Default)]
struct Inherited<'a> {
    bases: Vec<(usize, BasePlace)>,
    fields: Vec<(Span, FieldContent<'a>)>,
}

impl<'a> ClassPlanner<'a> {
    fn plan(&self, mirror: &'a Mirror) -> ClassPlan<'a> {
        let class = &*mirror.class;
        let inherited = self.inherited(class);
        let is_flat = inherited.is_none();
        let Inherited { bases, fields: inherited } = inherited.unwrap_or_default();

        // In a derived class the virtual bases lie elsewhere, so no field of this one may stand for a part of them.
        let virtual_bases = class.bases.iter().filter(|base| base.is_virtual && !is_flat);
        let own_end =
            virtual_bases.filter_map(|base| base.offset).filter(|offset| *offset > 0).min().unwrap_or(u64::MAX);
        let known = inherited.iter().filter(|(_, content)| !matches!(content, FieldContent::Unknown));
        let taken: FxHashSet<_> = known.map(|(span, _)| span.offset).collect();
        let is_own = |(span, content): &(Span, FieldContent)| match content {
            FieldContent::Member(member, _) => is_flat || member.base.is_none(),
            _ => span.offset < own_end && !taken.contains(&span.offset),
        };
        let mut fields: Vec<_> = known_fields(mirror).filter(is_own).collect();

        let mut used: Vec<_> = inherited.iter().chain(&fields).map(|(span, _)| *span).collect();
        used.sort_unstable();
        let size = class.size.unwrap_or_else(|| used.iter().map(|span| span.end()).max().unwrap_or(0).max(1));
        let is_undefined = !class.evidence.has_members();
        let gaps = gaps_between(&used, size.min(own_end));
        let is_opaque = |gap: &Span| class.opaque.iter().any(|run| run.offset < gap.end() && gap.offset < run.end());
        fields.extend(gaps.filter(|gap| is_undefined || is_opaque(gap)).map(|gap| (gap, FieldContent::Unknown)));
        fields.sort_by_key(|(span, _)| span.offset);

        let can_be_base = !is_flat || class.bases.iter().all(|base| !base.is_virtual);
        ClassPlan { bases, fields, size, can_be_base }
    }

    /// `None` if a base is not written, cannot be found, or does not fit.
    fn inherited(&self, class: &Class) -> Option<Inherited<'a>> {
        let index_of = |base: &Base| (*self.by_name.get(&*base.name)?).filter(|index| self.plans[*index].can_be_base);
        let mut fields = Vec::new();
        for base in &class.bases {
            let (start, plan) = (base.offset?, &self.plans[index_of(base)?]);
            let moved =
                |(span, content): &(Span, FieldContent<'a>)| (Span { offset: start + span.offset, ..*span }, *content);
            fields.extend(plan.fields.iter().map(moved));
        }
        let fits = class.size.is_none_or(|size| fields.iter().all(|(span, _)| span.end() <= size));
        let direct = class.direct_bases.iter().map(|index| &class.bases[*index]);
        let bases = direct.map(|base| Some((index_of(base)?, place_of(class, base)?))).collect::<Option<_>>()?;
        fits.then_some(Inherited { bases, fields })
    }
}

fn place_of(class: &Class, base: &Base) -> Option<BasePlace> {
    if !base.is_virtual {
        return base.offset.map(BasePlace::At);
    }
    // A debugger reads a whole word there, which a relative vtable does not have.
    let vtable =
        class.any_vtable().filter(|vtable| class.vptrs.first().is_some_and(|vptr| vptr.size == vtable.entry_size))?;
    let entry = vtable.entries_of(0).iter().find(|entry| entry.base.as_ref() == Some(&base.name))?;
    vtable.tables.first()?.address_point.checked_sub(entry.offset).map(BasePlace::Virtual)
}

/// Of the complete object.
fn known_fields(Mirror { class, storage, .. }: &Mirror) -> impl Iterator<Item = (Span, FieldContent<'_>)> {
    let vptrs = class.vptrs.iter().map(|vptr| (Span { offset: vptr.offset, size: vptr.size }, FieldContent::Vptr));
    let members = class.members.iter().zip(storage).filter_map(|(member, storage)| {
        Some((Span { offset: member.offset?, size: member.size? }, FieldContent::Member(member, storage)))
    });
    // Where only its address is used, a place just starts a new run of unknown bytes.
    let accessed = class.accessed().iter().map(|access| (access.span(), FieldContent::Accessed(access)));
    vptrs.chain(members).chain(accessed)
}

/// `used` is in order.
fn gaps_between(used: &[Span], end: u64) -> impl Iterator<Item = Span> {
    let mut reached = 0;
    used.iter().copied().chain([Span { offset: end, size: 0 }]).filter_map(move |span| {
        let gap = Span { offset: reached, size: span.offset.min(end).saturating_sub(reached) };
        reached = reached.max(span.end());
        (gap.size > 0).then_some(gap)
    })
}
