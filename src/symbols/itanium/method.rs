//! What the symbol of a member function or a thunk says, including what the demangler drops.

use super::{demangle, spelled_out};
use crate::model::{Adjustment, Destructor, Thunk};
use crate::names::scopes;

/// What a function's symbol says about it.
#[derive(Debug, Clone)]
pub struct Method {
    /// The class that defines it.
    pub class: String,
    /// Its name, parameters and qualifiers.
    pub signature: String,
    pub destructor: Option<Destructor>,
    pub thunk: Option<Thunk>,
}

impl Method {
    pub fn parse(symbol: &str) -> Option<Self> {
        let (thunk, target) = match split_thunk(symbol) {
            Some((thunk, target)) => (Some(thunk), format!("_Z{target}")),
            None => (None, symbol.to_owned()),
        };
        let name = spelled_out(&demangle(&target)?);
        let signature = scopes(&name).pop()?.to_owned();
        let class = name.strip_suffix(&signature)?.strip_suffix("::")?.to_owned();
        let destructor = signature.starts_with('~').then(|| destructor_variant(&target));
        Some(Self { class, signature, destructor, thunk })
    }
}

/// `D0` deletes; `D1` and `D2` do not. The end of the nested name or an ABI tag follows the code.
fn destructor_variant(symbol: &str) -> Destructor {
    let variant = symbol.as_bytes().windows(3).rev().find_map(|code| match code {
        [b'D', b'0', b'E' | b'B'] => Some(Destructor::Deleting),
        [b'D', b'1' | b'2', b'E' | b'B'] => Some(Destructor::Complete),
        _ => None,
    });
    variant.unwrap_or(Destructor::Complete)
}

/// Reads a thunk's adjustments, and gives the encoding of the function that it calls.
fn split_thunk(symbol: &str) -> Option<(Thunk, &str)> {
    let rest = symbol.strip_prefix("_ZT")?;
    let Some(rest) = rest.strip_prefix('c') else {
        let (this, rest) = call_offset(rest)?;
        return Some((Thunk { this, result: None }, rest));
    };
    let (this, rest) = call_offset(rest)?;
    let (result, rest) = call_offset(rest)?;
    Some((Thunk { this, result: Some(result) }, rest))
}

fn call_offset(text: &str) -> Option<(Adjustment, &str)> {
    fn number(text: &str) -> Option<(i64, &str)> {
        let (digits, rest) = text.split_once('_')?;
        Some((digits.replacen('n', "-", 1).parse().ok()?, rest))
    }
    if let Some(rest) = text.strip_prefix('h') {
        let (fixed, rest) = number(rest)?;
        return Some((Adjustment::by(fixed), rest));
    }
    let (fixed, rest) = number(text.strip_prefix('v')?)?;
    let (offset, rest) = number(rest)?;
    Some((Adjustment { vtable_offset: Some(offset), ..Adjustment::by(fixed) }, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thunks_follow_the_abi_grammar() {
        let method = Method::parse("_ZTcv0_n24_h16_NK1D1fEi").unwrap();
        assert_eq!((method.class.as_str(), method.signature.as_str()), ("D", "f(int) const"));
        let thunk = method.thunk.unwrap();
        assert_eq!((thunk.this.fixed, thunk.this.vtable_offset), (0, Some(-24)));
        assert_eq!(thunk.result.map(|result| result.fixed), Some(16));
        let method = Method::parse("_ZThn16_N2D1D0Ev").unwrap();
        assert_eq!(method.destructor, Some(Destructor::Deleting));
        assert_eq!(method.thunk.unwrap().this.fixed, -16);
    }
}
