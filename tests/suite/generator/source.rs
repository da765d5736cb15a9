//! Writes a hierarchy as C++ that needs no headers, and so builds for any target.

use super::model::{Base, Body, Class, Hierarchy, Member, MemberKind, Method, Packing, Quirk};

const PRELUDE: &str = "extern volatile int sink;
template <int N> struct Simd { typedef float type __attribute__((vector_size(N))); };
#ifdef __clang__
#define WIDE(bits) _BitInt(bits <= __BITINT_MAXWIDTH__ ? bits : 128)
#else
#define WIDE(bits) long long
#endif
";

/// The class definitions alone, as a header would hold them.
pub fn declarations(hierarchy: &Hierarchy) -> String {
    let classes = hierarchy.classes.iter().map(|class| declare_class(hierarchy, class));
    classes.fold(PRELUDE.to_owned(), |text, class| text + &class)
}

/// Everything that [`declarations`] leaves undefined.
pub fn definitions(hierarchy: &Hierarchy) -> String {
    let mut text = "volatile int sink;\n".to_owned();
    for class in &hierarchy.classes {
        let name = &class.name;
        if class.quirk == Some(Quirk::OutOfLineConstructor) {
            text += &format!("{name}::{name}() {{ sink = 1; }}\n");
        }
        if class.destructor.is_some_and(|destructor| !destructor.is_inline) {
            text += &format!("{name}::~{name}() {{ sink = 2; }}\n");
        }
        for method in &class.methods {
            if let Body::OutOfLine(number) = method.body {
                let head = method_head(class, method, &format!("{name}::"));
                text += &format!("{head} {}\n", method_body(method, number));
            }
        }
    }
    text
}

/// A whole program. It can create each concrete class but `main` reaches only a
/// few, so that `--gc-sections` drops most vtables.
pub fn program(hierarchy: &Hierarchy) -> String {
    let mut text = declarations(hierarchy) + &definitions(hierarchy);
    let mut calls = String::new();
    for (id, Class { name, .. }) in hierarchy.classes.iter().enumerate() {
        text += &format!("__attribute__((used)) void destroy({name}* object) {{ object->~{name}(); }}\n");
        if !hierarchy.is_abstract(id) {
            text += &format!("__attribute__((used)) {name}* make_{name}() {{ return new {name}; }}\n");
            if id % 10 == 9 {
                calls += &format!("  made = make_{name}();\n");
            }
        }
    }
    text + &format!("void* volatile made;\nint main() {{\n{calls}}}\n")
}

/// A unit that only passes the classes around. g++ merely declares the dynamic ones in its DWARF.
pub fn client(hierarchy: &Hierarchy) -> String {
    let uses = hierarchy
        .classes
        .iter()
        .map(|Class { name, .. }| format!("{name}* next({name}* object) {{ return object + 1; }}\n"));
    declarations(hierarchy) + &uses.collect::<String>()
}

fn declare_class(hierarchy: &Hierarchy, class: &Class) -> String {
    let name = &class.name;
    let mut lines: Vec<_> = class.methods.iter().map(|method| declare_method(class, method)).collect();
    if let Some(destructor) = class.destructor {
        let prefix = if destructor.is_virtual { "virtual " } else { "" };
        let body = if destructor.is_inline { " {}" } else { ";" };
        lines.insert(destructor.position.min(lines.len()), format!("{prefix}~{name}(){body}"));
    }
    match class.quirk {
        Some(Quirk::InlineConstructor) => lines.push(format!("{name}() {{}}")),
        Some(Quirk::OutOfLineConstructor) => lines.push(format!("{name}();")),
        Some(Quirk::DefaultedConstructor) => lines.push(format!("{name}() = default;")),
        Some(Quirk::CopyAssignment) => {
            lines.push(format!("{name}& operator=(const {name}&) {{ return *this; }}"));
        }
        Some(Quirk::PrivateData) => lines.push("private:".to_owned()),
        Some(Quirk::MemberInitialiser) | None => {}
    }
    lines.extend(class.members.iter().map(|member| declare_member(hierarchy, class, member)));
    let bases: Vec<_> = class.bases.iter().map(|base| declare_base(hierarchy, base)).collect();
    let colon = if bases.is_empty() { "" } else { " : " };
    let definition = format!("{name}{colon}{} {{\n  {}\n}};\n", bases.join(", "), lines.join("\n  "));
    match class.packing {
        None => format!("struct {definition}"),
        Some(Packing::Attribute) => format!("struct __attribute__((packed)) {definition}"),
        Some(Packing::Pragma(bytes)) => format!("#pragma pack(push, {bytes})\nstruct {definition}#pragma pack(pop)\n"),
    }
}

fn declare_base(hierarchy: &Hierarchy, base: &Base) -> String {
    let access = if base.is_public { "" } else { "private " };
    let sharing = if base.is_virtual { "virtual " } else { "" };
    format!("{access}{sharing}{}", hierarchy.classes[base.class].name)
}

fn declare_member(hierarchy: &Hierarchy, class: &Class, Member { name, kind }: &Member) -> String {
    let initialiser = if class.quirk == Some(Quirk::MemberInitialiser) { "{}" } else { "" };
    match *kind {
        MemberKind::Scalar(scalar) => format!("{scalar} {name}{initialiser};"),
        MemberKind::Array(scalar, length) => format!("{scalar} {name}[{length}]{initialiser};"),
        MemberKind::Aligned(scalar, align) => {
            format!("alignas({align}) {scalar} {name}{initialiser};")
        }
        MemberKind::Bitfield(scalar, width) => format!("{scalar} {name} : {width};"),
        MemberKind::AfterUnnamed(scalar, width) => format!("{scalar} : {width}; unsigned char {name} : 3;"),
        MemberKind::OverWide(width) => format!("unsigned char {name} : {width};"),
        MemberKind::Vector(bytes) => format!("Simd<{bytes}>::type {name};"),
        MemberKind::WideInteger(bits) => format!("WIDE({bits}) {name};"),
        MemberKind::Objects(id, count) => format!("::{} {name}[{count}];", hierarchy.classes[id].name),
        // Qualified, as the plain name may be that of a private base.
        MemberKind::Object(id) => format!("::{} {name};", hierarchy.classes[id].name),
    }
}

fn declare_method(class: &Class, method: &Method) -> String {
    let head = method_head(class, method, "");
    match method.body {
        Body::Inline(number) => format!("virtual {head} {}", method_body(method, number)),
        Body::OutOfLine(_) => format!("virtual {head};"),
        Body::Pure => format!("virtual {head} = 0;"),
        Body::Deleted => format!("virtual {head} = delete;"),
    }
}

fn method_head(class: &Class, method: &Method, scope: &str) -> String {
    let signature = method.signature;
    let result = if method.is_covariant { format!("const {}*", class.name) } else { "int".to_owned() };
    let qualifier = if signature.is_const { " const" } else { "" };
    format!("{result} {scope}{}({}){qualifier}", signature.name, signature.parameters)
}

fn method_body(method: &Method, number: u32) -> String {
    if method.is_covariant { format!("{{ sink = {number}; return this; }}") } else { format!("{{ return {number}; }}") }
}
