use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use tracewright::*;

#[derive(Object)]
struct List {
    items: Native<Vec<Value>>, // error
}

struct Scope {
    names: HashMap<String, Gc<Str>>,
}

#[derive(Object)]
struct InAStruct {
    scope: Native<RefCell<Scope>>, // error
}

#[derive(Object)]
struct BehindPointers {
    boxed: Native<Box<[Value]>>, // error
    shared: Native<Option<Rc<RefCell<Scope>>>>, // error
    sorted: Native<BTreeMap<u32, Value>>, // error
}

#[derive(Object)]
struct Window {
    arguments: Native<Cell<Args>>, // error
}

#[derive(Object)]
struct Allowed {
    roots: Native<RefCell<HashMap<String, Root<Gc<Str>>>>>,
    host: Native<Box<dyn Fn(Args) -> Value>>,
    shared: Native<Rc<RefCell<dyn FnMut(Value)>>>,
    function: Native<Box<fn(Value) -> Value>>,
}

fn main() {}
