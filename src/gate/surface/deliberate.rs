//! Which weak symbols a library exports on purpose.
//!
//! Inline functions, templates and vtables are all weak. A compiler emits such a symbol where the
//! code uses it, so one that nothing uses was asked for, as by an explicit instantiation.

use rustc_hash::{FxHashMap, FxHashSet};

use super::role::Instantiation;
use crate::loader::{Image, ImageKind, Symbol, SymbolKind};
use crate::program::Program;
use crate::symbols::itanium::{MangledName, ScopeName, owner, table_type};

/// So many unused members of one template show an explicit instantiation, even where single ones do not.
const UNUSED_BY_DESIGN: usize = 3;

#[derive(Default)]
pub struct Deliberate<'a> {
    functions: FxHashSet<&'a str>,
    /// Explicitly instantiated classes, with how sure that is.
    classes: FxHashMap<String, Instantiation>,
}

/// The weak functions of a library, by whether a relocation refers to them.
#[derive(Default)]
struct WeakUsage<'a> {
    used: usize,
    /// Instances of the library's own templates.
    unused_instances: Vec<&'a str>,
    /// Inline functions, and instances from the standard library. Nobody asks for those.
    unused_by_products: usize,
}

impl<'a> WeakUsage<'a> {
    fn of(image: &Image, weak: &[&'a Symbol]) -> Self {
        let (mut usage, used) = (Self::default(), used_addresses(image));
        let mut standard_members = FxHashMap::<_, Vec<_>>::default();
        for symbol in weak.iter().filter(|symbol| symbol.kind == SymbolKind::Function) {
            let name = MangledName::parse(&symbol.name);
            if !is_plain_function(&name) {
                continue;
            }
            if symbol.address.is_some_and(|at| used.contains(&at.0)) {
                usage.used += 1;
            } else if is_own_instance(&name) {
                usage.unused_instances.push(&symbol.name);
            } else if let Some(class) = standard_class_over_users_type(&name) {
                standard_members.entry(class).or_default().push(&*symbol.name);
            } else {
                usage.unused_by_products += 1;
            }
        }
        standard_members.into_values().for_each(|members| usage.add_standard_class(members));
        usage
    }

    /// Each library has many instances such as `std::vector<Key>` by chance, so it takes several unused members to
    /// show that it asked for one. They show nothing if the linker bound every call.
    fn add_standard_class(&mut self, unused_members: Vec<&'a str>) {
        match unused_members.len() >= UNUSED_BY_DESIGN && self.used > 0 {
            true => self.unused_instances.extend(unused_members),
            false => self.unused_by_products += unused_members.len(),
        }
    }

    /// For each instance of a class template, how many of its members are unused.
    fn unused_members(&self) -> FxHashMap<String, usize> {
        let mut members = FxHashMap::default();
        let of_classes = self.unused_instances.iter().filter(|name| MangledName::parse(name).comes_with_its_class());
        let classes = of_classes.filter_map(|name| owner(name));
        classes.filter(|class| class.ends_with('>')).for_each(|class| *members.entry(class).or_default() += 1);
        members
    }
}

fn is_own_instance(name: &MangledName) -> bool {
    name.has_template_arguments() && !name.is_in_standard_namespace()
}

/// The mangled class of a member of a template that the standard has, unlike its helpers such as `_Rb_tree`.
fn standard_class_over_users_type(name: &MangledName) -> Option<String> {
    let [.., class, _] = &name.scopes[..] else { return None };
    let is_public = matches!(class.name, ScopeName::Identifier(identifier) if !identifier.starts_with('_'));
    let is_wanted = is_public && class.arguments.is_some() && name.names_users_type && name.comes_with_its_class();
    is_wanted.then(|| name.enclosing_type())?
}

impl<'a> Deliberate<'a> {
    pub fn among(program: &'a Program, weak: &[&'a Symbol]) -> Self {
        let image = &program.own().image;
        // Only in a shared library does each use of a weak symbol leave a relocation.
        let is_shared_library = image.kind == ImageKind::Movable && !program.own().input.is_program();
        if is_shared_library && !weak.is_empty() {
            Self::shown_by(&WeakUsage::of(image, weak))
        } else {
            Self::default()
        }
    }

    /// An unused by-product shows that "unused" is no sure sign here: the linker dropped some callers, or bound them all.
    fn shown_by(usage: &WeakUsage<'a>) -> Self {
        let members = usage.unused_members().into_iter();
        if usage.unused_by_products == 0 {
            let classes = members.map(|(class, _)| (class, Instantiation::Shown)).collect();
            Self { functions: usage.unused_instances.iter().copied().collect(), classes }
        } else if usage.used > usage.unused_by_products {
            let by_design = members.filter(|(_, count)| *count >= UNUSED_BY_DESIGN);
            Self { classes: by_design.map(|(class, _)| (class, Instantiation::Suggested)).collect(), ..Self::default() }
        } else {
            Self::default()
        }
    }

    pub fn instantiation(&self, name: &MangledName) -> Instantiation {
        if self.functions.contains(name.symbol) {
            return Instantiation::Shown;
        }
        let may_have_class =
            !self.classes.is_empty() && (table_type(name.symbol).is_some() || name.comes_with_its_class());
        let class = may_have_class.then(|| owner(name.symbol)).flatten();
        class.and_then(|class| self.classes.get(&class).copied()).unwrap_or_default()
    }
}

/// The variants of a constructor or destructor, and thunks, are emitted together whichever is used.
fn is_plain_function(name: &MangledName) -> bool {
    name.kind.is_mangled() && !name.kind.is_made_by_compiler() && name.structor().is_none()
}

fn used_addresses(image: &Image) -> FxHashSet<u64> {
    image
        .relocation_targets()
        .filter(|target| target.symbol.is_some())
        .filter_map(|target| Some(target.address?.0))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `Box<int>::a()`, `b()` and `c()`, and `Box<long>::a()`.
    const UNUSED: [&str; 4] = ["_ZN3BoxIiE1aEv", "_ZN3BoxIiE1bEv", "_ZN3BoxIiE1cEv", "_ZN3BoxIlE1aEv"];

    fn roles(used: usize, unused_by_products: usize) -> [Option<Instantiation>; 2] {
        let deliberate = Deliberate::shown_by(&WeakUsage { used, unused_instances: UNUSED.into(), unused_by_products });
        ["Box<int>", "Box<long>"].map(|class| deliberate.classes.get(class).copied())
    }

    #[test]
    fn one_unused_member_shows_an_instantiation_where_all_by_products_are_used() {
        assert_eq!(roles(0, 0), [Some(Instantiation::Shown); 2]);
    }

    #[test]
    fn it_takes_several_where_a_few_by_products_are_unused() {
        assert_eq!(roles(10, 1), [Some(Instantiation::Suggested), None]);
    }

    #[test]
    fn nothing_shows_where_most_by_products_are_unused() {
        assert_eq!(roles(1, 10), [None; 2]);
    }
}
