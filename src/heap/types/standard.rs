//! Recognises the classes of libstdc++ and libc++ whose pointers mean more than their types say.
//!
//! Members are found by name, since an allocator or a comparison with state moves them. The layouts of nodes are
//! part of each library's ABI.

use std::rc::Rc;

use super::containers::{ContainerShape, NodeShape, StringForm, TreeLinks};
use super::{HeapType, HeapTypeKind, TypeMention, TypeRef, TypeTable, WORD};
use crate::loader::Memory;
use crate::names;

pub enum StdShape {
    Container(ContainerShape),
    Unique {
        pointer_at: u64,
        to: TypeRef,
        is_array: bool,
    },
    /// The pointer to the control block follows that to the object, which in a `weak_ptr` may dangle.
    Shared {
        to: TypeRef,
        is_weak: bool,
    },
    Control(SharedControl),
    /// An `optional` or a `variant`: a number, and for each of its values what lies at the start.
    Choice {
        index_at: u64,
        index_size: u64,
        alternatives: Vec<Option<TypeRef>>,
    },
}

impl StdShape {
    /// Whether it stands for all its members.
    pub fn hides_members(&self) -> bool {
        !matches!(self, Self::Control(_))
    }
}

/// The block that counts the owners of a shared object.
#[derive(Clone, Copy)]
pub struct SharedControl {
    library: StdLibrary,
    /// `make_shared` has put the object into the same block.
    pub holds_object: bool,
    /// That object's offset and type, where debug information tells them.
    pub object: Option<(u64, TypeRef)>,
}

