//! The text form and the verifier: what they accept, and what they say of the rest.

use tracewright_jit::ir::{Class, Opcode, Type};
use tracewright_jit::{text, verify};

const CANONICAL: &str = r#"entry @2
callee Map::find 0x1000 elidable
callee callee_1 "<T as \"U\">::f" writes(#1, #0x100000000)
v0 = input
guard_kind v0, int -> e0 = 7[v0, -1] knowing v0 in -5..0x100000000 ^3
v1 = unbox_int v0
v2 = add_checked v1, -0x8000000000000000 -> e0
v3 = call Map::find(v2) depth 2
v4 = result v3, 1
v5 = load_item v3, v4, const f64+-8#2
v6 = fmul v5, float(0x7ff0000000000000)
label v6, 1e-7
v7 = param float
v8 = param float
v9 = call_trace @1()
guard_not v9
poll -> [$0] where $0 = new_array 2, shape(16, 24, 8) {i64+16#3: 1, ref+24#4[1]: $1}; $1 = box_float v7
repeat v8, -0.0
"#;

#[test]
fn printed_text_reads_back_the_same() {
    let trace = text::parse(CANONICAL).unwrap();
    assert_eq!(verify(&trace), Ok(()));
    assert_eq!(trace.to_string(), CANONICAL);
    let from_windows = format!("\u{feff}// é\r\n{}", CANONICAL.trim_end().replace('\n', "\r\n"));
    assert_eq!(text::parse(&from_windows), Ok(trace));
}

#[test]
fn every_pure_operation_has_a_text_form() {
    for opcode in
        Opcode::ALL.iter().filter(|&&each| each.info().class == Class::Pure && each != Opcode::Result)
    {
        let operands = opcode.info().operands.unwrap().iter();
        let args: Vec<_> = operands.map(|ty| if *ty == Type::Float { " 0.5" } else { " 1" }).collect();
        let text = format!("v0 = {}{}\nfinish\n", opcode.info().name, args.join(","));
        let trace = text::parse(&text).unwrap();
        assert_eq!((verify(&trace), trace.to_string()), (Ok(()), text));
    }
}

#[test]
fn syntax_errors_name_their_line() {
    for (text, message) in [
        ("a = input\nb = plus a, 1", "line 2: there is no operation `plus`"),
        ("finish a", "line 1: no value is named `a`"),
        ("a = input\n\na = input", "line 3: `a` is defined twice"),
        ("poll -> e1", "line 1: no exit is named `e1`"),
        ("poll -> [1", "line 1: expected `]`, found the end of the line"),
        ("finish 18446744073709551616", "line 1: `18446744073709551616` is not a 64-bit number"),
        ("finish 1 2", "line 1: expected the end of the line, found `2`"),
        ("load 8, word+8#1", "line 1: expected a field such as `ref+8#1`, found `word`"),
        ("finish é", "line 1: unexpected character 'é'"),
    ] {
        assert_eq!(text::parse(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn malformed_traces_are_refused() {
    for (text, message) in [
        ("", "the trace is empty"),
        ("a = input", "input: a trace ends with its only terminator"),
        ("finish\nfinish", "finish: a trace ends with its only terminator"),
        ("depth\ninput\nfinish", "input: inputs come first"),
        ("entry @0\ninput float\nfinish", "input: only a bridge takes floats"),
        ("add 1, 1.0\nfinish", "add: the operands are of the wrong number or type"),
        ("store 8, 1, f64+8#1\nfinish", "store: the operands are of the wrong number or type"),
        ("a = guard 1\nfinish a", "finish: an operation without a result is used as a value"),
        ("add_checked 1, 2\nfinish", "add_checked: the exit is missing"),
        ("depth -> []\nfinish", "depth: only a guard or a jump has an exit"),
        ("poll -> [$0]\nfinish", "poll: there is no such virtual"),
        ("poll -> [$0] where $0 = box_float 1\nfinish", "poll: a virtual holds a value of the wrong type"),
        ("new shape(16, 16, 8)\nfinish", "new: arrays, and only arrays, have an item size"),
        ("a = call_trace @0()\ndepth\nresult a, 1\nfinish", "result: it does not follow its call"),
        ("repeat", "repeat: there is no label"),
        ("label\nparam\nrepeat", "param: the label has no operand for it"),
        ("label 1\nparam\nrepeat 1.0", "repeat: the operands are of the wrong number or type"),
        ("label 1\nrepeat 1", "repeat: a parameter of the same type follows the label for each operand"),
    ] {
        assert_eq!(verify(&text::parse(text).unwrap()).unwrap_err().message, message);
    }
}
