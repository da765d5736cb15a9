//! `OLD_NAME=NEW_NAME` as a `CLASS`: holds a class of the new side to one of the old that has another name.

use crate::base::error::{Error, ErrorKind, Result};
use crate::classes::{Inspector, Shown, Views};
use crate::commands::side::Side;
use crate::gate::compare::{MirrorSide, compare_mirror};
use crate::model::Findings;
use crate::model::mirror::Mirror;

/// The two names, if the argument has an `=` outside brackets.
pub fn mirror_names(typed: &str) -> Option<[&str; 2]> {
    let mut depth = 0;
    let (original, mirror) = typed.split_once(|c| {
        depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
        c == '=' && depth == 0
    })?;
    (!original.ends_with("operator")).then_some([original, mirror])
}

pub fn compare_named_mirror([old, new]: &[Side; 2], [original, mirror]: [&str; 2]) -> Result<Findings> {
    let (original, mirror) = (WholeClass::read(old, original)?, WholeClass::read(new, mirror)?);
    Ok(compare_mirror(original.side(), mirror.side()))
}

struct WholeClass {
    classes: Vec<Mirror>,
    pointer_size: u64,
}

impl WholeClass {
    fn read(side: &Side, typed: &str) -> Result<Self> {
        let refusal = |cause: String| Error::new(ErrorKind::Usage, side.path(), cause);
        let binary = side.binary().ok_or_else(|| refusal("is a snapshot; name a binary to compare a mirror".into()))?;
        let found = binary.select(typed, Shown::Named)?;
        if found.len() > 1 {
            return Err(refusal(format!("has {} classes that fit {typed}; name one to compare a mirror", found.len())));
        }
        let classes = Inspector::new(binary, Views::default()).mirrors(&found);
        if classes.last().is_none_or(|last| *last.class.name != *found[0].class.name) {
            return Err(Error::file(side.path(), format!("class {typed} cannot be read; see the warning")));
        }
        Ok(Self { classes, pointer_size: binary.program.own().image.machine.word })
    }

    fn side(&self) -> MirrorSide<'_> {
        MirrorSide { classes: &self.classes, pointer_size: self.pointer_size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_sign_parts_two_names() {
        assert_eq!(mirror_names("geo::Box<int>=RawBox"), Some(["geo::Box<int>", "RawBox"]));
        assert_eq!(["geo::Hit", "If<(1==2)>", "A::operator=(int)::Local"].map(mirror_names), [None; 3]);
    }
}
