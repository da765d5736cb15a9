//! `<expression>` and `<unresolved-name>`.

use super::{Skimmer, Step};

/// The codes of the operators, by the number of their operands.
const OPERATORS: [(usize, &str); 3] = [
    (1, "dl da ps ng ad de co nt pp mm aw"),
    (2, "pl mi ml dv rm an or eo aS pL mI mL dV rM aN oR eO ls rs lS rS eq ne lt gt le ge aa oo cm pm pt cl ix ss"),
    (3, "nw na qu"),
];

/// Of the operator whose code starts the text.
pub fn operator_arity(text: &[u8]) -> Option<usize> {
    let is_listed = |codes: &str| codes.as_bytes().chunks(3).any(|code| text.starts_with(&code[..2]));
    OPERATORS.iter().find(|(_, codes)| is_listed(codes)).map(|(arity, _)| *arity)
}

impl Skimmer<'_> {
    pub(super) fn expression(&mut self) -> Step {
        self.aside(|skimmer| skimmer.nested(Self::any_expression))
    }

    fn any_expression(&mut self) -> Step {
        if self.eat_any(&["pp_", "mm_", "te", "sz", "az", "nx", "sp", "tw", "gsdl", "gsda"]) {
            self.expression()
        } else if self.eat_any(&["ti", "st", "at"]) {
            self.ty()
        } else if self.eat_any(&["dc", "sc", "cc", "rc"]) {
            self.ty().and_then(|()| self.expression())
        } else if self.eat_any(&["dt", "pt"]) {
            self.expression()?;
            if self.eat("on") { self.operator_name() } else { self.unqualified_name().map(drop) }?;
            self.optional_template_args()
        } else if self.eat_any(&["nw", "na", "gsnw", "gsna"]) {
            self.repeat_until("_", Self::expression).and_then(|()| self.ty())?;
            if self.eat("pi") { self.operands() } else { self.expect("E") }
        } else if self.eat("cl") {
            self.expression().and_then(|()| self.operands())
        } else if self.eat("cv") {
            self.ty()?;
            if self.eat("_") { self.operands() } else { self.expression() }
        } else if self.eat("tl") {
            self.ty().and_then(|()| self.operands())
        } else if self.eat("il") {
            self.operands()
        } else if self.eat("di") {
            self.note_beyond_demangler();
            self.source_name().and_then(|()| self.expression())
        } else if self.eat("ds") {
            self.expression().and_then(|()| self.expression())
        } else if self.eat("so") {
            self.ty().and_then(|()| self.expression())?;
            if self.eat("E") { Some(()) } else { self.signed_number().and_then(|_| self.expect("E")) }
        } else if self.eat("sP") {
            self.repeat_until("E", Self::template_arg)
        } else if self.eat("sZ") {
            if self.peek()? == b'T' { self.template_param() } else { self.function_param() }
        } else {
            self.operand_or_operator()
        }
    }

    fn operands(&mut self) -> Step {
        self.repeat_until("E", Self::expression)
    }

    fn operand_or_operator(&mut self) -> Step {
        match self.rest {
            [b't', b'r', ..] => self.skip(2),
            [b'T', ..] => self.template_param(),
            [b'L', b'_', ..] => self.skip(1).and_then(|()| self.mangled_name()).and_then(|()| self.expect("E")),
            [b'L', ..] => {
                self.skip(1).and_then(|()| self.ty())?;
                self.skip(self.run_of(|byte| byte != b'E') + 1)
            }
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => self.function_param(),
            [b'f', side @ (b'l' | b'r' | b'L' | b'R'), code @ ..] if operator_arity(code) == Some(2) => {
                self.skip(4).and_then(|()| self.expression())?;
                if side.is_ascii_uppercase() { self.expression() } else { Some(()) }
            }
            [b'g', b's', b's', b'r', ..] => self.skip(4).and_then(|()| self.scoped_name()),
            [b'g', b's', ..] => self.skip(2).and_then(|()| self.base_unresolved_name()),
            [b's', b'r', b'0'..=b'9', ..] => self.skip(2).and_then(|()| self.scoped_name()),
            [b's', b'r', b'N', ..] => {
                self.skip(3).and_then(|()| self.unresolved_type()).and_then(|()| self.scoped_name())
            }
            [b's', b'r', ..] => {
                self.skip(2).and_then(|()| self.unresolved_type()).and_then(|()| self.base_unresolved_name())
            }
            [b'0'..=b'9', ..] | [b'o' | b'd', b'n', ..] => self.base_unresolved_name(),
            code => {
                let arity = operator_arity(code)?;
                self.skip(2)?;
                (0..arity).try_for_each(|_| self.expression())
            }
        }
    }

    fn function_param(&mut self) -> Step {
        self.expect("f")?;
        if self.eat("L") {
            self.number()?;
        }
        self.expect("p")?;
        self.qualifiers();
        if self.eat("T") { Some(()) } else { self.ordinal() }
    }

    fn scoped_name(&mut self) -> Step {
        self.simple_id()?;
        self.repeat_until("E", Self::simple_id)?;
        self.base_unresolved_name()
    }

    fn unresolved_type(&mut self) -> Step {
        match self.peek()? {
            b'T' => self.template_param().and_then(|()| self.optional_template_args())?,
            b'D' => self.decltype()?,
            _ => return self.substitution(),
        }
        self.substitutions += 1;
        Some(())
    }

    fn base_unresolved_name(&mut self) -> Step {
        if self.eat("on") {
            return self.operator_name().and_then(|()| self.optional_template_args());
        }
        let is_destructor = self.eat("dn");
        if is_destructor && !self.peek()?.is_ascii_digit() { self.unresolved_type() } else { self.simple_id() }
    }

    pub(super) fn simple_id(&mut self) -> Step {
        self.source_name().and_then(|()| self.optional_template_args())
    }
}
