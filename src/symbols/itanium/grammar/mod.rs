//! The one parse of a mangled name. It gives the name's facts, and tells whether the demangler can be given it.
//!
//! The demangler backtracks, has no budget and cannot be interrupted: in a name that it fails on, each level of nesting
//! can double its work. So it is given only names that pass here. Each rule follows the first alternative that
//! `cpp_demangle` tries for the production of that name in the Itanium ABI, and nothing is ever tried twice.

mod expressions;
mod names;
mod notes;
mod rewriting;
mod types;

use std::borrow::Cow;

use rewriting::Rewrite;
pub use rewriting::without_stand_ins;

use super::NameKind;
use super::facts::{MangledName, ThunkTo};
use crate::base::limits;
use crate::model::{Adjustment, Thunk};

/// `None` where the text does not follow a rule.
type Step = Option<()>;

pub fn facts(symbol: &str) -> MangledName<'_> {
    Skimmer::over(symbol).facts
}

/// The symbol in a form that the demangler parses at its first attempt, if it has one.
pub fn for_demangler(symbol: &str) -> Option<Cow<'_, str>> {
    let skimmer = Some(Skimmer::over(symbol)).filter(|skimmer| !skimmer.is_beyond_demangler)?;
    if skimmer.rewrites.is_empty() {
        return Some(Cow::Borrowed(symbol));
    }
    let rewritten = skimmer.rewritten()?;
    let again = Skimmer::over(&rewritten);
    (!again.is_beyond_demangler && again.rewrites.is_empty()).then_some(Cow::Owned(rewritten))
}

#[derive(Clone, Default)]
struct Skimmer<'a> {
    rest: &'a [u8],
    /// How many components a substitution can refer to so far.
    substitutions: usize,
    /// Those among them that are modules.
    modules: Vec<usize>,
    depth: u32,
    /// Within the type of a conversion operator.
    is_in_conversion: bool,
    lookaheads: usize,

    facts: MangledName<'a>,
    /// Within something that is not part of the symbol's own name.
    is_aside: bool,
    is_beyond_demangler: bool,
    rewrites: Vec<Rewrite>,
}

impl<'a> Skimmer<'a> {
    fn over(symbol: &'a str) -> Self {
        let facts = MangledName { symbol, kind: NameKind::of(symbol), ..MangledName::default() };
        let mut skimmer = Self { rest: symbol.as_bytes(), facts, ..Self::default() };
        // Nothing nests in the suffix of a clone.
        if skimmer.mangled_name().is_none() || !matches!(skimmer.peek(), None | Some(b'.')) {
            skimmer.note_beyond_demangler();
        }
        skimmer
    }

    fn position(&self) -> usize {
        self.facts.symbol.len() - self.rest.len()
    }

    fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn eat_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.eat(text))
    }

    fn expect(&mut self, text: &str) -> Step {
        self.eat(text).then_some(())
    }

    fn skip(&mut self, count: usize) -> Step {
        self.rest.get(count..).map(|rest| self.rest = rest)
    }

    fn run_of(&self, fits: impl Fn(u8) -> bool) -> usize {
        self.rest.iter().take_while(|byte| fits(**byte)).count()
    }

    /// Digits and capitals, with no leading zero. Takes nothing unless there is a number.
    fn number_in(&mut self, base: u32) -> Option<usize> {
        let digits = &self.rest[..self.run_of(|byte| char::from(byte).is_digit(base) && !byte.is_ascii_lowercase())];
        let digits = str::from_utf8(digits).ok().filter(|digits| digits.len() == 1 || !digits.starts_with('0'))?;
        let number = i32::from_str_radix(digits, base).ok()?;
        self.skip(digits.len()).map(|()| number as usize)
    }

    fn number(&mut self) -> Option<usize> {
        self.number_in(10)
    }

    fn signed_number(&mut self) -> Option<i64> {
        let sign = if self.eat("n") { -1 } else { 1 };
        self.number().map(|number| sign * number as i64)
    }

    /// `_`, or a number and `_`.
    fn ordinal(&mut self) -> Step {
        self.number();
        self.expect("_")
    }

    /// Every cycle in the grammar passes through here.
    fn nested(&mut self, rule: fn(&mut Self) -> Step) -> Step {
        self.depth += 1;
        let step = if self.depth <= limits::DEMANGLER_FRAMES { rule(self) } else { None };
        self.depth -= 1;
        step
    }

    fn repeat_until(&mut self, end: &str, rule: fn(&mut Self) -> Step) -> Step {
        while !self.eat(end) {
            rule(self)?;
        }
        Some(())
    }

    fn mangled_name(&mut self) -> Step {
        self.expect("_Z").and_then(|()| self.nested(Self::encoding))
    }

    fn encoding(&mut self) -> Step {
        if matches!(self.peek()?, b'T' | b'G') {
            return self.special_name();
        }
        self.name()?;
        let is_at_end = |skimmer: &Self| matches!(skimmer.peek(), None | Some(b'E' | b'.' | b'Q'));
        if is_at_end(self) {
            return Some(());
        }
        while !is_at_end(self) {
            self.ty()?;
        }
        self.constraint()
    }

    fn special_name(&mut self) -> Step {
        if self.eat_any(&["TV", "TT", "TI", "TS", "TF"]) {
            self.own_type()
        } else if self.eat_any(&["TH", "TW", "GV"]) {
            self.name()
        } else if self.eat("TC") {
            self.own_type()?;
            self.number()?;
            self.expect("_")?;
            self.ty()
        } else if self.eat("GR") {
            self.name()?;
            self.number_in(36);
            self.expect("_")
        } else if self.eat_any(&["GTt", "GTn"]) {
            self.nested(Self::encoding)
        } else {
            self.thunk()
        }
    }

    fn thunk(&mut self) -> Step {
        self.expect("T")?;
        let is_covariant = self.eat("c");
        let this = self.call_offset()?;
        let result = if is_covariant { Some(self.call_offset()?) } else { None };
        if !self.is_aside {
            let encoding = self.facts.symbol.get(self.position()..)?;
            self.facts.thunk.get_or_insert(ThunkTo { adjustments: Thunk { this, result }, encoding });
        }
        self.nested(Self::encoding)
    }

    fn call_offset(&mut self) -> Option<Adjustment> {
        let is_virtual = self.eat("v") || self.expect("h").map(|()| false)?;
        let mut offset = || self.signed_number().filter(|_| self.eat("_"));
        let fixed = offset()?;
        let vtable_offset = if is_virtual { Some(offset()?) } else { None };
        Some(Adjustment { vtable_offset, ..Adjustment::by(fixed) })
    }
}

