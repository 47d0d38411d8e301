//! A small message-passing language, to show that the object model needs nothing from Python.
//!
//! An object has slots, and its class has fields. A message runs the field of that name if it is a method,
//! and otherwise just reads it. Whatever is missing or of the wrong type ends the program with `None`.

use tracewright::object::{
    AttributeCaches, Attributes, Binding, Class, GlobalCaches, Map, Namespace, Place, Plan, Rule,
};
use tracewright::*;

const REGISTERS: u16 = 6;

/// Operands are registers, but `name` indexes the method's names. Register 0 starts as the receiver.
#[derive(Clone, Copy, Traced)]
pub enum Op {
    Int {
        to: u16,
        number: i32,
    },
    Add {
        to: u16,
        from: u16,
    },
    New {
        to: u16,
        class: u16,
    },
    /// The item of an array whose index is a register's value, modulo the length.
    Pick {
        to: u16,
        array: u16,
        index: u16,
    },
    Send {
        to: u16,
        object: u16,
        name: u16,
    },
    SetSlot {
        object: u16,
        name: u16,
        from: u16,
    },
    SetField {
        class: u16,
        name: u16,
        from: u16,
    },
    Global {
        to: u16,
        name: u16,
    },
    SetGlobal {
        name: u16,
        from: u16,
    },
    /// Counts down, and jumps back unless that gives zero.
    Repeat {
        counter: u16,
        target: u16,
    },
    Return {
        from: u16,
    },
}

#[derive(Object)]
pub struct Thing {
    pub attributes: Attributes,
}

pub fn new_thing(class: Gc<Class>) -> Gc<Thing> {
    new!(Thing { attributes: class.root() })
}

/// A method has at most one loop.
#[derive(Object)]
pub struct Method {
    ops: Gc<Frozen<Op>>,
    names: Gc<Frozen<Gc<Str>>>,
    module: Gc<Namespace>,
    attribute_caches: AttributeCaches,
    global_caches: GlobalCaches,
    entry: Gc<Site>,
    header: Gc<Site>,
}

pub fn new_method(module: Gc<Namespace>, names: &[&str], ops: &[Op]) -> Gc<Method> {
    new!(Method {
        ops: Frozen::from_slice(ops),
        names: Frozen::from_fn(names.len(), |index| intern(names[index])),
        module: module,
        attribute_caches: AttributeCaches::new(ops.len()),
        global_caches: GlobalCaches::new(names.len()),
        entry: Site::new(),
        header: Site::new(),
    })
}

const SLOT: u8 = 0;
const FIELD: u8 = 1;
const APPEND: u8 = 2;
const SEARCH: u8 = 3;
const SEND: Rule = traced_fn!(|map, name| plan_send(map, name));
const SET: Rule = traced_fn!(|map, name| plan_set(map, name));

#[opaque]
fn plan_send(map: Gc<Map>, name: Gc<Str>) -> Plan {
    match (map.place(name), map.class().binding(name)) {
        (Place::Slot(slot), _) => Plan::new(SLOT).with_slot(slot),
        (Place::Absent, Binding::Constant(field)) => Plan::new(FIELD).with_value(field),
        _ => Plan::new(SEARCH),
    }
}

#[opaque]
fn plan_set(map: Gc<Map>, name: Gc<Str>) -> Plan {
    match map.place(name) {
        Place::Slot(slot) => Plan::new(SLOT).with_slot(slot),
        _ => map.with(name).map_or(Plan::new(SEARCH), |next| Plan::new(APPEND).with_next(next)),
    }
}

#[traced]
pub fn invoke(method: Gc<Method>, receiver: Value) -> Option<Value> {
    let method = promote(method);
    let slots = Slots::reserve(REGISTERS);
    slots.set(0, receiver);
    run(method.entry, Activation { method, pc: 0, slots })
}

#[derive(Clone, Copy, Traced)]
struct Activation {
    #[green]
    method: Gc<Method>,
    #[green]
    pc: usize,
    slots: Slots,
}

#[traced]
impl Frame for Activation {
    type Output = Option<Value>;

    #[inline(always)]
    fn step(&mut self) -> Flow<Option<Value>> {
        match self.execute() {
            Some(flow) => flow,
            None => Flow::Done(None),
        }
    }

    #[opaque]
    fn overflow() -> Option<Value> {
        None
    }
}

#[traced]
impl Activation {
    #[inline(always)]
    fn execute(&mut self) -> Option<Flow<Option<Value>>> {
        let (method, slots, site) = (self.method, self.slots, self.pc);
        self.pc += 1;
        match method.ops.get(site) {
            Op::Int { to, number } => slots.set(to, Value::int(number as i64)),
            Op::Add { to, from } => {
                slots.set(to, Value::int(slots.get(to).as_int()?.wrapping_add(slots.get(from).as_int()?)));
            }
            Op::New { to, class } => {
                let class = promote(slots.get(class).downcast::<Class>()?);
                slots.set(to, Value::object(new!(Thing { attributes: class.root() })));
            }
            Op::Pick { to, array, index } => {
                let array = slots.get(array).downcast::<Frozen<Value>>()?;
                slots.set(to, array.get(slots.get(index).as_int()? as usize % array.len()));
            }
            Op::Send { to, object, name } => slots.set(to, method.send(site, slots.get(object), name)?),
            Op::SetSlot { object, name, from } => {
                method.set_slot(site, slots.get(object), name, slots.get(from))?
            }
            Op::SetField { class, name, from } => {
                promote(slots.get(class).downcast::<Class>()?).set(method.name(name), slots.get(from));
            }
            Op::Global { to, name } => {
                slots.set(to, method.global_caches.load(name as usize, method.module, method.name(name)));
            }
            Op::SetGlobal { name, from } => {
                method.global_caches.store(name as usize, method.module, method.name(name), slots.get(from));
            }
            Op::Repeat { counter, target } => {
                let left = slots.get(counter).as_int()? - 1;
                slots.set(counter, Value::int(left));
                if left > 0 {
                    self.pc = target as usize;
                    return Some(Flow::Loop(method.header));
                }
            }
            Op::Return { from } => return Some(Flow::Done(Some(slots.get(from)))),
        }
        Some(Flow::Next)
    }
}

#[traced]
impl Method {
    fn name(&self, index: u16) -> Gc<Str> {
        self.names.get(index as usize)
    }

    fn send(&self, site: usize, receiver: Value, name: u16) -> Option<Value> {
        let (thing, name) = (receiver.downcast::<Thing>()?, self.name(name));
        let decision = self.attribute_caches.decide(site, thing.attributes.map(), name, SEND);
        let field = match decision.action {
            SLOT => return Some(thing.attributes.read(decision.slot)),
            FIELD => decision.value,
            _ => {
                let own = thing.attributes.get(name);
                if !own.is_empty() {
                    return Some(own);
                }
                thing.attributes.class().lookup(name)
            }
        };
        match field.downcast::<Method>() {
            Some(method) => invoke(method, receiver),
            None if field.is_empty() => None,
            None => Some(field),
        }
    }

    fn set_slot(&self, site: usize, receiver: Value, name: u16, value: Value) -> Option<()> {
        let (thing, name) = (receiver.downcast::<Thing>()?, self.name(name));
        let decision = self.attribute_caches.decide(site, thing.attributes.map(), name, SET);
        match decision.action {
            SLOT => thing.attributes.write(decision.slot, value),
            APPEND => thing.attributes.append(decision.next, value),
            _ => thing.attributes.set(name, value),
        }
        Some(())
    }
}
