//! The value of an expression: its number where the rules of C leave no doubt of it, and else its spelling.
//!
//! So `0x10`, `(16)` and `1 << 4` are one value. What would wrap around, or depends on the machine, stays as written.

use tree_sitter::Node;

use super::lexer::{abridged, comparable};
use super::syntax::{Syntax, children};
use crate::base::limits;

/// Gives the number of a constant that an expression names.
pub type KnownNumbers<'a> = &'a dyn Fn(&str) -> Option<i128>;

pub fn value_of(syntax: &Syntax, mut expression: Node, known: KnownNumbers) -> String {
    while let Some(inner) = unwrapped(expression) {
        expression = inner;
    }
    let lexemes = syntax.lexemes_in(expression);
    let is_stable = lexemes.iter().all(|lexeme| !lexeme.is_volatile);
    match (Evaluator { syntax, known }).number(expression, limits::TYPE_DEPTH).filter(|_| is_stable) {
        Some(number) => number.value.to_string(),
        None => abridged(comparable(lexemes)),
    }
}

/// `x` for `(x)` and `{x}`.
fn unwrapped(expression: Node) -> Option<Node> {
    let is_wrapper = ["parenthesized_expression", "initializer_list", "argument_list"].contains(&expression.kind());
    (is_wrapper && expression.named_child_count() == 1).then(|| expression.named_child(0))?
}

/// A value that its type holds.
#[derive(Debug, Clone, Copy)]
struct TypedNumber {
    value: i128,
    is_unsigned: bool,
    /// 64 bits and not 32.
    is_long: bool,
}

impl TypedNumber {
    fn plain(value: i128) -> Self {
        Self { value, is_unsigned: false, is_long: i32::try_from(value).is_err() }
    }

    fn checked(self) -> Option<Self> {
        let fits = match (self.is_unsigned, self.is_long) {
            (false, false) => i32::try_from(self.value).is_ok(),
            (true, false) => u32::try_from(self.value).is_ok(),
            (false, true) => i64::try_from(self.value).is_ok(),
            (true, true) => u64::try_from(self.value).is_ok(),
        };
        fits.then_some(self)
    }

    fn of_literal(literal: &str) -> Option<Self> {
        let literal = literal.to_ascii_lowercase().replace('\'', "");
        let (sign, unsigned) = literal.strip_prefix('-').map_or((1, &*literal), |rest| (-1, rest));
        let digits = unsigned.trim_end_matches(['u', 'l']);
        let (suffix, (radix, digits)) = (&unsigned[digits.len()..], radix_and_digits(digits));
        let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
        // `0x80000000` is unsigned, as the first type that holds it.
        let is_long = suffix.contains('l') || magnitude > if radix == 10 { i32::MAX.into() } else { u32::MAX.into() };
        let is_unsigned = suffix.contains('u') || magnitude > if is_long { i64::MAX.into() } else { i32::MAX.into() };
        Self { value: sign * magnitude, is_unsigned, is_long }.checked()
    }
}

fn radix_and_digits(number: &str) -> (u32, &str) {
    match number.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (if number.starts_with('0') { 8 } else { 10 }, number),
    }
}

struct Evaluator<'a> {
    syntax: &'a Syntax<'a>,
    known: KnownNumbers<'a>,
}

impl Evaluator<'_> {
    fn number(&self, node: Node, depth: usize) -> Option<TypedNumber> {
        let operand = |field| self.number(node.child_by_field_name(field)?, depth.checked_sub(1)?);
        let operator = || node.child_by_field_name("operator").map(|operator| operator.kind());
        match node.kind() {
            "number_literal" => TypedNumber::of_literal(&self.syntax.spelling(node)),
            "identifier" | "qualified_identifier" => (self.known)(&self.syntax.spelling(node)).map(TypedNumber::plain),
            "parenthesized_expression" => self.number(*children(node).first()?, depth.checked_sub(1)?),
            "unary_expression" => {
                let argument = operand("argument")?;
                let value = match operator()? {
                    "+" => argument.value,
                    "-" => -argument.value,
                    "~" => !argument.value,
                    _ => return None,
                };
                TypedNumber { value, ..argument }.checked()
            }
            "binary_expression" => binary(operand("left")?, operator()?, operand("right")?),
            _ => None,
        }
    }
}

fn binary(left: TypedNumber, operator: &str, right: TypedNumber) -> Option<TypedNumber> {
    let (a, b) = (left.value, right.value);
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    if is_unsigned && a.min(b) < 0 {
        return None;
    }
    let shift = u32::try_from(b).ok().filter(|bits| *bits < 64);
    let value = match operator {
        "<<" => return TypedNumber { value: a.checked_mul(1 << shift?)?, ..left }.checked(),
        ">>" => return TypedNumber { value: a >> shift?, ..left }.checked(),
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "|" => a | b,
        "&" => a & b,
        "^" => a ^ b,
        _ => return None,
    };
    TypedNumber { value, is_unsigned, is_long: left.is_long || right.is_long }.checked()
}
