//! Finds the names that a glob may match without trying each, so that many globs cost little more than one.

use std::sync::OnceLock;

use memchr::memmem;

use crate::symbols::query::Query;

/// Things with names, gathered on first use.
pub struct NamePool<T>(OnceLock<PooledNames<T>>);

struct PooledNames<T> {
    items: Vec<T>,
    /// Their names, each on a line.
    text: String,
    /// Where each line ends.
    ends: Vec<usize>,
}

impl<T> Default for NamePool<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T: Clone> NamePool<T> {
    /// Those that a query fits, and perhaps others, in the order in which `gather` gives them.
    pub fn likely(&self, query: &Query, gather: impl FnOnce() -> Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
        // `gather` uses the thread pool, where a task that waits for it could be the one that it waits for.
        let pool = self.0.get().unwrap_or_else(|| {
            let gathered = PooledNames::new(gather(), name);
            self.0.get_or_init(|| gathered)
        });
        let Some(places) = places_of_rarest(&pool.text, query.words()) else { return pool.items.clone() };
        let mut lines: Vec<_> = places.into_iter().map(|at| pool.ends.partition_point(|end| *end <= at)).collect();
        lines.dedup();
        lines.into_iter().map(|line| pool.items[line].clone()).collect()
    }
}

impl<T> PooledNames<T> {
    fn new(items: Vec<T>, name: impl Fn(&T) -> &str) -> Self {
        let (mut text, mut ends) = (String::new(), Vec::with_capacity(items.len()));
        for item in &items {
            text.extend([name(item), "\n"]);
            ends.push(text.len());
        }
        Self { items, text, ends }
    }
}

/// The searches advance in turns, so a common word costs no more than the rarest. `None` without words.
fn places_of_rarest<'w>(text: &str, words: impl Iterator<Item = &'w str>) -> Option<Vec<usize>> {
    let mut searches: Vec<_> = words.map(|word| (memmem::find_iter(text.as_bytes(), word), Vec::new())).collect();
    while !searches.is_empty() {
        for (search, places) in &mut searches {
            match search.next() {
                Some(at) => places.push(at),
                None => return Some(std::mem::take(places)),
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_that_a_glob_fits_is_sifted_out() {
        let names = ["geo::Box<char*>", "geo::v2::Box<char*, int>", "geo::Shape", "ui::Shape", "ui::ShapeShape"];
        let pool = NamePool::default();
        let likely = |typed| pool.likely(&Query::parse(typed), || names.to_vec(), |name| name);
        for typed in ["*", "*::Shape", "ui::*", "geo::Box<char*>", "?eo::*a?e", "*Shape*"] {
            let mut fitting = names.into_iter().filter(|name| Query::parse(typed).fit(name).is_some());
            assert!(fitting.all(|name| likely(typed).contains(&name)), "{typed}");
        }
        assert_eq!(likely("ui::Shape*"), names[3..]);
    }
}
