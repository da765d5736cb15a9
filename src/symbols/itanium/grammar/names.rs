//! `<name>` and its parts.

use super::expressions::operator_arity;
use super::{Skimmer, Step};

impl Skimmer<'_> {
    pub(super) fn name(&mut self) -> Step {
        if self.eat("N") {
            return self.nested_name();
        }
        if self.eat("Z") {
            return self.nested(Self::local_name);
        }
        if !self.eat("St") && self.peek()? == b'S' {
            self.substitution()?;
            return self.template_args();
        }
        (self.peek()? != b'F').then_some(())?;
        self.unqualified_name()?;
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
                [b'S', ..] => {
                    self.substitution()?;
                    is_first = false;
                    continue;
                }
                [b'T', ..] => self.template_param()?,
                [b'D', b't' | b'T', ..] => self.decltype()?,
                [b'I' | b'F', ..] if is_first => return None,
                [b'I', ..] => may_be_last = self.template_args().map(|()| true)?,
                start => {
                    self.unqualified_name()?;
                    // `M` follows the data member in whose initialiser a lambda stands.
                    let may_be_member = start[0].is_ascii_digit() || start[0] == b'L';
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

    pub(super) fn unqualified_name(&mut self) -> Step {
        match self.rest {
            [b'0'..=b'9', ..] => self.source_name()?,
            [b'C', b'1'..=b'4', ..] | [b'D', b'0'..=b'2' | b'4', ..] => self.skip(2)?,
            [b'C', b'I', b'1'..=b'4', ..] => self.skip(3).and_then(|()| self.ty())?,
            [b'L', ..] => {
                self.skip(1).and_then(|()| self.source_name()).and_then(|()| self.optional_discriminator())?
            }
            [b'F', ..] => self.skip(1).and_then(|()| self.source_name())?,
            [b'U', b't', ..] => self.skip(2).and_then(|()| self.ordinal())?,
            [b'U', b'l', ..] => self.skip(2).and_then(|()| self.closure_signature())?,
            _ => self.operator_name()?,
        }
        while self.eat("B") {
            self.source_name()?;
        }
        Some(())
    }

    fn closure_signature(&mut self) -> Step {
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
        let len = self.number().filter(|len| *len > 0)?;
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        self.rest.get(..len)?.iter().all(is_allowed).then(|| self.skip(len))?
    }

    pub(super) fn substitution(&mut self) -> Step {
        if self.eat_any(&["St", "Sa", "Sb", "Ss", "Si", "So", "Sd"]) {
            return Some(());
        }
        self.expect("S")?;
        let index = self.number_in(36).map_or(0, |number| number + 1);
        self.expect("_").filter(|()| index < self.substitutions)
    }
}
