//! The register machine's assembly language. It serves tests, and panics on bad input.
//!
//! Statements end at a newline or `;`. `def NAME PARAMETER...` starts a function, and `NAME:` is a label.
//! Any other operand names a register, which is numbered on first use, or is a number.

use tracewright::{Array, Frozen, Gc, Site, Str, Value, new};

use super::{Function, Instruction, Operator, Program};

/// Assembles a program, whose first function is its main one.
pub fn assemble(source: &str) -> Gc<Program> {
    let statements = source.split(['\n', ';']).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let statements: Vec<Vec<&str>> = statements.filter(|words| !words.is_empty()).collect();
    let functions: Vec<&[Vec<&str>]> = statements.chunk_by(|_, next| next[0] != "def").collect();
    let names: Vec<&str> = functions.iter().map(|function| function[0][1]).collect();
    let program = new!(Program { functions: Array::new(functions.len()), global: Value::int(0) });
    for (index, function) in functions.iter().enumerate() {
        program.functions.set(index, Some(assemble_function(program, &names, &function[0], &function[1..])));
    }
    program
}

fn assemble_function(
    program: Gc<Program>,
    names: &[&str],
    header: &[&str],
    lines: &[Vec<&str>],
) -> Gc<Function> {
    let is_instruction = |words: &&Vec<&str>| !words[0].ends_with(':');
    let label = |name: &str| {
        let line = lines.iter().position(|words| words[0].strip_suffix(':') == Some(name)).expect("a label");
        lines[..line].iter().filter(is_instruction).count() as u32
    };
    let function = |name: &str| names.iter().position(|&each| each == name).expect("a function") as u16;
    let mut registers = header[2..].to_vec();
    let mut register = |name| {
        if !registers.contains(&name) {
            registers.push(name);
        }
        registers.iter().position(|&each| each == name).expect("it has been added") as u16
    };
    let body: Vec<_> = lines.iter().filter(is_instruction).collect();
    let code = Frozen::from_fn(body.len(), |index| match body[index][..] {
        ["set", result, number] => {
            let float = || Value::float(number.parse().expect("a number"));
            Instruction::Constant(register(result), number.parse().map_or_else(|_| float(), Value::int))
        }
        ["move", result, source] => Instruction::Move(register(result), register(source)),
        [name @ ("add" | "sub" | "mul" | "mod"), result, left, right] => {
            let operator = match name {
                "add" => Operator::Add,
                "sub" => Operator::Sub,
                "mul" => Operator::Mul,
                _ => Operator::Mod,
            };
            Instruction::Binary(operator, register(result), register(left), register(right))
        }
        ["unless", left, "<", right, target] => {
            Instruction::Unless(register(left), register(right), label(target))
        }
        ["jump", target] => Instruction::Jump(label(target)),
        ["call", result, name, first] => {
            Instruction::Call { result: register(result), function: function(name), first: register(first) }
        }
        ["return", value] => Instruction::Return(register(value)),
        ["pair", result, left, right] => Instruction::Pair(register(result), register(left), register(right)),
        ["left", result, pair] => Instruction::Left(register(result), register(pair)),
        ["set_left", pair, value] => Instruction::SetLeft(register(pair), register(value)),
        ["global", result] => Instruction::Global(register(result)),
        ["set_global", value] => Instruction::SetGlobal(register(value)),
        ["catch", error, target] => Instruction::Catch(register(error), label(target)),
        ["throw", error] => Instruction::Throw(register(error)),
        ["start", result, name, first] => {
            Instruction::Start { result: register(result), function: function(name), first: register(first) }
        }
        ["yield", value] => Instruction::Yield(register(value)),
        ["next", result, generator, target] => {
            Instruction::Next(register(result), register(generator), label(target))
        }
        ref words => panic!("{words:?} is no instruction"),
    });
    new!(Function {
        name: Str::new(header[1].as_bytes()),
        program,
        parameters: header.len() as u16 - 2,
        registers: registers.len() as u16,
        code,
        sites: Frozen::from_fn(code.len(), |_| Site::new()),
    })
}
