//! A sieve that spares parsing each of a million names to find one class. It only rules names out: what it lets
//! through is then parsed.

/// An identifier as it is mangled: `5Shape`.
fn source_name(identifier: &str) -> String {
    format!("{}{identifier}", identifier.len())
}

/// The codes that stand for a class of `std`, each with the bare identifier of that.
pub(super) const ABBREVIATIONS: [(&str, &str); 6] = [
    ("Ss", "basic_string"),
    ("Sb", "basic_string"),
    ("Si", "basic_istream"),
    ("So", "basic_ostream"),
    ("Sd", "basic_iostream"),
    ("Sa", "allocator"),
];

/// Texts of which a mangled name holds one if it mentions a class with this bare identifier.
pub fn mentions(stem: &str) -> Vec<String> {
    let abbreviated = ABBREVIATIONS.iter().filter(|(_, class)| *class == stem).map(|(code, _)| *code);
    let nameless = ["Ul", "Ut"].into_iter().filter(|_| stem.starts_with('{'));
    abbreviated.chain(nameless).map(str::to_owned).chain([source_name(stem)]).collect()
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

    /// Whether some name may spell this identifier out.
    pub fn may_spell(&self, identifier: &str) -> bool {
        memchr::memmem::find(self.text.as_bytes(), source_name(identifier).as_bytes()).is_some()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_mentioned_by_its_source_name_or_abbreviation() {
        assert_eq!(mentions("Shape"), ["5Shape"]);
        assert_eq!(mentions("basic_ostream"), ["So", "13basic_ostream"]);
    }
}
