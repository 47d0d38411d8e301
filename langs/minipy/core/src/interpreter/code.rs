//! Code objects: the compiler's output, with constants, caches and sites in the heap.
//!
//! A code object belongs to one set of globals, so a trace that knows the code knows those too.

use std::cell::OnceCell;
use std::rc::Rc;

use minipy_compiler::{Child, Constant, Instr, Liveness, Reader, Reg};
use tracewright::object::{AttributeCaches, GlobalCaches, Namespace};
use tracewright::parts::integer::Integer;
use tracewright::{Array, Frozen, Gc, Mut, Native, Object, Quasi, Site, Str, Value, intern, new, traced};

use crate::containers::set::{Set, freeze, set_in};
use crate::interpreter::hidden::HIDDEN_SLOTS;
use crate::numbers::big::to_big;
use crate::numbers::complex::{Complex, new_complex};
use crate::protocol::iteration::ConsumerSites;
use crate::runtime::settings::has_flag;
use crate::runtime::special::{Special, special_name};
use crate::runtime::values::{ELLIPSIS, NONE, Tuple, as_bool, boolean, empty_tuple, present};
use crate::runtime::{embedded, family};
use crate::text::bytes::{Bytes, new_bytes};
use crate::tracing::watch::Kin;

type Names = Gc<Frozen<Gc<Str>>>;

#[derive(Object)]
#[object(family = family::CODE)]
pub struct Code {
    pub instructions: Gc<Frozen<Instr>>,
    pub constants: Tuple,
    pub globals: Gc<Namespace>,
    pub entry: Gc<Site>,
    pub register_count: u16,
    /// The registers, and the [hidden](super::hidden) slots.
    pub(crate) slot_count: u16,
    pub positional: u16,
    positional_only: u16,
    pub keyword_only: u16,
    pub has_star_args: bool,
    pub has_star_keywords: bool,
    /// All its parameters are positional.
    pub(crate) is_simple: bool,
    pub is_generator: bool,
    pub is_async: bool,
    /// It is a generator, a coroutine or an asynchronous generator.
    pub(crate) suspends: bool,
    /// It is not a module or a class body.
    pub is_function: bool,
    /// Its one parameter is the mapping that holds its variables.
    pub has_namespace: bool,
    pub(crate) has_handlers: bool,
    pub(crate) has_closure: bool,
    /// It is a generator, and closing it might run code: its own handlers, or those of generators that it uses.
    pub(crate) may_clean_up: bool,
    /// Whether it has ever [lent](super::ownership) a generator. Until then its calls need no check when they return.
    pub(super) lends_generators: Quasi<bool>,
    /// It stands for native code, and so has no entries in tracebacks.
    pub is_hidden: bool,
    /// No finaliser or other thread runs in the middle of it, even if `-v` shows it.
    pub(super) is_atomic: bool,
    /// It is a generator that `types.coroutine` has marked.
    pub is_awaitable: Mut<bool>,
    /// How many registers, from the first, have names.
    pub named_count: u16,
    /// Whether any of its frames has been on `Vm::frame`'s list, and how many are now.
    pub(crate) has_been_viewed: Quasi<bool>,
    pub(crate) viewed_frames: Mut<u32>,
    pub first_line: u32,
    pub name: Gc<Str>,
    pub file: Gc<Str>,
    /// The `__name__` of its globals when it was first used, or None.
    pub module_name: Value,
    pub names: Names,
    pub(crate) attribute_names: Names,
    pub(crate) attribute_caches: AttributeCaches,
    pub(crate) global_names: Names,
    pub(crate) global_caches: GlobalCaches,
    pub(crate) sites: Gc<Frozen<Gc<Site>>>,
    parameter_names: Names,
    pub(crate) kin: Gc<Kin>,
    /// This field and the next two are filled on first use.
    children: Gc<Array<Option<Gc<Definition>>>>,
    resume_points: Gc<Array<Option<Gc<ResumePoint>>>>,
    consumers: Mut<Option<Gc<ConsumerSites>>>,
    source: Native<Source>,
}

