//! Calls to the C library, raw memory and callbacks, from a loop that is interpreted at first and then compiled.

use std::ffi::CStr;

use tracewright::foreign::{
    Manner, Permit, Scalar, Signature, SignatureError, Type, address_of, errno, set_errno,
};
use tracewright::testing::{assert_in_every_mode, loop_named, run_with, traces_of};
use tracewright::*;

// SAFETY: each test calls functions of the C library by their own signatures, and uses only memory that it keeps alive.
const PERMIT: Permit = unsafe { Permit::new() };

const INT: Type = Type::Scalar(Scalar::I32);
const LONG: Type = Type::Scalar(Scalar::I64);
const POINTER: Type = Type::Scalar(Scalar::U64);
const DOUBLE: Type = Type::Scalar(Scalar::F64);
const FLOAT: Type = Type::Scalar(Scalar::F32);
const ROUNDS: i64 = 3000;

#[derive(Object)]
struct Function {
    signature: Gc<Signature>,
    address: u64,
}

fn function(name: &CStr, arguments: &[Type], result: Option<Type>, manner: Manner) -> Gc<Function> {
    let library = PERMIT.open(Some(c"libm.so.6"), 1).unwrap();
    let address = PERMIT.symbol(library, name).unwrap();
    new!(Function { signature: Signature::new(arguments, result, manner).unwrap(), address })
}

#[traced]
fn call(function: Gc<Function>, arguments: Args) -> Value {
    let function = promote(function);
    PERMIT.call(function.signature, function.address, arguments)
}

fn call_with(function: Gc<Function>, arguments: &[u64]) -> Value {
    let arguments: Vec<Value> = arguments.iter().map(|&word| Value::int(word as i64)).collect();
    Args::with(&arguments, |arguments| call(function, arguments))
}

/// One round: it takes a function, some memory, four slots and its number.
type Round = TracedFn<(Gc<Function>, Gc<Array<u64>>, Slots, i64), i64>;

#[derive(Object)]
struct Program {
    round: Round,
    function: Gc<Function>,
    site: Gc<Site>,
}

#[derive(Clone, Copy, Traced)]
struct Summing {
    #[green]
    program: Gc<Program>,
    slots: Slots,
    memory: Gc<Array<u64>>,
    index: i64,
    total: i64,
}

#[traced]
impl Frame for Summing {
    type Output = Option<i64>;

    fn step(&mut self) -> Flow<Option<i64>> {
        if self.index == ROUNDS {
            return Flow::Done(Some(self.total));
        }
        self.total += self.program.round.call((self.program.function, self.memory, self.slots, self.index));
        self.index += 1;
        Flow::Loop(self.program.site)
    }

    fn overflow() -> Option<i64> {
        None
    }

    fn location(&self) -> Location {
        Location::new(intern("sum"), "", 0)
    }
}

fn sum(function: Gc<Function>, round: Round) -> i64 {
    let program = new!(Program { round, function, site: Site::new() });
    let frame = Summing { program, slots: Slots::reserve(4), memory: Array::new(4), index: 0, total: 0 };
    run(Site::new(), frame).unwrap()
}

const OF_NEGATED: Round = traced_fn!(|function, _memory, slots, index| {
    slots.set(0, Value::int(-index));
    call(function, slots.args(0, 1)).as_int().unwrap()
});

fn labs() -> Gc<Function> {
    function(c"labs", &[LONG], Some(LONG), Manner::default())
}

#[test]
fn a_trace_makes_the_call_itself() {
    let vm = || sum(labs(), OF_NEGATED);
    assert_in_every_mode((0..ROUNDS).sum(), vm);
    let traces = traces_of("threshold=20", vm);
    assert_eq!(loop_named(&traces, "sum").count(&["call_c"]), 1);
    loop_named(&traces, "sum").assert_without(&["call", "new"]);
}

#[test]
fn a_result_is_cut_to_its_size() {
    let abs = || function(c"abs", &[INT], Some(Type::Scalar(Scalar::I8)), Manner::default());
    assert_in_every_mode((0..ROUNDS).map(|index| i64::from(index as i8)).sum(), || sum(abs(), OF_NEGATED));
}

#[test]
fn floats_and_integers_mix() {
    const SCALED: Round = traced_fn!(|function, _memory, slots, index| {
        slots.set(0, Value::float(index as f64 + 0.5));
        slots.set(1, Value::int(index % 3 + 1));
        call(function, slots.args(0, 2)).as_float().unwrap() as i64
    });
    let expected = (0..ROUNDS).map(|index| (2 * index + 1) << (index % 3)).sum();
    for (name, float) in [(c"ldexp", DOUBLE), (c"ldexpf", FLOAT)] {
        let ldexp = || function(name, &[float.clone(), INT], Some(float.clone()), Manner::default());
        assert_in_every_mode(expected, || sum(ldexp(), SCALED));
    }
}

