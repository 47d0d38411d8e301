//! Start-up: turns the constant tables into classes, functions and modules.

use tracewright::object::{Class as VersionedClass, Namespace};
use tracewright::parts::text::Characters;
use tracewright::{
    Args, Array, Buffer, Frozen, Gc, Value, Vector, intern, new, tidy_frames_with, traced, track_callers,
};

use crate::containers::dict::Dict;
use crate::containers::notes::Notes;
use crate::interpreter::hidden::tidy_frame;
use crate::numbers::decimal::DEFAULT_DIGIT_LIMIT;
use crate::objects::builtin::{Builtin, role_of};
use crate::objects::decorators::{new_class_method, new_static_method};
use crate::objects::descriptor::GetSet;
use crate::objects::exception::exception_class;
use crate::objects::exception_types::{EXCEPTIONS, Exc};
use crate::objects::layout::{Class, derive_from, plain};
use crate::objects::weak::WeakRegistry;
use crate::protocol::calls::{call_with, call0};
use crate::protocol::iteration::next;
use crate::runtime::catalogue::{definition_of, listed};
use crate::runtime::declare::{Member, MemberKind, Role, TypeDef};
use crate::runtime::docstrings::LazyDoc;
use crate::runtime::errors::{PyResult, bare_error};
use crate::runtime::import::register_module;
use crate::runtime::lazy::{BUILTINS_HOOK, GENERIC, UNION_OPERATORS};
use crate::runtime::signature::{Bound, Keywords};
use crate::runtime::special::{SPECIAL_NAMES, Special, special_name, special_of};
use crate::runtime::state::{Setup, Vm, builtin_class, install, vm};
use crate::runtime::values::{empty_tuple, text_of};
use crate::runtime::{family, resources};
use crate::text::bytes::bytes_of;
use crate::threads::Threads;
use crate::threads::strand::Strand;
use crate::tracing::Tracing;
use crate::{error, method, static_method};

const DERIVED_NEW: Member = static_method!("__new__(cls, /, *args, **kwargs)", new_from_constructor);
const NEXT: Member = method!("__next__()", traced next_or_stop(iterator));
const ITER: Member = method!("__iter__()", traced itself(iterator));

/// Makes this thread's VM.
pub fn start_vm(setup: Setup) -> PyResult<()> {
    let threads = Threads::new();
    let strand = Strand::start(threads.enrol());
    let characters = Characters::default();
    let vm = new!(Vm {
        setup: setup,
        threads,
        strand,
        tracing: Tracing::new(),
        classes: Array::new(usize::from(u8::MAX) + 1),
        exceptions: Array::new(EXCEPTIONS.len()),
        special_names: Frozen::from_fn(SPECIAL_NAMES.len(), |index| intern(SPECIAL_NAMES[index])),
        characters: characters,
        single_bytes: Frozen::from_fn(256, |byte| bytes_of(characters.get(byte as u8))),
        spare_text: Default::default(),
        empty_tuple: Frozen::from_slice(&[]),
        empty_str: intern(""),
        no_items: Buffer::with_capacity(0),
        consumer_sites: Array::new(usize::from(u8::MAX) + 1),
        keyword_names: Array::new(509),
        tuple_hashes: Notes::new(),
        builtins: Namespace::new(None),
        sys: Namespace::new(None),
        modules: Dict::new(),
        abc_token: 0,
        handled: Value::EMPTY,
        frame: None,
        context: strand.first_context(),
        digit_limit: DEFAULT_DIGIT_LIMIT,
        module_states: Vector::new(),
        holdings: resources::Holdings::new(),
        weak_references: WeakRegistry::new(),
        is_finalising: false,
        origin_depth: 0,
        deliver_signal: Default::default(),
    });
    install(vm);
    track_callers();
    tidy_frames_with(tidy_frame);

    let meta = VersionedClass::new();
    for (family, _) in listed(|catalogue| catalogue.types) {
        ensure_class(*family, meta);
    }
    vm.classes.set(usize::from(family::BIG_INT), Some(builtin_class(family::INT)));
    for (family, definition) in listed(|catalogue| catalogue.types) {
        fill_class(builtin_class(*family), definition)?;
    }
    for generic in [family::LIST, family::TUPLE, family::DICT, family::SET, family::FROZEN_SET]
        .into_iter()
        .chain([family::ENUMERATE, family::MAPPING_PROXY, family::CLASS_METHOD, family::STATIC_METHOD])
    {
        define(builtin_class(generic), &GENERIC)?;
    }
    UNION_OPERATORS.iter().try_for_each(|member| define(builtin_class(family::CLASS), member))?;
    for (kind, base, definition) in EXCEPTIONS {
        let base = if kind == base { builtin_class(family::INSTANCE) } else { exception_class(*base) };
        let class = make_class(definition, family::EXCEPTION, Some(base), VersionedClass::new(), meta);
        vm.exceptions.set(*kind as usize, Some(class));
        fill_class(class, definition)?;
    }
    for alias in ["IOError", "EnvironmentError"] {
        vm.builtins.set(intern(alias), Value::object(exception_class(Exc::OSError)));
    }
    for members in listed(|catalogue| catalogue.builtins).chain([&BUILTINS_HOOK]) {
        fill_namespace(vm.builtins, members)?;
    }
    register_module("builtins", vm.builtins).map(drop)
}

