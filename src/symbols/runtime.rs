//! The functions of the C and C++ runtimes whose effect matters, by their symbols.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    /// Its first argument is a size.
    Allocate,
    Free,
    /// `operator delete(void*, size_t)`.
    SizedFree,
    NeverReturns,
}

const NEVER_RETURNING: [&str; 20] = [
    "_CxxThrowException",
    "_Unwind_Resume",
    "_ZSt9terminatev",
    "__assert_fail",
    "__assert_rtn",
    "__clang_call_terminate",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_unexpected",
    "__cxa_rethrow",
    "__cxa_throw",
    "__cxa_throw_bad_array_new_length",
    "__stack_chk_fail",
    "__stack_chk_fail_local",
    "_exit",
    "_invalid_parameter_noinfo_noreturn",
    "_invoke_watson",
    "abort",
    "exit",
    "terminate",
];

/// How Itanium mangles `size_t`: on LP64, on ILP32 and on Windows.
const SIZE_TYPES: [char; 3] = ['m', 'j', 'y'];

impl Runtime {
    pub fn of(symbol: &str) -> Option<Self> {
        match symbol {
            "malloc" | "__cxa_allocate_exception" => Some(Self::Allocate),
            "free" => Some(Self::Free),
            _ if NEVER_RETURNING.contains(&symbol) => Some(Self::NeverReturns),
            _ => Self::of_itanium(symbol).or_else(|| Self::of_microsoft(symbol)),
        }
    }

    fn of_itanium(symbol: &str) -> Option<Self> {
        let name = symbol.strip_prefix("_Z")?;
        // The parameters of the global operator with this code, or of a class's own.
        let parameters = |global, own| name.strip_prefix(global).or_else(|| Some(name.rsplit_once(own)?.1));
        if let Some(rest) = parameters("dlPv", "dlEPv") {
            return Some(if rest.starts_with(SIZE_TYPES) { Self::SizedFree } else { Self::Free });
        }
        if parameters("nw", "nwE").is_some_and(|rest| rest.starts_with(SIZE_TYPES)) {
            return Some(Self::Allocate);
        }
        let in_std = name.strip_prefix("St")?.trim_start_matches(|c: char| c.is_ascii_digit());
        (in_std.starts_with("__throw_") || in_std.starts_with("__glibcxx_assert_fail")).then_some(Self::NeverReturns)
    }

    fn of_microsoft(symbol: &str) -> Option<Self> {
        match symbol.get(..3)? {
            "??2" => Some(Self::Allocate),
            "??3" if symbol.contains("AXPEAX_K") || symbol.contains("AXPAXI") => Some(Self::SizedFree),
            "??3" => Some(Self::Free),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The symbols are clang's.
    #[test]
    fn only_a_size_after_the_pointer_makes_a_sized_delete() {
        for sized in ["_ZdlPvm", "_ZdlPvjSt11align_val_t", "_ZN4PooldlEPvm", "??3@YAXPEAX_K@Z", "??3@YAXPAXI@Z"] {
            assert_eq!(Runtime::of(sized), Some(Runtime::SizedFree), "{sized}");
        }
        for plain in ["_ZdlPv", "_ZdlPvSt11align_val_t", "??3@YAXPEAX@Z"] {
            assert_eq!(Runtime::of(plain), Some(Runtime::Free), "{plain}");
        }
        assert_eq!(Runtime::of("_ZdaPvm"), None);
    }
}
