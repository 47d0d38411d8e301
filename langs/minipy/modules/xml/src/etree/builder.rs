//! `TreeBuilder`, which a program or the parser tells of each start, end and piece of text.

use minipy_compiler::BinaryOp;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::attribute::{get_attribute, set_attribute};
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::{call, call_method, call2, lookup_special};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, Tuple, empty_tuple, new_str, pair, present};
use minipy_core::{error, method, static_method};
use tracewright::{Gc, Mut, Object, Value, Vector, intern, new};

use super::children::checked;
use super::element::{Element, as_instance};
use super::{HOME, parse_error};
use crate::catalogue;

/// `Comment` and `ProcessingInstruction`, which the library defines.
#[derive(Object)]
struct Factories {
    comment: Mut<Value>,
    instruction: Mut<Value>,
}

fn factories() -> Gc<Factories> {
    module_state(|| new!(Factories { comment: NONE, instruction: NONE }))
}

pub(super) fn set_factories(comment: Value, instruction: Value) -> PyResult {
    for factory in [comment, instruction] {
        if factory != NONE && lookup_special(factory, Special::Call).is_none() {
            return Err(type_error_about("a factory must be callable, not {}", factory));
        }
    }
    let factories = factories();
    let old = pair(factories.comment.get(), factories.instruction.get());
    factories.comment.set(comment);
    factories.instruction.set(instruction);
    Ok(old)
}

#[derive(Object)]
#[object(family = catalogue::TREE_BUILDER)]
pub(super) struct TreeBuilder {
    /// Empty until the first start.
    root: Mut<Value>,
    open: Gc<Vector<Value>>,
    /// The node that text goes to, or empty, and whether it goes to the tail.
    last: Mut<Value>,
    is_tail: Mut<bool>,
    /// The first piece of text that has not been placed yet, or empty. If there are more, `pieces` has them all.
    piece: Mut<Value>,
    pieces: Mut<Option<Gc<List>>>,
    /// Each may be None.
    element_factory: Mut<Value>,
    comment_factory: Mut<Value>,
    instruction_factory: Mut<Value>,
    inserts_comments: Mut<bool>,
    inserts_instructions: Mut<bool>,
}

type B = Gc<TreeBuilder>;

/// A factory may make nodes that are not elements.
#[inline]
fn attach(parent: Value, child: Value) -> PyResult<()> {
    match parent.downcast::<Element>() {
        Some(parent) => checked(child).and_then(|_| parent.adopt(child)),
        None => call_method(parent, "append", &[child]).map(drop),
    }
}

impl TreeBuilder {
    pub fn new() -> B {
        let factories = factories();
        new!(TreeBuilder {
            root: Value::EMPTY,
            open: Vector::new(),
            last: Value::EMPTY,
            is_tail: false,
            piece: Value::EMPTY,
            pieces: None,
            element_factory: NONE,
            comment_factory: factories.comment.get(),
            instruction_factory: factories.instruction.get(),
            inserts_comments: false,
            inserts_instructions: false,
        })
    }

    pub fn makes_plain_elements(&self) -> bool {
        self.element_factory.get() == NONE
    }

    fn innermost(&self) -> Option<Value> {
        self.open.get(self.open.len().wrapping_sub(1))
    }

    #[inline]
    pub fn data(&self, piece: Value) -> PyResult<()> {
        let Some(first) = present(self.piece.get()) else {
            // Text before the root has nowhere to go.
            if !self.last.get().is_empty() {
                self.piece.set(piece);
            }
            return Ok(());
        };
        let pieces = self.pieces.get().unwrap_or_else(|| List::from_values(&[first]));
        self.pieces.set(Some(pieces));
        pieces.try_push(piece)
    }

    #[inline]
    fn place_text(&self) -> PyResult<()> {
        let Some(mut text) = present(self.piece.get()) else { return Ok(()) };
        let (pieces, last, is_tail) = (self.pieces.get(), self.last.get(), self.is_tail.get());
        self.piece.set(Value::EMPTY);
        self.pieces.set(None);
        if let Some(pieces) = pieces {
            text = call_method(new_str(""), "join", &[Value::object(pieces)])?;
        }
        let after = |old| if old == NONE { Ok(text) } else { binary(BinaryOp::Add, old, text) };
        if let Some(element) = last.downcast::<Element>() {
            let field = if is_tail { &element.tail } else { &element.text };
            field.set(after(field.get())?);
            return Ok(());
        }
        let name = intern(if is_tail { "tail" } else { "text" });
        set_attribute(last, name, after(get_attribute(last, name)?)?)
    }

