//! An enum as a C type with its values.

use super::{Draft, comment, integer};
use crate::model::Enumeration;
use crate::model::surface::Enumerator;

pub struct DeclaredEnum {
    size: Option<u64>,
    values: Vec<Enumerator>,
    /// `None` if C has no integer of its size.
    specifier: Option<String>,
}

impl Draft {
    /// How a declaration names the enum. Its first mention defines it.
    pub(super) fn enum_type(&mut self, enumeration: &Enumeration) -> Option<String> {
        let (size, values) = (enumeration.size, enumeration.enumerators.as_deref().unwrap_or_default());
        let mut namesakes = self.enums.get(&enumeration.name).into_iter().flatten();
        if let Some(known) = namesakes.find(|known| known.size == size && known.values == values) {
            return known.specifier.clone();
        }
        let specifier = self.define_enum(&enumeration.name, size, values);
        let declared = DeclaredEnum { size, values: values.to_vec(), specifier: specifier.clone() };
        self.enums.entry(enumeration.name.clone()).or_default().push(declared);
        specifier
    }

    /// A C enum has the size and the range of an `int`. For any other, the type and its values are declared apart.
    fn define_enum(&mut self, qualified: &str, size: Option<u64>, values: &[Enumerator]) -> Option<String> {
        let name = self.tags.fresh(qualified);
        let are_ints = !values.is_empty() && values.iter().all(|one| i32::try_from(one.value).is_ok());
        let mut lines = String::new();
        for Enumerator { name: own, value } in values {
            let constant = self.tags.fresh(&format!("{name}_{own}"));
            lines += &if are_ints {
                format!("    {constant} = {value},\n")
            } else {
                format!("#define {constant} ({value})\n")
            };
        }

        self.definitions += &format!("\n{}\n", comment(&format!("enum {qualified}")));
        if are_ints && size == Some(4) {
            self.definitions += &format!("typedef enum {name} {{\n{lines}}} {name};\n");
            self.checks.push(format!("sizeof(enum {name}) == 4"));
            return Some(format!("enum {name}"));
        }
        let size = size.filter(|size| matches!(size, 1 | 2 | 4 | 8));
        if let Some(size) = size {
            self.definitions += &format!("typedef {} {name};\n", integer(size, values.iter().any(|one| one.value < 0)));
        }
        self.definitions += &if are_ints { format!("enum {{\n{lines}}};\n") } else { lines };
        size.map(|_| name)
    }
}
