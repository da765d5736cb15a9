//! The text of a family of classes, and of the client's subclass.

use super::{ClassFamily, Dispatch, Operation, Relative};
use crate::verdicts::sources::SourceText;

impl Operation {
    fn signature(&self, scope: &str) -> String {
        format!("{} {scope}{}({} x)", self.result.spelling(), self.name, self.parameter.spelling())
    }

    /// `checks` prove that `this` arrived right.
    fn definition(&self, scope: &str, checks: &str) -> String {
        format!("{} {{ {checks}{}return {}; }}", self.signature(scope), self.parameter.expect("x"), self.result.value())
    }

    fn declaration(&self) -> String {
        match self.dispatch {
            Dispatch::Direct => format!("{}; ", self.signature("")),
            Dispatch::Virtual => format!("virtual {}; ", self.signature("")),
            Dispatch::Pure => format!("virtual {} = 0; ", self.signature("")),
        }
    }
}

impl Relative {
    fn field_checks(&self, object: &str) -> String {
        let agreed = self.fields.iter().filter(|field| field.is_agreed);
        agreed.map(|field| field.datum.expect(&format!("{object}->{}", field.name))).collect()
    }

    /// Reads each of its own fields through `p`, and calls each of its own functions.
    fn exercise(&self) -> String {
        let call = |function: &Operation| {
            function.result.expect(&format!("p->{}({})", function.name, function.parameter.value()))
        };
        self.field_checks("p") + &self.functions.iter().map(call).collect::<String>()
    }
}

impl ClassFamily {
    pub fn write(&self, sources: &mut SourceText) {
        for class in &self.classes {
            self.write_class(class, sources);
        }
        self.write_subclass(sources);
        if !self.is_interface {
            self.write_objects(sources);
        }
    }

    fn overriders(&self, class: &Relative) -> Vec<&Operation> {
        self.inherited_virtuals().into_iter().filter(|function| class.overrides.contains(&function.name)).collect()
    }

    fn write_class(&self, class: &Relative, sources: &mut SourceText) {
        let name = &class.name;
        let parents = class
            .parents
            .iter()
            .map(|parent| format!("{}{}", if parent.is_virtual { "virtual " } else { "" }, parent.name));
        let parents = parents.collect::<Vec<_>>().join(", ");
        let colon = if parents.is_empty() { "" } else { " : " };

        let mut members = String::new();
        if !self.is_interface {
            members += &format!("{name}(); {}~{name}(); ", if class.has_virtual_destructor { "virtual " } else { "" });
        }
        members.extend(class.functions.iter().map(Operation::declaration));
        members.extend(self.overriders(class).iter().map(|function| format!("{} override; ", function.signature(""))));
        members.extend(class.fields.iter().map(|field| format!("{} {}; ", field.datum.spelling(), field.name)));
        sources.header(format!("struct API {name}{colon}{parents} {{ {members}}};"));

        let checks = class.field_checks("this");
        if !self.is_interface {
            let stores: String = class.fields.iter().map(|field| field.datum.store(&field.name)).collect();
            sources.library(format!("{name}::{name}() {{ {stores}}}\n{name}::~{name}() {{ {checks}}}"));
        }
        let own = class.functions.iter().filter(|function| function.dispatch != Dispatch::Pure);
        for function in own.chain(self.overriders(class)) {
            sources.library(function.definition(&format!("{name}::"), &checks));
        }
        sources.export(format!("void visit{name}({name}* p)"), class.exercise());
    }

    /// Has both sides use `object` as each of its classes. The client converts the pointer.
    fn exercise_all(&self, object: &str) -> String {
        let as_class = |class: &Relative| {
            format!("\n    {{ {0}* p = opaque<{0}>({object}); {1}visit{0}(p); }}", class.name, class.exercise())
        };
        self.ancestry(self.last()).into_iter().map(as_class).collect()
    }

    /// The client's subclass overrides some functions, and counts that both sides reach them.
    fn write_subclass(&self, sources: &mut SourceText) {
        let name = &self.last().name;
        let functions = self.ancestry(self.last()).into_iter().flat_map(|class| &class.functions);
        let virtuals = functions.filter(|function| function.is_virtual());
        let overridden: Vec<_> = virtuals.step_by(if self.is_interface { 1 } else { 2 }).collect();
        let overriders: String =
            overridden.iter().map(|function| function.definition("", "calls++; ") + "\n  ").collect();
        sources.client(format!(
            "struct {name}Heir : {name} {{\n  {overriders}virtual int own() {{ return 55; }}\n  \
             char mark = 77; int calls = 0;\n}};"
        ));
        sources.step(format!(
            "GUARDED({name}Heir, g); {}\n    \
             EXPECT(g.it.mark == 77 && g.it.calls == {} && opaque(&g.it)->own() == 55); INTACT(g);",
            self.exercise_all("&g.it"),
            2 * overridden.len()
        ));
    }

    /// One object that the client holds, and one that the library makes.
    fn write_objects(&self, sources: &mut SourceText) {
        let name = &self.last().name;
        sources.step(format!(
            "struct Room {{ alignas({name}) char bytes[sizeof({name})]; }}; GUARDED(Room, g); \
             auto object = new (&g.it) {name}; {} object->~{name}(); INTACT(g);",
            self.exercise_all("object")
        ));

        let mut functions = self.classes.iter().flat_map(|class| &class.functions);
        let is_abstract =
            functions.any(|it| it.dispatch == Dispatch::Pure && !self.last().overrides.contains(&it.name));
        let body = if is_abstract { "return 0;".to_owned() } else { format!("return new {name};") };
        sources.export(format!("{name}* make{name}()"), body);
        sources.step(format!("{name}* object = make{name}(); {} delete object;", self.exercise_all("object")));
    }
}
