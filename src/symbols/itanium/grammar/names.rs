//! `<name>` and its parts.

use super::expressions::operator_arity;
use super::{Skimmer, Step};
use crate::symbols::itanium::facts::{ScopeName, Structor, StructorVariant};

/// How g++ and clang start the name of an anonymous namespace.
const ANONYMOUS: &str = "_GLOBAL__N";

impl<'a> Skimmer<'a> {
    pub(super) fn name(&mut self) -> Step {
        self.noting_end_of_name(|skimmer| match () {
            () if skimmer.eat("N") => skimmer.nested_name(),
            () if skimmer.eat("Z") => skimmer.nested(Self::local_name),
            () => skimmer.unscoped_name(),
        })
    }

    fn unscoped_name(&mut self) -> Step {
        let is_in_std = self.rest.starts_with(b"St");
        if self.peek()? == b'S' && !self.is_at_module() {
            self.substitution()?;
            if !is_in_std {
                return self.template_args();
            }
        }
        (self.peek()? != b'F').then_some(())?;
        let name = self.unqualified_name()?;
        if !is_in_std {
            self.note_outermost(name);
        }
        self.substitutions += usize::from(self.peek() == Some(b'I'));
        self.optional_template_args()
    }

    fn nested_name(&mut self) -> Step {
        if !self.eat("H") {
            self.qualifiers();
            self.eat_any(&["R", "O"]);
        }
        let mut is_first = true;
        loop {
            let mut may_be_last = false;
            match self.rest {
                [b'S', ..] if !self.is_at_module() => {
                    self.substitution()?;
                    is_first = false;
                    continue;
                }
                [b'T', ..] => self.template_param()?,
                [b'D', b't' | b'T', ..] => self.decltype()?,
                [b'I' | b'F', ..] if is_first => return None,
                [b'I', ..] => may_be_last = self.template_args().map(|()| true)?,
                start => {
                    let name = self.unqualified_name()?;
                    if is_first {
                        self.note_outermost(name);
                    }
                    // `M` follows the data member in whose initialiser a lambda stands.
                    let may_be_member = matches!(name, ScopeName::Identifier(_)) && start[0] != b'F';
                    may_be_last = !(may_be_member && self.eat("M"));
                }
            }
            if self.eat("E") {
                return may_be_last.then_some(());
            }
            (self.substitutions, is_first) = (self.substitutions + 1, false);
        }
    }

    fn local_name(&mut self) -> Step {
        self.facts.is_local_to_function |= !self.is_aside;
        self.facts.has_nameless_type |= self.is_aside;
        self.encoding()?;
        self.expect("E")?;
        if self.eat("d") {
            self.ordinal()?;
            return self.name();
        }
        if !self.eat("s") {
            self.name()?;
        }
        self.optional_discriminator()
    }

    fn optional_discriminator(&mut self) -> Step {
        match self.rest {
            [b'_', b'0'..=b'9', ..] => self.skip(2),
            [b'_', b'_', b'0'..=b'9', ..] => {
                self.skip(2)?;
                self.number().filter(|number| *number >= 10)?;
                self.expect("_")
            }
            _ => Some(()),
        }
    }

