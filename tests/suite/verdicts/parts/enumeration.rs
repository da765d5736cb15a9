//! An enum. Each enumerator has a meaning, a number on which both sides agree whatever its value.

use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::Promise::{Harmless, Open};
use crate::verdicts::mutation::{Mutator, require};
use crate::verdicts::sources::SourceText;

#[derive(Clone)]
pub struct SharedEnum {
    name: String,
    constants: Vec<Constant>,
    is_packed: bool,
    underlying: Option<&'static str>,
    passage: Passage,
}

#[derive(Clone)]
struct Constant {
    name: String,
    meaning: u64,
    value: Option<u64>,
}

#[derive(Clone, Copy)]
enum Passage {
    Argument,
    Result,
    Pointer,
    Member,
}

const UNDERLYING: &[&str] = &["unsigned char", "short", "int", "long long"];

pub const MUTATORS: &[Mutator<SharedEnum>] = &[
    ("enum: enumerator inserted", |it, dice| {
        it.constants.insert(dice.index(&it.constants)?, Constant::random(dice));
        Some(Open)
    }),
    // Removing the last would move no value. Whether the library still accepts it is up to a function's body.
    ("enum: enumerator removed", |it, dice| {
        it.constants.remove(dice.one_of(0..it.constants.len() - 1)?);
        Some(Open)
    }),
    ("enum: enumerators swapped", |it, dice| dice.swap(&mut it.constants).map(|()| Open)),
    ("enum: value changed", |it, dice| {
        dice.one_of(&mut it.constants)?.value = Some(dice.digits(6));
        Some(Open)
    }),
    ("enum: widened by a large value", |it, dice| {
        require(it.underlying.is_none())?;
        it.constants.push(Constant { value: Some(1 << 40), ..Constant::random(dice) });
        Some(Open)
    }),
    ("enum: underlying type changed", |it, dice| {
        match it.underlying {
            Some(current) => it.underlying = Some(dice.pick_other(UNDERLYING, current)),
            None => it.is_packed = !it.is_packed,
        }
        Some(Open)
    }),
    ("enum: enumerator appended", |it, dice| {
        it.constants.push(Constant::random(dice));
        Some(Harmless)
    }),
    ("enum: enumerator renamed", |it, dice| {
        dice.one_of(&mut it.constants)?.name = dice.name("RENAMED");
        Some(Harmless)
    }),
    ("enum: enumerator inserted with its own value", |it, dice| {
        for (value, constant) in (0..).zip(&mut it.constants) {
            constant.value = Some(value);
        }
        it.constants.insert(0, Constant { value: Some(100), ..Constant::random(dice) });
        Some(Harmless)
    }),
];

impl Constant {
    fn random(dice: &mut Dice) -> Self {
        Self { name: dice.awkward_name("CONSTANT"), meaning: dice.digits(30), value: None }
    }

    fn declaration(&self) -> String {
        self.value.map_or_else(|| self.name.clone(), |value| format!("{} = {value}", self.name))
    }
}

impl SharedEnum {
    pub fn random(dice: &mut Dice) -> Self {
        Self {
            name: dice.name("Enum"),
            constants: (0..dice.between(2..=4)).map(|_| Constant::random(dice)).collect(),
            is_packed: false,
            underlying: (dice.platform.is_cxx() && dice.percent(50)).then(|| dice.pick(UNDERLYING)),
            passage: dice.pick(&[Passage::Argument, Passage::Result, Passage::Pointer, Passage::Member]),
        }
    }

    pub fn write(&self, sources: &mut SourceText) {
        let (name, ty) = (&self.name, format!("enum {}", self.name));
        let attribute = if self.is_packed { "__attribute__((packed)) " } else { "" };
        let underlying = self.underlying.map(|spelling| format!(" : {spelling}")).unwrap_or_default();
        let constants: Vec<_> = self.constants.iter().map(Constant::declaration).collect();
        sources.header(format!("enum {attribute}{name}{underlying} {{ {} }};", constants.join(", ")));

        let cases =
            self.constants.iter().map(|constant| format!("meaning == {} ? {} : ", constant.meaning, constant.name));
        let meant = format!("({ty})({}({ty})(exit(1), 0))", cases.collect::<String>());
        let (signature, body) = match self.passage {
            Passage::Argument => (format!("void use{name}(int meaning, {ty} e)"), format!("EXPECT(e == {meant});")),
            Passage::Result => (format!("{ty} use{name}(int meaning)"), format!("return {meant};")),
            Passage::Pointer => (format!("void use{name}(int meaning, {ty}* e)"), format!("*e = {meant};")),
            Passage::Member => {
                sources.header(format!("struct {name}Pair {{ {ty} e; char next; }};"));
                (format!("void use{name}(int meaning, struct {name}Pair* p)"), format!("p->e = {meant}; p->next = 9;"))
            }
        };
        sources.export(signature, body);

        for Constant { name: constant, meaning, .. } in &self.constants {
            let filled = format!("paint(&g.it, sizeof g.it); use{name}({meaning}, &g.it); INTACT(g);");
            sources.step(match self.passage {
                Passage::Argument => format!("use{name}({meaning}, {constant});"),
                Passage::Result => format!("EXPECT(use{name}({meaning}) == {constant});"),
                Passage::Pointer => format!("GUARDED({ty}, g); {filled} EXPECT(g.it == {constant});"),
                Passage::Member => {
                    format!("GUARDED(struct {name}Pair, g); {filled} EXPECT(g.it.e == {constant} && g.it.next == 9);")
                }
            });
        }
    }
}
