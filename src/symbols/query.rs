//! The `CLASS` argument: how what a user types selects classes.

use wildmatch::WildMatch;

use crate::base::limits;
use crate::names::{canonical, scopes, stem, without_arguments};
use crate::symbols;

/// How well a name fits a query. Only the best fit that any class has counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// The whole name, but for template arguments.
    Template,
    /// Scopes are left out, such as the namespace or `std::__cxx11`'s inline one.
    Partial,
    Glob,
}

pub struct Query {
    text: String,
    /// As it was typed, since respelling makes `* Frame*` of `*Frame*`.
    typed: String,
    /// A leading `::` rules out enclosing scopes.
    rooted: bool,
    glob: Option<WildMatch>,
}

impl Query {
    pub fn parse(typed: &str) -> Self {
        let typed = bare_name(typed);
        let text = match symbols::class_of_table(typed) {
            Some(class) => class,
            None => canonical(typed.trim_start_matches("::")),
        };
        // Respelling would part a `*` from the word after it.
        let glob = text.contains(['*', '?']).then(|| WildMatch::new(&text.replace("* ", "*")));
        Self { text, typed: typed.to_owned(), rooted: typed.starts_with("::"), glob }
    }

    /// The canonical spelling.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What a message calls it.
    pub fn shown(&self) -> &str {
        if self.is_glob() { &self.typed } else { &self.text }
    }

    /// If the symbol of a table or of a typeinfo was typed: its class, which tells namesakes apart.
    pub fn mangled_type(&self) -> Option<&str> {
        symbols::itanium::table_type(&self.typed)?.split(['@', '.']).next()
    }

    pub fn stem(&self) -> &str {
        stem(&self.text)
    }

    /// Pieces of identifiers, each of which is in every name that it fits.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    /// Whether it is no glob, or each `*` in it can be a pointer's, as in `Box<char*>`.
    pub fn may_be_name(&self) -> bool {
        let is_pointer = |(at, _): (usize, &str)| {
            let before = &self.text[..at];
            let is_in_brackets = before.matches(['<', '(']).count() > before.matches(['>', ')']).count();
            is_in_brackets && !before.trim_end().ends_with(['<', ','])
        };
        !self.text.contains('?') && self.text.match_indices('*').all(is_pointer)
    }

    pub fn fit(&self, name: &str) -> Option<Fit> {
        if name == self.text {
            return Some(Fit::Exact);
        }
        let globbed = self.glob.as_ref().is_some_and(|glob| glob.matches(&name.replace("* ", "*")));
        self.fit_by_scope(name).or(globbed.then_some(Fit::Glob))
    }

    /// The items whose names fit best.
    pub fn best<T>(&self, items: impl IntoIterator<Item = T>, name: impl Fn(&T) -> &str) -> Vec<T> {
        best_by(items, |item| self.fit(name(item))).1
    }

    fn fit_by_scope(&self, name: &str) -> Option<Fit> {
        let (mut wanted, mut found) = (scopes(&self.text), scopes(name));
        let same_depth = wanted.len() == found.len();
        if !scope_fits(wanted.pop()?, found.pop()?) {
            return None;
        }
        let mut found = found.into_iter();
        if !wanted.iter().all(|wanted| found.any(|scope| scope_fits(wanted, scope))) {
            return None;
        }
        if same_depth { Some(Fit::Template) } else { (!self.rooted).then_some(Fit::Partial) }
    }
}

