//! What is left of Python's loops, calls, closures, generators and exceptions in optimised traces.

use tracewright::testing::process::{counter, traces};
use tracewright::testing::{Trace, loop_named};

const MINIPY: &str = env!("CARGO_BIN_EXE_minipy");

/// Runs a program that prints `expected`, and checks the loop of its function `hot`.
fn check_loop(program: &str, expected: &str, check: impl FnOnce(&Trace)) {
    let (traces, output) = traces(MINIPY, &["-c", program]);
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected);
    let hot = loop_named(&traces, "hot");
    check(hot);
}

#[test]
fn an_integer_loop_keeps_only_arithmetic_and_its_exit() {
    let program = "
def hot(n):
    total = 0
    for i in range(n):
        total = (total + i * 3) & 0xffff
    return total
print(hot(10000))";
    check_loop(program, "38632", |hot| {
        hot.assert_unboxed();
        hot.assert_without(&["load", "store"]);
    });
}

#[test]
fn a_float_loop_keeps_only_arithmetic_its_exit_and_a_check_of_each_variable() {
    let program = "
def hot(limit):
    x, total = 0.0, 0.0
    while x < limit:
        total += x * 0.5 - 1
        x += 1.0
    return total
print(hot(10000.0))";
    check_loop(program, "24987500.0", |hot| {
        hot.assert_unboxed();
        // A NaN needs an identity, so the two results that are kept are checked. Those in between are not.
        assert_eq!(hot.guards(), 1 + 2);
    });
}

#[test]
fn a_method_call_on_a_temporary_is_inlined_and_nothing_is_allocated() {
    let program = "
class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y
    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)
    def norm(self):
        return self.x * self.x + self.y * self.y
def hot(n):
    total = 0
    for i in range(n):
        total += (Point(i, 1) + Point(1, 2)).norm()
    return total
print(hot(1000))";
    check_loop(program, "333842500", Trace::assert_unboxed);
}

#[test]
fn keywords_defaults_and_forwarded_arguments_cost_nothing() {
    let program = "
def scale(value, factor=2, *, offset=1):
    return value * factor + offset
def forward(*args):
    return scale(*args)
def hot(n):
    total = 0
    for i in range(n):
        total += scale(i) + scale(factor=3, value=i, offset=0) + forward(i, 4)
    return total
print(hot(1000))";
    check_loop(program, "4497500", Trace::assert_unboxed);
}

#[test]
fn a_closure_made_in_the_loop_vanishes() {
    let program = "
def adder(amount):
    return lambda value: value + amount
def hot(n):
    total = 0
    for i in range(n):
        total = adder(i)(total)
    return total
print(hot(1000))";
    check_loop(program, "499500", Trace::assert_unboxed);
}

#[test]
fn closures_of_one_definition_share_a_trace() {
    let program = "
def adder(amount):
    return lambda value: value + amount
def hot(functions):
    total = 0
    for function in functions:
        total = function(total)
    return total
print(hot([adder(i) for i in range(5000)]))";
    check_loop(program, "12497500", Trace::assert_no_call_or_allocation);
    assert_eq!(counter(&traces(MINIPY, &["-c", program]).1, "bridges"), Some(0));
}

#[test]
fn a_generator_is_inlined_into_its_consumer() {
    let program = "
def pairs(n):
    for i in range(n):
        yield i, i + 1
def hot(n):
    total = 0
    for a, b in pairs(n):
        total += a * b
    return total
print(hot(1000))";
    check_loop(program, "333333000", Trace::assert_no_call_or_allocation);
}

#[test]
fn raising_and_catching_makes_no_call() {
    let program = "
def fail(i):
    raise ValueError(i)
def hot(n):
    total = 0
    for i in range(n):
        try:
            fail(i)
        except (KeyError, ValueError) as error:
            total += error.args[0]
    return total
print(hot(1000))";
    check_loop(program, "499500", |hot| hot.assert_without(&["call"]));
}