fn ensure_class(family: u8, meta: Gc<VersionedClass>) -> Gc<Class> {
    if let Some(class) = vm().classes.get(usize::from(family)) {
        return class;
    }
    let definition = definition_of(family).expect("a base is in a catalogue");
    let base = (family != family::INSTANCE).then(|| ensure_class(definition.base, meta));
    let versioned = if family == family::CLASS { meta } else { VersionedClass::new() };
    let class = make_class(definition, family, base, versioned, meta);
    vm().classes.set(usize::from(family), Some(class));
    class
}

/// The class of one of a catalogue's `types_on_demand`. The first call makes it, and its bases.
pub fn class_on_demand(family: u8) -> PyResult<Gc<Class>> {
    if let Some(class) = vm().classes.get(usize::from(family)) {
        return Ok(class);
    }
    let definition = definition_of(family).expect("the family is in a catalogue");
    let layout =
        if definition.is_stateless { family::INSTANCE } else { definition.wrapped.unwrap_or(family) };
    let (base, meta) = (class_on_demand(definition.base)?, builtin_class(family::CLASS).versioned);
    let class = make_class(definition, layout, Some(base), VersionedClass::new(), meta);
    vm().classes.set(usize::from(family), Some(class));
    fill_class(class, definition).and(Ok(class))
}

/// A new class with no family of its own. Its instances are `Derived`, and wrap values of its base.
pub fn derived_class(definition: &'static TypeDef) -> PyResult<Gc<Class>> {
    let (base, meta) = (class_on_demand(definition.base)?, builtin_class(family::CLASS).versioned);
    let class = make_class(definition, base.layout, Some(base), VersionedClass::new(), meta);
    fill_class(class, definition).and(Ok(class))
}

fn make_class(
    definition: &'static TypeDef,
    layout: u8,
    base: Option<Gc<Class>>,
    versioned: Gc<VersionedClass>,
    meta: Gc<VersionedClass>,
) -> Gc<Class> {
    let name = intern(definition.name);
    let constructor = definition.members.iter().find(|member| member.kind == MemberKind::Constructor);
    let class = new!(Class {
        versioned: versioned,
        meta: meta,
        name: name,
        // Pickles share strings by identity, and CPython writes `datetime.datetime` with two.
        qualified_name: tracewright::Str::new(name.as_bytes()),
        bases: base.map_or(empty_tuple(), |base| Frozen::from_slice(&[Value::object(base)])),
        mro: empty_tuple(),
        layout: layout,
        slot_names: empty_tuple(),
        has_dict: definition.has_dict
            || matches!(
                layout,
                family::EXCEPTION
                    | family::FUNCTION
                    | family::MODULE
                    | family::CLASS
                    | family::CLASS_METHOD
                    | family::STATIC_METHOD
            ),
        is_builtin: true,
        is_abstract: false,
        is_subclassable: definition.is_subclassable,
        constructor: constructor.map(|member| Builtin::new(member, None)),
        advance: definition.members.iter().find_map(|member| member.advance),
        held_item: definition.held_item,
    });
    versioned.set_owner(Value::object(class));
    let inherited = base.map_or(empty_tuple(), |base| base.mro.get());
    let mro = Frozen::from_fn(inherited.len() + 1, |at| match at {
        0 => Value::object(class),
        _ => inherited.get(at - 1),
    });
    class.mro.set(mro);
    versioned
        .set_order(mro.iter().filter_map(|class| class.downcast::<Class>()).map(|class| class.versioned));
    class
}