#[cfg(test)]
mod tests {
    /// Whether the demangler is given the name as it is.
    fn parses_at_once(name: &str) -> bool {
        super::for_demangler(name).is_some_and(|given| given == name)
    }

    /// As g++ and clang write them.
    const NAMES: [&str; 14] = [
        "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4findEPKcmm",
        "_ZTCN3geo1DE16_NS_1BE",
        "_ZTcv0_n24_h8_N1D5cloneEv",
        "_ZZN1A1fEvENKUlRKiE0_clES1_",
        "_ZGVZ1fvE1x_0",
        "_ZNK1AcvT_IiEEv",
        "_ZN1BCI21AEi",
        "_Z1fPA3_A4_iM1AKFvvREDv4_fPDoFvzE",
        "_Z1fIJicEEvDpOT_",
        "_Z1fILi3ELb1EXadL_Z1gvEEEvv",
        "_Z1fI1AEDTcldtfp_4sizeEERKT_",
        "_Z1fIiENSt9enable_ifIXaantsr3std7is_sameIT_cEE5valuegtstS1_Lm2EEvE4typeES1_",
        "_Z1fIiEDTcmnw_T_piEdlcvPS0_Li0EEv",
        "_ZL4nameB5cxx11v",
    ];

    #[test]
    fn what_compilers_write_passes() {
        for name in NAMES {
            assert!(parses_at_once(name) && cpp_demangle::Symbol::new(name).is_ok(), "{name}");
        }
    }

    const TOKENS: &str = "N N E E E I I 1a 1a S_ S0_ St Sa T_ i v M D1 C1 CI1 L Z Ul Ut_ _ 0 1 X J F K R P A Dp DT Dv Tn Tp Ts \
                          Q B U u H sr gs on dn cv cl dt nw pi fp fL fl pl tl so sZ sP li s d n";

    /// A real name with a piece of another in it, or a random row of tokens in one of a few places.
    fn odd_name(random: &mut fastrand::Rng) -> String {
        if random.bool() {
            let tokens: Vec<_> = TOKENS.split_whitespace().collect();
            let row: String = (0..random.usize(1..5)).map(|_| tokens[random.usize(..tokens.len())]).collect();
            let places = ["_Z1f1a#", "_ZN#1aE", "_ZN1a#E", "_Z1fI1a#E", "_Z1f1aDT#E", "_Z1f1aDTcl#EE", "_ZZ1f1aE#"];
            return places[random.usize(..places.len())].replace('#', &row);
        }
        let [mut name, donor] = [(); 2].map(|()| NAMES[random.usize(..NAMES.len())].to_owned());
        let (at, from) = (random.usize(2..name.len()), random.usize(2..donor.len()));
        let piece = &donor[from..donor.len().min(from + random.usize(..6))];
        name.replace_range(at..name.len().min(at + random.usize(..4)), piece);
        name
    }

    #[test]
    fn the_demangler_fails_on_no_name_that_passes() {
        let mut random = fastrand::Rng::with_seed(7);
        let passed: Vec<_> = (0..150_000).map(|_| odd_name(&mut random)).filter(|name| parses_at_once(name)).collect();
        assert!(passed.len() > 10_000, "only {} passed", passed.len());
        assert_eq!(passed.iter().find(|name| cpp_demangle::Symbol::new(name).is_err()), None);
    }

    #[test]
    fn a_fault_is_seen_however_deep_it_lies() {
        let nest = |innermost: &str| format!("_Z1f1a{}{innermost}{}", "S_I".repeat(60), "E".repeat(60));
        assert!(parses_at_once(&nest("S_")));
        assert!(!parses_at_once(&nest("S0_")) && !parses_at_once(&nest("ND1M1aE")));
    }
}
