//! The text of a record, and of both ends of its routes.

use super::model::{Aggregate, Component, Payload, Usage};
use super::{Route, SharedRecord};
use crate::verdicts::sources::SourceText;

/// Parameters round a value, which move when it takes other registers or more of the stack.
const NEIGHBOURS: &str = "EXPECT(before == 1111 && after == 2222 && real == 3333.5);";

impl Component {
    /// Adds what it needs to `definitions`.
    fn declaration(&self, definitions: &mut String) -> String {
        let (mut spelling, mut suffix) = match &self.content {
            Payload::Scalar(datum) => (datum.spelling().to_owned(), String::new()),
            Payload::Bits { datum, width } => (datum.spelling().to_owned(), format!(" : {width}")),
            Payload::Nested(inner) => {
                *definitions += &inner.definition(&inner.name);
                (inner.spelling(), String::new())
            }
        };
        if self.has_typedef {
            *definitions += &format!("typedef {spelling} {}_t;\n", self.name);
            spelling = format!("{}_t", self.name);
        }
        if let Some(dimension) = self.dimension {
            suffix = format!("[{}]", dimension.length);
        }
        format!("{spelling} {}{suffix}; ", self.name)
    }
}

impl Aggregate {
    fn keyword(&self) -> &'static str {
        if self.is_union() { "union" } else { "struct" }
    }

    pub fn spelling(&self) -> String {
        format!("{} {}", self.keyword(), self.name)
    }

    /// With the definitions of the types within it.
    fn definition(&self, qualified_name: &str) -> String {
        let mut text = String::new();
        let mut fields: Vec<_> = self.fields.iter().map(|field| field.declaration(&mut text)).collect();
        let mut base = String::new();
        if self.inherits_first_field {
            text += &format!("struct {}Base {{ {}}};\n", self.name, fields.remove(0));
            base = format!(" : {}Base", self.name);
        }
        let attribute = self.attribute.map(|name| format!(" __attribute__(({name}))")).unwrap_or_default();
        let special = self.special_members.unwrap_or_default().replace('@', &self.name);
        format!("{text}{}{attribute} {qualified_name}{base} {{ {}{special} }};\n", self.keyword(), fields.concat())
    }

    /// Functions that fill in a value and check one. Each side has its own copy.
    fn helpers(&self, spelling: &str) -> String {
        let (mut stores, mut checks) = (String::new(), String::new());
        for inner in self.scalars() {
            let variable = format!("(*v){}", inner.path);
            if inner.usage >= Usage::Added {
                stores += &format!("  {}\n", inner.datum.store(&variable));
            }
            if inner.usage == Usage::Agreed {
                checks += &format!("  {}\n", inner.datum.expect(&variable));
            }
        }
        let name = &self.name;
        format!(
            "static void fill{name}({spelling}* v) {{\n  __builtin_memset(v, 0xA5, sizeof *v);\n{stores}}}\n\
             static void check{name}(const {spelling}* v) {{\n{checks}}}"
        )
    }
}

impl SharedRecord {
    pub fn write(&self, sources: &mut SourceText) {
        if !self.is_private() {
            sources.header(self.root.definition(&self.root.name).trim_end());
            sources.library(self.root.helpers(&self.spelling()));
            sources.client(self.root.helpers(&self.spelling()));
        }
        for &route in &self.routes {
            self.write_route(route, sources);
        }
    }

