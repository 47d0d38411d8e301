//! Functions and methods that are written in Rust.

use crate::prelude::*;

#[derive(Object)]
#[object(family = family::BUILTIN)]
pub(crate) struct Builtin {
    pub name: Gc<Str>,
    /// The type that declares it.
    pub owner: Option<Gc<Class>>,
    /// The module that declares it.
    pub home: Mut<Option<Gc<Namespace>>>,
    pub kind: MemberKind,
    pub role: Role,
    /// A receiver of this family needs no further check.
    family: u8,
    /// `hot` takes calls with `hot_least..hot_end` positional arguments.
    hot_least: u8,
    hot_end: u8,
    hot: Option<HotFn>,
    member: Native<&'static Member>,
}

#[traced]
impl Builtin {
    #[native]
    pub fn new(member: &'static Member, owner: Option<Gc<Class>>) -> Gc<Builtin> {
        new!(Builtin {
            name: intern(member.signature.name()),
            owner: owner,
            home: None,
            kind: member.kind,
            role: member.role,
            family: owner.map_or(0, sufficient_family),
            hot_least: member.signature.required,
            hot_end: member.hot.map_or(0, |(count, _)| member.signature.most_positional(count) + 1),
            hot: member.hot.map(|(_, hot)| hot),
            member: member,
        })
    }

    /// The traced form, if it takes a call with this many positional arguments.
    #[inline(always)]
    pub fn hot_form(&self, count: usize, first: Value) -> Option<HotFn> {
        let fits = count >= self.hot_least as usize && count < self.hot_end as usize;
        // Built-ins can be made to call each other in a circle, and only the general form checks the stack.
        if fits && self.accepts(first) && !stack_is_low() { self.hot } else { None }
    }

    /// Whether `first` will do as the first argument, which matters if that is a receiver.
    #[inline(always)]
    fn accepts(&self, first: Value) -> bool {
        let Some(owner) = self.owner else { return true };
        if self.kind != MemberKind::Method && self.kind != MemberKind::Getter {
            return true;
        }
        let is_exact = self.family != family::EXCEPTION && first.family() == self.family;
        is_exact || self.family == family::INSTANCE || is_instance(first, owner)
    }

    /// Takes any call. `names` names the last of `args`.
    #[opaque]
    pub fn call_general(&self, args: Args, names: Option<Tuple>) -> PyResult {
        let (args, keywords) = Keywords::split(args, names);
        if !args.is_empty() {
            self.check_first(args.get(0))?;
        }
        let member: &Member = &self.member;
        guard_recursion(|| {
            member.signature.bind(args, keywords, &|| self.qualified_name(), |bound| match member.general {
                Some(general) => general(bound),
                None => {
                    let arguments = (bound.take_named(), bound.take_named(), bound.take_named());
                    self.hot.expect("a built-in has one form or the other").call(arguments)
                }
            })
        })
    }
}

/// A built-in base class with no layout of its own shares its family with other classes, as the exceptions do.
fn sufficient_family(owner: Gc<Class>) -> u8 {
    let is_mixin = owner.is_builtin && owner.layout == family::INSTANCE && owner.has_dict;
    if is_mixin { family::EXCEPTION } else { owner.layout }
}

impl Builtin {
    fn check_first(&self, first: Value) -> PyResult<()> {
        let Some(owner) = self.owner else { return Ok(()) };
        let owner_name = || text_of(owner.name.get());
        if !self.accepts(first) {
            let (name, owner, found) = (text_of(self.name), owner_name(), type_name(first));
            return Err(error!(
                TypeError,
                "descriptor '{name}' for '{owner}' objects doesn't apply to a '{found}' object"
            ));
        }
        if self.kind != MemberKind::StaticMethod || self.name != special_name(Special::New) {
            return Ok(());
        }
        let Some(class) = first.downcast::<Class>() else {
            let (owner, found) = (owner_name(), type_name(first));
            return Err(error!(TypeError, "{owner}.__new__(X): X is not a type object ({found})"));
        };
        if is_subclass(class, owner) && class.layout == owner.layout {
            return Ok(());
        }
        let (name, owner_name) = (text_of(class.name.get()), owner_name());
        Err(if is_subclass(class, owner) {
            error!(TypeError, "{owner_name}.__new__({name}) is not safe, use {name}.__new__()")
        } else {
            error!(TypeError, "{owner_name}.__new__({name}): {name} is not a subtype of {owner_name}")
        })
    }

    fn module_name(&self) -> Value {
        self.home.get().and_then(|home| present(home.get(special_name(Special::Name)))).unwrap_or(NONE)
    }

    /// `__self__`
    fn holder(&self) -> PyResult {
        Ok(self.owner.map(Value::object).or(vm().modules.get(self.module_name())?).unwrap_or(NONE))
    }

    /// `__text_signature__`
    pub fn text_signature(&self) -> String {
        self.member.signature.parameter_list(match self.kind {
            MemberKind::Method => Some("$self"),
            MemberKind::ClassMethod => Some("$type"),
            _ => None,
        })
    }

    /// `__doc__`, which is no more than the signature.
    pub fn doc(&self) -> String {
        text_of(self.name) + &self.member.signature.parameter_list(None)
    }

