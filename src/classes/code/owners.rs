//! Which base holds each place that code uses, and the bytes that no code uses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included};
use std::sync::Arc;

use crate::abi::graph::Object;
use crate::classes::{Found, Inspector};
use crate::model::{Access, Base, Class, Span};

/// Each of a class's `bases` as a class of its own, if it has code.
pub type BasesAlone = Vec<Option<Arc<Class>>>;

impl Inspector<'_> {
    pub(super) fn bases_alone(&self, found: &Found) -> BasesAlone {
        let Ok(object) = Object::new(&found.class) else { return Vec::new() };
        let has_code = |base: &Found| {
            base.table.is_some() || base.class.is_dynamic || !self.binary.methods_of(&base.class.name).is_empty()
        };
        let bases = object.subobjects[1..].iter().map(|base| self.with_table(&base.class));
        bases.map(|base| has_code(&base).then(|| self.described(&base))?).collect()
    }
}

/// The places in a class that none of its bases holds.
fn own_places(class: &Class) -> impl Iterator<Item = &Access> {
    class.accessed().iter().filter(|access| access.base.is_none())
}

/// Bases that are laid out one after the other: the virtual ones, or the others of one parent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BaseRun {
    Virtual,
    Within(Option<usize>),
}

impl BaseRun {
    fn of(base: &Base) -> Self {
        if base.is_virtual { Self::Virtual } else { Self::Within(base.parent) }
    }
}

/// How far a base surely reaches. Its tail padding may hold members of the class that derives from it.
fn reach(class: &Class, base: &Base, alone: Option<&Class>, starts: &BTreeSet<(BaseRun, u64)>) -> Option<Span> {
    let offset = base.offset?;
    let used = alone.into_iter().flat_map(own_places).map(|access| access.offset + 1).max();
    // Nothing lies between two bases that come one after the other, and only virtual bases lie behind a virtual one.
    let run = BaseRun::of(base);
    let next = starts.range((Excluded((run, offset)), Included((run, u64::MAX)))).next().map(|(_, start)| *start);
    let last = class.size.filter(|_| base.is_virtual && offset > 0);
    let up_to_next = next.or(last).filter(|_| !base.is_virtual || offset > 0).map(|end| end.saturating_sub(offset));
    Some(Span { offset, size: base.size.or(up_to_next).or(used)? })
}

/// Adds what the code of each base uses, and gives each place to the innermost base that is known to hold it.
pub fn with_owners(class: &Class, own: Vec<Access>, bases: &BasesAlone) -> Vec<Access> {
    let alone = |index: usize| bases.get(index)?.as_deref();
    let mut places: BTreeMap<_, _> = own.into_iter().map(|access| (access.offset, access)).collect();
    let starts = class.bases.iter().filter_map(|base| Some((BaseRun::of(base), base.offset?))).collect();
    let reach_of = |(index, base)| Some((index, reach(class, base, alone(index), &starts)?));
    let mut reaches: Vec<_> = class.bases.iter().enumerate().filter_map(reach_of).collect();

    for &(index, span) in &reaches {
        for access in alone(index).into_iter().flat_map(own_places).filter(|access| access.offset < span.size) {
            let moved = Access { offset: span.offset + access.offset, ..access.clone() };
            let before = places.range(..moved.span().end().max(moved.offset + 1)).next_back();
            let is_free = before.is_none_or(|(at, other)| *at < moved.offset && other.span().end() <= moved.offset);
            let is_vptr = class.vptrs.iter().any(|vptr| vptr.offset == moved.offset);
            if is_free && !is_vptr && class.size.is_none_or(|size| moved.span().end() <= size) {
                places.insert(moved.offset, moved);
            }
        }
    }

    // A base comes before its own bases, which then take their part from it.
    reaches.sort_by_key(|(index, span)| (std::cmp::Reverse(span.size), *index));
    for (index, span) in reaches {
        places.range_mut(span.offset..span.end()).for_each(|(_, access)| access.base = Some(index));
    }
    // A base that a library defines has members, which say more.
    let is_undefined = |access: &Access| access.base.is_none_or(|base| !class.bases[base].evidence.has_members());
    places.into_values().filter(is_undefined).collect()
}

/// The runs of bytes that nothing is known to use. They may be members or padding.
pub fn untouched(class: &Class) -> Vec<Span> {
    let Some(end) = class.size.or(class.code.as_ref().and_then(|code| code.min_size)) else { return Vec::new() };
    let vptrs = class.vptrs.iter().map(|vptr| Span { offset: vptr.offset, size: vptr.size });
    let vbptrs = class.vbptrs().iter().map(|vbptr| Span { offset: vbptr.offset, size: vbptr.size });
    let members = class.members.iter().filter_map(|member| Some(Span { offset: member.offset?, size: member.size? }));
    let mut used: Vec<_> = vptrs.chain(vbptrs).chain(members).chain(class.padding.iter().copied()).collect();
    used.extend(class.vtordisps().iter().map(|vtordisp| vtordisp.span()));
    used.extend(class.accessed().iter().map(Access::span));
    used.sort_unstable();

    let (mut runs, mut reached) = (Vec::new(), 0);
    for span in used.into_iter().filter(|span| span.offset < end).chain([Span { offset: end, size: 0 }]) {
        runs.extend((reached < span.offset).then(|| Span { offset: reached, size: span.offset - reached }));
        reached = reached.max(span.end());
    }
    runs
}
