//! One pass over a unit: notes its scopes, and fingerprints its class definitions so that a
//! repeated one is recognised without being decoded.

use bytes::Bytes;
use gimli::{DwTag, Encoding};

use super::name_ref::NameRef;
use super::plan::{CUT_SHORT, DieRole, Plan, Plans, Values, mix};
use super::stride::WalkPosition;
use crate::base::error::Parsed;
use crate::debug::definitions::TypedefScope;
use crate::debug::dwarf::file::FileKey;
use crate::debug::dwarf::unit::{Offset, TypeScope, Unit, UnitBody, UnitHeader, UnitNotes};

/// A class definition as the scan sees it.
pub struct ScannedClass {
    pub offset: Offset,
    pub name: NameRef,
    /// That of the class or namespace around it, where that is sure to be a part of its full name.
    pub scope_name: NameRef,
    /// `None` where it cannot tell this class from another.
    pub fingerprint: Option<u64>,
    /// It has a base or a virtual function.
    pub may_be_dynamic: bool,
    /// It is in a function or an anonymous namespace.
    pub is_internal: bool,
}

/// Which definitions are repeats, only the index can tell. So `body.classes` and `notes.definitions` are still empty.
#[derive(Default)]
pub struct Scanned {
    pub body: UnitBody,
    pub notes: UnitNotes,
    pub found: Vec<ScannedClass>,
}

/// A namespace, class or function that the pass has met.
struct Record {
    scope: TypeScope,
    role: DieRole,
    name: NameRef,
    depth: usize,
    /// A hash of its size, bases, members and virtual functions.
    body: u64,
    holds_types: bool,
    may_be_dynamic: bool,
    /// Its full name is not in its own attributes.
    is_obscure: bool,
}

/// A typedef that gives an unnamed class or enum its name: `typedef struct { .. } Point;`.
struct NamingTypedef {
    ty: Offset,
    typedef: Offset,
    name: NameRef,
    /// The record that the type must lie in, or else the typedef only mentions it.
    within: Option<u32>,
}

/// What a scope's place among the others tells.
#[derive(Clone, Copy)]
struct Nesting {
    /// A hash of its qualified name, if that is plain.
    name_key: Option<u64>,
    is_internal: bool,
}

/// Units that agree in these can share their plans.
#[derive(PartialEq, Eq)]
struct PlansKey {
    file: FileKey,
    abbrev_offset: usize,
    encoding: Encoding,
}

/// Scans units one after another, keeping the plans while they share a table.
#[derive(Default)]
pub struct Scanner {
    last: Option<(PlansKey, Plans)>,
    records: Vec<Record>,
}

impl Scanner {
    fn plans<'a>(last: &'a mut Option<(PlansKey, Plans)>, unit: &Unit) -> Parsed<&'a mut Plans> {
        let (file, UnitHeader { abbrev_offset, encoding, .. }) = (unit.file(), unit.header);
        let key = PlansKey { file: file.key, abbrev_offset, encoding };
        let plans = match last.take() {
            Some((known, plans)) if known == key => plans,
            _ => Plans::new(file.parse_abbreviations(abbrev_offset)?, encoding, file.endian()),
        };
        Ok(&mut last.insert((key, plans)).1)
    }

    pub fn read_root(&mut self, unit: &mut Unit, bytes: &[u8]) -> Parsed<()> {
        let plans = Self::plans(&mut self.last, unit)?;
        unit.read_root(bytes, &plans.abbreviations)
    }

    pub fn scan(&mut self, unit: &Unit, bytes: Bytes) -> Parsed<Scanned> {
        if unit.facts.is_foreign && !unit.is_rust() {
            return Ok(Scanned { body: UnitBody { bytes, ..UnitBody::default() }, ..Scanned::default() });
        }
        self.records.clear();
        let mut pass = Pass {
            unit,
            bytes: &bytes,
            string_offsets: unit.file().bytes("str_offsets")?,
            plans: Self::plans(&mut self.last, unit)?,
            records: &mut self.records,
            open: None,
            aliases: Vec::new(),
            notes: UnitNotes::default(),
        };
        pass.walk()?;
        pass.drop_mere_mentions();
        pass.aliases.sort_by_key(|alias| alias.ty);
        pass.aliases.dedup_by_key(|alias| alias.ty);
        let found = pass.definitions();
        let notes = UnitNotes { has_classes: !found.is_empty(), ..pass.notes };
        let aliases = pass.aliases.into_iter().map(|alias| (alias.ty, alias.typedef)).collect();
        let scopes = self.records.iter().map(|record| record.scope).collect();
        Ok(Scanned { body: UnitBody { bytes, scopes, aliases, classes: Vec::new() }, notes, found })
    }

    /// The entries of a scanned unit whose tag is wanted.
    pub fn search(&mut self, unit: &Unit, bytes: &[u8], tags: &[DwTag]) -> Parsed<Vec<Offset>> {
        let plans = Self::plans(&mut self.last, unit)?;
        let (mut at, mut found) = (unit.header.root as usize, Vec::new());
        while at < bytes.len() {
            let offset = at as Offset;
            if let Some(plan) = plans.next(bytes, &mut at)? {
                plans.run(&plan, bytes, &mut at).ok_or(CUT_SHORT)?;
                if tags.contains(&plan.tag) {
                    found.push(offset);
                }
            }
        }
        Ok(found)
    }
}

