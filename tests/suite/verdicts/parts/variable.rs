//! An exported variable or array, which both sides read and write.

use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::Promise::{Harmless, Open};
use crate::verdicts::mutation::{Mutator, Promise, require};
use crate::verdicts::scalar::{self, Datum};
use crate::verdicts::sources::SourceText;

#[derive(Clone)]
pub struct Global {
    name: String,
    datum: Datum,
    length: Option<usize>,
    is_const: bool,
    is_thread_local: bool,
    has_typedef: bool,
    attribute: Option<&'static str>,
}

pub const MUTATORS: &[Mutator<Global>] = &[
    ("variable: retyped", retype),
    ("variable: retyped", retype),
    ("variable: array resized", |variable, dice| {
        variable.length = Some(dice.pick_other(&[1, 2, 3, 6], variable.length?));
        Some(Open)
    }),
    ("variable: made const", |variable, _| {
        require(!variable.is_const)?;
        variable.is_const = true;
        Some(Open)
    }),
    ("variable: thread-local or no longer", |variable, dice| {
        require(dice.platform.is_elf())?;
        variable.is_thread_local = !variable.is_thread_local;
        Some(Open)
    }),
    ("variable: renamed", |variable, dice| {
        variable.name = dice.name("renamed");
        Some(Open)
    }),
    ("variable: made protected", |variable, dice| set_attribute(variable, "visibility(\"protected\")", Open, dice)),
    ("variable: hidden", |variable, dice| set_attribute(variable, "visibility(\"hidden\")", Open, dice)),
    ("variable: made weak", |variable, dice| set_attribute(variable, "weak", Harmless, dice)),
    ("variable: gets a typedef", |variable, _| {
        variable.has_typedef = true;
        Some(Harmless)
    }),
    ("variable: changes sign", |variable, dice| {
        // Under Microsoft's ABI a variable's type is part of its symbol.
        require(dice.platform.is_elf() || !dice.platform.is_cxx())?;
        variable.datum.builtin = variable.datum.builtin.with_other_sign()?;
        Some(Harmless)
    }),
];

fn retype(variable: &mut Global, dice: &mut Dice) -> Option<Promise> {
    variable.datum.builtin = dice.pick_other(scalar::PLAIN, variable.datum.builtin);
    Some(Open)
}

fn set_attribute(variable: &mut Global, attribute: &'static str, promise: Promise, dice: &Dice) -> Option<Promise> {
    require(dice.platform.is_elf())?;
    variable.attribute = Some(attribute);
    Some(promise)
}

impl Global {
    pub fn random(dice: &mut Dice) -> Self {
        Self {
            name: dice.name("variable"),
            datum: Datum::among(scalar::COMMON, dice),
            length: dice.percent(40).then(|| dice.between(2..=4)),
            is_const: dice.percent(15),
            is_thread_local: dice.percent(25) && dice.platform.is_elf(),
            has_typedef: false,
            attribute: None,
        }
    }

    /// The client checks the first values and writes others, which the library checks and replaces.
    pub fn write(&self, sources: &mut SourceText) {
        let name = &self.name;
        self.write_definition(sources);

        let [first, from_client, from_library] = if self.is_const { [0; 3] } else { [0, 8, 16] };
        let store = |shift| if self.is_const { String::new() } else { self.each(shift, Datum::store) };
        let body = self.each(from_client, Datum::expect) + &store(from_library);
        sources.export(format!("void use_{name}(void)"), body);
        sources.step(format!(
            "{}{}use_{name}(); {}",
            self.each(first, Datum::expect),
            store(from_client),
            self.each(from_library, Datum::expect)
        ));
    }

    fn write_definition(&self, sources: &mut SourceText) {
        let name = &self.name;
        let mut spelling = self.datum.spelling().to_owned();
        if self.has_typedef {
            sources.header(format!("typedef {spelling} {name}_t;"));
            spelling = format!("{name}_t");
        }
        let storage = if self.is_thread_local { "__thread " } else { "" };
        let qualifier = if self.is_const { " const" } else { "" };
        let dimension = self.length.map(|length| format!("[{length}]")).unwrap_or_default();
        let attribute = self.attribute.map(|name| format!(" __attribute__(({name}))")).unwrap_or_default();
        let declaration = format!("{storage}{spelling}{qualifier} {name}{dimension}");
        sources.header(format!("extern {declaration}{attribute} API;"));

        let values = self.each(0, |datum, _| format!("({}){}, ", datum.spelling(), datum.value()));
        sources.library(format!("{declaration} = {{ {values}}};"));
    }

    /// Text for each element, whose numbers are `shift` above their first ones.
    fn each(&self, shift: usize, text: fn(Datum, &str) -> String) -> String {
        match self.length {
            None => text(self.datum.advanced(shift), &self.name),
            Some(length) => (0..length)
                .map(|index| text(self.datum.advanced(shift + index), &format!("{}[{index}]", self.name)))
                .collect(),
        }
    }
}
