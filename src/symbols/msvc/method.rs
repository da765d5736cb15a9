//! What the symbol of a member function or a thunk says.

use super::readable::{respelled, with_member_kind};
use crate::model::Adjustment;
use crate::names;

/// The flag that they take says whether to free the object.
const DELETING_DESTRUCTORS: [&str; 2] = ["::`scalar deleting dtor'", "::`vector deleting dtor'"];

#[derive(Debug, Clone)]
pub struct DecoratedMethod {
    pub class: String,
    /// Its name, parameters and qualifiers.
    pub signature: String,
    pub is_virtual: bool,
    pub is_static: bool,
    pub is_deleting_destructor: bool,
    /// For a thunk. The symbol does not tell what one does to the result.
    pub this: Option<Adjustment>,
}

impl DecoratedMethod {
    pub fn parse(symbol: &str) -> Option<Self> {
        let text = with_member_kind(symbol)?;
        let (name, this) = match text.strip_prefix("[thunk]:") {
            Some(thunk) => split_thunk(thunk.trim_start()).map(|(name, this)| (name, Some(this)))?,
            None => (text, None),
        };
        let is_virtual = this.is_some() || name.starts_with("virtual ");
        let is_static = name.starts_with("static ");
        let name = name.trim_start_matches("virtual ").trim_start_matches("static ");
        if let Some((class, _)) = DELETING_DESTRUCTORS.iter().find_map(|ending| name.split_once(ending)) {
            let class = respelled(class);
            return Some(Self {
                signature: format!("~{}()", names::stem(&class)),
                class,
                is_virtual,
                is_static,
                is_deleting_destructor: true,
                this,
            });
        }
        let name = respelled(name);
        let signature = names::scopes(&name).pop().filter(|last| last.contains('('))?.to_owned();
        let class = name.strip_suffix(&signature)?.strip_suffix("::")?.to_owned();
        Some(Self { class, signature, is_virtual, is_static, is_deleting_destructor: false, this })
    }
}

/// Takes the `` `vtordisp{-4, 8}' `` out of a name. All its numbers are of 32 bits, and some are written unsigned.
fn split_thunk(text: &str) -> Option<(String, Adjustment)> {
    let start = text.rfind("`adjustor{").or_else(|| text.rfind("`vtordisp"))?;
    let (inside, rest) = text[start..].split_once('{')?.1.split_once("}'")?;
    let number = |digits: &str| Some(i64::from(digits.trim().parse::<i64>().ok()? as i32));
    let this = match inside.split(',').map(number).collect::<Option<Vec<_>>>()?[..] {
        [back] => Adjustment::by(-back),
        [vtordisp, back] => Adjustment { vtordisp: Some(vtordisp), ..Adjustment::by(-back) },
        [vbptr, entry, vtordisp, fixed] => Adjustment {
            vtordisp: Some(vtordisp),
            vbptr: Some(-vbptr),
            vbtable_offset: Some(entry),
            ..Adjustment::by(fixed)
        },
        _ => return None,
    };
    Some(([&text[..start], rest].concat(), this))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The symbols are clang's.
    #[test]
    fn a_thunk_tells_what_it_does_to_this() {
        let adjustor = DecoratedMethod::parse("?f@D@@WBA@EAAXH@Z").unwrap();
        assert_eq!((&*adjustor.class, &*adjustor.signature, adjustor.this), ("D", "f(int)", Some(Adjustment::by(-16))));
        let destructor = DecoratedMethod::parse("??_ED@@$4PPPPPPPM@A@EAAPEAXI@Z").unwrap();
        assert_eq!((&*destructor.signature, destructor.this.unwrap().vtordisp), ("~D()", Some(-4)));
    }
}