#[test]
fn a_call_through_ctypes_is_made_by_the_trace() {
    let program = "
import ctypes
libc, libm = ctypes.CDLL('libc.so.6'), ctypes.CDLL('libm.so.6')
libm.ldexp.argtypes, libm.ldexp.restype = [ctypes.c_double, ctypes.c_int], ctypes.c_double
def hot(n):
    total = 0.0
    for i in range(n):
        total += libm.ldexp(libc.abs(-i), 1)
    return total
print(hot(10000))";
    check_loop(program, "99990000.0", |hot| {
        assert_eq!(hot.count(&["call_c", "call_c_float"]), 2);
        hot.assert_without(&["call", "new", "new_array"]);
    });
}

#[test]
fn a_field_of_a_ctypes_structure_is_one_load_or_store() {
    let program = "
import ctypes
class Point(ctypes.Structure):
    _fields_ = [('x', ctypes.c_int), ('y', ctypes.c_double)]
def hot(points, n):
    for i in range(n):
        points[i & 3].x += i
    return points[1].x
print(hot((Point * 4)(), 10000))";
    check_loop(program, "12497500", |hot| {
        assert_eq!(hot.count(&["load_raw", "store_raw"]), 2);
        hot.assert_no_call_or_allocation();
    });
}

#[test]
fn an_exception_that_is_handled_at_once_is_never_allocated() {
    let program = "
def hot(n):
    total = 0
    for i in range(n):
        try:
            raise ValueError(i)
        except ValueError as error:
            total += error.args[0]
    return total
print(hot(1000))";
    check_loop(program, "499500", Trace::assert_no_call_or_allocation);
}

#[test]
fn a_tuple_that_is_only_looked_up_is_never_allocated() {
    let program = "
def hot(grid, walls, n):
    total = 0
    for i in range(n):
        total += grid[i & 7, 1] + ((i, 2) in walls)
    return total
print(hot({(x, 1): x for x in range(8)}, {(-1, 2)}, 8000))";
    check_loop(program, "28000", |hot| hot.assert_without(&["new", "new_array"]));
}

#[test]
fn a_bridge_goes_back_into_the_body_of_its_loop() {
    let program = "
def hot(numbers):
    total = 0
    for i in range(10000):
        if i & 3:
            total += numbers[i & 7]
        else:
            total -= 1
    return total
print(hot(list(range(8))))";
    let (traces, output) = traces(MINIPY, &["-c", program]);
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "27500");
    assert!(traces.iter().any(|trace| trace.count(&["rejoin"]) == 1));
}

#[test]
fn a_loop_that_is_later_run_on_another_type_gets_a_body_for_that() {
    let program = "
def hot(numbers, total):
    for number in numbers:
        total += number
    return total
print(hot([1] * 10000, 0), hot([0.5] * 10000, 0.0))";
    let (traces, output) = traces(MINIPY, &["-c", program]);
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "10000 5000.0");
    assert!(traces.iter().any(|trace| trace.is_loop() && trace.count(&["fadd"]) == 1));
}

#[test]
fn a_recursive_function_is_inlined_into_itself() {
    let program = "
def depth(n):
    return 0 if n == 0 else depth(n - 1) ^ n
print(sum(depth(500) for _ in range(20)))";
    let (traces, output) = traces(MINIPY, &["-c", program]);
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "10000");
    assert!(traces.iter().any(|trace| trace.count(&["call_trace"]) == 1 && trace.count(&["xor"]) > 1));
}

#[test]
fn a_free_variable_that_is_never_assigned_folds() {
    let program = "
def wrapper(modulus):
    return lambda x: x % modulus
wrap = wrapper(8)
def hot(n):
    total = 0
    for i in range(n):
        total += wrap(i)
    return total
print(hot(8000))";
    check_loop(program, "28000", |hot| {
        hot.assert_unboxed();
        hot.assert_without(&["load", "floor_mod"]);
    });
}
