//! The rules of C++ that decide whether a hierarchy compiles.

use std::collections::BTreeSet;

use super::model::{Body, ClassId, Hierarchy, Method, Signature};

/// One subobject of a complete object.
#[derive(Clone, Debug, PartialEq)]
pub struct Subobject {
    /// From the complete class or a virtual base, through non-virtual bases only.
    pub path: Vec<ClassId>,
}

impl Subobject {
    pub fn class(&self) -> ClassId {
        *self.path.last().unwrap()
    }
}

impl Hierarchy {
    pub fn id_of(&self, name: &str) -> Option<ClassId> {
        self.classes.iter().position(|class| class.name == name)
    }

    /// The class itself and then each base subobject, depth first, a virtual base once.
    pub fn subobjects(&self, class: ClassId) -> Vec<Subobject> {
        let mut found = Vec::new();
        self.visit(Subobject { path: vec![class] }, &mut found);
        found
    }

    fn visit(&self, subobject: Subobject, found: &mut Vec<Subobject>) {
        if found.contains(&subobject) {
            return;
        }
        found.push(subobject.clone());
        for base in &self.classes[subobject.class()].bases {
            let mut path = if base.is_virtual { Vec::new() } else { subobject.path.clone() };
            path.push(base.class);
            self.visit(Subobject { path }, found);
        }
    }

    fn has_virtual_base(&self, class: ClassId, wanted: ClassId) -> bool {
        self.classes[class]
            .bases
            .iter()
            .any(|base| base.is_virtual && base.class == wanted || self.has_virtual_base(base.class, wanted))
    }

    fn contains(&self, outer: &Subobject, inner: &Subobject) -> bool {
        inner.path.starts_with(&outer.path) || self.has_virtual_base(outer.class(), inner.path[0])
    }

    /// Whether objects of the class have a vptr.
    pub fn is_dynamic(&self, class: ClassId) -> bool {
        let class = &self.classes[class];
        !class.methods.is_empty()
            || class.destructor.is_some_and(|destructor| destructor.is_virtual)
            || class.bases.iter().any(|base| base.is_virtual || self.is_dynamic(base.class))
    }

    fn declared(&self, class: ClassId, signature: Signature) -> Option<&Method> {
        self.classes[class].methods.iter().find(|method| method.signature == signature)
    }

    /// The signatures of the class's virtual functions, inherited ones too.
    pub fn signatures(&self, class: ClassId) -> BTreeSet<Signature> {
        let subobjects = self.subobjects(class);
        let methods = subobjects.iter().flat_map(|part| &self.classes[part.class()].methods);
        methods.map(|method| method.signature).collect()
    }

    /// For each subobject that declares the function, the classes of its final overriders.
    fn final_overriders(&self, class: ClassId, signature: Signature) -> Vec<Vec<ClassId>> {
        let mut declaring = self.subobjects(class);
        declaring.retain(|part| self.declared(part.class(), signature).is_some());
        let is_final = |part: &&Subobject| !declaring.iter().any(|other| other != *part && self.contains(other, part));
        let finals: Vec<_> = declaring.iter().filter(is_final).collect();
        let overriders_of = |part| {
            let outer = finals.iter().filter(|outer| self.contains(outer, part));
            outer.map(|outer| outer.class()).collect()
        };
        declaring.iter().map(overriders_of).collect()
    }

    pub fn lacks_unique_overrider(&self, class: ClassId, signature: Signature) -> bool {
        self.final_overriders(class, signature).iter().any(|overriders| overriders.len() > 1)
    }

    pub fn is_abstract(&self, class: ClassId) -> bool {
        self.signatures(class).into_iter().any(|signature| {
            let mut overriders = self.final_overriders(class, signature).into_iter().flatten();
            overriders.any(|owner| self.declared(owner, signature).unwrap().body == Body::Pure)
        })
    }

    /// A covariant result must convert unambiguously to each result that it overrides.
    pub fn can_override_covariantly(&self, class: ClassId, signature: Signature) -> bool {
        let mut seen = BTreeSet::new();
        let classes = self.subobjects(class).into_iter().map(|part| part.class());
        classes.filter(|&base| self.declared(base, signature).is_some()).all(|base| seen.insert(base))
    }
}
