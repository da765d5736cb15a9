//! Walks the namespaces and classes of the library's own code, and notes their constants and functions.

use tree_sitter::Node;

use super::functions::FunctionSyntax;
use super::syntax::{Syntax, child_of_kind, children, declared_identifier};
use super::unit::OwnCode;
use super::values::value_of;
use crate::base::limits;
use crate::model::Source;
use crate::model::surface::{Constant, Exceptions, Inlined};
use crate::names::conventions::is_version_name;

/// What lies around a declaration.
#[derive(Clone)]
struct Surroundings {
    /// `geo::Shape::`.
    prefix: String,
    is_template: bool,
    /// A function of C throws nothing, whatever its declaration says.
    has_c_linkage: bool,
    depth: usize,
}

pub struct DeclarationReader<'a> {
    pub code: &'a OwnCode<'a>,
    pub syntax: &'a Syntax<'a>,
    pub into: &'a mut Inlined,
}

impl<'a> DeclarationReader<'a> {
    pub fn read_all(mut self) {
        let has_c_linkage = !self.code.macros.has("__cplusplus");
        self.read(
            self.syntax.root(),
            &Surroundings { prefix: String::new(), is_template: false, has_c_linkage, depth: 0 },
        );
    }

    fn read(&mut self, node: Node<'a>, around: &Surroundings) {
        if around.depth > limits::TYPE_DEPTH {
            return;
        }
        let mut inside = Surroundings { depth: around.depth + 1, ..around.clone() };
        let field = |name| node.child_by_field_name(name).map(|child| self.syntax.spelling(child));
        match node.kind() {
            "function_definition" | "declaration" | "field_declaration" => {
                node.child_by_field_name("type").into_iter().for_each(|defined| self.read(defined, &inside));
                return self.read_declarators(node, around);
            }
            "namespace_definition" | "class_specifier" | "struct_specifier" | "union_specifier" => {
                let specifier = child_of_kind(node, "virtual_specifier");
                let is_final = specifier.is_some_and(|word| self.syntax.spelling(word) == "final");
                self.into
                    .final_classes
                    .extend(field("name").filter(|_| is_final).map(|name| format!("{}{name}", around.prefix)));
                inside.prefix.extend(field("name").map(|name| name + "::"));
            }
            "enumerator" => {
                let is_version = self.syntax.lexemes_in(node).iter().any(|lexeme| lexeme.is_volatile);
                return self.into.version_enumerators.extend(field("name").filter(|_| is_version));
            }
            "template_declaration" => inside.is_template = true,
            "linkage_specification" => inside.has_c_linkage = field("value").is_some_and(|name| name == "\"C\""),
            // What the parser could not place may still hold whole declarations.
            "translation_unit"
            | "declaration_list"
            | "enum_specifier"
            | "enumerator_list"
            | "field_declaration_list"
            | "friend_declaration"
            | "type_definition"
            | "ERROR" => {}
            _ => return,
        }
        children(node).into_iter().for_each(|child| self.read(child, &inside));
    }

    fn read_declarators(&mut self, declaration: Node<'a>, around: &Surroundings) {
        let declarators: Vec<_> = declaration.children_by_field_name("declarator", &mut declaration.walk()).collect();
        for declarator in declarators {
            if let Some(function) = FunctionSyntax::of(self.syntax, declarator) {
                self.note_function(&function, declaration, around);
                continue;
            }
            // A member's value follows its declarator.
            let is_default =
                |next: &Node| declaration.kind() == "field_declaration" && !next.kind().ends_with("_clause");
            let following = declarator.next_sibling().filter(|next| ["=", "initializer_list"].contains(&next.kind()));
            let of_member = following.and(declarator.next_named_sibling()).filter(is_default);
            if let Some(value) = declarator.child_by_field_name("value").or(of_member) {
                self.note_constant(declaration, declarator, value, around);
            }
        }
    }

    fn note_constant(&mut self, declaration: Node, declarator: Node, value: Node, around: &Surroundings) {
        let Some(name) = declared_identifier(declarator) else { return };
        let head = &self.syntax.lexemes[self.syntax.span(declaration).start..self.syntax.span(name).start];
        let says = |word| head.iter().any(|lexeme| lexeme.text == word);
        let is_shared = declaration.kind() != "field_declaration" || says("static");
        let name = self.syntax.spelling(name);
        if !is_shared || !(says("const") || says("constexpr")) || is_version_name(&name) {
            return;
        }
        let value = value_of(self.syntax, value, &|name| number_named(self.into, &around.prefix, name));
        // That of a template is mostly a trait, whose spelling says little of its values.
        if !around.is_template || value.parse::<i128>().is_ok() {
            let constant = Constant { value, source: self.source(declaration) };
            self.into.constants.entry(format!("{}{name}", around.prefix)).or_insert(constant);
        }
    }

    fn note_function(&mut self, function: &FunctionSyntax, declaration: Node, around: &Surroundings) {
        let defaults = function.defaults(&|name| number_named(self.into, &around.prefix, name));
        let (body, source) = (function.body(declaration), self.source(declaration));
        if around.has_c_linkage && body.is_none() && defaults.is_empty() {
            return;
        }
        let known = self.into.functions.entry(format!("{}{}", around.prefix, function.signature())).or_default();
        if known.exceptions == Exceptions::Possible {
            known.exceptions = function.exceptions();
        }
        if known.source.is_none() || body.is_some() {
            known.source = source;
        }
        known.defaults.extend(defaults);
        known.bodies.extend(body);
    }

    fn source(&self, node: Node) -> Option<Source> {
        self.code.places.get(self.syntax.span(node).start).map(|place| self.code.source(*place))
    }
}

/// The constant that a name means in a scope, if it is a number: the one in the innermost scope that has it.
pub fn number_named(inlined: &Inlined, prefix: &str, name: &str) -> Option<i128> {
    let ends = prefix.rmatch_indices("::").map(|(at, separator)| at + separator.len()).chain([0]);
    let mut candidates = ends.map(|end| format!("{}{}", &prefix[..end], name.trim_start_matches("::")));
    candidates.find_map(|name| inlined.constants.get(&name))?.value.parse().ok()
}
