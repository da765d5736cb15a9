//! Looks up the classes that will be asked for, on the cores that are idle while the symbols load.
//!
//! It gives no result. The reader keeps the units that it had to inflate, and the real lookups find them there.

use std::sync::{Arc, Mutex};

use rayon::Scope;
use rustc_hash::FxHashSet;

use crate::base::diagnostics::lock;
use crate::base::error::Damage;
use crate::base::limits;
use crate::debug::definitions::{ClassId, DebugInfo, TypeId};
use crate::names;

pub struct ReadAhead {
    debug: Arc<dyn DebugInfo>,
    seen: Mutex<FxHashSet<ClassId>>,
}

impl ReadAhead {
    pub fn start(debug: &Arc<dyn DebugInfo>, names: &[String], scope: &Scope) {
        if debug.size() <= limits::LARGE_DEBUG_BYTES {
            return;
        }
        let ahead = Arc::new(Self { debug: debug.clone(), seen: Mutex::default() });
        for name in names {
            let only_namesake = || <[_; 1]>::try_from(debug.with_stem(names::stem(name))).ok().map(|[class]| class);
            if let Some(class) = debug.first_named(name).or_else(only_namesake) {
                ahead.read(class, scope);
            }
        }
    }

    /// A class, and in turn those of its bases and members. Damage is left for the real lookup to report.
    fn read(self: &Arc<Self>, class: ClassId, scope: &Scope) {
        if !lock(&self.seen).insert(class) {
            return;
        }
        let follow = |ty: TypeId| {
            let ahead = self.clone();
            scope.spawn(move |scope| {
                if let Ok(Some(class)) = ahead.debug.definition_of(ty) {
                    ahead.read(class, scope);
                }
            });
            Ok::<_, Damage>(((), None))
        };
        let _ = self.debug.clone().read_class(class).and_then(|stated| stated.resolve(follow));
    }
}