/// The name in what source code, `nm -C` or a debugger prints: `const Shape&`, `vtable for Shape`,
/// ``app!Shape::`vftable'``. `Shape*` stays a glob, but `Shape *` and `const Shape*` are pointers.
fn bare_name(typed: &str) -> &str {
    const BEFORE: [&str; 9] = [
        "vtable for ",
        "typeinfo for ",
        "typeinfo name for ",
        "VTT for ",
        "const ",
        "volatile ",
        "struct ",
        "class ",
        "union ",
    ];
    const AFTER: [&str; 4] = ["&", " *", " const", " volatile"];
    let mut name = typed.trim();
    let is_declaration = name.starts_with("const ") || name.starts_with("volatile ");
    name =
        ["::`vftable'", "::`vbtable'"].iter().find_map(|table| name.split_once(table)).map_or(name, |(class, _)| class);
    name = name.split_once('!').filter(|(module, _)| is_module_name(module)).map_or(name, |(_, class)| class);
    while let Some(rest) = BEFORE.iter().find_map(|word| name.strip_prefix(word)) {
        name = rest.trim_start();
    }
    let without_star = |name| str::strip_suffix(name, '*').filter(|rest| is_declaration && !rest.ends_with(':'));
    while let Some(rest) = AFTER.iter().find_map(|word| name.strip_suffix(word)).or_else(|| without_star(name)) {
        name = rest.trim_end();
    }
    name
}

fn is_module_name(text: &str) -> bool {
    !text.is_empty() && text != "operator" && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

/// A type as a file spells it, apart from what stands before and after its name: `Shape`, `const ` and `*` for `const Shape*`.
pub fn split_qualifiers(ty: &str) -> (&str, [&str; 2]) {
    let from_name = ty.trim_start_matches("const ").trim_start_matches("volatile ");
    let mut name = from_name;
    while let Some(rest) = ["*", "&", " const", " volatile"].iter().find_map(|end| name.strip_suffix(end)) {
        name = rest;
    }
    (name, [&ty[..ty.len() - from_name.len()], &from_name[name.len()..]])
}

/// The best fit that any item has, and the items that have it.
pub fn best_by<T>(items: impl IntoIterator<Item = T>, fit: impl Fn(&T) -> Option<Fit>) -> (Option<Fit>, Vec<T>) {
    let fitting: Vec<_> = items.into_iter().filter_map(|item| Some((fit(&item)?, item))).collect();
    let best = fitting.iter().map(|(fit, _)| *fit).min();
    (best, fitting.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, item)| item).collect())
}

/// `vector` and `vector<int>` both fit `vector<int, std::allocator<int>>`, and `f` fits `f(int)`.
fn scope_fits(wanted: &str, scope: &str) -> bool {
    let follows = |prefix: &str, next: char| scope.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(next));
    wanted == scope
        || wanted == without_arguments(scope)
        || follows(wanted, '(')
        || wanted.strip_suffix('>').is_some_and(|first_arguments| follows(first_arguments, ','))
}

/// No name starts with a digit, or is written like one of WinDbg's addresses.
pub fn is_address(typed: &str) -> bool {
    let typed = typed.trim();
    typed.starts_with(|c: char| c.is_ascii_digit())
        || windbg_digits(typed).is_some()
        || offset_in_module(typed).is_some()
}

/// `app` and `0x3d20` for `app+0x3d20`, as debuggers and sanitizers print a place in a file.
pub fn offset_in_module(typed: &str) -> Option<(&str, &str)> {
    typed
        .trim()
        .rsplit_once('+')
        .filter(|(module, offset)| is_module_name(&module.replace('+', "")) && offset.starts_with("0x"))
}

