//! How bad a change is, and which rules made it count for less.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

/// How bad a finding is, from the mildest to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// No old client notices.
    Compatible,
    /// It breaks only some clients, and the files cannot tell which.
    Risky,
    /// An old client goes wrong, or a rule is broken.
    Breaking,
}

impl Severity {
    /// Its name in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Compatible => "compatible",
            Self::Risky => "risky",
            Self::Breaking => "breaking",
        }
    }
}

/// The judgement on a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Harm {
    pub severity: Severity,
    /// What the change does to an old client.
    pub effect: Cow<'static, str>,
    /// The rule without which it would be worse.
    pub lowered_by: Option<Leniency>,
}

impl Harm {
    pub fn new(severity: Severity, effect: impl Into<Cow<'static, str>>) -> Self {
        Self { severity, effect: effect.into(), lowered_by: None }
    }

    pub fn breaking(effect: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Severity::Breaking, effect)
    }

    pub fn risky(effect: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Severity::Risky, effect)
    }

    pub fn compatible(effect: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Severity::Compatible, effect)
    }

    pub fn by(self, rule: Leniency) -> Self {
        Self { lowered_by: Some(rule), ..self }
    }
}

/// Declares each rule once, with its ground. `docs/findings.md` is tested against this table.
macro_rules! leniencies {
    ($($variant:ident $id:literal $ground:literal,)*) => {
        /// A rule that lowers a severity on an assumption about clients, which the files cannot prove.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
        pub enum Leniency {
            $(#[doc = $ground] #[serde(rename = $id)] $variant,)*
        }

        impl Leniency {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            pub fn ground(self) -> &'static str {
                match self { $(Self::$variant => $ground,)* }
            }
        }
    };
}

leniencies! {
    ReservedName "reserved-name" "a member is named like spare room",
    EndMarker "end-marker" "the last enumerator is named like a count",
    WidthMarker "width-marker" "an enumerator's name and value suggest that it only fixes the enum's width",
    ImplementationName "implementation-name" "a struct is named as the library's own business",
    SizeField "size-field" "the struct starts with its own size, so the library can tell old objects from new",
    Extensible "extensible" "the config says that the struct may grow at its end",
    PrivateVersion "private-version" "the symbol version is named as private",
    MaybePrivate "maybe-private" "the type's name, header or place suggests that clients do not see it",
    InlineOnly "inline-only" "no export leads to the class, so only inline code seems to use it",
    Undeclared "undeclared" "no installed header declares the symbol",
    DefinedInSource "defined-in-source" "a source file defines the symbol's class",
    WeakSymbol "weak-symbol" "clients may have their own copy of a weak symbol",
    MadeByLibrary "made-by-library" "clients cannot create the class or derive from it",
    PrivateMember "private-member" "only the class's own functions can use the member",
    UnionFiller "union-filler" "an array seems only to give its union a size",
    InferredDataSize "inferred-data-size" "the file does not tell for certain whether the class is a POD",
    InferredSize "inferred-size" "only an allocation gives the size, and it may be for a subclass",
    NotKnownUsed "not-known-used" "no program that was named is known to depend on it",
    Plugin "plugin" "the library lies as a plugin does, so no program is likely to be linked with it",
    MaybeLoaded "maybe-loaded" "the files do not prove that the host loads the plugin",
    Reexported "reexported" "the symbol may have moved into a re-exported library that was not found",
    Namesakes "namesakes" "two source files may each have their own class of that name",
}
