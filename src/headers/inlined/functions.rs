//! What one declaration or definition says of a function: its name, its defaults, its `noexcept` and its body.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::lexer::{abridged, comparable, digest, spelled};
use super::syntax::{Syntax, child_of_kind, children, declared_identifier, descendants, layers};
use super::values::{KnownNumbers, value_of};
use crate::model::surface::{Exceptions, InlineBody};

/// The nodes that declare a parameter or a variable.
const DECLARING: [&str; 5] = [
    "parameter_declaration",
    "optional_parameter_declaration",
    "variadic_parameter_declaration",
    "declaration",
    "for_range_loop",
];

pub struct FunctionSyntax<'a> {
    syntax: &'a Syntax<'a>,
    /// The declarator that has the parameters, and what follows them.
    call: Node<'a>,
    name: String,
}

impl<'a> FunctionSyntax<'a> {
    /// `None` if the declarator is that of a variable, a pointer to a function among them.
    pub fn of(syntax: &'a Syntax<'a>, declarator: Node<'a>) -> Option<Self> {
        let layers: Vec<_> = layers(declarator).filter(|layer| layer.kind() != "parenthesized_declarator").collect();
        let (name, outer) = layers.split_last()?;
        let call = match outer.last() {
            Some(call) => Some(*call).filter(|call| call.kind() == "function_declarator")?,
            // `operator bool() const` has its parameters within its name.
            None => descendants(*name).find(|part| part.kind() == "abstract_function_declarator")?,
        };
        let end = syntax.span(*name).end.min(syntax.span(call.child_by_field_name("parameters")?).start);
        let name = spelled(syntax.lexemes.get(syntax.span(*name).start..end)?.iter().map(|lexeme| lexeme.text));
        Some(Self { syntax, call, name })
    }

    fn parameters(&self) -> Vec<Node<'a>> {
        self.call.child_by_field_name("parameters").map(children).unwrap_or_default()
    }

    /// `area(const Box&, int) const`.
    pub fn signature(&self) -> String {
        let types: Vec<_> = self.parameters().into_iter().map(|parameter| self.type_of(parameter)).collect();
        let mut signature =
            format!("{}({})", self.name, if types == ["void"] { String::new() } else { types.join(", ") });
        for qualifier in children(self.call).into_iter().filter(|part| part.kind().ends_with("_qualifier")) {
            signature.extend([" ", &self.syntax.spelling(qualifier)]);
        }
        signature
    }

    /// Without its name and its default.
    fn type_of(&self, parameter: Node) -> String {
        let mut span = self.syntax.span(parameter);
        if let Some(default) = parameter.child_by_field_name("default_value") {
            span.end = self.syntax.span(default).start.saturating_sub(1);
        }
        let name = parameter.child_by_field_name("declarator").and_then(declared_identifier);
        let name = name.map(|name| self.syntax.span(name).start);
        spelled(span.filter(|at| Some(*at) != name).map(|at| self.syntax.lexemes[at].text))
    }

    pub fn defaults(&self, known: KnownNumbers) -> BTreeMap<String, String> {
        let default = |(number, parameter): (usize, Node)| {
            Some((number.to_string(), value_of(self.syntax, parameter.child_by_field_name("default_value")?, known)))
        };
        (1..).zip(self.parameters()).filter_map(default).collect()
    }

    pub fn exceptions(&self) -> Exceptions {
        let stated = child_of_kind(self.call, "noexcept").or_else(|| child_of_kind(self.call, "throw_specifier"));
        match stated.map(|specifier| self.syntax.spelling(specifier)).as_deref() {
            Some("noexcept" | "noexcept(true)" | "throw()") => Exceptions::Never,
            // A destructor is `noexcept` without saying so.
            None if self.name.rsplit("::").next().is_some_and(|own| own.starts_with('~')) => Exceptions::Never,
            Some(other) if other.starts_with("noexcept") && other != "noexcept(false)" => Exceptions::Conditional,
            _ => Exceptions::Possible,
        }
    }

    /// With the initialisers of a constructor. `None` for `= default`, `= delete` and `= 0`.
    pub fn body(&self, definition: Node) -> Option<InlineBody> {
        let block = definition.child_by_field_name("body")?;
        let start = child_of_kind(definition, "field_initializer_list").unwrap_or(block);
        let lexemes = self.syntax.lexemes.get(self.syntax.span(start).start..self.syntax.span(block).end)?;

        let locals = self.locals(definition);
        let mut anonymous = lexemes.to_vec();
        for at in 1..lexemes.len() {
            // `p.x`, `p->x` and `A::x` are no locals, and nor is the member in the initialiser `x(x)`.
            let texts: Vec<_> = lexemes[at.saturating_sub(2)..at].iter().map(|lexeme| lexeme.text).collect();
            let is_member = matches!(texts[..], [.., "."] | ["-", ">"] | [":", ":"])
                || at + self.syntax.span(start).start < self.syntax.span(block).start
                    && lexemes.get(at + 1).is_some_and(|next| ["(", "{"].contains(&next.text));
            if let Some(number) = locals.get(lexemes[at].text).filter(|_| !is_member) {
                anonymous[at].text = number;
            }
        }
        Some(InlineBody { text: abridged(comparable(lexemes)), digest: digest(&comparable(&anonymous)) })
    }

    /// For each parameter and variable, a name that is made of its position.
    fn locals(&self, definition: Node) -> FxHashMap<&'a str, String> {
        let mut locals = FxHashMap::default();
        let declarations = descendants(definition).filter(|node| DECLARING.contains(&node.kind()));
        for (position, declaration) in declarations.enumerate() {
            let declarators: Vec<_> =
                declaration.children_by_field_name("declarator", &mut declaration.walk()).collect();
            for (rank, name) in declarators.into_iter().filter_map(declared_identifier).enumerate() {
                for lexeme in self.syntax.lexemes_in(name) {
                    locals.entry(lexeme.text).or_insert_with(|| format!("${position}_{rank}"));
                }
            }
        }
        locals
    }
}