    fn write_route(&self, route: Route, sources: &mut SourceText) {
        let (name, ty) = (&self.root.name, self.spelling());
        let (fill, check) = (format!("fill{name}"), format!("check{name}"));
        let function = format!("via{route:?}{name}");
        let linkage = if self.has_c_linkage { "C_LINKAGE " } else { "" };
        let filled = format!("{ty} v; {fill}(&v);");
        let parameters = format!("int before, {ty} v, int after, double real");
        let arguments = "1111, v, 2222, 3333.5";

        match route {
            Route::Argument => {
                sources.export(format!("{linkage}void {function}({parameters})"), format!("{check}(&v); {NEIGHBOURS}"));
                sources.step(format!("{filled} {function}({arguments});"));
            }
            Route::MethodArgument => {
                sources.header(format!("struct API {name}User {{ void take({parameters}); }};"));
                sources.library(format!("void {name}User::take({parameters}) {{ {check}(&v); {NEIGHBOURS} }}"));
                sources.step(format!("{filled} {name}User().take({arguments});"));
            }
            Route::Result => {
                let body = format!("EXPECT(key == 4444); {filled} return v;");
                sources.export(format!("{linkage}{ty} {function}(int key)"), body);
                sources
                    .step(format!("GUARDED({ty}, g); BUILD({ty}, g.it, {function}(4444)); {check}(&g.it); INTACT(g);"));
            }
            Route::CallbackArgument => {
                let body = format!("{filled} callback({arguments});");
                sources.export(format!("{linkage}void {function}(void (*callback)({parameters}))"), body);
                sources.client(format!("static void take{name}({parameters}) {{ {check}(&v); {NEIGHBOURS} }}"));
                sources.step(format!("{function}(take{name});"));
            }
            Route::CallbackResult => {
                let body = format!("{ty} v = callback(4444); {check}(&v);");
                sources.export(format!("{linkage}void {function}({ty} (*callback)(int))"), body);
                sources
                    .client(format!("static {ty} give{name}(int key) {{ EXPECT(key == 4444); {filled} return v; }}"));
                sources.step(format!("{function}(give{name});"));
            }
            Route::Pointer => {
                sources.export(format!("{linkage}void {function}({ty}* p)"), format!("{check}(p); {fill}(p);"));
                sources.step(format!("GUARDED({ty}, g); {fill}(&g.it); {function}(&g.it); {check}(&g.it); INTACT(g);"));
            }
            Route::Array => {
                sources
                    .export(format!("{linkage}void {function}(const {ty}* p)"), format!("{check}(p); {check}(p + 1);"));
                sources.step(format!("{ty} v[2]; {fill}(v); {fill}(v + 1); {function}(v);"));
            }
            Route::Holder => {
                sources.header(format!("struct {name}Holder {{ int count; {ty}* held; }};"));
                let body = format!("{check}(h->held); {fill}(h->held);");
                sources.export(format!("{linkage}void {function}(struct {name}Holder* h)"), body);
                sources.step(format!(
                    "GUARDED({ty}, g); {fill}(&g.it); struct {name}Holder h = {{ 1, &g.it }}; \
                     {function}(&h); {check}(&g.it); INTACT(g);"
                ));
            }
            Route::Variable => {
                sources.header(format!("extern {ty} the{name} API;"));
                sources.library(format!("{ty} the{name};"));
                sources.export(
                    format!("{linkage}void {function}(void)"),
                    format!("{check}(&the{name}); {fill}(&the{name});"),
                );
                sources.step(format!("{fill}(&the{name}); {function}(); {check}(&the{name});"));
            }
            Route::Base => {
                sources.export(format!("void {function}({ty}& r)"), format!("{check}(&r); {filled} r = v;"));
                sources.client(format!("struct {name}Heir : {name} {{ volatile char own[3]; }};"));
                sources.step(format!(
                    "GUARDED({name}Heir, g); {fill}(&g.it); g.it.own[0] = 7; {function}(g.it); \
                     {check}(&g.it); EXPECT(g.it.own[0] == 7); INTACT(g);"
                ));
            }
            Route::Handle => {
                sources.header(format!("{ty};"));
                sources.library(self.root.definition(name) + &self.root.helpers(&ty));
                sources.export(format!("{linkage}{ty}* open{name}(void)"), format!("static {filled} return &v;"));
                sources.export(format!("{linkage}void use{name}({ty}* p)"), format!("{fill}(p);"));
                sources.step(format!("use{name}(open{name}());"));
            }
            Route::Pimpl => {
                let (owner, inner) = (format!("{name}Owner"), format!("{name}Owner::{name}"));
                sources.header(format!("struct API {owner} {{ {owner}(); void use() const; {ty}; {name}* impl; }};"));
                sources.library(self.root.definition(&inner) + &self.root.helpers(&inner));
                sources.library(format!("{owner}::{owner}() : impl(new {name}) {{ {fill}(impl); }}"));
                sources.library(format!("void {owner}::use() const {{ {fill}(impl); }}"));
                sources.step(format!("GUARDED({owner}, g); g.it.use(); INTACT(g);"));
            }
        }
    }
}
