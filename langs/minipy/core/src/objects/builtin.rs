//! Built-in functions and methods: those written in Rust, and the functions of the built-in modules written in Python.

use tracewright::object::Namespace;
use tracewright::{Args, Gc, Mut, Native, Object, Str, Value, intern, new, stack_is_low, traced};

use crate::error;
use crate::objects::function::{BoundMethod, Function};
use crate::objects::layout::{Class, is_instance, is_subclass};
use crate::protocol::calls::{attribute, call1, follow, invoke};
use crate::runtime::declare::{HotFn, Member, MemberKind, OpenFn, Role, Shown, WideFn};
use crate::runtime::docstrings::{self, Entry};
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::lazy::library;
use crate::runtime::recursion::guard_recursion;
use crate::runtime::signature::Keywords;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, Tuple, new_str, pair, present, text_of, type_name};
use crate::tracing::audit::audit_call;

#[derive(Object)]
#[object(family = family::BUILTIN)]
pub struct Builtin {
    pub name: Gc<Str>,
    /// The type that declares it.
    pub owner: Option<Gc<Class>>,
    /// The module that declares it.
    pub(crate) home: Mut<Option<Gc<Namespace>>>,
    pub kind: MemberKind,
    pub role: Role,
    /// A receiver of this family needs no further check.
    family: u8,
    /// `hot` takes calls with `hot_least..hot_end` positional arguments.
    hot_least: u8,
    hot_end: u8,
    pub(crate) hot: Option<HotFn>,
    pub(crate) open: Option<OpenFn>,
    pub(crate) wide: Option<WideFn>,
    /// It has a traced form for calls with keywords.
    pub(crate) traces_keywords: bool,
    /// Calling it raises an audit event.
    pub is_audited: Mut<bool>,
    member: Native<&'static Member>,
    /// What it calls, if it is written in Python. It then has none of the forms above.
    pub(crate) body: Option<Gc<Function>>,
}

const WRITTEN_IN_PYTHON: Member = Member::new(MemberKind::Function, "(*args, **kwargs)");

/// Makes built-ins of a module's functions, so that they do not turn into methods when a class has them.
pub(crate) fn publish_functions(module: Gc<Namespace>) {
    for entry in std::iter::successors(module.entry(0), |entry| module.entry(entry.next)) {
        let (Some(name), Some(function)) = (entry.key.downcast::<Str>(), entry.value.downcast::<Function>())
        else {
            continue;
        };
        let builtin = new!(Builtin {
            name: name,
            owner: None,
            home: Some(module),
            kind: MemberKind::Function,
            role: Role::Ordinary,
            family: 0,
            hot_least: 0,
            hot_end: 0,
            hot: None,
            open: None,
            wide: None,
            traces_keywords: false,
            is_audited: false,
            member: &WRITTEN_IN_PYTHON,
            body: Some(function),
        });
        module.set(name, Value::object(builtin));
    }
}