fn define(class: Gc<Class>, member: &'static Member) -> PyResult<()> {
    class.versioned.set(intern(member.signature.name()), realise(member, Some(class))?);
    Ok(())
}

fn fill_class(class: Gc<Class>, definition: &'static TypeDef) -> PyResult<()> {
    let define = |member| define(class, member);
    let written_out = || definition.members.iter().filter(|member| member.kind != MemberKind::Next);
    let declares = |name: &str| written_out().any(|member| member.signature.name() == name);
    for member in definition.members {
        match member.kind {
            MemberKind::Constructor if declares("__new__") => {}
            MemberKind::Constructor => define(&DERIVED_NEW)?,
            MemberKind::Next if declares("__next__") => define(&ITER)?,
            MemberKind::Next if declares("__iter__") => define(&NEXT)?,
            MemberKind::Next => define(&NEXT).and(define(&ITER))?,
            _ => define(member)?,
        }
    }
    let doc = Value::object(new!(LazyDoc { class }));
    for (name, value) in [(Special::Module, Value::object(intern(definition.module))), (Special::Doc, doc)] {
        let is_default = name == Special::Module && definition.module == "builtins";
        if !is_default && class.versioned.fields().get(special_name(name)).is_empty() {
            class.versioned.set(special_name(name), value);
        }
    }
    if definition.is_public {
        vm().builtins.set(class.name.get(), Value::object(class));
    }
    Ok(())
}

/// A constant that is named `*` gives a dict, each of whose items becomes a member. Its keys are interned strings.
pub fn fill_namespace(namespace: Gc<Namespace>, members: &'static [Member]) -> PyResult<()> {
    for member in members {
        let value = realise(member, None)?;
        if let ("*", Some(items)) = (member.signature.name(), value.downcast::<Dict>()) {
            for (name, item) in items.iter() {
                namespace.set(name.downcast().expect("a name is a string"), item);
            }
            continue;
        }
        if let (MemberKind::Function, Some(builtin)) = (member.kind, value.downcast::<Builtin>()) {
            builtin.home.set(Some(namespace));
        }
        namespace.set(intern(member.signature.name()), value);
    }
    Ok(())
}

pub fn realise(member: &'static Member, owner: Option<Gc<Class>>) -> PyResult {
    Ok(match member.kind {
        MemberKind::Constant => {
            return member.general.expect("a constant has a function")(&mut Bound::empty());
        }
        MemberKind::ClassMethod => new_class_method(Value::object(Builtin::new(member, owner))),
        MemberKind::StaticMethod if member.signature.name() != "__new__" => {
            new_static_method(Value::object(Builtin::new(member, owner)))
        }
        MemberKind::Getter => Value::object(new!(GetSet {
            getter: Builtin::new(member, owner),
            setter: member.setter.map(|setter| Builtin::new(setter, owner)),
        })),
        _ => Value::object(Builtin::new(member, owner)),
    })
}

/// `T.__new__(class, ...)` for a built-in type `T` with a constructor. A mutable type leaves its arguments
/// to `__init__`.
pub fn new_from_constructor(class: Gc<Class>, args: Args, keywords: Keywords) -> PyResult {
    let base = builtin_class(class.layout);
    let is_immutable = matches!(class.layout, family::STR | family::TUPLE | family::INT | family::BYTES);
    if is_immutable
        && class != base
        && keywords.is_empty()
        && args.len() == 1
        && args.get(0).family() == class.layout
    {
        return Ok(derive_from(class, args.get(0)));
    }
    let Some(constructor) = base.constructor.map(Value::object) else {
        return Err(error!(TypeError, "cannot create '{}' instances", text_of(class.name.get())));
    };
    let has_init = role_of(special_of(base.versioned, Special::Init)) != Role::ObjectInit;
    // Keywords that the type itself could not take may be meant for the subclass's `__init__`.
    let passes_on = role_of(special_of(class.versioned, Special::Init)) != Role::ObjectInit
        && base.constructor.is_some_and(|constructor| constructor.refuses_keywords());
    let keywords = if passes_on { Keywords::NONE } else { keywords };
    let value = if has_init { call0(constructor)? } else { call_with(constructor, args, keywords)? };
    Ok(if class == base { value } else { derive_from(class, plain(value)) })
}

#[traced]
fn next_or_stop(iterator: Value) -> PyResult {
    match next(plain(iterator))? {
        Some(item) => Ok(item),
        None => Err(bare_error(Exc::StopIteration)),
    }
}

#[traced]
pub fn itself(value: Value) -> Value {
    value
}
