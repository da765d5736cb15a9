//! Draws valid hierarchies from a seed.

use std::ops::Range;

use fastrand::Rng;

use super::model::{
    Base, Body, Class, ClassId, Destructor, Hierarchy, Member, MemberKind, Method, Packing, Quirk, Signature,
};

/// Classes derive only within a family, which makes diamonds and repeats common.
pub const FAMILY_SIZE: usize = 10;
/// Construction vtables grow with the square of this.
const MAX_SUBOBJECTS: usize = 12;

const COVARIANT: &str = "self";
/// Only a deleted function may override a deleted one, so they have their own name.
const DELETED: &str = "gone";
const NAMES: &[&str] = &["f", "f", "g", "g", "h", "k", "run", "draw", COVARIANT, COVARIANT, DELETED];
const PARAMETERS: &[&str] = &["", "", "", "int", "double, const char*"];
const SCALARS: &[&str] =
    &["char", "char", "bool", "short", "int", "int", "long", "long long", "float", "double", "long double", "void*"];
const BITFIELDS: &[(&str, u32)] = &[("unsigned char", 8), ("short", 16), ("int", 32), ("unsigned long long", 64)];
const QUIRKS: &[Quirk] = &[
    Quirk::InlineConstructor,
    Quirk::OutOfLineConstructor,
    Quirk::DefaultedConstructor,
    Quirk::CopyAssignment,
    Quirk::PrivateData,
    Quirk::MemberInitialiser,
];

/// `count` classes, named `C0`, `C1` and so on.
pub fn generate(seed: u64, count: usize) -> Hierarchy {
    generate_with(seed, count, Oddities::None)
}

/// Whether some classes have what DWARF does not describe, or what few programs use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oddities {
    None,
    Some,
}

pub fn generate_with(seed: u64, count: usize, oddities: Oddities) -> Hierarchy {
    let mut generator = Generator { rng: Rng::with_seed(seed), hierarchy: Hierarchy::default(), oddities };
    for id in 0..count {
        while !generator.try_class(id) {
            generator.hierarchy.classes.pop();
        }
    }
    generator.hierarchy
}

struct Generator {
    rng: Rng,
    hierarchy: Hierarchy,
    oddities: Oddities,
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    /// Appends a class and says whether it is valid.
    fn try_class(&mut self, id: ClassId) -> bool {
        let family = id - id % FAMILY_SIZE..id;
        let has_data = self.percent(65);
        let adds_virtuals = self.percent(60);
        let class = Class {
            name: format!("C{id}"),
            bases: self.bases(family.clone()),
            members: if has_data { self.members(id, family) } else { Vec::new() },
            quirk: self.percent(40).then(|| self.pick(QUIRKS)),
            ..Class::default()
        };
        self.hierarchy.classes.push(class);
        if self.oddities == Oddities::Some && self.percent(30) {
            self.add_oddity(id);
        }
        if self.hierarchy.subobjects(id).len() > MAX_SUBOBJECTS || !self.add_overrides(id) {
            return false;
        }
        if adds_virtuals {
            self.add_new_methods(id);
        }
        self.rng.shuffle(&mut self.hierarchy.classes[id].methods);
        self.hierarchy.classes[id].destructor = self.percent(30).then(|| Destructor {
            is_virtual: adds_virtuals,
            is_inline: self.percent(50),
            position: self.rng.usize(..=self.hierarchy.classes[id].methods.len()),
        });
        true
    }

    fn bases(&mut self, family: Range<ClassId>) -> Vec<Base> {
        let most = family.len().saturating_sub(1);
        let count = self.pick(&[0, 1, 1, 1, 2, 2, 2, 3]).min(most);
        let mut candidates: Vec<_> = family.collect();
        self.rng.shuffle(&mut candidates);
        let base = |class| {
            let is_virtual = self.percent(40);
            // Hiding a dynamic or virtual base would forbid conversions and constructions.
            let may_hide = !is_virtual && !self.hierarchy.is_dynamic(class);
            Base { class, is_virtual, is_public: !(may_hide && self.percent(20)) }
        };
        candidates.into_iter().take(count).map(base).collect()
    }

