//! Syntax trees in the shape of Python's `ast` module, as plain data.

mod export;
mod import;

use std::borrow::Cow;

pub(crate) use export::{export, export_function_type};
pub(crate) use import::import;
use ruff_python_ast::{BoolOp, CmpOp, ExprContext, Operator, UnaryOp};

use crate::{Constant, Position};

/// The value of a field of a node.
#[derive(Debug)]
pub enum Tree {
    /// A literal's value, an identifier, a number, or None for an absent part.
    Constant(Constant),
    List(Vec<Tree>),
    Node(Box<Node>),
}

/// An instance of one of the classes of `ast`.
#[derive(Debug)]
pub struct Node {
    pub class: Cow<'static, str>,
    pub position: Option<Position>,
    pub fields: Vec<(Cow<'static, str>, Tree)>,
}

/// Why a tree that a program made is not one of Python.
#[derive(Debug, PartialEq, Eq)]
pub enum TreeError {
    Type(String),
    Value(String),
}

/// An enum of the parser's whose variants are classes of `ast` with the same names.
trait Symbolic: Copy + 'static {
    const SORT: &'static str;
    const CLASSES: &'static [(Self, &'static str)];
}

macro_rules! symbolic {
    ($($type:ident $sort:literal: $($variant:ident)*;)*) => {$(
        impl Symbolic for $type {
            const SORT: &'static str = $sort;
            const CLASSES: &'static [(Self, &'static str)] = &[$(($type::$variant, stringify!($variant))),*];
        }
    )*};
}

symbolic! {
    BoolOp "boolop": And Or;
    CmpOp "cmpop": Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn;
    ExprContext "expr_context": Load Store Del;
    Operator "operator": Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv;
    UnaryOp "unaryop": Invert Not UAdd USub;
}
