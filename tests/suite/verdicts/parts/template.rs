//! A class template and a function template. The library instantiates them explicitly, and
//! `extern template` makes the client import those instances.

use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::Promise::{Harmless, Open};
use crate::verdicts::mutation::{Mutator, require};
use crate::verdicts::scalar::{Builtin, Datum};
use crate::verdicts::sources::SourceText;

#[derive(Clone)]
pub struct Templates {
    name: String,
    class_instances: Vec<Datum>,
    function_instances: Vec<Datum>,
    /// Members of the class template besides `T value`, with `|` in its place.
    members: &'static str,
    has_getter: bool,
    more_parameters: &'static str,
    /// The argument of an inline template that the library happens to use.
    incidental_instance: Option<&'static str>,
}

pub const MUTATORS: &[Mutator<Templates>] = &[
    ("template: class instance removed", |it, dice| dice.remove(&mut it.class_instances).map(|_| Open)),
    ("template: function instance removed", |it, dice| dice.remove(&mut it.function_instances).map(|_| Open)),
    ("template: data member added", |it, dice| {
        it.members = dice.pick(&["long added = 1; |", "| T added = T();", "| char added = 1;"]);
        Some(Open)
    }),
    ("template: member function removed", |it, _| {
        it.has_getter = false;
        Some(Open)
    }),
    ("template: parameter added", |it, _| {
        it.more_parameters = ", long";
        Some(Open)
    }),
    ("template: instance added", |it, dice| {
        let instances = if dice.percent(50) { &mut it.class_instances } else { &mut it.function_instances };
        instances.push(Datum::new(Builtin::UnsignedShort, dice));
        Some(Harmless)
    }),
    ("template: member function added", |it, _| {
        it.members = "| bool is_set() const { return value; }";
        Some(Harmless)
    }),
    ("template: incidental instance gone", |it, dice| {
        require(it.incidental_instance.is_some())?;
        it.incidental_instance = dice.pick(&[None, Some("long")]);
        Some(Harmless)
    }),
];

fn instances(dice: &mut Dice) -> Vec<Datum> {
    let integer = Datum::among(&[Builtin::Char, Builtin::Int, Builtin::UnsignedLong, Builtin::Pointer], dice);
    vec![integer, Datum::among(&[Builtin::Float, Builtin::Double, Builtin::LongDouble], dice)]
}

impl Templates {
    pub fn random(dice: &mut Dice) -> Self {
        Self {
            name: dice.name("Box"),
            class_instances: instances(dice),
            function_instances: instances(dice),
            members: "|",
            has_getter: true,
            more_parameters: "",
            incidental_instance: Some("int"),
        }
    }

    pub fn write(&self, sources: &mut SourceText) {
        self.write_class(sources);
        self.write_function(sources);

        let name = &self.name;
        sources.header(format!("template <class T> inline T twice{name}(T x) {{ return x + x; }}"));
        let doubled = self.incidental_instance.map_or("2 * x".to_owned(), |ty| format!("twice{name}<{ty}>(x)"));
        sources.export(format!("int double{name}(int x)"), format!("return {doubled};"));
        sources.step(format!("EXPECT(double{name}(21) == twice{name}(21));"));
    }

    fn write_class(&self, sources: &mut SourceText) {
        let name = &self.name;
        let members = self.members.replace('|', "T value;");
        let getter = if self.has_getter { "T get() const;" } else { "" };
        sources.header(format!("template <class T> struct {name} {{ {members} {name}(T); {getter} }};"));
        sources.header(format!("template <class T> {name}<T>::{name}(T v) : value(v) {{}}"));
        if self.has_getter {
            sources.header(format!("template <class T> T {name}<T>::get() const {{ return value; }}"));
        }

        for datum in &self.class_instances {
            let class = format!("{name}<{}>", datum.spelling());
            instantiate(&format!("struct API {class}"), sources);
            let checks = datum.expect("box->value") + &datum.expect("box->get()");
            sources.step(format!(
                "struct Room {{ alignas({class}) char bytes[sizeof({class})]; }}; GUARDED(Room, g); \
                 auto box = new (&g.it) {class}({}); {checks}INTACT(g);",
                datum.value()
            ));
        }
    }

    fn write_function(&self, sources: &mut SourceText) {
        let (name, more) = (&self.name, self.more_parameters);
        sources.header(format!("template <class T> T echo{name}(T x{more}) {{ return x; }}"));
        for datum in &self.function_instances {
            let ty = datum.spelling();
            instantiate(&format!("API {ty} echo{name}<{ty}>({ty}{more})"), sources);
            sources.step(datum.expect(&format!("echo{name}<{ty}>({})", datum.value())));
        }
    }
}

fn instantiate(instance: &str, sources: &mut SourceText) {
    sources.header(format!("extern template {instance};"));
    sources.library(format!("template {instance};"));
}
