//! A hierarchy as a program that reports what its casts, calls and constructors do.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::generator::model::{Body, Class, ClassId, Hierarchy, Method, Signature};
use crate::oracle::DIALECT;
use crate::support::{Compiler, Workdir};

/// Each line that the program prints is one event, in JSON. Offsets count from the complete object.
const PRELUDE: &str = include_str!("traced.h");

pub struct Traced {
    pub work: Workdir,
    pub file: PathBuf,
    /// By the class of the complete object.
    pub events: BTreeMap<String, Vec<Value>>,
}

/// Not position-independent, so that the addresses that it prints are those in the file.
pub fn run(hierarchy: &Hierarchy, compiler: Compiler, flags: &[&str]) -> Traced {
    let work = Workdir::new();
    let file =
        work.build_source(compiler, &source(hierarchy), &[DIALECT, flags, &["-fno-pie", "-no-pie"]].concat(), "traced");
    let mut events = BTreeMap::<_, Vec<_>>::new();
    for line in work.run("./traced", [""; 0]).lines() {
        let (object, event) = line.split_once(' ').unwrap();
        events.entry(object.to_owned()).or_default().push(serde_json::from_str(event).unwrap());
    }
    Traced { work, file, events }
}

pub fn of_kind<'a>(events: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["event"] == kind)
}

pub fn spelled(Signature { name, parameters, is_const }: Signature) -> String {
    format!("{name}({parameters}){}", if is_const { " const" } else { "" })
}

fn source(hierarchy: &Hierarchy) -> String {
    let mut text = PRELUDE.to_owned();
    let mut main = String::new();
    for (id, class) in hierarchy.classes.iter().enumerate() {
        text += &(declare(hierarchy, class) + &own_calls(hierarchy, id) + &define(hierarchy, id));
        if !hierarchy.is_abstract(id) {
            let name = &class.name;
            let mut bases: Vec<_> = hierarchy.subobjects(id).iter().skip(1).map(|part| part.class()).collect();
            bases.sort_unstable();
            bases.dedup();
            let casts: String =
                bases.iter().map(|&base| format!("CAST({name}, {}); ", hierarchy.classes[base].name)).collect();
            main += &format!("  {{ CREATE({name}); tour(object); {casts}DESTROY({name}); }}\n");
        }
    }
    text + &format!("int main() {{\n{main}}}\n")
}

fn result(class: &Class, method: &Method) -> String {
    if method.is_covariant { format!("const {}*", class.name) } else { "int".to_owned() }
}

fn declare(hierarchy: &Hierarchy, class: &Class) -> String {
    let name = &class.name;
    let mut lines = Vec::new();
    for method in &class.methods {
        let value = if method.is_covariant { "this" } else { "0" };
        let body = match method.body {
            Body::Pure => "= 0;".to_owned(),
            Body::Deleted => "= delete;".to_owned(),
            Body::Inline(_) | Body::OutOfLine(_) => format!("{{ reach(\"{name}\", this); return {value}; }}"),
        };
        lines.push(format!("virtual {} {} {body}", result(class, method), spelled(method.signature)));
    }
    let prefix = if class.destructor.is_some_and(|destructor| destructor.is_virtual) { "virtual " } else { "" };
    let position = class.destructor.map_or(0, |destructor| destructor.position.min(lines.len()));
    lines.insert(position, format!("{name}(); {prefix}~{name}();"));
    lines.extend(class.members.iter().map(|member| format!("int {};", member.name)));
    let bases = class
        .bases
        .iter()
        .map(|base| format!("{}{}", if base.is_virtual { "virtual " } else { "" }, hierarchy.classes[base.class].name));
    let bases = bases.collect::<Vec<_>>().join(", ");
    format!("struct {name}{}{bases} {{\n  {}\n}};\n", if bases.is_empty() { "" } else { " : " }, lines.join("\n  "))
}

/// `tour` reports a subobject and calls the functions that its class declares, and then tours its bases.
fn own_calls(hierarchy: &Hierarchy, id: ClassId) -> String {
    let class = &hierarchy.classes[id];
    let name = &class.name;
    let mut body = format!("  SUBOBJECT({name}, {});\n", hierarchy.is_dynamic(id));
    for method in class.methods.iter().filter(|method| method.body != Body::Deleted) {
        let Signature { name: function, parameters, .. } = method.signature;
        let arguments = parameters.split(',').filter(|ty| !ty.is_empty()).map(|ty| format!("({ty})0"));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        let pointer_type = spelled(Signature { name: "", ..method.signature });
        let pointer = format!("static_cast<{} ({name}::*){pointer_type}>(&{name}::{function})", result(class, method));
        // A const overload must be called on a const object.
        let object = if method.signature.is_const { format!("((const {name}*)part)") } else { "part".to_owned() };
        body += &format!("  {object}->{function}({arguments});\n");
        body += &format!("  called(\"{name}\", part, \"{}\", {pointer});\n", spelled(method.signature));
    }
    for base in &class.bases {
        body += &format!("  tour(up<{}>(part, 0));\n", hierarchy.classes[base.class].name);
    }
    format!("OPAQUE void tour({name}* part) {{\n{body}}}\n")
}

fn define(hierarchy: &Hierarchy, id: ClassId) -> String {
    let Class { name, members, .. } = &hierarchy.classes[id];
    // Listed backwards, which must not matter.
    let listed: Vec<_> = members.iter().rev().map(|member| format!("{0}(initialise(\"{0}\"))", member.name)).collect();
    let colon = if listed.is_empty() { "" } else { " : " };
    format!(
        "{name}::{name}(){colon}{} {{ step(\"construct\", \"{name}\", this); tour(this); }}\n\
         {name}::~{name}() {{ step(\"destroy\", \"{name}\", this); }}\n",
        listed.join(", ")
    )
}
