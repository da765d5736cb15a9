//! What every kind of mutation has in common.

use super::dice::Dice;

/// What is known of a mutation before any client has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// No old client can notice it.
    Harmless,
    /// The oracle decides whether it is a break.
    Open,
}

impl Promise {
    pub fn harmless_if(condition: bool) -> Self {
        if condition { Self::Harmless } else { Self::Open }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mutation {
    pub kind: &'static str,
    pub promise: Promise,
}

/// A way to change a `T`. It gives `None` where it does not apply.
pub type Edit<T> = fn(&mut T, &mut Dice) -> Option<Promise>;

/// An edit, and its name in the tally.
pub type Mutator<T> = (&'static str, Edit<T>);

/// Applies one of the mutators that fit. Some must.
pub fn apply_one<T: Clone>(subject: &mut T, mutators: &[Mutator<T>], dice: &mut Dice) -> Mutation {
    loop {
        let (kind, mutate) = dice.pick(mutators);
        let mut changed = subject.clone();
        if let Some(promise) = mutate(&mut changed, dice) {
            *subject = changed;
            return Mutation { kind, promise };
        }
    }
}

/// For `require(condition)?` in a mutator.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
