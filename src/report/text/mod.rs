//! The terminal's format. It always writes colours; the stream strips them where they are not wanted.

mod class;
mod fold;
pub mod heap;
mod listing;
mod screen;

use std::io::{self, Write};

use rayon::prelude::*;

use super::TextOptions;
use crate::base::limits;
use crate::model::{Enumeration, Inspection};

pub use listing::listing;

/// Writes each class's layout and vtables, and the views that it has. The enums follow.
pub fn classes(
    out: &mut dyn Write,
    classes: impl Iterator<Item = Inspection>,
    enums: &[Enumeration],
    options: &TextOptions,
) -> io::Result<()> {
    let mut separator = "";
    let mut classes = classes.peekable();
    while classes.peek().is_some() {
        let batch: Vec<_> = classes.by_ref().take(limits::CLASSES_AT_A_TIME).collect();
        let screens: Vec<_> = batch.into_par_iter().map(|class| class::draw(&class, options)).collect();
        for screen in screens {
            write!(out, "{separator}{screen}")?;
            separator = "\n\n";
        }
    }
    for enumeration in enums {
        write!(out, "{separator}{}", class::draw_enum(enumeration, options))?;
        separator = "\n\n";
    }
    Ok(())
}
