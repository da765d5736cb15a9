//! Enters what a client declares of its library.

use super::Walk;
use crate::base::error::Parsed;
use crate::debug::definitions::{EntityId, EntityKind};
use crate::model::surface::{Export, ExportKind};

impl Walk<'_> {
    /// Each import with its declared types, which are then the ones that the unit of the call sees.
    pub fn with_imports(mut self, declared: &[(&str, EntityId)]) -> Self {
        for &(symbol, entity) in declared {
            let entered = self.enter_import(symbol, entity);
            self.or_warn(symbol, entered);
        }
        self
    }

    /// Those of these types of the runtime that the binary defines.
    pub fn with_runtime_types<'n>(mut self, names: impl Iterator<Item = &'n str>) -> Self {
        let Some(debug) = self.debug else { return self };
        for name in names {
            let Some(class) = debug.first_named(name) else { continue };
            let entered = self.key(Some(debug.outline(class).ty), "", 0);
            self.or_warn(name, entered);
        }
        self
    }

    fn enter_import(&mut self, symbol: &str, entity: EntityId) -> Parsed<()> {
        let import = match self.debug()?.read_entity(entity)?.kind {
            EntityKind::Function { prototype, takes_this } => {
                let keyed = self.prototype_keys(&prototype, symbol, 0)?;
                Export {
                    result: Some(keyed.result),
                    parameters: keyed.parameters,
                    this: takes_this,
                    ..Export::default()
                }
            }
            EntityKind::Variable { ty, .. } => {
                Export { kind: ExportKind::Data, type_name: Some(self.key(ty, symbol, 0)?), ..Export::default() }
            }
            EntityKind::Foreign(_) | EntityKind::Untyped => return Ok(()),
        };
        self.surface.symbols.insert(symbol.to_owned(), import);
        Ok(())
    }
}
