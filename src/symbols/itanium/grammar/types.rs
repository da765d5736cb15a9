//! `<type>` and `<template-args>`.

use super::{Skimmer, Step};
use crate::base::limits;

impl Skimmer<'_> {
    pub(super) fn ty(&mut self) -> Step {
        self.aside(Self::any_type)
    }

    /// The type that a table or a typeinfo is for. The name of a class counts as the symbol's own.
    pub(super) fn own_type(&mut self) -> Step {
        match self.peek()? {
            b'N' | b'Z' | b'S' | b'L' | b'W' | b'0'..=b'9' => self.noting_end_of_name(Self::any_type),
            _ => self.ty(),
        }
    }

    fn any_type(&mut self) -> Step {
        match self.rest {
            [code, ..] if b"vwbcahstijlmxynofdegz".contains(code) => self.skip(1),
            [b'D', code, ..] if b"defhisuacn".contains(code) => self.skip(2),
            [b'D', b'F', ..] => self.sized_float(),
            [b'S', next, ..] if *next != b't' && !self.is_at_module() => {
                self.substitution()?;
                if self.peek() == Some(b'I') { self.substitutable(Self::template_args) } else { Some(()) }
            }
            _ => self.substitutable(Self::compound_type),
        }
    }

    fn substitutable(&mut self, rule: fn(&mut Self) -> Step) -> Step {
        self.nested(rule).map(|()| self.substitutions += 1)
    }

    fn sized_float(&mut self) -> Step {
        if self.eat("DF16b") {
            return Some(());
        }
        self.skip(2)?;
        self.number()?;
        self.eat_any(&["_", "x"]).then_some(())
    }

    fn compound_type(&mut self) -> Step {
        let is_qualified = self.qualifiers();
        match self.rest {
            [b'F', ..] | [b'D', b'o' | b'O' | b'x', ..] => self.function_type(),
            _ if is_qualified => self.ty(),
            // The demangler takes these for constructors.
            [b'C', b'1'..=b'4' | b'I', ..] => None,
            [b'P' | b'R' | b'O' | b'C' | b'G', ..] => self.skip(1).and_then(|()| self.ty()),
            [b'D', b'p', ..] => self.skip(2).and_then(|()| self.ty()),
            [b'M', ..] => self.skip(1).and_then(|()| self.ty()).and_then(|()| self.ty()),
            [b'A', b'_', ..] => self.skip(2).and_then(|()| self.ty()),
            [b'A', ..] => self.skip(1).and_then(|()| self.dimension()).and_then(|()| self.ty()),
            [b'D', b'v', ..] => self.skip(2).and_then(|()| self.dimension()).and_then(|()| self.ty()),
            [b'D', b'B' | b'U', ..] => self.skip(2).and_then(|()| self.dimension()),
            [b'D', b'k' | b'K', ..] => {
                self.note_beyond_demangler();
                self.skip(2).and_then(|()| self.name())
            }
            [b'D', ..] => self.decltype(),
            [b'T', b's' | b'u' | b'e', ..] => self.skip(2).and_then(|()| self.name()),
            [b'T', ..] => self.template_param_as_type(),
            [b'u', ..] => self.skip(1).and_then(|()| self.source_name()),
            [b'U', ..] => self.skip(1).and_then(|()| self.simple_id()).and_then(|()| self.ty()),
            [b'N' | b'Z' | b'S' | b'L' | b'W' | b'0'..=b'9', ..] => self.name(),
            _ => None,
        }
    }

    /// Says whether there were any.
    pub(super) fn qualifiers(&mut self) -> bool {
        ["r", "V", "K"].map(|qualifier| self.eat(qualifier)).contains(&true)
    }

    fn function_type(&mut self) -> Step {
        if !self.eat("Do") && self.eat("DO") {
            self.expression().and_then(|()| self.expect("E"))?;
        }
        self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        self.ty()?;
        while !self.eat_any(&["E", "RE", "OE"]) {
            self.ty()?;
        }
        Some(())
    }

    fn dimension(&mut self) -> Step {
        if self.peek()?.is_ascii_digit() { self.number().map(drop) } else { self.expression() }?;
        self.expect("_")
    }

    pub(super) fn decltype(&mut self) -> Step {
        self.eat_any(&["Dt", "DT"]).then_some(())?;
        self.expression().and_then(|()| self.expect("E"))
    }

    pub(super) fn template_param(&mut self) -> Step {
        self.expect("T").and_then(|()| self.ordinal())
    }

    fn template_param_as_type(&mut self) -> Step {
        self.template_param()?;
        if self.peek() != Some(b'I') || self.is_in_conversion && !self.has_two_argument_lists()? {
            return Some(());
        }
        self.substitutions += 1;
        self.template_args()
    }

    /// In `operator T<int>`, one list of arguments is the operator's. The demangler reads it twice to find that out.
    fn has_two_argument_lists(&mut self) -> Option<bool> {
        let mut ahead = Self { lookaheads: self.lookaheads + 1, ..self.clone() };
        (ahead.lookaheads <= limits::DEMANGLER_LOOKAHEADS).then(|| ahead.template_args())??;
        self.lookaheads = ahead.lookaheads;
        Some(ahead.peek() == Some(b'I'))
    }

    pub(super) fn optional_template_args(&mut self) -> Step {
        if self.peek() == Some(b'I') { self.template_args() } else { Some(()) }
    }

    pub(super) fn template_args(&mut self) -> Step {
        self.noting_arguments(Self::argument_list)
    }

    fn argument_list(&mut self) -> Step {
        self.expect("I")?;
        self.template_arg()?;
        while !matches!(self.peek()?, b'E' | b'Q') {
            self.template_arg()?;
        }
        self.constraint().and_then(|()| self.expect("E"))
    }

    pub(super) fn constraint(&mut self) -> Step {
        if self.eat("Q") { self.expression() } else { Some(()) }
    }

    pub(super) fn template_arg(&mut self) -> Step {
        match self.rest {
            [b'X', ..] => self.skip(1).and_then(|()| self.expression()).and_then(|()| self.expect("E")),
            [b'L', ..] => self.expression(),
            [b'J' | b'I', ..] => self.nested(Self::argument_pack),
            _ if self.is_at_parameter_declaration() => self.nested(Self::declared_argument),
            _ => self.ty(),
        }
    }

    fn argument_pack(&mut self) -> Step {
        self.skip(1).and_then(|()| self.repeat_until("E", Self::template_arg))
    }

    /// An argument behind the declaration of its parameter.
    fn declared_argument(&mut self) -> Step {
        self.parameter_declaration().and_then(|()| self.template_arg())
    }

    pub(super) fn is_at_parameter_declaration(&self) -> bool {
        matches!(self.rest, [b'T', b'n' | b'p' | b'y' | b'k' | b't', ..])
    }

    /// `<template-param-decl>`. The demangler knows only that of a value.
    pub(super) fn parameter_declaration(&mut self) -> Step {
        while self.eat("Tp") {}
        if self.eat("Tn") {
            return self.ty();
        }
        self.note_beyond_demangler();
        if self.eat("Tk") {
            self.aside(Self::name)
        } else if self.eat("Tt") {
            self.repeat_until("E", |skimmer| skimmer.nested(Self::parameter_declaration))
        } else {
            self.expect("Ty")
        }
    }
}
