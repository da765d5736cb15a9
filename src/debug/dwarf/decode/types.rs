//! How C++ spells a type.

use gimli::AttributeValue;

use super::naming::bounded;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::Spelling;
use crate::debug::dwarf::Die;
use crate::names::canonical;

/// LLVM's qualifier for `__ptrauth`, on arm64e.
const SIGNED_POINTER: gimli::DwTag = gimli::DwTag(0x4300);

pub fn too_deep() -> Damage {
    Damage::nested_past("a type is nested", limits::TYPE_DEPTH)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typedefs {
    Kept,
    Resolved,
}

/// Spells one type within the limits.
pub struct Speller {
    pub typedefs: Typedefs,
    depth: usize,
    steps: usize,
}

impl<'d> Die<'d> {
    /// How the type of a member, a parameter or a result is spelled.
    pub fn type_spelling(self, typedefs: Typedefs) -> Parsed<Spelling> {
        Speller::new(typedefs).spell(self.ty()?)
    }

    /// How this type itself is spelled, without typedefs.
    pub fn resolved_name(self) -> Parsed<String> {
        Ok(Speller::new(Typedefs::Resolved).spell(Some(self))?.type_name())
    }

    /// A function's name, parameters and qualifiers: `area(int) const`.
    pub fn signature(self) -> Parsed<String> {
        Speller::new(Typedefs::Resolved).signature(self)
    }

    /// Its type, behind typedefs and qualifiers. `None` is `void`.
    pub fn bare_type(self) -> Parsed<Option<Self>> {
        Ok(self.ty()?.map(Die::unqualified).transpose()?.flatten())
    }

    /// The type behind typedefs and qualifiers. `None` is `void`.
    pub fn unqualified(self) -> Parsed<Option<Self>> {
        let mut ty = Some(self);
        for _ in 0..limits::TYPE_DEPTH {
            match ty {
                Some(alias) if is_alias(alias.tag()) => ty = alias.ty()?,
                _ => return Ok(ty),
            }
        }
        Err(too_deep())
    }

    /// The bounds of an array, outermost first. `None` is an open bound.
    pub fn bounds(self) -> Parsed<Vec<Option<u64>>> {
        let bound = |range: Die| {
            let last = || match range.attribute(gimli::DW_AT_upper_bound)? {
                AttributeValue::Sdata(last) => Some(last as u64),
                last => last.udata_value(),
            };
            // g++ gives `T[0]` the last index -1, as wide as a pointer.
            let count =
                |last: u64| last.wrapping_add(1) & u64::MAX >> (64 - 8 * self.unit.file().machine.pointer_size());
            range.number(gimli::DW_AT_count).or_else(|| last().map(count))
        };
        Ok(self.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_subrange_type).map(bound).collect())
    }

    pub fn alignment(self) -> Parsed<Option<u64>> {
        match self.number(gimli::DW_AT_alignment) {
            Some(align) if !align.is_power_of_two() || align > limits::OBJECT_BYTES => {
                Err("an alignment makes no sense".into())
            }
            align => Ok(align),
        }
    }
}

pub fn is_alias(tag: gimli::DwTag) -> bool {
    use gimli::*;
    matches!(
        tag,
        DW_TAG_typedef
            | DW_TAG_template_alias
            | DW_TAG_const_type
            | DW_TAG_volatile_type
            | DW_TAG_restrict_type
            | DW_TAG_atomic_type
            | SIGNED_POINTER
    )
}

impl Speller {
    pub fn new(typedefs: Typedefs) -> Self {
        Self { typedefs, depth: 0, steps: 0 }
    }

    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.steps == limits::TYPE_STEPS {
            return Err(Damage::past_limit("parts in one type", self.steps + 1, limits::TYPE_STEPS));
        }
        if self.depth == limits::TYPE_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        self.steps += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    pub fn spell(&mut self, ty: Option<Die>) -> Parsed<Spelling> {
        match ty {
            None => Ok(Spelling::plain("void")),
            // Naming it counts as the level.
            Some(class) if class.is_class() => Ok(Spelling::plain(&*self.qualified(class)?)),
            Some(ty) => self.nested(|speller| speller.spell_entry(ty)),
        }
    }

