//! A type as C++ writes it: the text left and right of the declared name.

#[derive(Debug, Clone, Default)]
pub struct Spelling {
    left: String,
    right: String,
    /// It is an array or a function, so a pointer to it needs brackets.
    has_suffix: bool,
    /// The left half ends in a pointer, which a qualifier follows.
    has_pointer: bool,
}

impl Spelling {
    pub fn plain(name: impl Into<String>) -> Self {
        Self { left: name.into(), ..Self::default() }
    }

    /// With `const` or `volatile`, each once and in that order.
    pub fn qualified(mut self, qualifier: &str) -> Self {
        let (mut bare, mut words) = (self.left.as_str(), vec![qualifier]);
        let strip = |text, word| match self.has_pointer {
            true => str::strip_suffix(text, word)?.strip_suffix(' '),
            false => str::strip_prefix(text, word)?.strip_prefix(' '),
        };
        while let Some((rest, word)) =
            ["const", "volatile"].into_iter().find_map(|word| Some((strip(bare, word)?, word)))
        {
            bare = rest;
            words.push(word);
        }
        words.sort_unstable();
        words.dedup();
        let words = words.join(" ");
        self.left = if self.has_pointer { format!("{bare} {words}") } else { format!("{words} {bare}") };
        self
    }

    /// A pointer or reference to it: `operator` is `*`, `&`, `&&` or `Class::*`.
    pub fn behind(mut self, operator: &str) -> Self {
        if self.has_suffix {
            self.left += if self.is_open() { "(" } else { " (" };
            self.right.insert(0, ')');
        } else if operator.ends_with("::*") {
            self.left.push(' ');
        }
        self.left += operator;
        Self { has_suffix: false, has_pointer: true, ..self }
    }

    /// An array of it or a function that returns it: `suffix` is `[3]` or `(int)`.
    pub fn followed_by(self, suffix: String) -> Self {
        Self { right: suffix + &self.right, has_suffix: true, ..self }
    }

    /// Whether the left half ends in the pointer of an open bracket, as in `void (*`.
    fn is_open(&self) -> bool {
        self.left.ends_with(['*', '&']) && self.right.matches(')').count() > self.right.matches('(').count()
    }

    pub fn type_name(&self) -> String {
        [&*self.left, &self.right].concat()
    }

    pub fn declaring(&self, name: &str) -> String {
        let space = if self.is_open() || name.is_empty() { "" } else { " " };
        [&self.left, space, name, &self.right].concat()
    }
}
