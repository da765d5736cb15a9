//! The further views of a class, each made only on request.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{AtOffset, Class, Destructor, Dispatch, Location, Occupancy, Provenance, SlotState, Thunk};

/// A class with the views that were asked for.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Inspection {
    #[serde(flatten)]
    pub class: Class,
    /// With `--casts`: the class itself, and then each base subobject.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub casts: Option<Vec<Cast>>,
    /// With `--construction`: the constructors, in the order that their bodies run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub construction: Option<Vec<ConstructionStep>>,
    /// With `--reorder`: a smaller order of its own members, or `null` if none is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reorder: Option<Option<Reorder>>,
    /// With `--reorder`: why `reorder` is `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_reorder_because: Option<String>,
    /// Whether a smaller order may exist, although none was found.
    #[serde(skip)]
    pub is_saving_unknown: bool,
    /// With `--at`: what lies at that offset. There is more than one in a union, and none past the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<AtOffset<Occupancy>>,
    /// With `--call`: the function at that offset from each address point whose table is so long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<AtOffset<Dispatch>>,
    /// With an address as `CLASS`: what that is to the class.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub located: Vec<Location>,
    /// With `--expand`: its members of class type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expanded: Option<Vec<Expansion>>,
    /// With `--derived`: what the file derives from it.
    #[serde(flatten)]
    pub descendants: Option<Descendants>,
}

/// The conversion of a pointer to the class into a pointer to one of its subobjects.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Cast {
    /// The class converted to.
    pub to: String,
    /// The subobject as an index into `bases`; `None` for the class itself.
    pub base: Option<usize>,
    /// What the conversion adds to a pointer to a complete object.
    pub adjustment: Option<u64>,
    /// How the amount is found at run time; `None` if it is a constant.
    pub from_vtable: Option<VtableRead>,
    /// Whether there are several bases of that class, so that a cast must go step by step.
    pub ambiguous: bool,
    /// What `adj` grows by when a pointer to its member becomes one to a member of the class.
    /// `None` in a virtual base, where C++ forbids that.
    pub member_pointer_adjustment: Option<u64>,
    /// The virtual calls through the converted pointer; `None` if the file does not tell.
    pub calls: Option<Vec<Call>>,
}

/// An adjustment that depends on the complete object.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VtableRead {
    /// The virtual base that is or holds the subobject, as an index into `bases`.
    pub virtual_base: usize,
    /// Under Microsoft's ABI: where the vbptr lies whose vbtable is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vbptr: Option<u64>,
    /// Where its vbase offset lies in the vtable group, or in that vbtable.
    pub entry: Option<u64>,
    /// The same place, counted from where the first vptr points.
    pub from_address_point: Option<i64>,
    /// Whether that entry is only the likeliest.
    pub inferred: bool,
    /// The constant that leads on from the virtual base to the subobject.
    pub then: Option<u64>,
}

/// One virtual call through a pointer to a subobject.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Call {
    /// Where the vptr that it loads lies in the complete object.
    pub vptr: u64,
    pub slot: usize,
    /// Where that slot lies in the vtable group.
    pub entry: u64,
    #[serde(flatten)]
    pub target: Target,
    pub thunk: Option<Thunk>,
    /// The function as a pointer to a member of the subobject's class. A destructor has none.
    pub member_pointer: Option<MemberPointer>,
}

/// The function that a virtual call reaches.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Target {
    pub signature: Option<String>,
    /// The class of the final overrider.
    pub overrider: Option<String>,
    pub state: SlotState,
    pub destructor: Option<Destructor>,
    /// The link-time address, given only where no symbol or declaration names the function.
    pub address: Option<u64>,
    /// A stable name for such a function, in a class without a definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// The two words of a pointer to a member function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct MemberPointer {
    pub ptr: u64,
    pub adj: u64,
}

/// One constructor, at the moment that its body starts.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ConstructionStep {
    pub class: String,
    /// Where its `this` points in the complete object.
    pub offset: Option<u64>,
    /// The subobject as an index into `bases`; `None` for the class itself.
    pub base: Option<usize>,
    /// The vptrs that it sets, by offset.
    pub vptrs: Vec<VptrSetting>,
    /// The members that it then initialises, in order; `None` if the file does not tell.
    pub members: Option<Vec<String>>,
    /// What virtual calls reach meanwhile, destructors aside; `None` if the file does not tell.
    pub calls: Option<Vec<StepCall>>,
}

/// Where one vptr points during one constructor.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VptrSetting {
    /// Where the vptr lies in the complete object.
    pub offset: u64,
    pub table: TableKind,
    /// The group that it points into, where the file has it.
    pub symbol: Option<String>,
    pub address_point: Option<u64>,
    /// The index in the complete class's `vtt` of the entry that it is copied from.
    pub vtt_entry: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TableKind {
    /// The vtable of the constructor's own class.
    Vtable,
    /// One with that class's functions and the complete object's offsets.
    ConstructionVtable,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StepCall {
    #[serde(flatten)]
    pub target: Target,
    /// Whether no call on the finished object reaches this function; `None` if the file does not tell.
    pub overridden_later: Option<bool>,
}

/// An order of a class's own members that makes it smaller.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Reorder {
    /// The size in that order.
    pub size: u64,
    /// Whether that rests on a guess about a base that the file does not define.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// Their names. An anonymous union or struct moves as a whole, and lists its members.
    pub members: Vec<String>,
    /// The same as lines of C++.
    pub declarations: Vec<String>,
}

/// A member of class type, opened. Offsets in `class` count from that member, or from each element of an array.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Expansion {
    /// An index into the `members` of the class around it.
    pub member: usize,
    /// For an array, the number of its elements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(serialize_with = "serialize_shared")]
    pub class: Arc<Class>,
    pub expanded: Vec<Expansion>,
}

impl Expansion {
    /// The padding in it and in the members that it opens, in all its elements.
    pub fn padding_bytes(&self) -> u64 {
        let own: u64 = self.class.padding.iter().map(|run| run.size).sum();
        let each = self.expanded.iter().map(Self::padding_bytes).fold(own, u64::saturating_add);
        each.saturating_mul(self.count.unwrap_or(1))
    }
}

fn serialize_shared<S: Serializer>(class: &Arc<Class>, serializer: S) -> Result<S::Ok, S::Error> {
    Class::serialize(class, serializer)
}

/// The hierarchy below a class.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Descendants {
    /// Every class that has it as a base, direct or not, by name.
    pub derived: Vec<Derived>,
    /// Its virtual functions, each with the derived classes that override it.
    pub overrides: Vec<Overrides>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Derived {
    pub name: String,
    pub size: Option<u64>,
    /// Only for a size that the machine code gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_source: Option<super::SizeSource>,
    /// The direct bases by which it derives from the class.
    pub through: Vec<Inheritance>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Inheritance {
    pub name: String,
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Overrides {
    /// Where the function's slot lies in the class's vtable group.
    pub entry: u64,
    /// Where the vptr that leads to that slot lies.
    pub vptr: u64,
    pub slot: usize,
    /// What a call reaches in the class itself.
    #[serde(flatten)]
    pub target: Target,
    pub overridden_by: Vec<Overrider>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Overrider {
    pub name: String,
    /// `inferred` where nothing names the function, and only its address differs from the bases'.
    pub source: Provenance,
}
