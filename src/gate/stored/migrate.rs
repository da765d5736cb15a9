//! Brings an older snapshot into today's model, where what it lacks is unknown. Nothing else knows an old format.

use crate::model::machine::Architecture;
use crate::model::surface::{Surface, SurfaceFact, Type};

pub fn migrated(mut surface: Surface) -> Surface {
    if surface.schema_version < 2 {
        from_format_1(&mut surface);
    }
    if surface.schema_version < 3 {
        from_format_2(&mut surface);
    }
    surface
}

fn from_format_1(surface: &mut Surface) {
    use SurfaceFact::*;
    surface.unknown.extend([VersionList, VariableStorage, PodDialect, StandardContents, UnseenClasses]);
    surface.build.hides_conventions = true;

    let has_x87 = matches!(surface.machine.architecture, Architecture::X86_64 | Architecture::I386);
    for (name, ty) in &mut surface.types {
        complete_from_name(ty, name, has_x87);
    }
}

/// Its headers were only searched for words, which misses a name that a macro pastes together.
fn from_format_2(surface: &mut Surface) {
    if let Some(headers) = &mut surface.headers {
        surface.unknown.insert(SurfaceFact::Declarations);
        // These were the types that no unit of the library uses, and so cannot cross its interface.
        headers.undescribed.clear();
    }
}

/// Format 1 has these facts only in the type's name.
fn complete_from_name(ty: &mut Type, name: &str, has_x87: bool) {
    match ty {
        Type::Float { size, extended, complex } => {
            *complex = name.starts_with("complex") || name.starts_with("__complex");
            let part = if *complex { *size / 2 } else { *size };
            *extended = has_x87 && part > 8 && !name.contains("128");
        }
        Type::Array { of, rows, .. } => {
            let dimensions = |name: &str| name.matches("][").count() + usize::from(name.ends_with(']'));
            let own = dimensions(name).saturating_sub(dimensions(of));
            *rows = name
                .split('[')
                .skip(2)
                .take(own.saturating_sub(1))
                .filter_map(|bound| bound.strip_suffix(']')?.parse().ok())
                .collect();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(mut ty: Type, name: &str) -> Type {
        complete_from_name(&mut ty, name, true);
        ty
    }

    #[test]
    fn floats_get_their_kind() {
        let float = |size, extended, complex| Type::Float { size, extended, complex };
        assert_eq!(completed(float(16, false, false), "long double"), float(16, true, false));
        assert_eq!(completed(float(16, false, false), "complex double"), float(16, false, true));
        assert_eq!(completed(float(16, false, false), "__float128"), float(16, false, false));
    }

    #[test]
    fn arrays_get_their_own_rows() {
        let array = |of: &str, rows: &[u64]| Type::Array { of: of.to_owned(), count: None, rows: rows.to_vec() };
        assert_eq!(completed(array("int", &[]), "int[2][3][4]"), array("int", &[3, 4]));
        assert_eq!(completed(array("int[4]", &[]), "int[2][4]"), array("int[4]", &[]));
    }
}
