//! Reads what clients compile in from the headers, and what no debug information holds: the values of constants and
//! macros, default arguments, the bodies of inline functions, and `noexcept`.
//!
//! The compiler's preprocessor has chosen the code and expanded it, and tree-sitter parses the library's own part.

mod declarations;
mod functions;
mod lexer;
mod macros;
mod syntax;
mod unit;
mod values;

use std::path::Path;

use declarations::{DeclarationReader, number_named};
use lexer::Lexeme;
use syntax::{Syntax, descendants};
use tree_sitter::Parser;
use unit::OwnCode;

use crate::model::surface::{Constant, Inlined};

/// One of the library's installed headers.
pub struct OwnHeader {
    /// What a report calls it.
    pub name: String,
    /// As it is written.
    pub text: String,
}

/// Each of `units` is the output of `-E -dD`. `own_header` gives `None` for the headers of the system and of others.
pub fn read(units: &[String], own_header: &dyn Fn(&Path) -> Option<OwnHeader>) -> Inlined {
    let mut inlined = Inlined::default();
    let Some(mut parser) = syntax::parser() else { return inlined };
    for unit in units {
        let code = OwnCode::of(unit, own_header);
        if let Some(syntax) = Syntax::parse(&mut parser, &code.lexemes, ["", ""]) {
            DeclarationReader { code: &code, syntax: &syntax, into: &mut inlined }.read_all();
        }
        for (name, place) in code.macros.own().filter(|(name, _)| !code.volatile_macros.contains(name)) {
            let value = code.macros.expansion(name).and_then(|lexemes| value_of_macro(&lexemes, &mut parser, &inlined));
            if let Some(value) = value {
                inlined.macros.entry(name.to_owned()).or_insert(Constant { value, source: Some(code.source(place)) });
            }
        }
    }
    inlined
}

/// `None` for a macro that stands for an attribute, a type, a name or nothing. Their changes show elsewhere.
fn value_of_macro(lexemes: &[Lexeme], parser: &mut Parser, inlined: &Inlined) -> Option<String> {
    let is_reserved =
        |lexeme: &Lexeme| lexeme.text.starts_with("__") || ["_Pragma", "alignas", "noexcept"].contains(&lexeme.text);
    if !lexemes.iter().any(Lexeme::is_literal) || lexemes.first().is_some_and(is_reserved) {
        return None;
    }
    let syntax = Syntax::parse(parser, lexemes, ["auto value =", ";"]).filter(|syntax| !syntax.root().has_error())?;
    let expression = descendants(syntax.root()).find_map(|node| node.child_by_field_name("value"))?;
    Some(values::value_of(&syntax, expression, &|name| number_named(inlined, "", name)))
}
