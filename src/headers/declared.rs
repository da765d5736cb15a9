//! Whether a client of the compiled headers can name a symbol, and which declaration gives its types.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::object::HeaderObject;
use super::probes::{is_free, is_spelled};
use super::vocabulary::Vocabulary;
use crate::debug::definitions::{ClassId, DebugInfo, EntityId};
use crate::debug::dwarf::DeclaredMember;
use crate::symbols::itanium::{MangledName, Method, NameKind};
use crate::symbols::owner;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientAccess {
    /// Also where that is only possible.
    Public,
    /// Its class declares it private, and no inline code or macro names it.
    PrivateMember,
    Undeclared,
}

/// Where the debug information of the headers has the types of a symbol.
#[derive(Debug, Clone, Copy)]
pub enum TypeCarrier {
    Member(EntityId),
    /// The variable that points to something of its type.
    Probe(EntityId),
}

#[derive(Debug, Clone, Copy)]
pub struct DeclaredSymbol {
    pub access: ClientAccess,
    pub description: Option<TypeCarrier>,
}

impl DeclaredSymbol {
    pub const NOWHERE: Self = Self { access: ClientAccess::Undeclared, description: None };

    fn bare(may_be_declared: bool) -> Self {
        Self {
            access: if may_be_declared { ClientAccess::Public } else { ClientAccess::Undeclared },
            description: None,
        }
    }
}

/// What the probes of all units say of a symbol.
#[derive(Clone, Copy)]
enum ProbeAnswer {
    /// It was not asked, or the question did not compile.
    Silent,
    NotDeclared,
    Is(EntityId),
}

pub fn of_symbols(
    symbols: &[String],
    units: usize,
    object: &HeaderObject,
    own_classes: &[ClassId],
    vocabulary: &Vocabulary,
) -> FxHashMap<String, DeclaredSymbol> {
    let mut answers = vec![ProbeAnswer::Silent; symbols.len()];
    for unit in 0..units {
        for (answer, probe) in answers.iter_mut().zip(object.answers(unit, symbols.len())) {
            *answer = match (*answer, probe.map(|probe| (probe, object.debug.read_pointee(probe)))) {
                (known @ ProbeAnswer::Is(_), _) | (known, None | Some((_, Err(_)))) => known,
                (_, Some((probe, Ok(Some(_))))) => ProbeAnswer::Is(probe),
                (_, Some((_, Ok(None)))) => ProbeAnswer::NotDeclared,
            };
        }
    }
    let mut lookup = Lookup::new(object, own_classes, vocabulary);
    symbols.iter().zip(answers).map(|(symbol, answer)| (symbol.clone(), lookup.declared(symbol, answer))).collect()
}

struct Lookup<'a> {
    object: &'a HeaderObject,
    vocabulary: &'a Vocabulary,
    members: FxHashMap<ClassId, Arc<[DeclaredMember]>>,
    /// How many members of the library's own classes have each name.
    namesakes: FxHashMap<String, usize>,
}

impl<'a> Lookup<'a> {
    fn new(object: &'a HeaderObject, own_classes: &[ClassId], vocabulary: &'a Vocabulary) -> Self {
        let mut lookup = Self { object, vocabulary, members: FxHashMap::default(), namesakes: FxHashMap::default() };
        // The instances of a template repeat one declaration.
        let is_plain = |class: &&ClassId| object.debug.class_name(**class).is_ok_and(|name| !name.contains('<'));
        let mut places = Vec::new();
        for class in own_classes.iter().filter(is_plain) {
            places.extend(lookup.members_of(*class).iter().map(|member| (member.name.clone(), member.source.clone())));
        }
        places.sort();
        places.dedup();
        places.into_iter().for_each(|(name, _)| *lookup.namesakes.entry(name).or_default() += 1);
        lookup
    }

    fn members_of(&mut self, class: ClassId) -> Arc<[DeclaredMember]> {
        let read = || self.object.debug.declared_members(class).unwrap_or_default().into();
        self.members.entry(class).or_insert_with(read).clone()
    }

    fn declared(&mut self, symbol: &str, answer: ProbeAnswer) -> DeclaredSymbol {
        let (name, vocabulary) = (MangledName::parse(symbol), self.vocabulary);
        match answer {
            ProbeAnswer::Is(probe) => {
                DeclaredSymbol { access: ClientAccess::Public, description: Some(TypeCarrier::Probe(probe)) }
            }
            // A macro or an inline function may declare it within its body.
            _ if !name.kind.is_mangled() => DeclaredSymbol::bare(vocabulary.is_called(vocabulary.name_of(symbol))),
            ProbeAnswer::NotDeclared => DeclaredSymbol::bare(false),
            _ if !is_spelled(&name, vocabulary) => DeclaredSymbol::bare(false),
            _ if name.is_local_to_function || !name.has_whole_name => DeclaredSymbol::bare(true),
            _ => self.in_its_class(&name),
        }
    }

    fn in_its_class(&mut self, name: &MangledName) -> DeclaredSymbol {
        let class = owner(name.symbol).and_then(|class| self.object.debug.first_named(&class));
        let Some(class) = class else {
            // A client may instantiate a template that the headers have not.
            let is_table = name.kind.type_in(name.symbol).is_some();
            return DeclaredSymbol::bare(name.has_template_arguments() || !is_table && is_free(name, self.vocabulary));
        };
        if name.kind != NameKind::Entity {
            return DeclaredSymbol::bare(true);
        }

        let members = self.members_of(class);
        // clang gives no symbol for a constructor or a static member, and g++ one that stands for all variants.
        let by_signature = || {
            let signature = Method::parse(name.symbol)?.signature;
            members.iter().find(|member| member.signature == signature)
        };
        let member = members.iter().find(|member| member.symbol.as_deref() == Some(name.symbol)).or_else(by_signature);
        let Some(member) = member else { return DeclaredSymbol::bare(true) };
        let access =
            if self.is_out_of_reach(member, name) { ClientAccess::PrivateMember } else { ClientAccess::Public };
        DeclaredSymbol { access, description: Some(TypeCarrier::Member(member.entity)) }
    }

    /// A client's vtable names a virtual function, and code calls a constructor or an operator without naming it.
    fn is_out_of_reach(&self, member: &DeclaredMember, name: &MangledName) -> bool {
        let is_only_declared = |word| {
            self.namesakes.get(word).is_some_and(|declarations| self.vocabulary.own_mentions(word) <= *declarations)
        };
        member.is_private && !member.is_virtual && name.identifier().is_some_and(is_only_declared)
    }
}