/// The code of a function or class that other code defines. Most are never called, so it is made on first use.
#[derive(Object)]
pub struct Definition {
    code: Mut<Option<Gc<Code>>>,
    compiled: Native<Child>,
    file: Gc<Str>,
    globals: Gc<Namespace>,
    module_name: Value,
    /// That of the code that defines it, and its number there.
    outer_kin: Gc<Kin>,
    index: usize,
}

impl Definition {
    #[inline]
    pub(crate) fn code(&self) -> Gc<Code> {
        self.code.get().unwrap_or_else(|| {
            let kin = self.outer_kin.children.get(self.index);
            let code =
                Code::in_module(self.compiled.lend().clone(), self.file, self.globals, self.module_name, kin);
            self.outer_kin.children.set(self.index, Some(code.kin));
            self.code.set(Some(code));
            code
        })
    }
}

fn module_name_in(globals: Gc<Namespace>) -> Value {
    present(globals.get(special_name(Special::Name))).unwrap_or(NONE)
}

struct Source {
    origin: Child,
    /// Few pieces of code need this again once their object is made. So one from an image is decoded anew if they do.
    compiled: OnceCell<Rc<minipy_compiler::Code>>,
    children: Box<[Child]>,
    liveness: OnceCell<Liveness>,
    /// The registers that any resume point keeps.
    saved: OnceCell<Vec<Reg>>,
}

/// A place where a generator can be suspended. Number 0 is its start, and number `n + 1` is site `n`.
#[derive(Object)]
pub struct ResumePoint {
    pub number: u32,
    pub pc: u32,
    pub(crate) yield_pc: u32,
    /// Receives the sent value.
    pub(crate) destination: Reg,
    pub(crate) delegate: Option<Reg>,
    /// Inside an `except` block: the registers of the exception handled outside it, and of its own.
    pub(crate) handling: Option<(Reg, Reg)>,
    /// It is inside a `with`, or a `try` that has a `finally`, so a generator that is dropped here counts as a
    /// resource. This is false in a coroutine, which its event loop will close.
    pub(crate) cleans_up: bool,
    /// Closing the generator here would run a handler. An asynchronous generator has a finaliser of its own.
    pub(crate) needs_closing: bool,
    /// The registers that must be kept, and those that only other resume points keep.
    pub(crate) live: Gc<Frozen<Reg>>,
    pub dead: Gc<Frozen<Reg>>,
    pub(crate) site: Gc<Site>,
    /// Where it goes on when it catches a thrown exception.
    pub(crate) in_handler: Gc<Site>,
    /// Where it goes on when a thrown exception makes the delegate finish.
    pub(crate) after_delegate: Gc<Site>,
}

pub fn realise_constant(constant: &Constant) -> Value {
    match constant {
        Constant::None => NONE,
        Constant::Ellipsis => ELLIPSIS,
        Constant::Bool(truth) => boolean(*truth),
        Constant::Int(number) => Value::int(*number),
        Constant::BigInt(number) => Integer::from_big(number).value(),
        Constant::Float(bits) => Value::distinct_float(f64::from_bits(*bits)),
        Constant::Str(text) => Value::object(intern(text)),
        Constant::Complex(real, imaginary) => new_complex(f64::from_bits(*real), f64::from_bits(*imaginary)),
        Constant::LooseStr(text) => Value::object(intern(text)),
        Constant::Bytes(bytes) => new_bytes(bytes),
        Constant::Tuple(items) if items.is_empty() => Value::object(empty_tuple()),
        Constant::Tuple(items) => {
            Value::object(Frozen::from_fn(items.len(), |at| realise_constant(&items[at])))
        }
        Constant::FrozenSet(items) => {
            let items = Frozen::from_fn(items.len(), |at| realise_constant(&items[at]));
            // The items were in one set before, so only memory can run out. Then they are a tuple.
            Set::of_items(Value::object(items)).map_or(Value::object(items), freeze)
        }
    }
}

