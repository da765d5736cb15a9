//! A tree of structs, unions and arrays.

use crate::verdicts::scalar::Datum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Struct,
    Union,
}

#[derive(Clone)]
pub struct Aggregate {
    pub keyword: Keyword,
    pub name: String,
    pub fields: Vec<Component>,
    pub attribute: Option<&'static str>,
    /// Declarations of C++ members, with `@` for the name of the class.
    pub special_members: Option<&'static str>,
    /// Whether its first field is declared in a base class.
    pub inherits_first_field: bool,
}

#[derive(Clone)]
pub struct Component {
    pub name: String,
    pub content: Payload,
    pub dimension: Option<Dimension>,
    pub usage: Usage,
    pub has_typedef: bool,
}

#[derive(Clone)]
pub enum Payload {
    Scalar(Datum),
    Bits { datum: Datum, width: u32 },
    Nested(Aggregate),
}

#[derive(Clone, Copy)]
pub struct Dimension {
    pub length: usize,
    /// The elements that old clients know.
    pub agreed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Room for later, which nobody touches.
    Reserved,
    /// An alternative of a union that is not the active one.
    Inactive,
    /// Written by the new library, and unknown to the client.
    Added,
    /// Written and checked by both sides.
    Agreed,
}

/// One scalar, somewhere within a value.
pub struct InnerScalar {
    pub path: String,
    pub datum: Datum,
    pub usage: Usage,
}

/// A rough size and alignment. They steer the random choices, and decide no verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RoughSize {
    pub size: u32,
    align: u32,
}

impl Dimension {
    pub fn of(length: usize) -> Self {
        Self { length, agreed: length }
    }
}

impl Component {
    pub fn new(name: String, content: Payload, usage: Usage) -> Self {
        Self { name, content, dimension: None, usage, has_typedef: false }
    }

    pub fn scalar(&mut self) -> Option<&mut Datum> {
        match &mut self.content {
            Payload::Scalar(datum) => Some(datum),
            _ => None,
        }
    }

    pub fn nested(&mut self) -> Option<&mut Aggregate> {
        match &mut self.content {
            Payload::Nested(aggregate) => Some(aggregate),
            _ => None,
        }
    }

    fn rough_size(&self) -> RoughSize {
        let element = match &self.content {
            Payload::Scalar(datum) | Payload::Bits { datum, .. } => {
                RoughSize { size: datum.builtin.usual_size(), align: datum.builtin.usual_size() }
            }
            Payload::Nested(aggregate) => aggregate.rough_size(),
        };
        RoughSize { size: element.size * self.dimension.map_or(1, |dimension| dimension.length as u32), ..element }
    }

    fn scalars(&self) -> Vec<InnerScalar> {
        let element = || match &self.content {
            Payload::Scalar(datum) | Payload::Bits { datum, .. } => {
                vec![InnerScalar { path: String::new(), datum: *datum, usage: Usage::Agreed }]
            }
            Payload::Nested(aggregate) => aggregate.scalars(),
        };
        let dimension = self.dimension.unwrap_or(Dimension::of(1));
        let mut scalars = Vec::new();
        for index in 0..dimension.length {
            let subscript = if self.dimension.is_some() { format!("[{index}]") } else { String::new() };
            let usage = self.usage.min(if index < dimension.agreed { Usage::Agreed } else { Usage::Added });
            scalars.extend(element().into_iter().map(|inner| InnerScalar {
                path: format!(".{}{subscript}{}", self.name, inner.path),
                datum: inner.datum.advanced(index),
                usage: usage.min(inner.usage),
            }));
        }
        scalars
    }
}

impl Aggregate {
    pub fn new(keyword: Keyword, name: String, fields: Vec<Component>) -> Self {
        Self { keyword, name, fields, attribute: None, special_members: None, inherits_first_field: false }
    }

    pub fn is_union(&self) -> bool {
        self.keyword == Keyword::Union
    }

    /// Here or in any aggregate within.
    pub fn has_special_members(&self) -> bool {
        let within =
            |field: &Component| matches!(&field.content, Payload::Nested(inner) if inner.has_special_members());
        self.special_members.is_some() || self.fields.iter().any(within)
    }

    pub fn rough_size(&self) -> RoughSize {
        let (mut end, mut align) = (0_u32, 1);
        for field in self.fields.iter().map(Component::rough_size) {
            let offset = if self.is_union() { 0 } else { end.next_multiple_of(field.align) };
            end = end.max(offset + field.size);
            align = align.max(field.align);
        }
        RoughSize { size: end.next_multiple_of(align), align }
    }

    pub fn scalars(&self) -> Vec<InnerScalar> {
        self.fields.iter().flat_map(Component::scalars).collect()
    }

    /// For itself and each aggregate within, the indexes of the fields that lead there.
    pub fn paths(&self) -> Vec<Vec<usize>> {
        let mut paths = vec![Vec::new()];
        for (index, field) in self.fields.iter().enumerate() {
            if let Payload::Nested(inner) = &field.content {
                paths.extend(inner.paths().iter().map(|path| [&[index], path.as_slice()].concat()));
            }
        }
        paths
    }

    pub fn at(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |outer, &index| outer.fields[index].nested().unwrap())
    }
}