#[test]
fn a_variadic_function_gets_its_floats() {
    const PRINTED: Round = traced_fn!(|function, memory, slots, index| {
        memory.set(0, 0x67_25); // "%g"
        slots.set(0, Value::int(0));
        slots.set(1, Value::int(0));
        slots.set(2, Value::int(address_of(memory) as i64));
        slots.set(3, Value::float(index as f64 + 0.5));
        call(function, slots.args(0, 4)).as_int().unwrap()
    });
    let manner = Manner { fixed_arguments: Some(3), ..Manner::default() };
    let snprintf = || function(c"snprintf", &[POINTER, LONG, POINTER, DOUBLE], Some(INT), manner);
    let expected = (0..ROUNDS).map(|index| format!("{index}.5").len() as i64).sum();
    assert_in_every_mode(expected, || sum(snprintf(), PRINTED));
}

#[test]
fn a_structure_is_stored_at_the_address_after_the_arguments() {
    const REMAINDER: Round = traced_fn!(|function, memory, slots, index| {
        slots.set(0, Value::int(index));
        slots.set(1, Value::int(7));
        slots.set(2, Value::int(address_of(memory) as i64));
        call(function, slots.args(0, 3));
        memory.get(1) as i64
    });
    let ldiv =
        || function(c"ldiv", &[LONG, LONG], Some(Type::Structure(vec![LONG, LONG])), Manner::default());
    assert_in_every_mode((0..ROUNDS).map(|index| index % 7).sum(), || sum(ldiv(), REMAINDER));
}

#[opaque(writes())]
fn take_errno() -> i64 {
    let code = errno();
    set_errno(0);
    code.into()
}

#[test]
fn errno_is_kept_if_the_signature_asks() {
    const FAILURE: Round = traced_fn!(|function, _memory, slots, _index| {
        slots.set(0, Value::int(-1));
        call(function, slots.args(0, 1));
        take_errno()
    });
    const EBADF: i64 = 9;
    for (keeps_errno, expected) in [(true, EBADF * ROUNDS), (false, 0)] {
        let close = || function(c"close", &[INT], Some(INT), Manner { keeps_errno, ..Manner::default() });
        assert_in_every_mode(expected, || sum(close(), FAILURE));
    }
}

#[test]
fn raw_accesses_are_single_instructions_and_agree_with_an_arrays_items() {
    const MIXED: Round = traced_fn!(|_function, memory, _slots, index| {
        memory.set(0, 0);
        PERMIT.store(Scalar::I16, address_of(memory) + 1, Value::int(-index));
        let signed = PERMIT.load(Scalar::I16, address_of(memory) + 1).as_int().unwrap();
        signed + memory.get(0) as i64
    });
    let vm = || sum(labs(), MIXED);
    assert_in_every_mode((0..ROUNDS).map(|index| (i64::from(-index as u16) << 8) - index).sum(), vm);
    let traces = traces_of("threshold=20", vm);
    assert_eq!(loop_named(&traces, "sum").count(&["load_raw", "store_raw"]), 2);
    loop_named(&traces, "sum").assert_no_call_or_allocation();
}

#[test]
fn a_hot_call_may_call_back_and_collect() {
    fn add(state: Value, arguments: Args) -> Value {
        let number = arguments.get(0).as_int().unwrap();
        if number % 1000 == 0 {
            heap::collect();
        }
        Value::int(state.as_int().unwrap() + number)
    }
    assert_in_every_mode((0..ROUNDS).map(|index| 5 - index).sum(), || {
        let signature = Signature::new(&[LONG], Some(LONG), Manner::default()).unwrap();
        let callback = PERMIT.callback(signature, add, Value::int(5)).unwrap();
        let total = sum(new!(Function { signature, address: callback.address() }), OF_NEGATED);
        heap::keep_alive(callback);
        total
    });
}

#[test]
fn a_thread_that_c_has_made_may_call_back() {
    fn start(_state: Value, arguments: Args) -> Value {
        heap::collect();
        Value::int(arguments.get(0).as_int().unwrap() + sum(labs(), OF_NEGATED))
    }
    assert_in_every_mode(7 + (0..ROUNDS as u64).sum::<u64>(), || {
        let signature = Signature::new(&[POINTER], Some(POINTER), Manner::default()).unwrap();
        let callback = PERMIT.callback(signature, start, Value::EMPTY).unwrap();
        let create = function(c"pthread_create", &[POINTER; 4], Some(INT), Manner::default());
        let join = function(c"pthread_join", &[POINTER; 2], Some(INT), Manner::default());
        let cell = Array::<u64>::new(1);
        assert_eq!(call_with(create, &[address_of(cell), 0, callback.address(), 7]).as_int(), Some(0));
        assert_eq!(call_with(join, &[cell.get(0), address_of(cell)]).as_int(), Some(0));
        heap::keep_alive(callback);
        cell.get(0)
    });
}

#[test]
fn signatures_that_c_cannot_have_are_refused() {
    let refusal = |arguments: &[Type], fixed_arguments| {
        let manner = Manner { fixed_arguments, ..Manner::default() };
        run_with("off", || Signature::new(arguments, None, manner).err()).0
    };
    assert_eq!(refusal(&[INT, FLOAT], Some(1)), Some(SignatureError::BadType));
    assert_eq!(refusal(&[Type::Structure(vec![])], None), Some(SignatureError::BadType));
    assert_eq!(refusal(&vec![INT; 1025], None), Some(SignatureError::TooLarge));
}
