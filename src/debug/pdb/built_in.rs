//! The types that an index alone stands for: its low byte is a scalar, and the next says if it is a pointer to that.

use super::records::TypeIndex;
use crate::debug::definitions::TypeForm;

const NULLPTR: TypeIndex = TypeIndex(0x103);

pub enum BuiltIn {
    Void,
    Scalar { name: &'static str, form: TypeForm, size: u64 },
    Pointer { to: TypeIndex, size: u64 },
    Unknown,
}

pub fn built_in(index: TypeIndex, word: u64) -> BuiltIn {
    let to = TypeIndex(index.0 & 0xff);
    match index.0 >> 8 {
        _ if index == NULLPTR => {
            BuiltIn::Scalar { name: "std::nullptr_t", form: TypeForm::Pointer { to: None }, size: word }
        }
        0 => scalar(index.0),
        4 => BuiltIn::Pointer { to, size: 4 },
        6 => BuiltIn::Pointer { to, size: 8 },
        _ => BuiltIn::Unknown,
    }
}

fn scalar(code: u32) -> BuiltIn {
    let integer = |name, size, signed| BuiltIn::Scalar { name, form: TypeForm::Integer { size, signed }, size };
    let (signed, unsigned) = (|name, size| integer(name, size, true), |name, size| integer(name, size, false));
    let number =
        |name, size, complex| BuiltIn::Scalar { name, form: TypeForm::Float { size, extended: false, complex }, size };
    match code {
        0x00 | 0x03 => BuiltIn::Void,
        0x08 => signed("HRESULT", 4),
        0x10 | 0x68 => signed("signed char", 1),
        0x11 | 0x72 => signed("short", 2),
        0x12 => signed("long", 4),
        0x13 | 0x76 => signed("long long", 8),
        0x14 | 0x78 => signed("__int128", 16),
        0x20 | 0x69 => unsigned("unsigned char", 1),
        0x21 | 0x73 => unsigned("unsigned short", 2),
        0x22 => unsigned("unsigned long", 4),
        0x23 | 0x77 => unsigned("unsigned long long", 8),
        0x24 | 0x79 => unsigned("unsigned __int128", 16),
        0x30 => BuiltIn::Scalar { name: "bool", form: TypeForm::Bool, size: 1 },
        0x40 => number("float", 4, false),
        // `long double` is the same.
        0x41 => number("double", 8, false),
        0x43 => number("__float128", 16, false),
        0x46 => number("_Float16", 2, false),
        0x50 => number("complex float", 8, true),
        0x51 => number("complex double", 16, true),
        0x70 => signed("char", 1),
        0x71 => unsigned("wchar_t", 2),
        0x74 => signed("int", 4),
        0x75 => unsigned("unsigned int", 4),
        0x7a => unsigned("char16_t", 2),
        0x7b => unsigned("char32_t", 4),
        0x7c => unsigned("char8_t", 1),
        _ => BuiltIn::Unknown,
    }
}
