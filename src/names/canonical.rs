//! One spelling of a type, whether g++, clang, the demangler or a user wrote it.

use super::{ANONYMOUS_NAMESPACE, is_word_byte, operator_len};

/// Respells a name: `W<long unsigned int, char const* >` becomes `W<unsigned long, const char*>`.
pub fn canonical(name: &str) -> String {
    if name.bytes().all(|byte| is_word_byte(byte) || byte == b':') && !name.starts_with("unsigned") {
        return name.to_owned();
    }
    let mut speller = Respeller {
        rest: name,
        out: String::with_capacity(name.len()),
        item: OpenArgument { start: 0, in_declarator: false, closer: "" },
        enclosing: Vec::new(),
    };
    while let Some(first) = speller.rest.bytes().next() {
        speller.token(first);
    }
    speller.out
}

/// The type or argument being written, within its brackets.
#[derive(Clone, Copy)]
struct OpenArgument {
    /// Where a trailing `const` moves to.
    start: usize,
    /// After `*`, `&` or a parameter list, `const` stays where it is.
    in_declarator: bool,
    closer: &'static str,
}

struct Respeller<'a> {
    rest: &'a str,
    out: String,
    item: OpenArgument,
    enclosing: Vec<OpenArgument>,
}

impl Respeller<'_> {
    fn token(&mut self, first: u8) {
        match first {
            b' ' | b'\t' => self.skip(1),
            b'0'..=b'9' => {
                let (number, rest) = split_word(self.rest);
                self.out.push_str(number.trim_end_matches(['u', 'U', 'l', 'L']));
                self.rest = rest;
            }
            _ if is_word_byte(first) => self.word(),
            b'\'' => match char_literal(self.rest) {
                Some((value, rest)) => self.literal("char", value, rest),
                None => self.copy(1),
            },
            b'(' => self.parenthesis(),
            b'<' if self.eat("<lambda") => self.open("{lambda", "}"),
            b'<' if self.rest.starts_with("<unnamed ") => self.replace_through('>', "{unnamed}"),
            b'<' => self.bracket("<", ">"),
            b'[' if self.rest.starts_with("[abi:") => self.replace_through(']', ""),
            b'[' => self.bracket("[", "]"),
            b'{' if self.eat("{anonymous}") => self.out.push_str(ANONYMOUS_NAMESPACE),
            b'{' => self.bracket("{", "}"),
            b'>' | b')' | b']' | b'}' => self.close(first),
            b',' => {
                self.skip(1);
                self.drop_stray_comma();
                if !self.out.ends_with('<') {
                    self.out.push_str(", ");
                }
                self.item = OpenArgument { start: self.out.len(), in_declarator: false, ..self.item };
            }
            _ => {
                self.item.in_declarator = first != b':';
                self.copy(1);
            }
        }
    }

    fn skip(&mut self, len: usize) {
        self.rest = &self.rest[len..];
    }

    fn copy(&mut self, len: usize) {
        self.out.push_str(&self.rest[..len]);
        self.skip(len);
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn replace_through(&mut self, end: char, with: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        self.out.push_str(with);
    }

    fn bracket(&mut self, opener: &str, closer: &'static str) {
        self.skip(1);
        self.open(opener, closer);
    }

    fn open(&mut self, opener: &str, closer: &'static str) {
        self.out.push_str(opener);
        self.enclosing.push(self.item);
        self.item = OpenArgument { start: self.out.len(), in_declarator: false, closer };
    }

    fn close(&mut self, bracket: u8) {
        let Some(outer) = self.enclosing.pop() else { return self.copy(1) };
        self.skip(1);
        self.drop_stray_comma();
        self.out.push_str(self.item.closer);
        self.item = OpenArgument { in_declarator: bracket == b')', ..outer };
    }

    /// The demangler leaves a comma where a parameter pack is empty.
    fn drop_stray_comma(&mut self) {
        if self.out.ends_with(", ") {
            self.out.truncate(self.out.len() - 2);
        }
    }

    fn push_word(&mut self, word: &str) {
        let needs_space = |last: u8| is_word_byte(last) || b">*&)]}".contains(&last);
        if self.out.bytes().next_back().is_some_and(needs_space) {
            self.out.push(' ');
        }
        self.out.push_str(word);
    }

    fn word(&mut self) {
        if let Some(len) = operator_len(self.rest) {
            self.push_word("");
            return self.copy(len);
        }
        if let Some((builtin, rest)) = builtin_type(self.rest) {
            self.rest = rest;
            return self.push_word(builtin);
        }
        if self.eat("decltype(nullptr)") {
            return self.push_word("std::nullptr_t");
        }
        let (word, rest) = split_word(self.rest);
        self.rest = rest;
        let written = self.out.get(self.item.start..).unwrap_or_default();
        match word {
            "const" | "volatile" if !self.item.in_declarator && !written.is_empty() => {
                if written == "const" {
                    return self.push_word(word);
                }
                let after_const = if written.starts_with("const ") { "const ".len() } else { 0 };
                self.out.insert_str(self.item.start + after_const, &format!("{word} "));
            }
            _ => self.push_word(word),
        }
    }

    fn parenthesis(&mut self) {
        if self.rest.starts_with(ANONYMOUS_NAMESPACE) {
            self.push_word("");
            return self.copy(ANONYMOUS_NAMESPACE.len());
        }
        // clang names these by their path and line, which no two builds share.
        if self.rest.starts_with("(lambda at ") {
            self.push_word("");
            return self.replace_through(')', "{lambda}");
        }
        if self.rest.starts_with("(unnamed ") {
            self.push_word("");
            return self.replace_through(')', "{unnamed}");
        }
        if let Some((ty, value, rest)) = cast_literal(self.rest) {
            return self.literal(ty, value, rest);
        }
        if self.out.len() == self.item.start && self.eat("(& ") {
            return self.open("&", "");
        }
        // Looking no further keeps a name of many parentheses linear.
        let inside = self.rest[1..].split(['(', ')']).next().unwrap_or_default().trim();
        if inside.starts_with(['*', '&']) || is_member_declarator(inside) {
            self.push_word("");
        }
        self.bracket("(", ")");
    }

    fn literal(&mut self, ty: &str, value: i128, rest: &str) {
        let text = match (ty, u8::try_from(value)) {
            ("bool", _) => (value != 0).to_string(),
            ("char", Ok(c @ b' '..=b'~')) if c != b'\'' && c != b'\\' => format!("'{}'", c as char),
            ("char", Ok(c)) => (c as i8).to_string(),
            _ => value.to_string(),
        };
        self.out.push_str(&text);
        self.skip(self.rest.len() - rest.len());
    }
}

