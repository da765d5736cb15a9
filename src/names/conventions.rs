//! All the rules that go by a name. They match whole words, so `ACCOUNT` is no count.

use std::path::Path;

/// In lower case, without digits: `num`, `tcp` and `ports` for `NUM_TCP_PORTS2` and for `numTCPPorts`.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty()) {
        let letters: Vec<_> = part.chars().collect();
        let starts_word = |at: usize| {
            let is_before_lower = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            at == 0 || letters[at].is_uppercase() && (letters[at - 1].is_lowercase() || is_before_lower)
        };
        for (at, letter) in letters.iter().enumerate() {
            words.extend(starts_word(at).then(String::new));
            words.last_mut().into_iter().for_each(|word: &mut String| word.extend(letter.to_lowercase()));
        }
    }
    words
}

fn with_words<T>(name: &str, judge: impl FnOnce(&[&str]) -> T) -> T {
    judge(&Vec::from_iter(words(name).iter().map(String::as_str)))
}

fn has_word(name: &str, wanted: &[&str]) -> bool {
    with_words(name, |words| words.iter().any(|word| wanted.contains(word)))
}

/// Whether a member's name says that it only keeps room: `reserved2`, `m_unused`, `__pad0`, `padding`.
pub fn is_reserved(member: &str) -> bool {
    with_words(member, |words| match words {
        [word] | ["m", word] => ["reserved", "unused", "spare", "pad", "padding"].contains(word),
        ["glibc", "reserved" | "unused"] | ["reserved", "for", ..] => true,
        _ => false,
    })
}

/// An array may also have the short prefix of its struct's members, as `f_spare` has in `statfs`.
pub fn is_reserved_array(member: &str) -> bool {
    let is_prefix = |word: &str| word.len() <= 2 && word != "is";
    is_reserved(member)
        || with_words(member, |words| matches!(words, [first, "spare" | "reserved" | "unused"] if is_prefix(first)))
}

/// Whether a struct's first member is named as one that holds the struct's own size. A bare `size` is often a count.
pub fn is_own_size(member: &str) -> bool {
    let names_struct = has_word(member, &["struct", "structure", "cb", "this", "self"]);
    with_words(member, |words| matches!(words, ["cb" | "cbsize" | "structsize"]))
        || names_struct && has_word(member, &["size"])
}

/// Whether a struct is named as a library's own business: `uv__io_s`, or `__pthread_cond_s` with members like `__wseq`.
pub fn is_implementations<'a>(identifier: &str, mut members: impl Iterator<Item = &'a str>) -> bool {
    match identifier.strip_prefix("__") {
        Some(_) => members.all(|member| member.starts_with("__")),
        None => identifier.trim_end_matches('_').contains("__") && identifier.starts_with(char::is_lowercase),
    }
}

/// Whether a symbol version is named as one that only the library's own project may use.
pub fn is_private_version(version: &str) -> bool {
    has_word(version, &["private", "internal"])
}

/// Whether a namespace is named as one whose contents clients are not to name.
pub fn is_detail_namespace(namespace: &str) -> bool {
    with_words(namespace, |words| matches!(words, ["detail" | "details" | "internal" | "impl"]))
}

/// `int padding;` is often a real field, such as a widget's margin.
pub fn may_be_margin(member: &str) -> bool {
    has_word(member, &["padding"]) && member.ends_with(char::is_alphabetic)
}

/// Whether an array is named as one that only keeps other members apart.
pub fn is_spacer(member: &str) -> bool {
    has_word(member, &["pad", "padding"])
}

/// Whether the name is one that people give to the end marker of an enum.
pub fn is_sentinel(enumerator: &str) -> bool {
    // `Max`, `AlignEnd` and `ReduceMax` are ordinary values.
    let last_part = enumerator.trim_matches('_').rsplit_once('_').map(|(_, last)| last.to_lowercase());
    let is_marker = |words: &[&str]| {
        matches!(words, ["num", _, ..] | ["k", "num", _, ..] | [.., "count" | "last" | "sentinel"])
            || words.contains(&"dummy")
    };
    let ends_as_marker = last_part.is_some_and(|last| ["max", "maxcode", "end"].contains(&&*last));
    with_words(enumerator, is_marker) || ends_as_marker && !has_word(enumerator, &["seek"])
}

/// Whether the name is one that people give to a large value that only keeps an enum wide, like `MODE_FORCE_32BIT`.
pub fn may_fix_width(enumerator: &str) -> bool {
    has_word(enumerator, &["max", "force"]) || is_sentinel(enumerator)
}

/// Whether a macro or a constant tells the library's version, and so changes in every release.
pub fn is_version_name(name: &str) -> bool {
    let is_version = |words: &[&str]| match words {
        [.., "row" | "col" | "column", "major"] => false,
        [.., "major" | "minor" | "patch" | "micro" | "tweak" | "build"] => true,
        [.., "build" | "release" | "source" | "git", "number" | "date" | "time" | "id" | "hash" | "commit"] => true,
        _ => has_word(name, &["version", "ver", "vernum", "soversion", "sonum", "patchlevel", "revision", "copyright"]),
    };
    // `ERR_BAD_VERSION` and `OPT_HTTP_VERSION` are codes like their neighbours.
    with_words(name, is_version) && !has_word(name, &["err", "error", "opt", "option"])
}

