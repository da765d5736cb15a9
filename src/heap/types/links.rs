//! The places in an object from which other objects can be reached.

use std::rc::Rc;

use super::{HeapTypeKind, StdShape, TypeRef, TypeTable};

/// A member with more links than this is visited by itself, so that nesting cannot multiply them.
const MOST_INLINED: usize = 16;

#[derive(Clone)]
pub struct TypedLink {
    pub offset: u64,
    pub target: LinkTarget,
}

#[derive(Clone)]
pub enum LinkTarget {
    /// A raw pointer or a reference, by its own type. What it points to is read only if it is ever set.
    Pointer(TypeRef),
    /// Objects in place, which have links of their own.
    Each {
        of: TypeRef,
        count: u64,
    },
    Standard(Rc<StdShape>),
}

impl TypeTable<'_> {
    #[inline]
    pub fn links(&mut self, ty: TypeRef) -> &Rc<[TypedLink]> {
        if self[ty].links.is_none() {
            // Set first, so that a type which holds itself ends.
            self.get_mut(ty).links = Some(Rc::default());
            let links = self.nested(|table| table.find_links(ty)).unwrap_or_default();
            self.get_mut(ty).links = Some(links.into());
        }
        self.get_mut(ty).links.get_or_insert_default()
    }

    fn find_links(&mut self, ty: TypeRef) -> Vec<TypedLink> {
        let only = |target| vec![TypedLink { offset: 0, target }];
        if let Some(shape) = self.shape(ty).filter(|shape| shape.hides_members()) {
            return only(LinkTarget::Standard(shape));
        }
        match self[ty].kind.clone() {
            HeapTypeKind::Pointer(Some(_)) => only(LinkTarget::Pointer(ty)),
            HeapTypeKind::Buffer(Some(element)) => self.links(element).to_vec(),
            HeapTypeKind::Array { of, count } if count > 0 && !self.links(of).is_empty() && self[ty].size.is_some() => {
                only(LinkTarget::Each { of, count })
            }
            HeapTypeKind::Class(_) | HeapTypeKind::Entry { .. } => self.links_of_members(ty),
            _ => Vec::new(),
        }
    }

    fn links_of_members(&mut self, ty: TypeRef) -> Vec<TypedLink> {
        let mut links = Vec::new();
        for field in self.fields(ty).iter().filter(|field| !field.is_in_union) {
            match &**self.links(field.ty) {
                inner if inner.len() > MOST_INLINED => {
                    links.push(TypedLink { offset: field.offset, target: LinkTarget::Each { of: field.ty, count: 1 } });
                }
                inner => links.extend(
                    inner
                        .iter()
                        .map(|link| TypedLink { offset: field.offset + link.offset, target: link.target.clone() }),
                ),
            }
        }
        links
    }
}
