//! The shape of the generated code. What it does is tested by the guest programs.

use std::rc::Rc;

use minipy_compiler::{Code, Constant, Instr, Liveness, Mode, compile};

fn module(source: &str) -> Rc<Code> {
    let code = compile(source.as_bytes(), Mode::Module).unwrap();
    assert_temporaries_are_written_first(&code);
    code
}

fn function(source: &str) -> Rc<Code> {
    module(source).children[0].code()
}

fn assert_temporaries_are_written_first(code: &Code) {
    let liveness = Liveness::of(code);
    for register in code.locals.len() as u16..code.register_count {
        assert!(!liveness.is_live(0, register), "register {register} is read first in {code}");
    }
    code.children.iter().for_each(|child| assert_temporaries_are_written_first(&child.code()));
}

/// The names of the instructions, without their operands.
fn outline(code: &Code) -> String {
    let name = |instruction| format!("{instruction:?}").split(' ').next().unwrap().to_owned();
    code.instructions.iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_counting_loop_takes_one_instruction_an_operator() {
    let code = function("def f(n):\n i = t = 0\n while i < n:\n  t += i * i\n  i += 1\n return t");
    assert_eq!(outline(&code), "LoadInt Move Move JumpLt Mul Add AddInt Loop Return");
    assert_eq!(code.sites[0].pc, 3);
}

#[test]
fn tuple_assignment_makes_no_tuple() {
    assert_eq!(outline(&function("def f(a, b):\n a, b = b, a + b")), "Add Move Move ReturnNone");
    assert_eq!(outline(&function("def f(a, b):\n a, b = b, a")), "Move Move Move ReturnNone");
}

#[test]
fn only_locals_that_may_be_unbound_are_checked() {
    let checks = |source| outline(&function(source)).matches("CheckBound").count();
    assert_eq!(checks("def f(c):\n if c: x = 1\n else: x = 2\n return x"), 0);
    assert_eq!(checks("def f(c):\n if c: x = 1\n return x + x"), 1);
    assert_eq!(checks("def f(c):\n for x in c: g(x)\n return x"), 1);
    assert_eq!(checks("def f(c):\n try: x = g()\n except E: return x\n return x"), 1);
    assert_eq!(checks("def f(c):\n while g(): del c"), 1);
}

#[test]
fn an_operand_that_is_rebound_later_is_copied() {
    let code = function("def f(x):\n return x + (x := 1)");
    assert_eq!(code.instructions[0], Instr::Move { dst: 1, src: 0 });
}

#[test]
fn comprehensions_are_inlined() {
    let code = function("def f(xs):\n return [x + 1 for x in xs if x]");
    assert_eq!(outline(&code), "ForPrepare BuildList ForNext JumpTruth AddInt ListAppend Loop Clear Return");
    assert!(code.children.is_empty());
}

#[test]
fn literals_are_folded_unless_that_would_raise_or_take_long() {
    let code = module("x = (2 ** 10 - 1, -0.0, 1 / 4)");
    let floats = [-0.0_f64, 0.25].map(|value| Constant::Float(value.to_bits()));
    assert_eq!(code.constants, [Constant::Tuple([&[Constant::Int(1023)], &floats[..]].concat())]);
    assert!(outline(&module("x = 1 / 0")).contains("TrueDiv"));
    assert!(outline(&module("x = 10 ** 10 ** 10")).contains("Pow"));
}

#[test]
fn what_a_handler_reads_is_live_in_the_protected_code() {
    let code = function("def f():\n for a in b:\n  try: g()\n  except E: continue\n  return");
    let call = code.instructions.iter().position(|it| matches!(it, Instr::Call { .. })).unwrap();
    assert!(Liveness::of(&code).is_live(call as u32, 1));
}

#[test]
fn a_variable_is_live_while_it_may_be_bound() {
    let code = function("def f(a):\n b = g()\n del a\n g()");
    let (liveness, last) = (Liveness::of(&code), code.instructions.len() as u32 - 1);
    assert_eq!([0, 1].map(|register| liveness.is_live(0, register)), [true, false]);
    assert_eq!([0, 1].map(|register| liveness.is_live(last, register)), [false, true]);
}

#[test]
fn names_are_mangled_and_qualified() {
    let method = function("class _A:\n def m(self, __p):\n  'a\\n   b'\n  return lambda: super().__x")
        .children[0]
        .code();
    assert_eq!(method.locals[1].name, "_A__p");
    assert_eq!(method.docstring.as_deref(), Some("a\nb"));
    assert_eq!(method.free_names, ["__class__"]);
    assert_eq!(method.children[0].code().qualified_name, "_A.m.<locals>.<lambda>");
    assert!(method.children[0].code().names.contains(&"_A__x".to_owned()));
}

#[test]
fn a_conditional_jump_reaches_any_distance() {
    let code = function(&format!("def f(c):\n if c:\n{} return c", "  c.x = c.y\n".repeat(40_000)));
    assert!(outline(&code).starts_with("JumpTruth Jump Return LoadAttr"));
    assert_eq!(code.instructions.len(), 80_004);
}

#[test]
fn line_endings_and_a_byte_order_mark_make_no_difference() {
    let clean = "def é(ü):\n    return '''a\nb''' + ü\n";
    let variants =
        [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{}", clean.trim_end())];
    for variant in variants {
        assert_eq!(module(&variant).to_string(), module(clean).to_string());
    }
}

#[test]
fn every_construct_writes_its_temporaries_before_reading_them() {
    let code = function(
        "def f(a, /, b=1, *c, d=2, **e):
    @a
    class C(*c, metaclass=b): x = [d for _ in c]
    for p, (q, *r) in c:
        with a as s, b:
            try:
                if p < q <= r or not s: continue
                yield from (g(x, *c, k=1, **e) for x in c for y in x)
            except E as error:
                return f'{error!r:>{d}} {a=}', {**e, 1: 2}, {*c}, a[1:2, ::3]
            finally:
                a.b[1:] += yield
                del a.b, b[0], d",
    );
    assert!(code.is_generator);
    assert!(code.handlers.is_sorted_by(|a, b| a.end <= b.start));
}