    fn spell_entry(&mut self, ty: Die) -> Parsed<Spelling> {
        use gimli::*;
        // rustc names its scalars and pointers as Rust spells them.
        let is_unscoped = matches!(ty.tag(), DW_TAG_base_type | DW_TAG_pointer_type);
        if let Some(name) = if is_unscoped && ty.unit.is_rust() { ty.name()? } else { None } {
            return Ok(Spelling::plain(name));
        }
        Ok(match ty.tag() {
            DW_TAG_typedef | DW_TAG_template_alias if self.typedefs == Typedefs::Resolved => self.spell(ty.ty()?)?,
            DW_TAG_restrict_type | SIGNED_POINTER => self.spell(ty.ty()?)?,
            DW_TAG_const_type => self.spell(ty.ty()?)?.qualified("const"),
            DW_TAG_volatile_type => self.spell(ty.ty()?)?.qualified("volatile"),
            DW_TAG_atomic_type => Spelling::plain(format!("_Atomic({})", self.spell(ty.ty()?)?.type_name())),
            DW_TAG_pointer_type => self.spell(ty.ty()?)?.behind("*"),
            DW_TAG_reference_type => self.spell(ty.ty()?)?.behind("&"),
            DW_TAG_rvalue_reference_type => self.spell(ty.ty()?)?.behind("&&"),
            DW_TAG_ptr_to_member_type => {
                let class = ty.reference(DW_AT_containing_type)?.map(Die::past_stub).transpose()?;
                let class = self.spell(class)?.type_name();
                self.spell(ty.ty()?)?.behind(&format!("{class}::*"))
            }
            DW_TAG_array_type => {
                let text = |bound: Option<u64>| bound.map_or(String::new(), |count| count.to_string());
                let (element, bounds) = (self.spell(ty.ty()?)?, ty.bounds()?.into_iter().map(text));
                match ty.flag(DW_AT_GNU_vector) {
                    true => {
                        Spelling::plain(format!("{} __vector({})", element.type_name(), bounds.collect::<String>()))
                    }
                    false => element.followed_by(bounded(bounds.map(|bound| format!("[{bound}]")).collect())?),
                }
            }
            DW_TAG_subroutine_type => self.spell(ty.ty()?)?.followed_by(self.parameters(ty)?),
            DW_TAG_base_type | DW_TAG_unspecified_type => Spelling::plain(base_type_name(ty)?),
            _ => Spelling::plain(&*self.qualified(ty)?),
        })
    }

    pub fn signature(&mut self, function: Die) -> Parsed<String> {
        let name = function.name()?.unwrap_or_default();
        let name = match name.strip_prefix("operator ") {
            // A conversion function is named for its type, which an overrider may spell otherwise.
            Some(rest) if !matches!(rest.trim_end_matches([' ', '[', ']']), "new" | "delete" | "co_await") => {
                format!("operator {}", self.spell(function.ty()?)?.type_name())
            }
            _ => canonical(&name),
        };
        Ok(name + &self.parameters(function)?)
    }

    /// The parameter list with the qualifiers after it.
    fn parameters(&mut self, function: Die) -> Parsed<String> {
        let (mut list, mut qualifiers) = (String::new(), None);
        for parameter in function.children()? {
            let text = match parameter.tag() {
                gimli::DW_TAG_unspecified_parameters => "...".to_owned(),
                gimli::DW_TAG_formal_parameter if parameter.flag(gimli::DW_AT_artificial) => {
                    qualifiers = qualifiers.or(this_qualifiers(parameter)?);
                    continue;
                }
                gimli::DW_TAG_formal_parameter => {
                    // A qualifier on the parameter itself is no part of the function's type.
                    let ty = match (parameter.ty()?, self.typedefs) {
                        (Some(ty), Typedefs::Resolved) => ty.unqualified()?,
                        (ty, _) => ty,
                    };
                    self.spell(ty)?.type_name()
                }
                _ => continue,
            };
            list = bounded(if list.is_empty() { text } else { list + ", " + &text })?;
        }
        let is_unprototyped_c = list == "..." && !function.flag(gimli::DW_AT_prototyped) && function.compiler().is_c();
        let reference = match (function.flag(gimli::DW_AT_reference), function.flag(gimli::DW_AT_rvalue_reference)) {
            (true, _) => "&",
            (_, true) => "&&",
            _ => "",
        };
        Ok(format!("({}){}{reference}", if is_unprototyped_c { "" } else { &list }, qualifiers.unwrap_or_default()))
    }
}

fn this_qualifiers(this: Die) -> Parsed<Option<&'static str>> {
    let Some(pointer) = this.bare_type()? else { return Ok(None) };
    let first = pointer.ty()?;
    let second = first.filter(|ty| is_alias(ty.tag())).map(Die::ty).transpose()?.flatten();
    let has = |tag| [first, second].iter().flatten().any(|ty| ty.tag() == tag);
    Ok(Some(match (has(gimli::DW_TAG_const_type), has(gimli::DW_TAG_volatile_type)) {
        (true, true) => " const volatile",
        (true, false) => " const",
        (false, true) => " volatile",
        (false, false) => "",
    }))
}

fn base_type_name(ty: Die) -> Parsed<String> {
    let name = ty.name()?.unwrap_or_default();
    // clang calls every complex type just that.
    Ok(match (&*name, ty.number(gimli::DW_AT_byte_size)) {
        ("complex", Some(8)) => "complex float".to_owned(),
        ("complex", Some(16)) => "complex double".to_owned(),
        ("complex", _) => "complex long double".to_owned(),
        _ => canonical(&name),
    })
}