    pub(super) fn unqualified_name(&mut self) -> Option<ScopeName<'a>> {
        let start = self.position();
        if self.is_at_module() {
            self.module_name()?;
        }
        let name = self.untagged_name()?;
        let mut last_abi_tag = None;
        while self.eat("B") {
            last_abi_tag = Some(self.spelled_name()?);
            self.facts.abi_tags.extend(last_abi_tag);
        }
        self.note_scope(start, name, last_abi_tag);
        Some(name)
    }

    fn untagged_name(&mut self) -> Option<ScopeName<'a>> {
        match self.rest {
            [b'0'..=b'9', ..] => self.identifier().map(ScopeName::Identifier),
            [b'C', b'1'..=b'5', ..] | [b'D', b'0'..=b'2' | b'4' | b'5', ..] => self.structor(1),
            // An inherited constructor names the base that it comes from.
            [b'C', b'I', b'1'..=b'5', ..] => self.structor(2).filter(|_| self.ty().is_some()),
            [b'L', ..] => {
                self.facts.is_local_to_file |= !self.is_aside;
                let identifier = self.skip(1).and_then(|()| self.identifier())?;
                self.optional_discriminator().map(|()| ScopeName::Identifier(identifier))
            }
            [b'F', ..] => self.skip(1).and_then(|()| self.identifier()).map(ScopeName::Identifier),
            [b'U', code @ (b't' | b'l'), ..] => {
                self.facts.has_nameless_type = true;
                self.skip(2)?;
                if *code == b't' { self.ordinal() } else { self.closure_signature() }.map(|()| ScopeName::Nameless)
            }
            _ => {
                let code = self.facts.symbol.get(self.position()..)?.get(..2)?;
                self.operator_name().map(|()| ScopeName::Operator(code))
            }
        }
    }

    /// So many letters stand before the digit of its variant.
    fn structor(&mut self, letters: usize) -> Option<ScopeName<'a>> {
        let digit = *self.rest.get(letters)?;
        let variant = match digit {
            b'0' => StructorVariant::Deleting,
            b'1' => StructorVariant::Complete,
            b'2' => StructorVariant::Base,
            _ => StructorVariant::Other,
        };
        if digit == b'5' {
            self.note_beyond_demangler();
        }
        let structor = Structor { is_destructor: self.peek()? == b'D', variant, digit_at: self.position() + letters };
        self.skip(letters + 1).map(|()| ScopeName::Structor(structor))
    }

    fn closure_signature(&mut self) -> Step {
        while self.is_at_parameter_declaration() {
            self.note_beyond_demangler();
            self.parameter_declaration()?;
        }
        if self.eat("v") {
            self.expect("E")?;
        } else {
            self.ty()?;
            self.repeat_until("E", Self::ty)?;
        }
        self.ordinal()
    }

    pub(super) fn operator_name(&mut self) -> Step {
        match self.rest {
            [b'c', b'v', ..] => {
                let outer = std::mem::replace(&mut self.is_in_conversion, true);
                self.skip(2).and_then(|()| self.ty())?;
                self.is_in_conversion = outer;
                Some(())
            }
            [b'l', b'i', ..] | [b'v', b'0'..=b'9', ..] => self.skip(2).and_then(|()| self.source_name()),
            code => operator_arity(code).and_then(|_| self.skip(2)),
        }
    }

    pub(super) fn source_name(&mut self) -> Step {
        self.identifier().map(drop)
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let identifier = self.spelled_name()?;
        self.facts.is_local_to_file |= identifier.starts_with(ANONYMOUS);
        self.facts.identifiers.push(identifier);
        Some(identifier)
    }

    /// A length, and so many bytes.
    fn spelled_name(&mut self) -> Option<&'a str> {
        let start = self.position();
        let length = self.number().filter(|length| *length > 0)?;
        let name = self.facts.symbol.get(self.position()..)?.get(..length)?;
        self.skip(length)?;
        if !name.is_ascii() {
            self.stand_in_for(start, name);
        } else if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)) {
            self.note_beyond_demangler();
        }
        Some(name)
    }

    pub(super) fn substitution(&mut self) -> Step {
        let start = self.position();
        if self.eat("St") {
            self.note_scope(start, ScopeName::Std, None);
        } else if let [b'S', b'a' | b'b' | b's' | b'i' | b'o' | b'd', ..] = self.rest {
            self.note_scope(start, ScopeName::Std, None);
            let code = self.skip(2).and_then(|()| self.facts.symbol.get(start..start + 2))?;
            self.facts.abbreviations.push(code);
            self.note_scope(start, ScopeName::Abbreviated(code), None);
        } else {
            let index = self.expect("S").and_then(|()| self.substitution_index())?;
            if index >= self.substitutions {
                self.note_beyond_demangler();
            }
            self.renumber(start, index);
        }
        Some(())
    }

    /// What follows the `S`.
    pub(super) fn substitution_index(&mut self) -> Option<usize> {
        let index = self.number_in(36).map_or(0, |number| number + 1);
        self.expect("_").map(|()| index)
    }
}