/// `A::*`, and not a list of parameters that ends in `int A::*`.
fn is_member_declarator(text: &str) -> bool {
    let mut depth = 0;
    let parts_words = |byte: u8| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth == 0 && byte == b' '
    };
    text.ends_with("::*") && !text.bytes().any(parts_words)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(text.len()))
}

/// Reads a run of integer keywords in any order, such as `long long unsigned int`.
fn builtin_type(text: &str) -> Option<(&'static str, &str)> {
    let (mut unsigned, mut signed, mut longs, mut base) = (false, false, 0, "int");
    let mut rest = text;
    loop {
        let (word, after) = split_word(rest.trim_start_matches(' '));
        match word {
            "unsigned" => unsigned = true,
            "signed" => signed = true,
            "long" => longs += 1,
            "short" | "char" | "double" | "__int128" => base = word,
            "int" => {}
            _ => break,
        }
        rest = after;
    }
    let [plain, without_sign] = match (base, longs) {
        _ if rest.len() == text.len() => return None,
        ("char", _) if signed => ["signed char"; 2],
        ("char", _) => ["char", "unsigned char"],
        ("short", _) => ["short", "unsigned short"],
        ("__int128", _) => ["__int128", "unsigned __int128"],
        ("double", 0) => ["double"; 2],
        ("double", _) => ["long double"; 2],
        (_, 0) => ["int", "unsigned int"],
        (_, 1) => ["long", "unsigned long"],
        _ => ["long long", "unsigned long long"],
    };
    Some((if unsigned { without_sign } else { plain }, rest))
}

/// Reads `(unsigned long)3` or `(signed char)'a'`. A cast to an enum is not one: it stays.
fn cast_literal(text: &str) -> Option<(&str, i128, &str)> {
    const OTHERS: [&str; 5] = ["bool", "wchar_t", "char8_t", "char16_t", "char32_t"];
    let inside = &text[1..];
    let other = Some(split_word(inside)).filter(|(word, _)| OTHERS.contains(word));
    let (ty, rest) = other.or_else(|| builtin_type(inside))?;
    let rest = rest.strip_prefix(')')?;
    if let Some((value, rest)) = char_literal(rest) {
        let wraps = ty == "signed char" && value > 127;
        return Some((ty, if wraps { value - 256 } else { value }, rest));
    }
    let digits = rest.strip_prefix('-').unwrap_or(rest);
    let (number, after) = rest.split_at(rest.len() - split_word(digits).1.len());
    Some((ty, number.parse().ok()?, after))
}

fn char_literal(text: &str) -> Option<(i128, &str)> {
    let body = text.strip_prefix('\'')?;
    let end = 1 + body.bytes().skip(1).take(16).position(|byte| byte == b'\'')?;
    let end = if body.starts_with("\\''") { 2 } else { end };
    let (inside, rest) = (body.get(..end)?, body.get(end + 1..)?);
    let value = match inside.as_bytes() {
        [plain] | [b'\\', plain @ (b'\\' | b'\'' | b'"')] => u32::from(*plain),
        [b'\\', b'x', ..] => u32::from_str_radix(&inside[2..], 16).ok()?,
        // g++ writes a negative char as 32 bits of octal.
        [b'\\', b'0'..=b'7', ..] => u32::from_str_radix(&inside[1..], 8).ok()? & 0xff,
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|known| known == letter)? as u32,
        _ => return None,
    };
    Some((value.into(), rest))
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn compilers_and_the_demangler_agree() {
        let spellings: [&[&str]; 11] = [
            &["W<unsigned long, int>", "W<long unsigned int, int>", "W< unsigned long,int >"],
            &["W<const char*, short>", "W<char const*, short int>", "W<const char *, short>"],
            &["K<3, 'a', true>", "K<3UL, 'a', true>", "K<(unsigned long)3, (char)97, (bool)1>"],
            &["K<10, -1>", "K<'\\012', '\\37777777777'>", "K<'\\n', '\\xff'>", "K<(char)10, (char)-1>"],
            &["K<200, (En)1>", "K<(unsigned char)'\\xc8', (En)1>"],
            &["P<const V<V<int>>, char* const>", "P<V<V<int> > const, char *const>"],
            &["F<void (*)(int), int[3], int(long)>", "F<void(*)(int), int [3], int (long int)>"],
            &["M<void (A::*)() const, int A::*>", "M<void(A::*)()const,int A::*>"],
            &["Tag<int>", "Tag[abi:t1]<int, >"],
            &["W<const volatile int>", "W<int const volatile>", "W<int volatile const>"],
            &["W<f()::{lambda(int)}>", "W<f()::<lambda(int)> >"],
        ];
        for group in spellings {
            for spelling in group {
                assert_eq!(canonical(spelling), group[0], "from {spelling}");
            }
        }
    }
}
