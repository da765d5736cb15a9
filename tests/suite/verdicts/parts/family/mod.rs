//! A few related classes. The client builds them, derives from them and is handed them.

mod mutations;
mod source;

use crate::verdicts::dice::Dice;
use crate::verdicts::scalar::{self, Datum};
pub use mutations::MUTATORS;

#[derive(Clone)]
pub struct ClassFamily {
    /// Bases come first. Only the last class overrides, so every final overrider is unique.
    classes: Vec<Relative>,
    /// One class of pure functions, which only the client implements.
    pub is_interface: bool,
    is_diamond: bool,
}

#[derive(Clone)]
struct Relative {
    name: String,
    parents: Vec<Parent>,
    fields: Vec<Property>,
    /// In the order of their declarations.
    functions: Vec<Operation>,
    /// The names of the inherited functions that it overrides.
    overrides: Vec<String>,
    has_virtual_destructor: bool,
}

#[derive(Clone)]
struct Parent {
    name: String,
    is_virtual: bool,
}

#[derive(Clone)]
struct Property {
    name: String,
    datum: Datum,
    /// Whether old clients know it.
    is_agreed: bool,
}

#[derive(Clone)]
struct Operation {
    name: String,
    dispatch: Dispatch,
    parameter: Datum,
    result: Datum,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dispatch {
    Direct,
    Virtual,
    Pure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lineage {
    Interface,
    Single,
    Chain,
    Multiple,
    VirtualBase,
    Diamond,
}

impl Lineage {
    /// For each class, the indexes of its bases and those of its virtual bases.
    fn parents(self) -> &'static [(&'static [usize], &'static [usize])] {
        match self {
            Self::Interface | Self::Single => &[(&[], &[])],
            Self::Chain => &[(&[], &[]), (&[0], &[])],
            Self::Multiple => &[(&[], &[]), (&[], &[]), (&[0, 1], &[])],
            Self::VirtualBase => &[(&[], &[]), (&[], &[0])],
            Self::Diamond => &[(&[], &[]), (&[], &[0]), (&[], &[0]), (&[1, 2], &[])],
        }
    }
}

impl Property {
    fn random(dice: &mut Dice) -> Self {
        Self { name: dice.name("m"), datum: Datum::among(scalar::COMMON, dice), is_agreed: true }
    }

    fn added(dice: &mut Dice) -> Self {
        Self { is_agreed: false, ..Self::random(dice) }
    }
}

impl Operation {
    fn random(dispatch: Dispatch, dice: &mut Dice) -> Self {
        let [parameter, result] = [(); 2].map(|()| Datum::among(scalar::COMMON, dice));
        Self { name: dice.name("f"), dispatch, parameter, result }
    }

    fn is_virtual(&self) -> bool {
        self.dispatch != Dispatch::Direct
    }
}

impl Relative {
    fn empty(dice: &mut Dice) -> Self {
        Self {
            name: dice.name("Class"),
            parents: Vec::new(),
            fields: Vec::new(),
            functions: Vec::new(),
            overrides: Vec::new(),
            has_virtual_destructor: false,
        }
    }

    fn random(dice: &mut Dice) -> Self {
        let mut class = Self::empty(dice);
        class.fields = (0..dice.between(0..=2)).map(|_| Property::random(dice)).collect();
        class.functions = (0..dice.between(0..=2)).map(|_| Operation::random(Dispatch::Virtual, dice)).collect();
        class.has_virtual_destructor = !class.functions.is_empty() && dice.percent(40);
        if dice.percent(30) {
            class.functions.push(Operation::random(Dispatch::Direct, dice));
        }
        class
    }
}

impl ClassFamily {
    pub fn random(dice: &mut Dice) -> Self {
        use Lineage::*;
        let lineage = dice.pick(&[Interface, Single, Chain, Chain, Multiple, Multiple, VirtualBase, Diamond]);
        let mut family =
            Self { classes: Vec::new(), is_interface: lineage == Interface, is_diamond: lineage == Diamond };
        if family.is_interface {
            let functions = (0..dice.between(2..=3)).map(|_| Operation::random(Dispatch::Pure, dice)).collect();
            family.classes.push(Relative { functions, ..Relative::empty(dice) });
            return family;
        }

        for (plain, shared) in lineage.parents() {
            let parent = |index: &usize| Parent {
                name: family.classes[*index].name.clone(),
                is_virtual: shared.contains(index),
            };
            let parents = plain.iter().chain(*shared).map(parent).collect();
            family.classes.push(Relative { parents, ..Relative::random(dice) });
        }
        let inherited = family.inherited_virtuals().into_iter().map(|function| function.name.clone());
        family.last_mut().overrides = inherited.filter(|_| dice.percent(40)).collect();
        family
    }

    fn last(&self) -> &Relative {
        self.classes.last().unwrap()
    }

    fn last_mut(&mut self) -> &mut Relative {
        self.classes.last_mut().unwrap()
    }

    fn named(&self, name: &str) -> &Relative {
        self.classes.iter().find(|class| class.name == name).unwrap()
    }

    /// The class and all its bases, each once.
    fn ancestry<'a>(&'a self, class: &'a Relative) -> Vec<&'a Relative> {
        let mut found = vec![class];
        for ancestor in class.parents.iter().flat_map(|parent| self.ancestry(self.named(&parent.name))) {
            if found.iter().all(|known| known.name != ancestor.name) {
                found.push(ancestor);
            }
        }
        found
    }

    /// What the last class could override.
    fn inherited_virtuals(&self) -> Vec<&Operation> {
        let bases = self.ancestry(self.last()).into_iter().skip(1);
        bases.flat_map(|base| &base.functions).filter(|function| function.is_virtual()).collect()
    }
}