/// The literal that has this value, if there is one that nests no deeper than `depth`.
pub fn constant_of(value: Value, depth: usize) -> Option<Constant> {
    Some(match value.family() {
        _ if value == NONE => Constant::None,
        _ if value == ELLIPSIS => Constant::Ellipsis,
        family::SPECIAL => Constant::Bool(as_bool(value)?),
        family::INT => Constant::Int(value.as_int()?),
        family::BIG_INT => Constant::BigInt(to_big(value)),
        family::FLOAT => Constant::Float(value.as_float()?.to_bits()),
        family::STR => Constant::text(value.downcast::<Str>()?.as_bytes().into()),
        family::COMPLEX => {
            let number = value.downcast::<Complex>()?;
            Constant::Complex(number.real.to_bits(), number.imaginary.to_bits())
        }
        family::BYTES => Constant::Bytes(value.downcast::<Bytes>()?.data.as_bytes().into()),
        family::FROZEN_SET => {
            let (items, depth) = (set_in(value)?.hashed_keys(), depth.checked_sub(1)?);
            Constant::FrozenSet(items.map(|(item, _)| constant_of(item, depth)).collect::<Option<_>>()?)
        }
        _ => {
            let (items, depth) = (value.downcast::<Frozen<Value>>()?, depth.checked_sub(1)?);
            Constant::Tuple(items.iter().map(|item| constant_of(item, depth)).collect::<Option<_>>()?)
        }
    })
}

impl Code {
    pub fn new(compiled: impl Into<Child>, file: Gc<Str>, globals: Gc<Namespace>) -> Gc<Code> {
        Code::in_module(compiled.into(), file, globals, module_name_in(globals), None)
    }

    fn in_module(
        origin: Child,
        file: Gc<Str>,
        globals: Gc<Namespace>,
        module_name: Value,
        kin: Option<Gc<Kin>>,
    ) -> Gc<Code> {
        let compiled = origin.code_to_run();
        let parameters = compiled.parameters;
        let names = Frozen::from_fn(compiled.names.len(), |at| intern(&compiled.names[at]));
        let names_at = |sites: &[u16]| Frozen::from_fn(sites.len(), |at| names.get(usize::from(sites[at])));
        let named = usize::from(parameters.positional + parameters.keyword_only);
        let suspends = compiled.is_generator || compiled.is_async;
        let iterates = |it: &Instr| matches!(it, Instr::ForPrepare { .. } | Instr::YieldFrom { .. });
        let is_plain_generator = compiled.is_generator && !compiled.is_async;
        let may_clean_up = is_plain_generator
            && (!compiled.handlers.is_empty() || compiled.instructions.iter().any(iterates));
        new!(Code {
            instructions: Frozen::from_slice(&compiled.instructions),
            constants: Frozen::from_fn(compiled.constants.len(), |at| realise_constant(
                &compiled.constants[at]
            )),
            globals: globals,
            entry: Site::new(),
            register_count: compiled.register_count,
            slot_count: compiled.register_count + HIDDEN_SLOTS,
            positional: parameters.positional,
            positional_only: parameters.positional_only,
            keyword_only: parameters.keyword_only,
            has_star_args: parameters.has_star_args,
            has_star_keywords: parameters.has_star_keywords,
            is_simple: parameters.count() == parameters.positional,
            is_generator: compiled.is_generator,
            is_async: compiled.is_async,
            suspends: suspends,
            is_function: compiled.is_function,
            has_namespace: compiled.has_namespace,
            has_handlers: !compiled.handlers.is_empty(),
            is_atomic: embedded::is_built_in(file.as_bytes()),
            is_hidden: embedded::is_built_in(file.as_bytes()) && !has_flag(b'v'),
            has_closure: !compiled.free_names.is_empty(),
            may_clean_up: may_clean_up,
            lends_generators: false,
            is_awaitable: false,
            named_count: compiled.locals.len() as u16,
            has_been_viewed: false,
            viewed_frames: 0,
            first_line: compiled.first_line,
            name: intern(&compiled.name),
            file: file,
            module_name: module_name,
            names: names,
            attribute_names: names_at(&compiled.attribute_sites),
            attribute_caches: AttributeCaches::new(compiled.attribute_sites.len()),
            global_names: names_at(&compiled.global_sites),
            global_caches: GlobalCaches::new(compiled.global_sites.len()),
            sites: Frozen::from_fn(compiled.sites.len(), |_| Site::new()),
            parameter_names: Frozen::from_fn(named, |at| intern(&compiled.locals[at].name)),
            children: Array::new(compiled.children.len()),
            resume_points: Array::new(if suspends { compiled.sites.len() + 1 } else { 0 }),
            consumers: None,
            kin: kin.unwrap_or_else(|| Kin::new(compiled.children.len())),
            source: Source {
                origin,
                compiled: OnceCell::new(),
                children: compiled.children[..].into(),
                liveness: OnceCell::new(),
                saved: OnceCell::new()
            },
        })
    }

