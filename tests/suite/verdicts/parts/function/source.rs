//! The text of a function and its call.

use super::{Argument, Caller, FunctionShape, Provision, Routine};
use crate::verdicts::sources::SourceText;

impl Argument {
    fn declaration(&self) -> String {
        let Self { name, datum, has_typedef } = self;
        if *has_typedef { format!("const {name}_t {name}") } else { format!("{} {name}", datum.spelling()) }
    }
}

impl FunctionShape {
    fn declaration(&self, declarator: &str) -> String {
        let convention = self.convention.map(|name| format!("__attribute__(({name})) ")).unwrap_or_default();
        let result = self.result.map_or("void", |datum| datum.spelling());
        let parameters: Vec<_> = self.parameters.iter().map(Argument::declaration).collect();
        format!("{convention}{result} {declarator}({})", parameters.join(", "))
    }

    fn definition(&self, name: &str, preamble: &str) -> String {
        let checks: String = self.parameters.iter().map(|parameter| parameter.datum.expect(&parameter.name)).collect();
        let result = self.result.map(|datum| datum.value()).unwrap_or_default();
        format!("{} {{ {preamble}{checks}return {result}; }}", self.declaration(name))
    }

    fn call(&self, callee: &str) -> String {
        let arguments: Vec<_> = self.parameters.iter().map(|parameter| parameter.datum.value()).collect();
        let call = format!("{callee}({})", arguments.join(", "));
        self.result.map_or_else(|| format!("{call};"), |datum| datum.expect(&call))
    }
}

impl Routine {
    pub fn write(&self, sources: &mut SourceText) {
        let (name, prototype) = (&self.name, &self.prototype);
        for parameter in prototype.parameters.iter().filter(|parameter| parameter.has_typedef) {
            sources.header(format!("typedef {} {}_t;", parameter.datum.spelling(), parameter.name));
        }
        if let Some(extra) = self.extra {
            sources.library(extra.replace('@', name));
        }

        if self.caller == Caller::Client {
            self.write_export(sources);
            sources.step(prototype.call(name));
        } else {
            self.write_callback(sources);
        }
    }

    fn linkage(&self) -> &'static str {
        if self.has_c_linkage { "C_LINKAGE " } else { "" }
    }

    fn write_callback(&self, sources: &mut SourceText) {
        let (name, prototype, linkage) = (&self.name, &self.prototype, self.linkage());
        sources.header(format!("typedef {};", prototype.declaration(&format!("(*{name}_callback)"))));
        sources.client(format!("static {}", prototype.definition(&format!("on_{name}"), "")));

        if self.caller == Caller::LibraryByTable {
            sources.header(format!("struct {name}_table {{ void* context; {name}_callback call; }};"));
            let body = format!("{}{}", self.preamble, prototype.call("table->call"));
            sources.export(format!("{linkage}void {name}(const struct {name}_table* table)"), body);
            sources.step(format!("struct {name}_table table = {{ 0, on_{name} }}; {name}(&table);"));
        } else {
            let body = format!("{}{}", self.preamble, prototype.call("call"));
            sources.export(format!("{linkage}void {name}({name}_callback call)"), body);
            sources.step(format!("{name}(on_{name});"));
        }
    }

    fn write_export(&self, sources: &mut SourceText) {
        let (name, prototype, linkage) = (&self.name, &self.prototype, self.linkage());
        let declaration = prototype.declaration(name);
        let plain = format!("{linkage}{}", prototype.definition(name, self.preamble));
        let inner = format!("C_LINKAGE {}", prototype.definition(&format!("{name}_inner"), ""));
        let hidden_inner = inner.replacen(' ', " HIDDEN __attribute__((used)) ", 1);
        let version = |symbol: &str, version: &str| format!("__asm__(\".symver {name}_{symbol}, {name}{version}\");");

        match &self.definition {
            Provision::Missing | Provision::Data => {}
            Provision::Attributed(attribute) => {
                sources.header(format!("{linkage}__attribute__(({attribute})) {declaration};"))
            }
            _ => sources.header(format!("{linkage}{declaration} API;")),
        }
        if matches!(self.definition, Provision::SecondVersion | Provision::HiddenVersion | Provision::BothVersions(_)) {
            sources.put_in_second_version(name);
        }
        sources.library(match &self.definition {
            Provision::Plain | Provision::Attributed(_) | Provision::SecondVersion => plain,
            Provision::Missing => format!("API void {name}_successor(void) {{}}"),
            Provision::Data => format!("API long {name}[4] = {{ 1 }};"),
            Provision::Ifunc => format!(
                "{hidden_inner}\nC_LINKAGE HIDDEN __typeof__({name})* {name}_pick(void) {{ return {name}_inner; }}\n\
                 {linkage}{declaration} __attribute__((ifunc(\"{name}_pick\")));"
            ),
            Provision::Alias => format!("{inner}\n{linkage}{declaration} __attribute__((alias(\"{name}_inner\")));"),
            Provision::Assembly => format!(
                "{hidden_inner}\n__asm__(\".pushsection .text; .globl {name}; .type {name}, @function; \
                 {name}: \" JUMP \" {name}_inner; .size {name}, . - {name}; .popsection\");"
            ),
            Provision::HiddenVersion => format!("{inner}\n{}", version("inner", "@V2")),
            Provision::BothVersions(earlier) => format!(
                "C_LINKAGE {}\n{inner}\n{}\n{}",
                earlier.definition(&format!("{name}_earlier"), ""),
                version("earlier", "@V1"),
                version("inner", "@@V2")
            ),
        });
    }
}