/// `GEO_PATCH` is a part of the version only beside `GEO_MAJOR` and `GEO_MINOR`. `HTTP_PATCH` is a code.
pub fn is_version_macro(name: &str, is_defined: impl Fn(&str) -> bool) -> bool {
    match name.rsplit_once('_') {
        Some((family, "MAJOR" | "MINOR" | "PATCH" | "MICRO" | "TWEAK" | "BUILD")) if !is_version_name(family) => {
            ["MAJOR", "MINOR"].iter().all(|part| is_defined(&format!("{family}_{part}")))
        }
        _ => is_version_name(name),
    }
}

/// Whether a constant is named as a size or a bound, and not as one of several codes.
pub fn is_limit(name: &str) -> bool {
    has_word(name, &["max", "min", "limit", "size", "len", "length", "bytes", "bits", "default"]) || is_sentinel(name)
}

/// Whether a SONAME, an install name or a file name is that of a C++ runtime.
pub fn is_cxx_runtime(library: &str) -> bool {
    let name = library.rsplit('/').next().unwrap_or(library).split(['.', '-', '_']).next().unwrap_or_default();
    ["libstdc++", "libsupc++", "libc++", "libc++abi", "libcxxrt"].contains(&name)
}

/// Whether a library lies as plugins do: with no version in its name, in a folder of its own below `lib`.
pub fn may_be_plugin(path: &str) -> bool {
    let below_lib = path.split('/').skip_while(|part| !["lib", "lib32", "lib64", "libexec"].contains(part)).skip(1);
    // `x86_64-linux-gnu` is Debian's folder for a machine.
    path.ends_with(".so") && below_lib.filter(|part| !part.contains("-linux-")).count() > 1
}

/// Whether every system that has the C library has this one too.
pub fn is_part_of_c_runtime(library: &str) -> bool {
    let name = library.split(['.', '-']).next().unwrap_or_default();
    ["libc", "libm", "libdl", "libpthread", "librt", "libutil", "libgcc_s", "ld", "ld64"].contains(&name)
}

/// The runtime of manylinux2014, which every system in use exceeds.
pub const OLDEST_RUNTIME: [&str; 4] = ["GLIBC_2.17", "GLIBCXX_3.4.19", "CXXABI_1.3.7", "GCC_4.8.0"];

/// Whether only a C++ runtime defines this symbol version.
pub fn is_cxx_runtimes_version(version: &str) -> bool {
    version.split_once('_').is_some_and(|(family, _)| ["GLIBCXX", "CXXABI"].contains(&family))
}

/// Whether a header is named as one that is not installed, like Qt's `widget_p.h`.
pub fn is_private_header(path: &str) -> bool {
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    ["p", "priv", "private", "internal"].contains(&stem.rsplit(['_', '-']).next().unwrap_or_default())
}

/// Whether a folder is named for one release, as `6.8.3`.
pub fn is_whole_version(folder: &str) -> bool {
    folder.split('.').count() == 3 && folder.split('.').all(|part| part.parse::<u32>().is_ok())
}

/// Whether a class is named as one whose insides clients must leave alone, like `LZ4_stream_t_internal` or `QWindowPrivate`.
pub fn is_named_as_private(class: &str) -> bool {
    let (stem, endings) = (super::stem(class), ["_internal", "_private", "_priv"]);
    endings.iter().any(|end| stem.to_lowercase().ends_with(end))
        || stem.strip_suffix("Private").is_some_and(|rest| !rest.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_has_a_folder_of_its_own_and_no_version() {
        assert!(["lib/qt6/qml/libstyle.so", "usr/lib/x86_64-linux-gnu/gconv/UTF-7.so"].into_iter().all(may_be_plugin));
        assert!(
            !["lib/libgeo.so", "usr/lib/i386-linux-gnu/libgeo.so", "lib/geo/libgeo.so.1", "geo/libgeo.so"]
                .into_iter()
                .any(may_be_plugin)
        );
    }

    #[test]
    fn a_reserve_is_told_by_whole_words() {
        assert!(
            ["__pad0", "m_unused", "Reserved2", "__glibc_reserved1", "reserved_for_future"]
                .into_iter()
                .all(is_reserved)
        );
        assert!(!["keypad", "pad_left", "is_preserved", "launch_pad"].into_iter().any(is_reserved));
    }

    #[test]
    fn an_end_marker_is_told_by_whole_words() {
        let markers =
            ["NUM_COLORS", "kNumColors", "COLOR_COUNT", "ColorCount", "tag_last", "Last", "_OP_MAX_", "A_DUMMY2"];
        assert_eq!(markers.into_iter().find(|name| !is_sentinel(name)), None);
        let values = [
            "ACCOUNT",
            "Discount",
            "BLAST",
            "NUMBER_ONE",
            "Num",
            "CLIMAX",
            "Max",
            "AlignEnd",
            "DUMMYDRIVER",
            "IO_SEEK_END",
        ];
        assert_eq!(values.into_iter().find(|name| is_sentinel(name)), None);
    }

    #[test]
    fn a_runtime_is_told_by_its_whole_name() {
        let runtimes =
            ["libstdc++.so.6", "/usr/lib/libc++.1.dylib", "libstdc++-6.dll", "libc++_shared.so", "libc++abi.a"];
        assert!(runtimes.into_iter().all(is_cxx_runtime));
        assert!(!["libc.so.6", "libconfig++.so.9", "libc++filt.so"].into_iter().any(is_cxx_runtime));
    }
}