struct Pass<'a> {
    unit: &'a Unit,
    bytes: &'a [u8],
    string_offsets: &'a [u8],
    plans: &'a mut Plans,
    records: &'a mut Vec<Record>,
    /// The innermost record that has not ended.
    open: Option<u32>,
    aliases: Vec<NamingTypedef>,
    notes: UnitNotes,
}

impl Pass<'_> {
    fn walk(&mut self) -> Parsed<()> {
        let (bytes, mut place) = (self.bytes, WalkPosition::at_root(self.unit.header.root));
        // The depth of the open record's children, or of the root's.
        let mut open_depth = 1;
        loop {
            place.run(&self.plans.strides, bytes, open_depth);
            for (start, depth) in place.entered_functions() {
                self.open_function(start, depth);
                open_depth = depth;
            }
            if place.at >= bytes.len() {
                return if place.at > bytes.len() || self.open.is_some() { Err(CUT_SHORT.into()) } else { Ok(()) };
            }

            let offset = place.at as Offset;
            let Some(plan) = self.plans.next(bytes, &mut place.at)? else {
                if place.depth == open_depth {
                    open_depth = self.close(place.at as Offset);
                }
                place.depth = place.depth.saturating_sub(1);
                if place.depth == 0 {
                    // Zeros may pad a unit, but entries after its root has ended are damage.
                    let is_padding = bytes[place.at..].iter().all(|byte| *byte == 0);
                    return if is_padding { Ok(()) } else { Err("entries follow the end of their unit".into()) };
                }
                continue;
            };
            let values = self.plans.run(&plan, bytes, &mut place.at).ok_or(CUT_SHORT)?;
            place.depth += usize::from(plan.has_children);
            if !matches!(plan.role, DieRole::Other | DieRole::OtherType)
                && self.note(offset, &plan, values, place.depth)
            {
                open_depth = place.depth;
            }
        }
    }

    fn open_function(&mut self, start: Offset, depth: usize) {
        self.records.push(Record {
            scope: TypeScope { start, end: start, parent: self.open },
            role: DieRole::Function,
            name: NameRef::None,
            depth,
            body: 0,
            holds_types: false,
            may_be_dynamic: false,
            is_obscure: false,
        });
        self.open = Some(self.records.len() as u32 - 1);
    }

    /// Ends the open record, and gives the depth of the one around it.
    fn close(&mut self, end: Offset) -> usize {
        if let Some(index) = self.open.map(|index| index as usize) {
            let is_last = index + 1 == self.records.len();
            let record = &mut self.records[index];
            record.scope.end = end;
            self.open = record.scope.parent;
            if is_last && !record.holds_types {
                self.records.pop();
            }
        }
        self.open.map_or(1, |index| self.records[index as usize].depth)
    }

    /// Notes an entry, and says whether it opens a record.
    #[inline(always)]
    fn note(&mut self, offset: Offset, plan: &Plan, values: Values, depth: usize) -> bool {
        let name = self.name(plan, values);
        match plan.role {
            DieRole::Function | DieRole::VirtualFunction => {
                if plan.role == DieRole::VirtualFunction {
                    self.note_part(name, plan, values);
                }
                if plan.has_children {
                    self.open_function(offset, depth);
                }
                return plan.has_children;
            }
            DieRole::Member | DieRole::Inheritance => {
                self.note_part(name, plan, values);
                return false;
            }
            DieRole::TemplateParameter => {
                self.note_template();
                return false;
            }
            _ => {
                if let Some(record) = self.open_record() {
                    record.holds_types = true;
                }
                if plan.role == DieRole::Typedef {
                    self.note_typedef(offset, name, plan, values);
                }
                if matches!(plan.role, DieRole::Typedef | DieRole::Enum) {
                    return false;
                }
            }
        }
        if plan.has_children || plan.role == DieRole::Class {
            self.add_record(offset, name, plan, values, depth);
        }
        plan.has_children
    }

    /// Counts a member, base or virtual function toward the fingerprint of its class.
    #[inline(always)]
    fn note_part(&mut self, name: NameRef, plan: &Plan, values: Values) {
        let part = mix(mix(name.key(self.bytes), values.shape), self.type_key(plan, values));
        if let Some(record) = self.open_record() {
            record.body = mix(record.body, part);
            record.may_be_dynamic |= plan.role != DieRole::Member;
        }
    }

    #[inline(always)]
    fn add_record(&mut self, offset: Offset, name: NameRef, plan: &Plan, values: Values, depth: usize) {
        let declaration = if name == NameRef::None { self.target(plan, values) } else { None };
        self.records.push(Record {
            scope: TypeScope { start: offset, end: offset, parent: self.open },
            role: plan.role,
            name: declaration.map_or(name, |(plan, values)| self.name(&plan, values)),
            depth,
            body: values.shape,
            holds_types: true,
            may_be_dynamic: false,
            is_obscure: plan.target_form.is_some(),
        });
        if plan.has_children {
            self.open = Some(self.records.len() as u32 - 1);
        }
    }

    fn open_record(&mut self) -> Option<&mut Record> {
        self.records.get_mut(self.open? as usize)
    }

    /// clang's `-gsimple-template-names` leaves the arguments out of a template's name. And clang names a lambda by
    /// its place in the source, which all instances of the template around it share.
    fn note_template(&mut self) {
        let (unit, bytes) = (self.unit, self.bytes);
        let tells_instance = |name: &[u8]| name.contains(&b'<') && memchr::memmem::find(name, b"(lambda at ").is_none();
        let is_gcc = unit.facts.compiler.is_some_and(|compiler| !compiler.is_clang());
        if let Some(record) = self.open_record().filter(|record| !is_gcc && record.role != DieRole::Function) {
            record.is_obscure |= !record.name.read(unit, bytes).is_ok_and(tells_instance);
        }
    }

    fn note_typedef(&mut self, offset: Offset, name: NameRef, plan: &Plan, values: Values) {
        let mut at = values.target as usize;
        let target = plan.has_local_target().then(|| self.plans.next(self.bytes, &mut at).ok().flatten());
        if !target.flatten().is_some_and(|ty| is_no_class(ty.tag)) {
            let scope = if self.open.is_none() { TypedefScope::Global } else { TypedefScope::Any };
            self.notes.typedefs.add(name.key(self.bytes), scope);
        }
        match target {
            None => self.notes.far_typedefs.extend(plan.target_form.map(|_| offset)),
            Some(Some(ty)) if ty.name_form.is_none() => match ty.role {
                DieRole::ClassDeclaration if ty.target_form.is_some() => self.notes.far_typedefs.push(offset),
                DieRole::Class | DieRole::ClassDeclaration | DieRole::Enum => {
                    // A namespace can be opened twice, and a definition can stand apart from its declaration.
                    let is_closed = |open: &u32| self.records[*open as usize].role != DieRole::Namespace;
                    let within = self.open.filter(is_closed).filter(|_| ty.target_form.is_none());
                    self.aliases.push(NamingTypedef { ty: values.target as Offset, typedef: offset, name, within })
                }
                _ => {}
            },
            Some(_) => {}
        }
    }

    /// `typedef T type;` in `std::remove_reference<T>` gives no name to the lambda that `T` is.
    fn drop_mere_mentions(&mut self) {
        let holds = |record: &Record, ty| (record.scope.start..record.scope.end).contains(&ty);
        let records = &*self.records;
        self.aliases.retain(|alias| alias.within.is_none_or(|scope| holds(&records[scope as usize], alias.ty)));
    }

    fn target(&mut self, plan: &Plan, values: Values) -> Option<(Plan, Values)> {
        let mut at = plan.has_local_target().then_some(values.target as usize)?;
        let target = self.plans.next(self.bytes, &mut at).ok()??;
        Some((target, self.plans.run(&target, self.bytes, &mut at)?))
    }

    /// A hash of the name and size of a member's type, a few pointers or typedefs deep.
    fn type_key(&mut self, plan: &Plan, values: Values) -> u64 {
        let (mut plan, mut values, mut key) = (*plan, values, 0);
        for _ in 0..4 {
            if !plan.has_local_target() {
                return mix(key, values.target);
            }
            let Some(target) = self.target(&plan, values) else { break };
            (plan, values) = target;
            let name = self.name(&plan, values);
            // One unit may define a class that another only declares.
            let size = if matches!(plan.role, DieRole::Class | DieRole::ClassDeclaration) { 0 } else { values.shape };
            key = mix(key, mix(name.key(self.bytes), size));
        }
        key
    }

    #[inline(always)]
    fn name(&self, plan: &Plan, values: Values) -> NameRef {
        use gimli::*;
        match plan.name_form {
            None | Some(DW_FORM_indirect) => NameRef::None,
            Some(DW_FORM_strp) => NameRef::Strings(values.name as usize),
            Some(DW_FORM_string) => NameRef::Inline(values.name as Offset),
            Some(DW_FORM_line_strp) => NameRef::LineStrings(values.name as usize),
            Some(DW_FORM_strp_sup | DW_FORM_GNU_strp_alt) => NameRef::Supplement(values.name as usize),
            Some(_) => {
                NameRef::Strings(self.unit.string_offset(self.string_offsets, values.name).unwrap_or(u64::MAX) as usize)
            }
        }
    }

    fn definitions(&self) -> Vec<ScannedClass> {
        let top_level =
            Nesting { name_key: Some(mix(self.unit.file().key.0, self.unit.is_rust().into())), is_internal: false };
        let mut nestings: Vec<Nesting> = Vec::with_capacity(self.records.len());
        let mut found = Vec::new();
        for record in self.records.iter() {
            let TypeScope { start: offset, parent, .. } = record.scope;
            let name = if record.name == NameRef::None { self.typedef_name(offset) } else { record.name };
            let nesting = self.nesting(record, name, parent.map_or(top_level, |parent| nestings[parent as usize]));
            nestings.push(nesting);

            if record.role == DieRole::Class {
                let by_signature = self.unit.header.signature.map(|(signature, _)| mix(signature, offset.into()));
                let fingerprint = by_signature.or(nesting.name_key.map(|key| mix(key, record.body)));
                let (may_be_dynamic, is_internal) = (record.may_be_dynamic, nesting.is_internal);
                let scope_name = self.scope_name(record);
                found.push(ScannedClass { offset, name, scope_name, fingerprint, may_be_dynamic, is_internal });
            }
        }
        found
    }

    fn scope_name(&self, class: &Record) -> NameRef {
        let is_plain = |record: &Record| !record.is_obscure && record.role != DieRole::Function;
        match class.scope.parent.map(|parent| &self.records[parent as usize]) {
            Some(scope) if is_plain(scope) && is_plain(class) && class.name != NameRef::None => scope.name,
            _ => NameRef::None,
        }
    }

    fn typedef_name(&self, ty: Offset) -> NameRef {
        self.aliases.binary_search_by_key(&ty, |alias| alias.ty).map_or(NameRef::None, |at| self.aliases[at].name)
    }

    fn nesting(&self, record: &Record, name: NameRef, outer: Nesting) -> Nesting {
        let is_function = record.role == DieRole::Function;
        let is_anonymous_namespace = record.role == DieRole::Namespace && name == NameRef::None;
        let outer_key = outer.name_key.filter(|_| !record.is_obscure && !is_function);
        Nesting {
            name_key: outer_key.map(|outer| mix(outer, name.key(self.bytes))),
            is_internal: outer.is_internal || is_function || is_anonymous_namespace,
        }
    }
}

/// The commonest targets of a typedef that neither are a class nor lead to one.
fn is_no_class(tag: DwTag) -> bool {
    use gimli::*;
    matches!(tag, DW_TAG_base_type | DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_enumeration_type)
}