impl SharedControl {
    /// The count follows the vptr. libc++ keeps one less than the number of owners.
    pub fn has_owners(&self, memory: &Memory, block: u64) -> bool {
        match self.library {
            StdLibrary::Gnu => memory.number(block + WORD, 4).is_some_and(|count| count as i32 > 0),
            StdLibrary::Llvm => memory.word(block + WORD).is_some_and(|count| count as i64 >= 0),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum StdLibrary {
    Gnu,
    Llvm,
}

/// The library and the template that a class is an instance of.
fn standard_template(name: &str) -> Option<(StdLibrary, &str)> {
    let (library, own) = match names::scopes(name.strip_prefix("std::")?)[..] {
        [own] | ["__cxx11" | "__cxx1998", own] => (StdLibrary::Gnu, own),
        ["__1" | "__ndk1", own] => (StdLibrary::Llvm, own),
        _ => return None,
    };
    Some((library, names::without_arguments(own)))
}

fn string_form(name: &str) -> Option<StringForm> {
    match standard_template(name)? {
        (StdLibrary::Llvm, "basic_string") => Some(StringForm::Llvm),
        (StdLibrary::Gnu, "basic_string") if name.starts_with("std::__cxx11::") => Some(StringForm::Gnu),
        (StdLibrary::Gnu, "basic_string") => Some(StringForm::CopyOnWrite),
        _ => None,
    }
}

/// The libraries define their strings themselves, so clang only declares them.
pub fn size_of_string(name: &str) -> Option<u64> {
    let has_plain_allocator = name.contains("::allocator<");
    string_form(name).filter(|_| has_plain_allocator).map(|form| match form {
        StringForm::Gnu => 4 * WORD,
        StringForm::Llvm => 3 * WORD,
        StringForm::CopyOnWrite => WORD,
    })
}

impl TypeTable<'_> {
    #[inline]
    pub fn shape(&mut self, ty: TypeRef) -> Option<Rc<StdShape>> {
        if self[ty].shape.is_none() {
            // Set first, since finding it reads the members, which asks for it.
            self.get_mut(ty).shape = Some(None);
            let shape = self.nested(|table| table.find_shape(ty)).flatten();
            self.get_mut(ty).shape = Some(shape.map(Rc::new));
        }
        self[ty].shape.clone().flatten()
    }

    fn find_shape(&mut self, ty: TypeRef) -> Option<StdShape> {
        let name = self[ty].name.clone();
        let (library, template) = standard_template(&name).filter(|_| self[ty].is_class())?;
        Some(match template {
            "unique_ptr" => self.unique(ty)?,
            "shared_ptr" | "weak_ptr" => {
                let (_, pointer) = self.member(ty, &["_M_ptr", "__ptr_"])?;
                StdShape::Shared { to: self.pointee(pointer)?, is_weak: template == "weak_ptr" }
            }
            "_Sp_counted_ptr" | "_Sp_counted_deleter" | "__shared_ptr_pointer" => {
                StdShape::Control(SharedControl { library, holds_object: false, object: None })
            }
            "_Sp_counted_ptr_inplace" | "__shared_ptr_emplace" => {
                StdShape::Control(SharedControl { library, holds_object: true, object: self.shared_object(ty) })
            }
            "optional" => {
                let (index_at, _) = self.member(ty, &["_M_engaged", "__engaged_"])?;
                StdShape::Choice { index_at, index_size: 1, alternatives: vec![None, Some(self.argument(ty, 0)?)] }
            }
            "variant" => {
                let (index_at, index) = self.member(ty, &["_M_index", "__index"])?;
                let positions = 0..names::arguments(names::unqualified(&name)).len();
                let alternatives = positions.map(|position| self.argument(ty, position)).collect();
                StdShape::Choice { index_at, index_size: self[index].size?, alternatives }
            }
            _ => StdShape::Container(self.container(ty, library, template)?),
        })
    }

    /// A template's argument, where all those before it are types too.
    fn argument(&mut self, ty: TypeRef, position: usize) -> Option<TypeRef> {
        let (name, origin) = (self[ty].name.clone(), self[ty].origin()?);
        let (binary, debug) = (origin.binary, self.binaries.debug_info(origin.binary)?);
        let id = *debug.template_arguments(debug.outline(origin.found.definition?).ty).ok()?.get(position)?;
        let argument = self.of(TypeMention { binary, id });

        // Where g++ lists no arguments, only the classes among them are found, and their positions are lost.
        let written = *names::arguments(names::unqualified(&name)).get(position)?;
        let (own, written) = (&self[argument].name, written.trim_start_matches("const ").trim_end_matches(" const"));
        let is_right = !self[argument].is_class() || own.contains('{') || names::stem(written) == names::stem(own);
        is_right.then_some(argument)
    }

    /// One that can be an element: its size is known.
    fn sized_argument(&mut self, ty: TypeRef, position: usize) -> Option<TypeRef> {
        self.argument(ty, position).filter(|argument| self[*argument].stride() > 0)
    }

    fn unique(&mut self, ty: TypeRef) -> Option<StdShape> {
        // libstdc++ keeps the pointer in a tuple after any deleter, and libc++ before it.
        let (mut pointer_at, mut pointer) = self.member(ty, &["_M_t", "__ptr_"])?;
        for _ in 0..4 {
            let fields = self.fields(pointer);
            let takes_room =
                |field: &&super::TypedField| !self[field.ty].origin().is_some_and(|origin| origin.found.class.is_empty);
            let mut solid = fields.iter().filter(takes_room);
            let first = solid.clone().next();
            let Some(inner) = first.filter(|field| field.name.starts_with("__")).or(solid.next_back()) else { break };
            (pointer_at, pointer) = (pointer_at + inner.offset, inner.ty);
        }
        let is_array = names::arguments(names::unqualified(&self[ty].name)).first()?.ends_with("[]");
        Some(StdShape::Unique { pointer_at, to: self.pointee(pointer)?, is_array })
    }

    fn shared_object(&mut self, control: TypeRef) -> Option<(u64, TypeRef)> {
        let object = self.sized_argument(control, 0)?;
        let (storage_at, storage) = self.member(control, &["_M_storage", "__storage_"])?;
        // libc++ keeps an allocator with state at the start of the same storage.
        let lead = self[storage].size?.checked_sub(self[object].stride())?;
        Some((storage_at + lead - lead % self[object].align, object))
    }

    fn container(&mut self, ty: TypeRef, library: StdLibrary, template: &str) -> Option<ContainerShape> {
        let is_gnu = library == StdLibrary::Gnu;
        Some(match template {
            "basic_string" => self.string(ty)?,
            "vector" => self.vector(ty, library)?,
            "deque" => {
                let (map_at, _) = self.member(ty, &["_M_map", "__map_"])?;
                let (element, map) = (self.sized_argument(ty, 0)?, self.buffer("maps of std::deque".into(), None));
                match library {
                    StdLibrary::Gnu => ContainerShape::GnuDeque { map_at, element, map },
                    StdLibrary::Llvm => {
                        ContainerShape::LlvmDeque { map_at, start_at: self.member(ty, &["__start_"])?.0, element, map }
                    }
                }
            }
            "list" => {
                let (head_at, _) = self.member(ty, &["_M_node", "__end_"])?;
                let element = self.sized_argument(ty, 0)?;
                ContainerShape::List {
                    head_at,
                    next_at: if is_gnu { 0 } else { WORD },
                    node: self.node(element, 2 * WORD),
                }
            }
            "forward_list" => {
                let (first_at, _) = self.member(ty, &["_M_head", "__before_begin_"])?;
                let element = self.sized_argument(ty, 0)?;
                ContainerShape::Chain { first_at, node: self.node(element, WORD), buckets: None }
            }
            "map" | "multimap" | "set" | "multiset" => {
                let (anchor_at, _) = self.member(ty, &["_M_header", "__begin_node_"])?;
                let links = if is_gnu { TreeLinks::GNU } else { TreeLinks::LLVM };
                let element = self.keyed_element(ty, template)?;
                ContainerShape::Tree { anchor_at, links, node: self.node(element, links.size) }
            }
            "unordered_map" | "unordered_multimap" | "unordered_set" | "unordered_multiset" => {
                self.hash_table(ty, library, template)?
            }
            _ => return None,
        })
    }

    fn string(&mut self, ty: TypeRef) -> Option<ContainerShape> {
        let name = self[ty].name.clone();
        let (unit, short) = match *names::arguments(names::unqualified(&name)).first()? {
            "char" => (1, "string"),
            "char8_t" => (1, "u8string"),
            "char16_t" => (2, "u16string"),
            "char32_t" => (4, "u32string"),
            "wchar_t" => (4, "wstring"),
            _ => return None,
        };
        let data_at = self.member(ty, &["_M_p"]).map_or(0, |(offset, _)| offset);
        let characters = self.buffer(format!("characters of std::{short}"), None);
        Some(ContainerShape::String { form: string_form(&name)?, data_at, unit, characters })
    }

    fn vector(&mut self, ty: TypeRef, library: StdLibrary) -> Option<ContainerShape> {
        let (begin_at, pointer) = self.member(ty, &["_M_start", "__begin_"])?;
        if names::arguments(names::unqualified(&self[ty].name)).first() == Some(&"bool") {
            let bits = self.buffer("bits of std::vector<bool>".into(), None);
            return Some(match library {
                StdLibrary::Gnu => ContainerShape::GnuBits { begin_at, bits },
                StdLibrary::Llvm => ContainerShape::LlvmBits { begin_at, bits },
            });
        }
        let element = self.pointee(pointer).filter(|element| self[*element].stride() > 0)?;
        Some(ContainerShape::Vector { begin_at, element })
    }

    fn hash_table(&mut self, ty: TypeRef, library: StdLibrary, template: &str) -> Option<ContainerShape> {
        let (buckets_at, _) = self.member(ty, &["_M_buckets", "__bucket_list_"])?;
        let (first_at, _) = self.member(ty, &["_M_before_begin", "__p1_", "__first_node_"])?;
        let element = self.keyed_element(ty, template)?;
        // libc++ keeps each key's hash before the element, and libstdc++ after it if its traits say so.
        let node = match library {
            StdLibrary::Llvm => self.node(element, 2 * WORD),
            StdLibrary::Gnu => {
                let (_, table) = self.member(ty, &["_M_h"])?;
                let keeps_hash = self[table]
                    .name
                    .rsplit_once("_Hashtable_traits<")
                    .is_some_and(|(_, flags)| flags.starts_with("true"));
                NodeShape { tail: if keeps_hash { WORD } else { 0 }, ..self.node(element, WORD) }
            }
        };
        let buckets = self.buffer("buckets of unordered containers".into(), None);
        Some(ContainerShape::Chain { first_at, node, buckets: Some((buckets_at, buckets)) })
    }

    /// The key of a set, or the key and the value of a map as `std::pair` lays them out.
    fn keyed_element(&mut self, ty: TypeRef, template: &str) -> Option<TypeRef> {
        let key = self.sized_argument(ty, 0)?;
        if template.ends_with("set") {
            return Some(key);
        }
        let value = self.sized_argument(ty, 1)?;
        let (value_at, align) =
            (self[key].stride().next_multiple_of(self[value].align), self[key].align.max(self[value].align));
        let name = format!("std::pair<const {}, {}>", self[key].name, self[value].name);
        let size = (value_at + self[value].stride()).next_multiple_of(align);
        Some(
            self.add(HeapType {
                align,
                ..HeapType::new(name, Some(size), HeapTypeKind::Entry { key, value, value_at })
            }),
        )
    }

    fn node(&self, element: TypeRef, links_size: u64) -> NodeShape {
        NodeShape { element, lead: links_size.next_multiple_of(self[element].align), tail: 0 }
    }
}
