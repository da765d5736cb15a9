//! The rules that go by a name. Each may lower a severity to `risky`, and none hides a change.

/// Whether a member's name says that it only keeps room: `reserved2`, `m_unused`, `__pad0`, `padding`.
pub fn is_reserved(member: &str) -> bool {
    let name = member.to_lowercase();
    let words = name.split(|c: char| c == '_' || c.is_ascii_digit()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>()[..] {
        [word] | ["m", word] => ["reserved", "unused", "spare", "pad", "padding"].contains(&word),
        ["glibc", "reserved" | "unused"] | ["reserved", "for", ..] => true,
        _ => false,
    }
}

/// Whether the name is one that people give to the end marker of an enum.
pub fn is_sentinel(enumerator: &str) -> bool {
    let name = enumerator.to_lowercase();
    let name = name.trim_matches('_');
    let last_word = name.rsplit('_').next().unwrap_or(name);
    name.starts_with("num_")
        || ["count", "last", "_max", "_end"].iter().any(|end| name.ends_with(end))
        || ["maxcode", "sentinel"].contains(&last_word)
        || name.contains("dummy")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserve_is_told_by_whole_words() {
        assert!(
            ["__pad0", "m_unused", "Reserved2", "__glibc_reserved1", "reserved_for_future"]
                .into_iter()
                .all(is_reserved)
        );
        assert!(!["keypad", "pad_left", "is_preserved", "launch_pad"].into_iter().any(is_reserved));
    }
}
