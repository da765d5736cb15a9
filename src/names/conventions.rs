//! All the rules that go by a name. Each may lower a severity to `risky`, and none hides a change.

use std::path::Path;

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

/// `int padding;` is often a real field, such as a widget's margin.
pub fn may_be_margin(member: &str) -> bool {
    member.to_lowercase().ends_with("padding")
}

/// Whether an array is named as one that only keeps other members apart.
pub fn is_spacer(member: &str) -> bool {
    member.to_lowercase().contains("pad")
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

/// Whether a header is named as one that is not installed, like Qt's `widget_p.h`.
pub fn is_private_header(path: &str) -> bool {
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    ["p", "priv", "private", "internal"].contains(&stem.rsplit(['_', '-']).next().unwrap_or_default())
}

/// Whether a class is named as one whose insides clients must leave alone, like `LZ4_stream_t_internal`.
pub fn is_named_as_private(class: &str) -> bool {
    let stem = super::stem(class).to_lowercase();
    ["_internal", "_private", "_priv"].iter().any(|end| stem.ends_with(end))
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