    /// The attributes are as for [`Element::new`]. There are pairs only if there is no factory.
    #[inline]
    pub fn start(&self, tag: Value, attrib: Value, pairs: Tuple) -> PyResult {
        let factory = self.element_factory.get();
        self.place_text()?;
        let node = match factory {
            NONE => Value::object(Element::new(tag, attrib, pairs)),
            _ => call2(factory, tag, present(attrib).unwrap_or_else(|| Value::object(Dict::new())))?,
        };
        match self.innermost() {
            Some(parent) => attach(parent, node)?,
            None if self.root.get().is_empty() => self.root.set(node),
            None => return Err(parse_error("multiple elements on top level")?),
        }
        self.open.try_push(node)?;
        self.last.set(node);
        self.is_tail.set(false);
        Ok(node)
    }

    #[inline]
    pub fn end(&self) -> PyResult {
        self.place_text()?;
        let node = self.open.pop().ok_or_else(|| error!(IndexError, "pop from empty stack"))?;
        self.last.set(node);
        self.is_tail.set(true);
        Ok(node)
    }

    /// A comment or a processing instruction. Text on both sides of one that is left out stays together.
    fn single(&self, factory: Value, arguments: &[Value], is_inserted: bool) -> PyResult {
        let node = call(factory, arguments)?;
        if is_inserted && let Some(parent) = self.innermost() {
            self.place_text()?;
            attach(parent, node)?;
            self.last.set(node);
            self.is_tail.set(true);
        }
        Ok(node)
    }

    pub fn comment(&self, text: Value) -> PyResult {
        match self.comment_factory.get() {
            NONE => Ok(text),
            factory => self.single(factory, &[text], self.inserts_comments.get()),
        }
    }

    pub fn instruction(&self, target: Value, text: Value) -> PyResult {
        match self.instruction_factory.get() {
            NONE => Ok(pair(target, text)),
            factory => self.single(factory, &[target, text], self.inserts_instructions.get()),
        }
    }

    pub fn close(&self) -> Value {
        present(self.root.get()).unwrap_or(NONE)
    }
}

fn initialise(
    this: B,
    element_factory: Option<Value>,
    comment_factory: Option<Value>,
    instruction_factory: Option<Value>,
    inserts_comments: bool,
    inserts_instructions: bool,
) {
    let or_default = |given: Option<Value>, default| given.filter(|&given| given != NONE).unwrap_or(default);
    this.element_factory.set(or_default(element_factory, NONE));
    this.comment_factory.set(or_default(comment_factory, factories().comment.get()));
    this.instruction_factory.set(or_default(instruction_factory, factories().instruction.get()));
    this.inserts_comments.set(inserts_comments);
    this.inserts_instructions.set(inserts_instructions);
}

fn start(this: B, tag: Value, attrib: Value) -> PyResult {
    if !plain(attrib).is::<Dict>() {
        return Err(type_error_about("start() argument 2 must be dict, not {}", attrib));
    }
    this.start(tag, attrib, empty_tuple())
}

pub(crate) const TREE_BUILDER: TypeDef = TypeDef::new(
    "TreeBuilder",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| as_instance(
            class,
            TreeBuilder::new()
        )),
        method!(
            "__init__(element_factory=, *, comment_factory=, pi_factory=, insert_comments=, insert_pis=)",
            initialise
        ),
        method!("start(tag, attrs, /)", start),
        method!("data(data, /)", |this: B, piece| this.data(piece)),
        method!("end(tag, /)", |this: B| this.end()),
        method!("comment(text, /)", |this: B, text| this.comment(text)),
        method!("pi(target, text=, /)", |this: B, target, text: Option<Value>| {
            this.instruction(target, text.unwrap_or(NONE))
        }),
        method!("close()", |this: B| this.close()),
    ],
)
.subclassable()
.module(HOME);
