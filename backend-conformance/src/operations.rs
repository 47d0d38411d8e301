//! Every computing operation on boundary values, with its operands in registers, in slots and as constants.

use crate::world::{Constructor, Outcome, World, canonical, compare, word_at, write_at};
use tracewright_jit::ir::{Class, Opcode, Type};
use tracewright_jit::runtime::value;

/// The edges of each width, of tagged integers, and of both machines' immediates.
pub(crate) const WORDS: [i64; 30] = [
    0,
    1,
    -1,
    2,
    3,
    9,
    -7,
    63,
    64,
    127,
    128,
    -129,
    255,
    4095,
    4096,
    -4096,
    4097,
    0xFFFF,
    0x7FFF_FFFF,
    1 << 31,
    -(1 << 31),
    0xFFFF_FFFF,
    1 << 32,
    (1 << 62) - 1,
    1 << 62,
    -(1 << 62),
    -(1 << 62) - 1,
    0x1234_5678_9ABC_DEF0,
    i64::MAX,
    i64::MIN,
];

pub(crate) const FLOATS: [f64; 18] = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    0.1,
    31.0,
    1e-310,
    1e-40,
    -1e40,
    1e300,
    4294967296.5,
    9223372036854774784.0,
    9223372036854775808.0,
    -9223372036854775808.0,
    -1e19,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn boundary(ty: Type) -> Vec<u64> {
    match ty {
        Type::Float => FLOATS.map(f64::to_bits).to_vec(),
        _ => WORDS.map(|word| word as u64).to_vec(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Register,
    Slot,
    Constant(u64),
}

/// Text that takes an input for each operand, and defines `a`, `b` and so on in these forms.
pub(crate) fn operands(forms: &[(Form, Type)]) -> String {
    let (mut inputs, mut early, mut late) = (String::new(), String::new(), String::new());
    for (&(form, ty), name) in forms.iter().zip('a'..) {
        inputs += &format!("raw_{name} = input\n");
        let definition = match (form, ty) {
            (Form::Constant(bits), Type::Float) => format!("const float({})", bits as i64),
            (Form::Constant(bits), _) => format!("const {}", bits as i64),
            (_, Type::Float) => format!("bits_to_float raw_{name}"),
            _ => format!("xor raw_{name}, 0"),
        };
        *(if form == Form::Slot { &mut early } else { &mut late }) += &format!("{name} = {definition}\n");
    }
    let spill = if early.is_empty() { "" } else { "spill\n" };
    format!("{inputs}{early}{spill}{late}")
}

/// Compiles `body` for operands in every form, and gives `visit` each text, its inputs and its outcome.
/// The body finishes with `results` words.
fn in_every_form(
    world: &World,
    types: &[Type],
    body: &str,
    results: usize,
    is_defined: impl Fn(&[u64]) -> bool,
    visit: impl Fn(&[u64], Outcome) -> Outcome,
) {
    let choices = |ty: Type| {
        let constants = boundary(ty).into_iter().map(|bits| (Form::Constant(bits), vec![bits]));
        [Form::Register, Form::Slot].map(|form| (form, boundary(ty))).into_iter().chain(constants)
    };
    let mut cases = Vec::new();
    for (first, (form, values)) in choices(types[0]).enumerate() {
        let Some(&second_type) = types.get(1) else {
            cases.push((vec![(form, types[0])], values.iter().map(|&a| vec![a]).collect::<Vec<_>>()));
            continue;
        };
        // Two constants are rare after optimisation, so a sample of those pairs is enough.
        let sampled = |second: usize| first < 2 || second < 2 || (first + second).is_multiple_of(11);
        for (_, (other, others)) in choices(second_type).enumerate().filter(|(second, _)| sampled(*second)) {
            let pairs = values.iter().flat_map(|&a| others.iter().map(move |&b| vec![a, b]));
            cases.push((vec![(form, types[0]), (other, second_type)], pairs.collect()));
        }
    }
    for (forms, mut inputs) in cases {
        let text = operands(&forms) + body;
        let target = world.backend.new_target(types.len());
        let code = world.define(target, &text);
        inputs.retain(|inputs| is_defined(inputs));
        let outcomes: Vec<_> =
            inputs.iter().map(|inputs| visit(inputs, world.run(target, inputs, results))).collect();
        world.see(text, outcomes);
        world.backend.free(code);
        world.backend.free_target(target);
    }
}

fn arithmetic_opcodes() -> impl Iterator<Item = (Opcode, &'static [Type])> {
    Opcode::ALL.iter().filter_map(|&opcode| {
        let types = opcode.info().operands?;
        opcode.evaluate(&vec![1; types.len()]).map(|_| (opcode, types))
    })
}

/// Each operation where its operands die, where they live on, and where both are the same value.
pub fn arithmetic(constructor: Constructor) {
    compare(constructor, |world| {
        for (opcode, types) in arithmetic_opcodes() {
            let info = opcode.info();
            let is_checked = info.class == Class::Guard;
            let as_word = |ty| if ty == Type::Float { "float_to_bits" } else { "or 0," };
            let mut shapes = vec![(types, ["a", "a, b"][types.len() - 1])];
            shapes.extend((types.len() == 2).then_some((&types[..1], "a, a")));
            for ((given, names), lives_on) in
                shapes.into_iter().flat_map(|shape| [(shape, false), (shape, true)])
            {
                let exit = if is_checked { format!("-> [{names}]") } else { String::new() };
                let last = &names[names.len() - 1..];
                let body = format!(
                    "r = {} {names} {exit}\nx = {} r\ny = {2} a\nz = {2} {last}\nfinish {3}",
                    info.name,
                    as_word(info.result.unwrap()),
                    as_word(types[0]),
                    if lives_on { "x, y, z" } else { "x, 0, 0" },
                );
                let expected =
                    |inputs: &[u64]| opcode.evaluate(&[inputs[0], inputs[inputs.len() - 1]][..types.len()]);
                let computes = matches!(
                    opcode,
                    Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FSqrt
                );
                let tidy = |word| if computes { canonical(word) } else { word };
                let is_defined = |inputs: &[u64]| is_checked || expected(inputs).is_some();
                in_every_form(world, given, &body, 3, is_defined, |inputs, mut outcome| {
                    let word = match &mut outcome {
                        Outcome::Finished(words) => Some(&mut words[0]).map(|word| {
                            *word = tidy(*word);
                            *word
                        }),
                        Outcome::Stopped(..) => None,
                    };
                    assert_eq!(word, expected(inputs).map(tidy), "{inputs:x?} in\n{body}");
                    outcome
                });
            }
        }
    });
}

const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "ult", "ule"];

/// Comparisons and masks that feed guards, of both senses.
pub fn fused_tests(constructor: Constructor) {
    compare(constructor, |world| {
        let words = COMPARISONS.iter().chain(&["and"]).map(|&name| (name, Type::Word));
        for (name, ty) in words.chain(["feq", "fne", "flt", "fle"].map(|name| (name, Type::Float))) {
            for guard in ["guard t", "guard_not t", "u = eq t, 0\nguard u"] {
                let body = format!("t = {name} a, b\n{guard} -> [a, b]\nfinish 1");
                in_every_form(world, &[ty, ty], &body, 1, |_| true, |_, outcome| outcome);
            }
        }
        for guard in ["guard", "guard_not"] {
            let body = format!("{guard} a -> [a]\n{guard} a\nfinish a");
            in_every_form(world, &[Type::Word], &body, 1, |_| true, |_, outcome| outcome);
        }
    });
}

/// A load that feeds a comparison, on either side, and must not move past a store.
pub fn tests_of_memory(constructor: Constructor) {
    compare(constructor, |world| {
        let object = world.mock.object(16, 16);
        for repr in ["i8", "u8", "i16", "u16", "i32", "u32", "i64"] {
            for name in if repr == "i64" { &COMPARISONS[..] } else { &["eq", "lt"] } {
                for (order, between) in [("x, b", ""), ("b, x", ""), ("x, b", "store o, 1, i64+8#1")] {
                    let body = format!(
                        "o = const {object}\nstore o, a, i64+8#1\nx = load o, {repr}+8#1\n{between}
                         t = {name} {order}\nguard t -> [b]\nfinish 1"
                    );
                    in_every_form(world, &[Type::Word; 2], &body, 1, |_| true, |_, outcome| outcome);
                }
            }
        }
    });
}

fn boxed(world: &World, kind: u32, payload: u64) -> u64 {
    let object = world.mock.object(kind.into(), 16);
    write_at(object + 8, payload);
    object
}

/// Every kind of value against every kind, alone and followed by unboxing.
pub fn kind_guards(constructor: Constructor) {
    const KINDS: [u32; 7] = [value::EMPTY, value::INT, value::FLOAT, value::SPECIAL, 16, 5000, 0x8765_4321];
    compare(constructor, |world| {
        let mut samples = vec![(0, value::EMPTY, 0), (4, value::SPECIAL, 0), (0x7C, value::SPECIAL, 0)];
        samples.extend(
            [0, 1, 2, 3, -5].map(|number| (value::tag_int(number).unwrap(), value::INT, number as u64)),
        );
        samples.extend(
            [0.0, -2.5, 1e9]
                .map(|number: f64| (value::tag_float(number).unwrap(), value::FLOAT, number.to_bits())),
        );
        samples.extend(
            [value::INT, value::FLOAT, 16, 5000, 0x8765_4321]
                .map(|kind| (boxed(world, kind, 1 << 62), kind, 1 << 62)),
        );
        for (kind, &(word, its_kind, number)) in
            KINDS.iter().flat_map(|&kind| samples.iter().map(move |each| (kind, each)))
        {
            let unbox = match kind {
                value::INT => "n = unbox_int a",
                value::FLOAT => "f = unbox_float a\nn = float_to_bits f",
                _ => "n = const 0",
            };
            let number = if matches!(kind, value::INT | value::FLOAT) { number } else { 0 };
            for form in [Form::Register, Form::Slot, Form::Constant(word)] {
                for (before, after, expected) in [
                    ("", "finish a".to_owned(), word),
                    (if word == 0 { "guard_not a" } else { "guard a" }, "finish a".to_owned(), word),
                    ("", format!("{unbox}\nfinish n"), number),
                    ("", format!("spill\n{unbox}\nfinish n"), number),
                    ("", format!("{unbox}\nm = add n, a\nfinish m"), number.wrapping_add(word)),
                ] {
                    let text = operands(&[(form, Type::Word)])
                        + &format!("{before}\nguard_kind a, {kind} -> [a]\n{after}");
                    match world.run(world.function(&text), &[word], 1) {
                        Outcome::Finished(words) => {
                            assert_eq!((its_kind, words[0]), (kind, expected), "{text}")
                        }
                        Outcome::Stopped(_, words) => {
                            assert!(
                                its_kind != kind && words.iter().all(|&live| live == word),
                                "{word:x} in\n{text}"
                            );
                        }
                    }
                }
            }
        }
    });
}

/// A number is tagged exactly when the runtime would tag it, and is otherwise in a box of its kind.
pub fn boxing(constructor: Constructor) {
    compare(constructor, |world| {
        for (ty, kind, body) in [
            (Type::Word, value::INT, "v = box_int a\nn = unbox_int v\nfinish v, n"),
            (Type::Word, value::INT, "v = box_int a\nfinish v, a"),
            (
                Type::Float,
                value::FLOAT,
                "v = box_float a\nf = unbox_float v\nn = float_to_bits f\nfinish v, n",
            ),
            (Type::Float, value::FLOAT, "v = box_float a\nn = float_to_bits a\nfinish v, n"),
        ] {
            in_every_form(
                world,
                &[ty],
                body,
                2,
                |_| true,
                |inputs, outcome| {
                    let (number, words) = (inputs[0], outcome.finished());
                    let tagged = if ty == Type::Word {
                        value::tag_int(number as i64)
                    } else {
                        value::tag_float(f64::from_bits(number))
                    };
                    match tagged {
                        Some(word) => assert_eq!(words[0], word),
                        None => assert_eq!([word_at(words[0]), word_at(words[0] + 8)], [kind.into(), number]),
                    }
                    assert_eq!(words[1], number);
                    Outcome::Finished(vec![number])
                },
            );
        }
    });
}
