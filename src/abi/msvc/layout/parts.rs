//! A class as the pieces that the rules place.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::RecordLayout;
use super::graph::{facts, has_own_vbptr, leads_with_vfptr, virtual_bases_in_order};
use crate::abi::graph::{ClassDef, Field, FieldType, greatest_alignment_for};
use crate::debug::definitions::Compiler;
use crate::model::ClassKind;

/// A base, a member, a unit of bitfields, or an anonymous union.
#[derive(Clone, Default)]
pub struct Piece {
    pub size: u64,
    pub align: u64,
    /// What `alignas` asks for within it, which no packing lowers.
    pub required: u64,
    /// For a class: whether it starts, and whether it ends, with an object of no size.
    pub empty_ends: Option<(bool, bool)>,
    /// The most that an `alignas` which the file does not show can have asked for.
    pub utmost: u64,
    /// Its own layout needed no assumption.
    pub is_plain: bool,
    /// Where the file says that it lies.
    pub stated: Option<u64>,
    /// Indices into the class's `fields`.
    pub fields: Range<usize>,
}

#[derive(Clone)]
pub struct VirtualPiece {
    pub name: Arc<str>,
    pub piece: Piece,
    /// A base has a vtordisp for it already.
    pub inherits_vtordisp: bool,
    /// The class overrides a function that it or one of its non-virtual bases introduced.
    pub is_overridden: bool,
    pub leads_with_vfptr: bool,
}

#[derive(Clone)]
pub struct ClassPieces {
    pub word: u64,
    pub size: u64,
    pub stated_align: Option<u64>,
    pub has_own_vfptr: bool,
    /// Where it is stated to lie.
    pub own_vbptr: Option<u64>,
    pub declares_structor: bool,
    /// The non-virtual ones: first those that start with a vfptr, then the others.
    pub bases: Vec<Piece>,
    /// Of those, the one that was declared last.
    pub last_declared: Option<usize>,
    pub members: Vec<Piece>,
    pub virtual_bases: Vec<VirtualPiece>,
    /// Nothing but the order of a list tells that of the virtual bases.
    pub is_order_guessed: bool,
}

type LayoutOf<'a> = &'a dyn Fn(&Arc<ClassDef>) -> Option<Arc<RecordLayout>>;

impl ClassPieces {
    /// `read` has the offsets in its vbtable.
    pub fn of(class: &ClassDef, layout_of: LayoutOf, read: Option<&FxHashMap<Arc<str>, u64>>) -> Option<Self> {
        let size = class.size.filter(|_| class.is_defined)?;
        let mut bases: Vec<_> = class.non_virtual_bases().enumerate().collect();
        bases.sort_by_key(|(_, (_, base))| !leads_with_vfptr(base));
        let base = |(_, (offset, base)): &(usize, (u64, &Arc<ClassDef>))| {
            Some(Piece::of_base(base, &*layout_of(base)?, Some(*offset)))
        };

        let mut virtual_bases = virtual_pieces(class, layout_of, read)?;
        virtual_bases.sort_by_key(|base| base.piece.stated);
        let is_mixed = class.bases.iter().any(|base| base.is_virtual()) && !has_own_vbptr(class);
        Some(Self {
            word: class.word,
            size,
            stated_align: class.stated_align,
            has_own_vfptr: class.has_own_vptr,
            own_vbptr: facts(class).vbptr.filter(|_| has_own_vbptr(class)),
            declares_structor: facts(class).declares_structor,
            last_declared: (0..bases.len()).max_by_key(|index| bases[*index].0),
            bases: bases.iter().map(base).collect::<Option<_>>()?,
            members: members(class, layout_of)?,
            is_order_guessed: class.compiler == Compiler::Cl && is_mixed && virtual_bases.len() > 1,
            virtual_bases,
        })
    }

    pub fn non_virtual(&self) -> impl Iterator<Item = &Piece> {
        self.bases.iter().chain(&self.members)
    }

    pub fn all(&self) -> impl Iterator<Item = &Piece> {
        self.non_virtual().chain(self.virtual_bases.iter().map(|base| &base.piece))
    }
}

impl Piece {
    fn of_class(layout: &RecordLayout, size: u64) -> Self {
        Self {
            size,
            align: layout.align,
            required: layout.required,
            empty_ends: Some((layout.leads_with_empty, layout.ends_with_empty)),
            is_plain: layout.is_plain,
            ..Self::default()
        }
    }

