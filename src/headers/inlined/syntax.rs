//! A run of lexemes with its syntax tree.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::lexer::{Lexeme, push_source, spelled};

pub struct Syntax<'a> {
    pub lexemes: &'a [Lexeme<'a>],
    /// Where each lexeme ends in the text that was parsed.
    ends: Vec<usize>,
    tree: Tree,
}

pub fn parser() -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).ok()?;
    Some(parser)
}

impl<'a> Syntax<'a> {
    /// The lexemes are parsed between the two texts of `frame`.
    pub fn parse(parser: &mut Parser, lexemes: &'a [Lexeme<'a>], [before, after]: [&str; 2]) -> Option<Self> {
        let (mut source, mut ends) = (before.to_owned(), Vec::with_capacity(lexemes.len()));
        for lexeme in lexemes {
            push_source(&mut source, lexeme);
            ends.push(source.len());
        }
        Some(Self { lexemes, ends, tree: parser.parse(source + after, None)? })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    /// The positions of a node's lexemes.
    pub fn span(&self, node: Node) -> Range<usize> {
        let position = |byte| self.ends.partition_point(|end| *end <= byte);
        position(node.start_byte())..position(node.end_byte())
    }

    pub fn lexemes_in(&self, node: Node) -> &'a [Lexeme<'a>] {
        &self.lexemes[self.span(node)]
    }

    pub fn spelling(&self, node: Node) -> String {
        spelled(self.lexemes_in(node).iter().map(|lexeme| lexeme.text))
    }
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

pub fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    children(node).into_iter().find(|child| child.kind() == kind)
}

/// The node and all within it, in the order of the source.
pub fn descendants(node: Node) -> impl Iterator<Item = Node> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(children(next).into_iter().rev());
        Some(next)
    })
}

/// From a declarator inwards: `*f(int)`, `f(int)`, `f`. The last is the name, unless the declarator is abstract.
pub fn layers(declarator: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(declarator), |outer| match outer.kind() {
        "reference_declarator" | "parenthesized_declarator" | "variadic_declarator" => children(*outer).pop(),
        "operator_cast" => None,
        _ => outer.child_by_field_name("declarator"),
    })
}

/// The identifier that a declarator declares.
pub fn declared_identifier(declarator: Node) -> Option<Node> {
    layers(declarator).last().filter(|name| ["identifier", "field_identifier"].contains(&name.kind()))
}
