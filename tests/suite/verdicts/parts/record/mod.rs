//! A struct or union, and the routes by which it crosses the interface.

mod model;
mod mutations;
mod random;
mod source;

use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::{Mutation, Promise, apply_one};
use model::Aggregate;
use mutations::{MUTATORS, PASSING_MUTATORS};

/// How many times likelier a change aimed at registers is than another.
const PASSING_WEIGHT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Route {
    Argument,
    Result,
    CallbackArgument,
    CallbackResult,
    MethodArgument,
    Pointer,
    Array,
    /// Through a pointer in another struct.
    Holder,
    Variable,
    /// The client derives from it, and the library assigns to the base.
    Base,
    /// Only the library's source defines it, and the client holds a pointer.
    Handle,
    Pimpl,
}

impl Route {
    fn is_by_value(self) -> bool {
        use Route::*;
        matches!(self, Argument | Result | CallbackArgument | CallbackResult | MethodArgument)
    }
}

#[derive(Clone)]
pub struct SharedRecord {
    root: Aggregate,
    routes: Vec<Route>,
    /// Whether its functions are `extern "C"`, so that their symbols do not name it.
    has_c_linkage: bool,
}

impl SharedRecord {
    pub fn spelling(&self) -> String {
        self.root.spelling()
    }

    pub fn mutate(&mut self, dice: &mut Dice) -> Mutation {
        let mut mutators = MUTATORS.to_vec();
        if self.is_passed_by_value() {
            mutators.extend(PASSING_MUTATORS.repeat(PASSING_WEIGHT));
        }
        let mutation = apply_one(self, &mutators, dice);
        if self.is_private() {
            Mutation { kind: "private type: any change", promise: Promise::Harmless }
        } else {
            mutation
        }
    }

    pub fn has_special_members(&self) -> bool {
        self.root.has_special_members()
    }

    fn is_private(&self) -> bool {
        matches!(self.routes[..], [Route::Handle | Route::Pimpl])
    }

    fn is_passed_by_value(&self) -> bool {
        self.routes.iter().any(|route| route.is_by_value())
    }
}