    fn of_base(class: &ClassDef, layout: &RecordLayout, stated: Option<u64>) -> Self {
        let utmost = greatest_alignment_for(class.size.unwrap_or(1));
        Self { stated, utmost, ..Self::of_class(layout, layout.base_size) }
    }

    fn of_field(field: &Field, layout_of: LayoutOf) -> Option<Self> {
        Some(match &field.ty {
            FieldType::Scalar { align, .. } => {
                Self { size: field.size?, align: *align, is_plain: true, ..Self::default() }
            }
            FieldType::Class(class) => Self::of_class(&*layout_of(class)?, field.size?),
        })
    }

    pub fn end(&self) -> u64 {
        self.stated.unwrap_or(0) + self.size
    }

    /// The anonymous union that holds both.
    fn joined(self, other: Self) -> Self {
        let (start, align) = (self.stated.min(other.stated), self.align.max(other.align));
        let size = self.end().max(other.end()) - start.unwrap_or(0);
        Self {
            // One that is off its alignment is packed.
            size: if start.unwrap_or(0).is_multiple_of(align) { size.next_multiple_of(align) } else { size },
            align,
            required: self.required.max(other.required),
            empty_ends: Some((false, false)),
            utmost: 0,
            is_plain: self.is_plain && other.is_plain,
            stated: start,
            fields: self.fields.start..other.fields.end,
        }
    }
}

/// A PDB lists the members of an anonymous union as the class's own, so members that overlap are one piece.
fn members(class: &ClassDef, layout_of: LayoutOf) -> Option<Vec<Piece>> {
    let (mut pieces, mut open_unit) = (Vec::<Piece>::with_capacity(class.fields.len()), None);
    for (index, field) in class.fields.iter().enumerate() {
        let mut piece =
            Piece { stated: Some(field.offset()), fields: index..index + 1, ..Piece::of_field(field, layout_of)? };
        if field.width.is_some() {
            let last = pieces.last_mut();
            let free = last.as_ref().map_or(0, |last| last.end());
            if let Some(unit) = last.filter(|_| open_unit == Some(piece.size) && field.offset() < free) {
                unit.fields.end += 1;
                continue;
            }
            // Unnamed bitfields may come before it in its unit.
            let aligned = field.offset() - field.offset() % piece.align.max(1);
            piece.stated =
                Some(if aligned >= free && !field.start.0.is_multiple_of(8) { aligned } else { field.offset() });
            piece.align = if class.kind == Some(ClassKind::Union) { 1 } else { piece.align };
        }
        open_unit = field.width.map(|_| piece.size);
        while let Some(overlapped) = pieces.pop_if(|last| Some(last.end()) > piece.stated) {
            piece = overlapped.joined(piece);
        }
        pieces.push(piece);
    }
    Some(pieces)
}

fn virtual_pieces(
    class: &ClassDef,
    layout_of: LayoutOf,
    read: Option<&FxHashMap<Arc<str>, u64>>,
) -> Option<Vec<VirtualPiece>> {
    if class.virtual_bases.is_empty() {
        return Some(Vec::new());
    }
    let mut inherited = FxHashSet::default();
    for base in &class.bases {
        let layout = layout_of(&base.class)?;
        inherited
            .extend(layout.virtual_bases.iter().filter(|place| place.has_vtordisp).map(|place| place.name.clone()));
    }
    // A destructor or a pure function is never called through a base that is under construction.
    let methods = class.methods.iter().zip(class.method_details().ok()?);
    let callable = methods.filter(|(method, _)| !method.is_destructor && !method.is_pure);
    let signatures: FxHashSet<_> = callable.map(|(_, details)| &*details.signature).collect();

    let piece = |base: &Arc<ClassDef>| {
        Some(VirtualPiece {
            name: base.name.clone(),
            piece: Piece::of_base(base, &*layout_of(base)?, read.and_then(|read| read.get(&base.name).copied())),
            inherits_vtordisp: inherited.contains(&base.name),
            is_overridden: !signatures.is_empty() && introduces_any(base, &signatures),
            leads_with_vfptr: leads_with_vfptr(base),
        })
    };
    virtual_bases_in_order(class).into_iter().map(piece).collect()
}

/// Its subobjects are bounded where classes are built.
fn introduces_any(class: &ClassDef, signatures: &FxHashSet<&str>) -> bool {
    let mut methods = class.methods.iter().zip(class.method_details().unwrap_or_default());
    methods.any(|(method, details)| method.slot.is_some() && signatures.contains(&*details.signature))
        || class.non_virtual_bases().any(|(_, base)| introduces_any(base, signatures))
}