    pub fn compiled(&self) -> Rc<minipy_compiler::Code> {
        let source = self.source.lend();
        source.compiled.get_or_init(|| source.origin.code()).clone()
    }

    /// The same code, running in other globals.
    pub fn with_globals(&self, globals: Gc<Namespace>) -> Gc<Code> {
        if globals == self.globals {
            Gc::of(self)
        } else {
            let origin = self.shown().source.lend().origin.clone();
            let copy = Code::in_module(origin, self.file, globals, module_name_in(globals), Some(self.kin));
            copy.is_awaitable.set(self.is_awaitable.get());
            copy
        }
    }

    pub(crate) fn is_live(&self, pc: u32, slot: u16) -> bool {
        if slot >= self.register_count {
            return self.uses_hidden_slot(pc, slot);
        }
        self.source.lend().liveness.get_or_init(|| Liveness::of(&self.compiled())).is_live(pc, slot)
    }

    /// Whether a generator keeps a register while it is suspended at this site, or else before it has started.
    fn is_saved(&self, site: Option<minipy_compiler::Site>, register: Reg) -> bool {
        let Some((pc, resume)) = site.and_then(|site| Some((site.pc, site.resume?))) else {
            return register < self.compiled().parameters.count();
        };
        let handler = self.compiled().handler_at(resume.yield_pc);
        register < self.named_count && self.is_live(resume.yield_pc, register)
            || register != resume.dst && self.is_live(pc, register)
            || resume.handling.is_some_and(|(_, exception)| exception == register)
            || handler.is_some_and(|it| it.exception != register && self.is_live(it.target, register))
    }

    #[cold]
    fn make_resume_point(&self, number: u32) -> Gc<ResumePoint> {
        let compiled = self.compiled();
        let site = number.checked_sub(1).map(|index| index as usize);
        let place = site.map(|site| compiled.sites[site]);
        let (pc, resume) = place.map_or((0, None), |place| (place.pc, place.resume));
        let source = self.source.lend();
        let saved = source.saved.get_or_init(|| {
            // A site that was pruned with its code has a position but no instruction.
            let is_resume = |site: &&minipy_compiler::Site| {
                site.resume.is_some() && (site.pc as usize) < compiled.instructions.len()
            };
            let places = || compiled.sites.iter().filter(is_resume).copied().map(Some).chain([None]);
            (0..self.register_count).filter(|&it| places().any(|place| self.is_saved(place, it))).collect()
        });
        let (live, mut dead): (Vec<Reg>, Vec<Reg>) = saved.iter().partition(|&&it| self.is_saved(place, it));
        dead.retain(|_| place.is_some());
        new!(ResumePoint {
            number: number,
            pc: pc,
            yield_pc: resume.map_or(0, |resume| resume.yield_pc),
            destination: resume.map_or(0, |resume| resume.dst),
            delegate: resume.and_then(|resume| resume.delegate),
            handling: resume.and_then(|resume| resume.handling),
            cleans_up: !self.is_async && resume.is_some_and(|resume| resume.cleans_up),
            needs_closing: !(self.is_async && self.is_generator)
                && resume.is_some_and(|resume| self.handler_at(resume.yield_pc).is_some()),
            live: Frozen::from_slice(&live),
            dead: Frozen::from_slice(&dead),
            site: site.map_or(self.entry, |site| self.sites.get(site)),
            in_handler: Site::new(),
            after_delegate: Site::new(),
        })
    }
}