    fn reduce(&self) -> Value {
        match self.owner {
            Some(owner) => by_attribute(Value::object(owner), Value::object(self.name)),
            None => Value::object(self.name),
        }
    }

    pub fn refuses_keywords(&self) -> bool {
        self.member.signature.refuses_keywords()
    }

    pub fn qualified_name(&self) -> String {
        match self.owner {
            Some(owner) => format!("{}.{}", text_of(owner.name.get()), text_of(self.name)),
            None => text_of(self.name),
        }
    }
}

#[traced]
#[inline]
pub(crate) fn role_of(value: Value) -> Role {
    match value.downcast::<Builtin>() {
        Some(builtin) => builtin.role,
        None => Role::Ordinary,
    }
}

/// Python has several types for what are two structs here: the family whose class this one has.
#[traced]
pub(crate) fn callable_family(value: Value) -> u8 {
    if let Some(builtin) = value.downcast::<Builtin>() {
        if builtin.kind == MemberKind::Method { family::METHOD_DESCRIPTOR } else { family::BUILTIN }
    } else if let Some(method) = value.downcast::<BoundMethod>()
        && let Some(builtin) = method.function.downcast::<Builtin>()
        && builtin.owner.is_some()
    {
        family::BUILTIN_METHOD
    } else {
        family::BOUND_METHOD
    }
}

/// What `__reduce__` gives for an object that is an attribute of another.
pub(crate) fn by_attribute(holder: Value, name: Value) -> Value {
    pair(vm().builtins.get(intern("getattr")), pair(holder, name))
}

fn describe_function(builtin: Gc<Builtin>) -> String {
    match builtin.owner {
        Some(owner) => {
            format!("<built-in method {} of type object at {:#x}>", text_of(builtin.name), Gc::address(owner))
        }
        None => format!("<built-in function {}>", text_of(builtin.name)),
    }
}

fn describe_descriptor(builtin: Gc<Builtin>) -> String {
    let owner = builtin.owner.map(|owner| text_of(owner.name.get())).unwrap_or_default();
    format!("<method '{}' of '{owner}' objects>", text_of(builtin.name))
}

fn describe_bound(method: Gc<BoundMethod>) -> PyResult<String> {
    let name = text_of(to_str(attribute(method.function, "__name__")?)?);
    let (class, address) = (type_name(method.receiver), method.receiver.identity());
    Ok(format!("<built-in method {name} of {class} object at {address:#x}>"))
}

pub(crate) const CALL_ITSELF: Member = method!("__call__(*args, **kwargs)", call_with);

const DOC: Member = getter!("__doc__", |builtin: Gc<Builtin>| builtin.doc());
const TEXT_SIGNATURE: Member = getter!("__text_signature__", |builtin: Gc<Builtin>| builtin.text_signature());

pub(crate) const BUILTIN: TypeDef = TypeDef::new(
    "builtin_function_or_method",
    &[
        CALL_ITSELF,
        method!("__repr__()", describe_function),
        method!("__reduce__()", |builtin: Gc<Builtin>| builtin.reduce()),
        DOC,
        TEXT_SIGNATURE,
        getter!("__self__", |builtin: Gc<Builtin>| builtin.holder()),
        getter!("__name__", |builtin: Gc<Builtin>| builtin.name),
        getter!("__qualname__", |builtin: Gc<Builtin>| builtin.qualified_name()),
        getter!("__module__", |builtin: Gc<Builtin>| builtin.module_name()),
    ],
);

pub(crate) const METHOD_DESCRIPTOR: TypeDef = TypeDef::new(
    "method_descriptor",
    &[
        CALL_ITSELF,
        method!("__get__(instance, owner=, /)", traced bind_unless_none(method, instance, owner)),
        method!("__repr__()", describe_descriptor),
        method!("__reduce__()", |builtin: Gc<Builtin>| builtin.reduce()),
        DOC,
        TEXT_SIGNATURE,
        getter!("__name__", |builtin: Gc<Builtin>| builtin.name),
        getter!("__qualname__", |builtin: Gc<Builtin>| builtin.qualified_name()),
        getter!("__objclass__", |builtin: Gc<Builtin>| or_none(builtin.owner)),
    ],
);

pub(crate) const BUILTIN_METHOD: TypeDef = TypeDef::new(
    "builtin_function_or_method",
    &[
        method!("__repr__()", describe_bound),
        getter!("__module__", |_: Value| NONE),
        getter!("__doc__", |method: Gc<BoundMethod>| attribute(method.function, "__doc__")),
        getter!("__text_signature__", |method: Gc<BoundMethod>| attribute(
            method.function,
            "__text_signature__"
        )),
        getter!("__objclass__", |method: Gc<BoundMethod>| attribute(method.function, "__objclass__")),
        method!("__reduce__()", |method: Gc<BoundMethod>| {
            attribute(method.function, "__name__").map(|name| by_attribute(method.receiver, name))
        }),
        method!("__eq__(other, /)", methods_equal),
        method!("__hash__()", hash_method),
        getter!("__self__", |method: Gc<BoundMethod>| method.receiver),
        getter!("__name__", |method: Gc<BoundMethod>| attribute(method.function, "__name__")),
        getter!("__qualname__", |method: Gc<BoundMethod>| attribute(method.function, "__qualname__")),
    ],
)
.base(family::BUILTIN);
