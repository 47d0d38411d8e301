//! Between the compiler's syntax trees and instances of the classes in `lib/_ast.py`.

use minipy_compiler::{MAX_TREE_DEPTH, Node, Position, Tree};
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::interpreter::code::{constant_of, realise_constant};
use minipy_core::objects::attribute::{find_attribute, set_attribute};
use minipy_core::objects::class::classes_in;
use minipy_core::objects::instance_check::check_instance;
use minipy_core::objects::layout::{Class, class_of, plain};
use minipy_core::protocol::calls::{attribute, call_method, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, new_str, present, repr_text, text_of};
use tracewright::{Gc, Str, Value, intern};

const POSITION: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];

pub(super) struct Trees {
    /// Both by the name of the class.
    classes: Gc<Dict>,
    shared: Gc<Dict>,
}

/// No value can be a tree until the classes have been made.
pub(super) fn is_tree(value: Value) -> PyResult<bool> {
    Ok(vm().modules.has(new_str("_ast"))? && check_instance(value, library("_ast", "AST")?)?)
}

/// The part of a would-be constant that is not one.
fn culprit_in(value: Value) -> Value {
    let inner = |&value: &Value| {
        let items =
            matches!(value.family(), family::TUPLE | family::FROZEN_SET).then(|| to_tuple(value).ok())??;
        items.iter().find(|&item| constant_of(item, MAX_TREE_DEPTH).is_none())
    };
    std::iter::successors(Some(value), inner).take(8).last().unwrap_or(value)
}

impl Trees {
    pub fn new() -> PyResult<Trees> {
        let table = |name| from_argument(library("_ast", name)?);
        Ok(Trees { classes: table("_classes")?, shared: table("_shared")? })
    }

    pub fn object_of(&self, tree: &Tree) -> PyResult {
        let node = match tree {
            Tree::Constant(constant) => return Ok(realise_constant(constant)),
            Tree::List(items) => {
                let list = List::new();
                items.iter().try_for_each(|item| self.object_of(item).map(|item| list.push(item)))?;
                return Ok(Value::object(list));
            }
            Tree::Node(node) => node,
        };
        let name = Value::object(intern(&*node.class));
        if let Some(shared) = self.shared.get(name)? {
            return Ok(shared);
        }
        let class: Gc<Class> = from_argument(get_item(Value::object(self.classes), name)?)?;
        let object = call_method(Value::object(class), "__new__", &[Value::object(class)])?;
        for (field, value) in &node.fields {
            set_attribute(object, intern(&**field), guard_recursion(|| self.object_of(value))?)?;
        }
        let numbers = node.position.iter().flat_map(|it| [it.line, it.column, it.end_line, it.end_column]);
        for (field, number) in POSITION.into_iter().zip(numbers) {
            set_attribute(object, intern(field), Value::int(number.into()))?;
        }
        Ok(object)
    }

    /// The class of `_ast` that the value is an instance of.
    fn node_class(&self, value: Value) -> Option<Gc<Class>> {
        classes_in(class_of(value).mro.get()).filter(|class| !class.is_builtin).find(|&class| {
            self.classes
                .get(Value::object(class.name.get()))
                .is_ok_and(|found| found == Some(Value::object(class)))
        })
    }

    pub fn tree_of(&self, value: Value, depth: usize) -> PyResult<Tree> {
        if depth > MAX_TREE_DEPTH {
            return Err(error!(
                RecursionError,
                "the syntax tree is too deep (the limit is {MAX_TREE_DEPTH} levels)"
            ));
        }
        if let Some(list) = plain(value).downcast::<List>() {
            let items = list.to_tuple();
            return items
                .iter()
                .map(|item| self.tree_of(item, depth + 1))
                .collect::<PyResult<_>>()
                .map(Tree::List);
        }
        let Some(class) = self.node_class(value) else {
            let constant = constant_of(plain(value), MAX_TREE_DEPTH - depth);
            return constant
                .map(Tree::Constant)
                .ok_or_else(|| type_error_about("got an invalid type in Constant: {}", culprit_in(value)));
        };
        let mut node = Node { class: text_of(class.name.get()).into(), position: None, fields: Vec::new() };
        for_each(attribute(Value::object(class), "_fields")?, |name| {
            let name: Gc<Str> = from_argument(name)?;
            if let Some(field) = present(find_attribute(value, name.interned())?) {
                node.fields.push((text_of(name).into(), guard_recursion(|| self.tree_of(field, depth + 1))?));
            }
            Ok(())
        })?;
        if truth(attribute(Value::object(class), "_attributes")?)? {
            node.position = Some(self.position_of(value, class)?);
        }
        Ok(Tree::Node(Box::new(node)))
    }

    fn position_of(&self, node: Value, class: Gc<Class>) -> PyResult<Position> {
        let number = |which: usize, default: Option<i64>| match (
            optional_attribute(node, POSITION[which])?,
            default,
        ) {
            (None | Some(NONE), Some(default)) => Ok(default),
            (Some(value), _) => match exact_int(value).and_then(Value::as_int) {
                Some(number) => Ok(number),
                None => Err(error!(ValueError, "invalid integer value: {}", repr_text(value)?)),
            },
            (None, None) => {
                let sort = classes_in(class.mro.get()).nth_back(2).unwrap_or(class);
                let (field, sort) = (POSITION[which], text_of(sort.name.get()));
                Err(error!(TypeError, "required field \"{field}\" missing from {sort}"))
            }
        };
        let (line, column) = (number(0, None)?, number(1, None)?);
        let (end_line, end_column) = (number(2, Some(line))?, number(3, Some(column))?);
        // A negative number, at both ends, says that the position is unknown.
        let is_valid = |start: i64, end: i64, must_rise: bool| {
            if start < 0 { start == end } else { start <= end || !must_rise }
        };
        let is_checked = !matches!(class.name.get().as_bytes(), b"alias" | b"keyword");
        if is_checked && !(is_valid(line, end_line, true) && is_valid(column, end_column, line == end_line)) {
            return Err(error!(
                ValueError,
                "AST node range ({line}, {column})-({end_line}, {end_column}) is not valid"
            ));
        }
        let [line, column, end_line, end_column] =
            [line, column, end_line, end_column].map(|number| number.clamp(0, i32::MAX.into()) as u32);
        Ok(Position { line, column, end_line, end_column, is_implied: false })
    }
}
