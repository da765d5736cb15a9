//! Finds classes in mangled names by their text, which is much quicker than demangling.

use crate::names::without_arguments;

/// An identifier as it is mangled: `5Shape`.
fn source_name(identifier: &str) -> String {
    format!("{}{identifier}", identifier.len())
}

/// Texts of which a mangled name holds one if it mentions a class with this bare identifier.
pub fn mentions(stem: &str) -> Vec<String> {
    let abbreviations: &[&str] = match stem {
        "basic_string" => &["Ss", "Sb"],
        "basic_istream" => &["Si"],
        "basic_ostream" => &["So"],
        "basic_iostream" => &["Sd"],
        "allocator" => &["Sa"],
        _ if stem.starts_with('{') => &["Ul", "Ut"],
        _ => &[],
    };
    abbreviations.iter().map(|short| (*short).to_owned()).chain([source_name(stem)]).collect()
}

/// Mangled names as one text, which is quick to search for a class.
#[derive(Default)]
pub struct NameList {
    /// Each name on a line.
    text: String,
    starts: Vec<usize>,
}

impl<'a> FromIterator<&'a str> for NameList {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let mut list = Self::default();
        for name in names {
            list.starts.push(list.text.len());
            list.text.extend([name, "\n"]);
        }
        list
    }
}

impl NameList {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn get(&self, position: usize) -> &str {
        &self.text[self.starts[position]..self.starts.get(position + 1).unwrap_or(&self.text.len()) - 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The positions of the names that may mention a class with one of these bare identifiers, in order.
    pub fn mentioning<'s>(&self, stems: impl IntoIterator<Item = &'s str>) -> Vec<usize> {
        let mut positions = Vec::new();
        for mention in stems.into_iter().flat_map(mentions) {
            let places = memchr::memmem::find_iter(self.text.as_bytes(), &mention);
            positions.extend(places.map(|at| self.starts.partition_point(|start| *start <= at) - 1));
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

/// The mangled types that may be the class of a member with this name and linkage name.
///
/// `_ZN2v12In1fEv` gives `N2v12InE`, but `_ZN1WImiE1fEv` gives `1WImiE`. Both forms are offered
/// for each place where the member's name occurs; only the right one names a symbol.
pub fn enclosing_types(linkage_name: &str, class: &str, member: &str) -> Vec<String> {
    let Some(nested) = linkage_name.strip_prefix("_ZN") else { return Vec::new() };
    let nested = nested.trim_start_matches(['r', 'V', 'K', 'R', 'O']);
    let own = source_name(member);
    // g++ declares constructors and destructors under the unified variants `C4` and `D4`.
    let marker = match member.strip_prefix('~') {
        Some(_) => "D4",
        None if without_arguments(member) == class => "C4",
        None => &own,
    };
    let mentions = mentions(class);
    let prefixes = nested.rmatch_indices(marker).take(4).map(|(at, _)| &nested[..at]);
    let prefixes = prefixes.filter(|prefix| mentions.iter().any(|mention| prefix.contains(mention)));
    prefixes.flat_map(|prefix| [prefix.to_owned(), format!("N{prefix}E")]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_mentioned_by_its_source_name_or_abbreviation() {
        assert_eq!(mentions("Shape"), ["5Shape"]);
        assert_eq!(mentions("basic_ostream"), ["So", "13basic_ostream"]);
    }

    #[test]
    fn a_member_gives_the_mangled_name_of_its_class() {
        assert!(enclosing_types("_ZNK2v12In1fEv", "In", "f").contains(&"N2v12InE".to_owned()));
        assert!(enclosing_types("_ZN1WImiED4Ev", "W", "~W").contains(&"1WImiE".to_owned()));
        assert!(enclosing_types("_Z1fv", "W", "f").is_empty());
    }
}