/// Has a function that was written in Python for this module, in a file of another name, say that it is the module's.
pub fn adopt(module: Gc<Namespace>, value: Value) {
    if let Some(builtin) = value.downcast::<Builtin>().filter(|builtin| builtin.body.is_some()) {
        builtin.home.set(Some(module));
    }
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
            open: member.open,
            wide: member.wide,
            traces_keywords: member.general.is_none(),
            is_audited: false,
            member: member,
            body: None,
        })
    }

    /// The traced form, if it takes a call with this many positional arguments.
    #[inline(always)]
    pub(crate) fn hot_form(&self, count: usize, first: Value) -> Option<HotFn> {
        let fits = count >= self.hot_least as usize && count < self.hot_end as usize;
        if fits && self.admits(first) { self.hot } else { None }
    }

    /// Whether a traced form may be called with this first argument. Built-ins can be made to call each other in a
    /// circle, and only the general form checks the stack.
    #[inline(always)]
    pub(crate) fn admits(&self, first: Value) -> bool {
        self.accepts(first) && !stack_is_low()
    }

    /// Whether a call may go on in a function whose frame the interpreter can start itself.
    #[inline(always)]
    pub(crate) fn may_forward(&self) -> bool {
        self.open.is_some() || self.body.is_some()
    }

    /// Where the arguments are in a call, for a `Placed`.
    #[elidable]
    pub(crate) fn places(&self, count: usize, names: Option<Tuple>) -> Option<u64> {
        let member: &Member = &self.member;
        member.signature.places(count, names)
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
    pub(crate) fn call_general(&self, all: Args, names: Option<Tuple>) -> PyResult {
        if self.is_audited.get() {
            audit_call(Gc::of(self), all, names)?;
        }
        if let Some(body) = self.body {
            return invoke(Value::object(body), all, names);
        }
        let (args, keywords) = Keywords::split(all, names);
        if !args.is_empty() {
            self.check_first(args.get(0))?;
        }
        if let Some(open) = self.open.filter(|_| !args.is_empty() || self.kind != MemberKind::Method) {
            return guard_recursion(|| follow(open.call((all, names))?));
        }
        let member: &Member = &self.member;
        guard_recursion(|| {
            member.signature.bind(args, keywords, &|| self.qualified_name(), |bound| match member.general {
                Some(general) => general(bound),
                None => {
                    if let Some(wide) = self.wide {
                        return bound.with_placed(|placed| wide.call((placed,)));
                    }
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
    let is_wrapper = owner.is_builtin && vm().classes.get(usize::from(owner.layout)) != Some(owner);
    if is_mixin || is_wrapper && owner.layout != family::INSTANCE { family::EXCEPTION } else { owner.layout }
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

    pub fn module_name(&self) -> Value {
        self.home.get().and_then(|home| present(home.get(special_name(Special::Name)))).unwrap_or(NONE)
    }

    /// `__self__`
    pub fn holder(&self) -> PyResult {
        Ok(self.owner.map(Value::object).or(vm().modules.get(self.module_name())?).unwrap_or(NONE))
    }

    pub fn docstring(&self) -> Option<Entry> {
        match self.owner {
            Some(owner) => docstrings::of_member(&owner, &text_of(self.name)),
            None => docstrings::of_global(&text_of(self.module_name().downcast()?), &text_of(self.name)),
        }
    }

    /// `__text_signature__`, with the defaults that the docstring's entry has.
    pub fn text_signature(&self, entry: Option<Entry>) -> PyResult {
        if let Some(body) = self.body {
            return call1(library("_functions", "text_signature")?, Value::object(body));
        }
        let receiver = match self.kind {
            MemberKind::Method => Some("$self"),
            MemberKind::ClassMethod => Some("$type"),
            _ => None,
        };
        Ok(match self.member.shown {
            Shown::AsDeclared => new_str(&self.member.signature.parameter_list(receiver, entry)),
            Shown::As(parameters) => new_str(parameters),
            Shown::Nothing => NONE,
        })
    }

    /// `__doc__`. The signature stands in for a missing text.
    pub fn doc(&self, entry: Option<Entry>) -> PyResult {
        match (entry.and_then(Entry::text), self.body) {
            (Some(text), _) => Ok(new_str(&text)),
            (None, Some(body)) => attribute(Value::object(body), "__doc__"),
            (None, None) => {
                Ok(new_str(&(text_of(self.name) + &self.member.signature.parameter_list(None, entry))))
            }
        }
    }

    pub fn reduce(&self) -> Value {
        match self.owner {
            Some(owner) => by_attribute(Value::object(owner), Value::object(self.name)),
            None => Value::object(self.name),
        }
    }

    pub(crate) fn refuses_keywords(&self) -> bool {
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
pub fn role_of(value: Value) -> Role {
    match value.downcast::<Builtin>() {
        Some(builtin) => builtin.role,
        None => Role::Ordinary,
    }
}

/// The family whose class a built-in function or a bound method reports. Python has several types, such as method
/// descriptors, for what are two structs here.
#[traced]
#[inline]
pub(super) fn callable_family(value: Value) -> u8 {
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
pub fn by_attribute(holder: Value, name: Value) -> Value {
    pair(vm().builtins.get(intern("getattr")), pair(holder, name))
}