/// The item at `index`, which `make` supplies the first time.
#[inline]
pub(crate) fn cached<T: Object>(
    cache: Gc<Array<Option<Gc<T>>>>,
    index: usize,
    make: impl FnOnce() -> Gc<T>,
) -> Gc<T> {
    cache.get(index).unwrap_or_else(|| {
        let made = make();
        cache.set(index, Some(made));
        made
    })
}

#[traced]
impl Code {
    #[elidable]
    #[inline]
    pub fn child(&self, index: u16) -> Gc<Code> {
        self.definition(index).code()
    }

    #[elidable]
    #[inline]
    pub(crate) fn definition(&self, index: u16) -> Gc<Definition> {
        let index = usize::from(index);
        cached(self.children, index, || {
            new!(Definition {
                code: None,
                compiled: self.source.lend().children[index].clone(),
                file: self.file,
                globals: self.globals,
                module_name: module_name_in(self.globals),
                outer_kin: self.kin,
                index: index,
            })
        })
    }

    #[elidable]
    #[inline]
    pub(crate) fn resume_point(&self, number: u32) -> Gc<ResumePoint> {
        cached(self.resume_points, number as usize, || self.make_resume_point(number))
    }

    /// Whether the resume point is in a `yield from` or an `await`.
    #[elidable]
    #[inline]
    pub(crate) fn delegates_at(&self, number: u32) -> bool {
        self.resume_point(number).delegate.is_some()
    }

    #[elidable]
    pub(crate) fn consumer_site(&self, consumer: u8) -> Gc<Site> {
        let sites = self.consumers.get().unwrap_or_else(ConsumerSites::new);
        self.consumers.set(Some(sites));
        sites.site(consumer)
    }

    /// Where an exception raised at `pc` is caught, and the register that receives it.
    #[elidable]
    pub(crate) fn handler_at(&self, pc: u32) -> Option<(u32, Reg)> {
        self.has_handlers
            .then(|| self.compiled().handler_at(pc))?
            .map(|handler| (handler.target, handler.exception))
    }

    /// Where the instruction at `pc` may jump to.
    #[elidable]
    pub(crate) fn target_of(&self, pc: u32) -> Option<u32> {
        self.instructions.get(pc as usize).target(pc as usize).map(|target| target as u32)
    }

    #[elidable]
    pub(crate) fn reader_of(&self, pc: u32) -> Reader {
        self.compiled().reader_of(pc)
    }

    #[elidable]
    pub(crate) fn is_call_result(&self, pc: u32, register: Reg) -> bool {
        self.compiled().is_call_result(pc, register)
    }

    pub fn parameter_name(&self, register: Reg) -> Gc<Str> {
        self.parameter_names.get(register as usize)
    }

    /// The parameter that a keyword, which is an interned string, names.
    #[elidable]
    pub(crate) fn parameter_for(&self, keyword: Value) -> Option<Reg> {
        (self.positional_only..self.positional + self.keyword_only)
            .find(|&at| Value::object(self.parameter_name(at)) == keyword)
    }
}