/// WinDbg puts a backtick in the middle of a 64-bit address: ``00007ff6`1a2b3c40``.
fn windbg_digits(typed: &str) -> Option<String> {
    let (high, low) = typed.trim_start_matches("0x").split_once('`')?;
    Some(format!("{high}{low}")).filter(|digits| low.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A number as people type it: `88`, `0x58`, or `58h` as some disassemblers have it.
pub fn number(typed: &str) -> Result<u64, String> {
    let text = typed.trim().trim_start_matches('+').to_ascii_lowercase();
    // A whole word with leading zeros, as `nm` and WinDbg print one, can only be hexadecimal.
    let whole_word =
        windbg_digits(&text).or_else(|| Some(text.clone()).filter(|text| text.len() == 16 && text.starts_with("00")));
    let parsed = match whole_word.as_deref().or(text.strip_prefix("0x")).or(text.strip_suffix('h')) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        // `0058` may be hexadecimal or octal, so it is refused.
        None if text.len() > 1 && text.starts_with('0') => None,
        None => text.parse().ok(),
    };
    parsed.ok_or_else(|| "write a number of up to 64 bits in decimal, as 88, or in hexadecimal, as 0x58".to_owned())
}

/// A name without any template arguments, which all instantiations of a template share.
pub fn template_of(name: &str) -> String {
    scopes(name).into_iter().map(without_arguments).collect::<Vec<_>>().join("::")
}

/// The few candidates that are closest to a mistyped word, best first.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .filter(|candidate| candidate.len() < limits::SUGGESTED_NAME_BYTES)
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(score, _)| *score > 0.8)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(5).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_fits_by_how_much_of_it_is_typed() {
        let vector = "std::vector<int, std::allocator<int>>";
        for (typed, name, fit) in [
            ("struct geo::Shape", "geo::Shape", Some(Fit::Exact)),
            ("_ZTVN3geo5ShapeE", "geo::Shape", Some(Fit::Exact)),
            ("const geo::Shape&", "geo::Shape", Some(Fit::Exact)),
            ("const struct geo::Shape* const", "geo::Shape", Some(Fit::Exact)),
            ("geo::Shape *", "geo::Shapes", None),
            ("vtable for geo::Shape", "geo::Shape", Some(Fit::Exact)),
            ("app!geo::Shape::`vftable'{for `Base'}", "geo::Shape", Some(Fit::Exact)),
            ("std::vector", vector, Some(Fit::Template)),
            ("std::vector<int>", vector, Some(Fit::Template)),
            ("std::vector<long>", vector, None),
            ("Shape", "geo::Shape", Some(Fit::Partial)),
            ("::Shape", "geo::Shape", None),
            ("Shape", "geo::Shapes", None),
            ("f::Local", "f(int)::Local", Some(Fit::Template)),
            ("geo::*", "geo::Shape", Some(Fit::Glob)),
            ("Box<char*>", "Box<char*>", Some(Fit::Exact)),
        ] {
            assert_eq!(Query::parse(typed).fit(name), fit, "{typed}");
        }
    }

    #[test]
    fn only_the_best_fit_counts() {
        let names = ["geo::Box<int>", "Box<int>", "Box<long>", "Other"];
        assert_eq!(Query::parse("Box").best(names, |name| name), ["Box<int>", "Box<long>"]);
        assert!(Query::parse("None").best(names, |name| name).is_empty());
    }

    #[test]
    fn a_star_may_be_a_pointers_only_behind_a_type_in_brackets() {
        assert!(
            ["Shape", "Box<char**>", "Box<void (*)(int*)>", "f(int*)::Local"]
                .iter()
                .all(|typed| Query::parse(typed).may_be_name())
        );
        assert!(
            !["*", "geo::*", "Box<*>", "Map<int, *>", "Box<char*>::*", "Bo?"]
                .iter()
                .any(|typed| Query::parse(typed).may_be_name())
        );
    }

    #[test]
    fn a_template_loses_the_arguments_of_every_scope() {
        assert_eq!(template_of("a::Map<b::K, int>::Node<1>"), "a::Map::Node");
    }

    #[test]
    fn a_number_is_decimal_unless_it_says_otherwise() {
        assert_eq!(["88", "0x58", "0X58", "58h", "+0x0058"].map(|typed| number(typed).ok()), [Some(88); 5]);
        let words = ["00007ff6`00000058", "0x00007ff6`00000058", "00007ff600000058"];
        assert_eq!(words.map(|typed| number(typed).ok()), [Some(0x7ff6_0000_0058); 3]);
        assert!(["", "0x", "5a", "-8", "00000058", "0x10000000000000000"].iter().all(|typed| number(typed).is_err()));
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(closest("widgte", ["Socket", "Widget", "Widget"]), ["Widget"]);
    }
}
