//! Draws records, many of them small enough for registers.

use std::iter;

use super::model::{Aggregate, Component, Dimension, Keyword, Payload, Usage};
use super::{Route, SharedRecord};
use crate::verdicts::dice::Dice;
use crate::verdicts::scalar::{self, Builtin, Datum};

/// Members that may change how a class is passed, or whether its tail padding is reused.
pub const SPECIAL_MEMBERS: &[&str] = &[
    "~@() {}",
    "@() {}",
    "@() = default; @(const @& o) { __builtin_memcpy(this, &o, sizeof o); }",
    "@() = default; @(const @& o, int = 0) { __builtin_memcpy(this, &o, sizeof o); }",
    "@() = default; @(const @&) = default; @& operator=(const @&) = default; \
     @(@&& o) { __builtin_memcpy(this, &o, sizeof o); }",
    "@() = default; @(const @&) = default; @(@& o) { __builtin_memcpy(this, &o, sizeof o); }",
    "@() = default; template <class T> explicit @(T*) {}",
];

const C_ROUTES: &[Route] = &[
    Route::Argument,
    Route::Argument,
    Route::Argument,
    Route::Result,
    Route::Result,
    Route::CallbackArgument,
    Route::CallbackResult,
    Route::Pointer,
    Route::Pointer,
    Route::Array,
    Route::Holder,
    Route::Variable,
];
/// How deep aggregates nest within a record.
const DEPTH: u32 = 2;
const BITFIELDS: &[(Builtin, usize)] = &[(Builtin::UnsignedChar, 7), (Builtin::Unsigned, 7), (Builtin::Unsigned, 30)];
const RESERVE_NAMES: &[&str] = &["reserved", "_reserved", "padding", "pad", "unused"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bulk {
    /// Fits two registers.
    Small,
    /// Of one floating type, as AArch64 passes in vector registers.
    Homogeneous(Builtin),
    Large,
}

impl Bulk {
    fn most_bytes(self) -> u32 {
        match self {
            Self::Small => 16,
            Self::Homogeneous(builtin) => 4 * builtin.usual_size(),
            Self::Large => 160,
        }
    }
}

impl SharedRecord {
    pub fn random(dice: &mut Dice) -> Self {
        let is_cxx = dice.platform.is_cxx();
        let mut choices = C_ROUTES.to_vec();
        if is_cxx {
            choices.extend([Route::MethodArgument, Route::Base]);
        }
        let mut routes: Vec<_> = (0..dice.between(1..=2)).map(|_| dice.pick(&choices)).collect();
        routes.dedup();
        if dice.percent(8) {
            routes = vec![if is_cxx && dice.percent(60) { Route::Pimpl } else { Route::Handle }];
        }
        Self::with_routes(routes, dice)
    }

    pub fn passed_by_value(dice: &mut Dice) -> Self {
        Self::with_routes(vec![Route::Argument, Route::Result], dice)
    }

    fn with_routes(routes: Vec<Route>, dice: &mut Dice) -> Self {
        let large_percent = if routes.iter().any(|route| route.is_by_value()) { 15 } else { 70 };
        let bulk = if dice.percent(large_percent) {
            Bulk::Large
        } else if dice.percent(30) {
            Bulk::Homogeneous(dice.pick(&[Builtin::Float, Builtin::Double]))
        } else {
            Bulk::Small
        };
        let keyword = if !routes.contains(&Route::Base) && dice.percent(15) { Keyword::Union } else { Keyword::Struct };
        let mut candidates = iter::repeat_with(|| aggregate(keyword, bulk, DEPTH, dice));
        let mut root = candidates.find(|root| root.rough_size().size <= bulk.most_bytes()).unwrap();
        if dice.platform.is_cxx() && dice.percent(if routes.contains(&Route::Base) { 60 } else { 15 }) {
            root.special_members = Some(dice.pick(SPECIAL_MEMBERS));
        }
        Self { root, routes, has_c_linkage: dice.percent(30) }
    }
}

fn aggregate(keyword: Keyword, bulk: Bulk, depth: u32, dice: &mut Dice) -> Aggregate {
    let count = if bulk == Bulk::Large && depth == DEPTH { dice.between(2..=5) } else { dice.between(1..=2) };
    let mut fields: Vec<_> = (0..count).map(|_| component(bulk, depth, dice)).collect();
    if keyword == Keyword::Union {
        fields.iter_mut().skip(1).for_each(|field| field.usage = Usage::Inactive);
    } else if !matches!(bulk, Bulk::Homogeneous(_)) && depth == DEPTH && dice.percent(45) {
        let reserve = reserve(bulk, dice);
        dice.insert(&mut fields, reserve);
    }
    Aggregate::new(keyword, dice.name("Record"), fields)
}

fn component(bulk: Bulk, depth: u32, dice: &mut Dice) -> Component {
    let content = match (dice.between(0..=99), bulk) {
        (0..18, _) if depth > 0 => Payload::Nested(aggregate(Keyword::Union, bulk, depth - 1, dice)),
        (18..28, _) if depth > 0 => Payload::Nested(aggregate(Keyword::Struct, bulk, depth - 1, dice)),
        (_, Bulk::Homogeneous(builtin)) => Payload::Scalar(Datum::new(builtin, dice)),
        (28..38, _) => bitfield(dice),
        (38..46, _) => Payload::Scalar(Datum::among(scalar::EXOTIC, dice)),
        (46..66, Bulk::Small) => Payload::Scalar(Datum::among(&[Builtin::Float, Builtin::Double], dice)),
        (_, Bulk::Small) => Payload::Scalar(Datum::among(scalar::COMMON, dice)),
        (_, Bulk::Large) => Payload::Scalar(Datum::among(scalar::PLAIN, dice)),
    };
    let (array_percent, longest) = match content {
        Payload::Scalar(_) => (if bulk == Bulk::Small { 12 } else { 25 }, 4),
        Payload::Nested(_) => (10, 2),
        Payload::Bits { .. } => (0, 0),
    };
    let dimension = dice.percent(array_percent).then(|| Dimension::of(dice.between(1..=longest)));
    Component { dimension, ..Component::new(dice.name("m"), content, Usage::Agreed) }
}

fn bitfield(dice: &mut Dice) -> Payload {
    let (builtin, widest) = dice.pick(BITFIELDS);
    let width = dice.between(2..=widest) as u32;
    Payload::Bits { datum: Datum::for_bitfield(builtin, width, dice), width }
}

fn reserve(bulk: Bulk, dice: &mut Dice) -> Component {
    let datum = Datum::among(&[Builtin::Int, Builtin::Int, Builtin::Long, Builtin::Char], dice);
    let dimension = (bulk == Bulk::Large || dice.percent(25)).then(|| Dimension::of(dice.between(2..=4)));
    let stem = dice.pick(RESERVE_NAMES);
    Component { dimension, ..Component::new(dice.name(stem), Payload::Scalar(datum), Usage::Reserved) }
}