    fn members(&mut self, id: ClassId, family: Range<ClassId>) -> Vec<Member> {
        let concrete: Vec<_> = family.filter(|&class| !self.hierarchy.is_abstract(class)).collect();
        let mut kinds = Vec::new();
        for _ in 0..self.rng.u32(1..=3) {
            match self.rng.u32(..100) {
                0..15 => (0..self.rng.u32(1..=3)).for_each(|_| kinds.push(self.bitfield())),
                15..25 => kinds.push(MemberKind::Array(self.pick(SCALARS), self.rng.u32(1..=5))),
                25..30 => kinds.push(MemberKind::Aligned(self.pick(SCALARS), self.pick(&[16, 32, 64]))),
                30..40 if !concrete.is_empty() => kinds.push(MemberKind::Object(self.pick(&concrete))),
                _ => kinds.push(MemberKind::Scalar(self.pick(SCALARS))),
            }
        }
        let member = |(index, kind)| Member { name: format!("m{id}_{index}"), kind };
        kinds.into_iter().enumerate().map(member).collect()
    }

    /// Each leaves a trace in the offsets. One that leaves none is beyond any reader of the file.
    fn add_oddity(&mut self, id: ClassId) {
        use MemberKind::*;
        let held = (id - id % FAMILY_SIZE..id).rfind(|&class| !self.hierarchy.is_abstract(class));
        let kinds = match (self.rng.u32(..7), held) {
            (0 | 1, _) => {
                let packing = self.pick(&[Packing::Attribute, Packing::Pragma(1), Packing::Pragma(2)]);
                let class = &mut self.hierarchy.classes[id];
                class.members.retain(|member| !matches!(member.kind, Aligned(..)));
                class.packing = Some(packing);
                vec![Scalar("char"), Scalar("int"), Scalar("char"), Scalar("int")]
            }
            (2, _) => {
                let (type_name, bits) = self.pick(BITFIELDS);
                vec![Scalar("char"), AfterUnnamed(type_name, self.rng.u32(8..=bits))]
            }
            (3, _) => vec![OverWide(self.pick(&[9, 16, 20, 40, 70])), Scalar("char")],
            (4, _) => vec![Vector(self.pick(&[4, 8, 16, 32, 64, 128]))],
            (5, Some(held)) => vec![Objects(held, self.rng.u32(1..=3))],
            _ => vec![WideInteger(self.pick(&[7, 33, 65, 128, 256]))],
        };
        let member = |(index, kind)| Member { name: format!("odd{id}_{index}"), kind };
        self.hierarchy.classes[id].members.extend(kinds.into_iter().enumerate().map(member));
    }

    fn bitfield(&mut self) -> MemberKind {
        let (type_name, bits) = self.pick(BITFIELDS);
        let widest = self.pick(&[7, 7, bits]);
        MemberKind::Bitfield(type_name, self.rng.u32(1..=widest))
    }

    /// Fails if a function must be overridden and cannot be.
    fn add_overrides(&mut self, id: ClassId) -> bool {
        for signature in self.hierarchy.signatures(id) {
            let must = self.hierarchy.lacks_unique_overrider(id, signature);
            let may = signature.name != COVARIANT || self.hierarchy.can_override_covariantly(id, signature);
            if must && !may {
                return false;
            }
            if must || may && self.percent(35) {
                self.add_method(id, signature);
            }
        }
        true
    }

    fn add_new_methods(&mut self, id: ClassId) {
        for _ in 0..self.rng.u32(1..=3) {
            let signature =
                Signature { name: self.pick(NAMES), parameters: self.pick(PARAMETERS), is_const: self.percent(25) };
            if !self.hierarchy.signatures(id).contains(&signature) {
                self.add_method(id, signature);
            }
        }
    }

    fn add_method(&mut self, id: ClassId, signature: Signature) {
        let number = if self.percent(40) { self.rng.u32(..2) } else { self.rng.u32(2..1_000_000) };
        let body = match self.rng.u32(..100) {
            _ if signature.name == DELETED => Body::Deleted,
            0..8 => Body::Pure,
            8..55 => Body::Inline(number),
            _ => Body::OutOfLine(number),
        };
        let is_covariant = signature.name == COVARIANT;
        self.hierarchy.classes[id].methods.push(Method { signature, is_covariant, body });
    }
}
