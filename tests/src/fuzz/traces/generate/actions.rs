//! What one step of a random trace can do. An action gives up if the values at hand do not suit it.

use super::Generator;
use crate::fuzz::traces::world::{self, Layout, Sort};
use tracewright_jit::ir::Opcode::*;
use tracewright_jit::ir::*;
use tracewright_jit::runtime::value;

type Action = fn(&mut Generator<'_>) -> Option<()>;

pub(super) const ACTIONS: &[Action] = &[
    |generator| generator.arithmetic(),
    |generator| generator.arithmetic(),
    |generator| generator.division(),
    |generator| generator.checked(),
    |generator| generator.float_arithmetic(),
    |generator| generator.comparison().map(drop),
    |generator| generator.branch(),
    |generator| generator.promote(),
    |generator| generator.box_number(),
    |generator| generator.unbox_number(),
    |generator| generator.update_variable(),
    |generator| generator.load(),
    |generator| generator.load(),
    |generator| generator.store(),
    |generator| generator.update_field(),
    |generator| generator.allocate(),
    |generator| generator.call(),
    |generator| generator.assign(),
    |generator| generator.assign(),
    |generator| generator.shuffle(),
    |generator| generator.shuffle(),
    |generator| generator.renew(),
    |generator| generator.checkpoint(),
];

impl Generator<'_> {
    fn arithmetic(&mut self) -> Option<()> {
        let opcode = self.choose(&[
            Add, Add, Add, Sub, Sub, Mul, And, And, Or, Xor, Shl, Shr, Sar, MulHigh, UMulHigh, Min, Max,
        ]);
        let args = self.operands(Sort::Int);
        let result = self.op(opcode, &args);
        self.offer(Sort::Int, result)
    }

    fn division(&mut self) -> Option<()> {
        let opcode = self.choose(&[Div, Rem, UDiv, URem, FloorDiv, FloorMod]);
        let [dividend, divisor] = self.operands(Sort::Int);
        let is_safe = |bits| opcode.evaluate(&[i64::MIN as u64, bits]).is_some();
        if !self.case.trace[divisor].as_constant().is_some_and(is_safe) {
            self.peek(divisor).filter(|&bits| bits as i64 > 0)?;
            let zero = self.word(0);
            let is_positive = self.op(Lt, &[zero, divisor]);
            self.guard(Guard, &[is_positive], Detail::None);
        }
        let result = self.op(opcode, &[dividend, divisor]);
        self.offer(Sort::Int, result)
    }

    fn checked(&mut self) -> Option<()> {
        let opcode = self.choose(&[AddChecked, SubChecked, MulChecked]);
        let args = self.operands(Sort::Int);
        if !self.chance(10) {
            opcode.evaluate(&[self.peek(args[0])?, self.peek(args[1])?])?;
        }
        let result = self.guard(opcode, &args, Detail::None);
        self.offer(Sort::Int, result)
    }

    fn float_arithmetic(&mut self) -> Option<()> {
        let opcode = self.choose(&[
            FAdd,
            FSub,
            FMul,
            FDiv,
            FNeg,
            FAbs,
            FSqrt,
            IntToFloat,
            FloatToInt,
            FloatToBits,
            BitsToFloat,
        ]);
        let sort = |ty| if ty == Type::Float { Sort::Float } else { Sort::Int };
        let types = opcode.info().operands?;
        let args = self.operands(sort(types[0]));
        if opcode == FloatToBits {
            self.exclude_nan(args[0])?;
        }
        let result = self.op(opcode, &args[..types.len()]);
        self.offer(sort(opcode.info().result?), result)
    }

    /// Which NaN an operation gives is not defined, so a trace must not look at the bits of one.
    fn exclude_nan(&mut self, number: OpId) -> Option<()> {
        let is_number = self.op(FEq, &[number, number]);
        self.peek(is_number).filter(|&truth| truth == 1)?;
        self.guard(Guard, &[is_number], Detail::None);
        Some(())
    }

    fn comparison(&mut self) -> Option<OpId> {
        let (opcode, args) = match self.random.u8(..8) {
            0 => (self.choose(&[FEq, FNe, FLt, FLe]), self.operands(Sort::Float)),
            // Boxes have no identity, so one side is an object or an immediate.
            1 => (self.choose(&[Eq, Ne]), [self.pick(Sort::Value), self.object()?.0]),
            2 => {
                let word = self.choose(&[0, 1, 3, 4, 5]);
                (self.choose(&[Eq, Ne]), [self.pick(Sort::Value), self.word(word)])
            }
            _ => (self.choose(&[Eq, Ne, Lt, Le, ULt, ULe]), self.operands(Sort::Int)),
        };
        // Checks for NaN are merged, and then leave by an earlier exit than the original trace would.
        let opcode = if opcode == FLe && args[0] == args[1] { FEq } else { opcode };
        let result = self.op(opcode, &args);
        self.offer(Sort::Int, result);
        Some(result)
    }

    fn branch(&mut self) -> Option<()> {
        let condition = match self.random.u8(..8) {
            0 => self.pick(Sort::Value),
            1 | 2 => self.pick(Sort::Int),
            _ => self.comparison()?,
        };
        let opcode = if self.peek(condition)? != 0 { Guard } else { GuardNot };
        if !self.is_loop && self.chance(4) {
            self.op(opcode, &[condition]);
        } else if self.chance(40) {
            self.guard(if opcode == Guard { GuardNot } else { Guard }, &[condition], Detail::None);
        } else {
            self.guard(opcode, &[condition], Detail::None);
        }
        Some(())
    }

    fn promote(&mut self) -> Option<()> {
        let sort = self.choose(&[Sort::Int, Sort::Value]);
        let subject = self.pick(sort);
        let word = self.peek(subject)?;
        if sort == Sort::Value {
            // Other objects are made anew in each run, and floats may be NaNs.
            (self.world.objects.contains(&word) || word == 0 || word & 1 == 1).then_some(())?;
            if self.random.bool() {
                self.guard(GuardKind, &[subject], Detail::Bits(world::kind(word).into()));
            }
        }
        if self.chance(3) {
            self.exclude(subject, word);
        }
        let constant = self.word(word as i64);
        let is_same = self.op(Eq, &[subject, constant]);
        self.guard(Guard, &[is_same], Detail::None);
        Some(())
    }

    fn box_number(&mut self) -> Option<()> {
        let (opcode, sort) = self.choose(&[(BoxInt, Sort::Int), (BoxFloat, Sort::Float)]);
        let number = self.pick(sort);
        let boxed = self.op(opcode, &[number]);
        self.offer(Sort::Value, boxed)
    }

    fn unbox_number(&mut self) -> Option<()> {
        let boxed = self.pick(Sort::Value);
        self.unboxed(boxed).map(drop)
    }

    fn unboxed(&mut self, boxed: OpId) -> Option<(Sort, OpId)> {
        let (opcode, sort) = match self.guard_kind(boxed, |kind| kind < world::NODE)? {
            value::INT => (UnboxInt, Sort::Int),
            value::FLOAT => (UnboxFloat, Sort::Float),
            _ => return None,
        };
        let number = self.op(opcode, &[boxed]);
        self.offer(sort, number);
        Some((sort, number))
    }

    /// Something like `x + 1`, of the same sort and kind as `x`.
    fn successor(&mut self, sort: Sort, old: OpId) -> Option<OpId> {
        let new = if sort == Sort::Value {
            let (sort, number) = self.unboxed(old)?;
            let number = self.successor(sort, number)?;
            self.op(if sort == Sort::Int { BoxInt } else { BoxFloat }, &[number])
        } else {
            let amount = if self.chance(3) { self.pick(sort) } else { self.constant(sort) };
            match (sort, self.choose(&[Add, Sub, AddChecked, SubChecked])) {
                (Sort::Float, _) => self.op(FAdd, &[old, amount]),
                (_, opcode @ (Add | Sub)) => self.op(opcode, &[old, amount]),
                (_, opcode) => self.guard(opcode, &[old, amount], Detail::None),
            }
        };
        self.offer(sort, new);
        Some(new)
    }

    fn update_variable(&mut self) -> Option<()> {
        let index = self.variable();
        self.variables[index] = self.successor(self.case.sorts[index], self.variables[index])?;
        Some(())
    }

    /// Mostly keeps a variable's kind, or few loops would run a second round.
    fn assign(&mut self) -> Option<()> {
        let sort = self.choose(&[Sort::Int, Sort::Value, Sort::Value]);
        let new = self.pick(sort);
        let kind =
            if sort == Sort::Value && !self.chance(4) { self.peek(new).map(world::kind) } else { None };
        let fits = |&index: &usize| {
            self.case.sorts[index] == sort
                && kind.is_none_or(|kind| world::kind(self.case.inputs[index]) == kind)
        };
        let index = self.random.choice((0..self.variable_count).filter(fits).collect::<Vec<_>>())?;
        self.variables[index] = new;
        Some(())
    }

    /// Moves values between variables, so that what held in one round need not hold in the next.
    fn shuffle(&mut self) -> Option<()> {
        let (to, from) = (self.variable(), self.variable());
        (self.case.sorts[to] == self.case.sorts[from]).then_some(())?;
        if self.random.bool() {
            self.variables.swap(to, from);
        } else {
            self.variables[to] = self.variables[from];
        }
        Some(())
    }

    /// Puts a new object in a variable.
    fn renew(&mut self) -> Option<()> {
        let index = Some(self.variable()).filter(|&index| self.case.sorts[index] == Sort::Value)?;
        self.allocate()?;
        self.variables[index] = self.values.last()?.1;
        Some(())
    }

    fn checkpoint(&mut self) -> Option<()> {
        self.exit = None;
        if self.random.bool() {
            self.guard(Poll, &[], Detail::None);
        }
        Some(())
    }

    fn object(&mut self) -> Option<(OpId, &'static Layout)> {
        (0..3).find_map(|_| {
            let object = self.pick(Sort::Value);
            Some((object, world::layout(self.guard_kind(object, |kind| kind >= world::NODE)?)?))
        })
    }

    /// The operands that name a field or an item, after the guards that make it valid.
    fn place(&mut self) -> Option<(Vec<OpId>, Field)> {
        let (object, layout) = self.object()?;
        let Some(items) = layout.items else {
            let popular = self.world.field_count.min(layout.fields.len());
            return Some((vec![object], self.choose(&layout.fields[..popular])));
        };
        let length = self.push(Op::new(Load, &[object], Detail::Field(world::LENGTH)));
        self.offer(Sort::Int, length);
        let bound = self.peek(length).filter(|&length| length > 0)?;
        let mut index = self.pick(Sort::Int);
        if self.peek(index)? >= bound {
            index = if self.chance(3) {
                let bound = self.word(bound as i64);
                self.op(FloorMod, &[index, bound])
            } else {
                let index = self.random.u64(..bound);
                self.word(index as i64)
            };
        }
        if self.chance(3) {
            let least = self.choose(&[0, 0, 0, -1, 1]);
            let least = self.word(least);
            let is_less = self.op(Lt, &[index, least]);
            self.guard(GuardNot, &[is_less], Detail::None);
        }
        let is_inside = self.op(ULt, &[index, length]);
        self.guard(Guard, &[is_inside], Detail::None);
        Some((vec![object, index], items))
    }

    fn read(&mut self, place: &[OpId], field: Field) -> OpId {
        let loaded =
            self.push(Op::new(if place.len() == 1 { Load } else { LoadItem }, place, Detail::Field(field)));
        self.offer(Sort::of(field), loaded);
        loaded
    }

    fn write(&mut self, place: &[OpId], field: Field, stored: OpId) {
        let opcode = if place.len() == 1 { Store } else { StoreItem };
        self.push(Op::new(opcode, &[place, &[stored]].concat(), Detail::Field(field)));
    }

    fn load(&mut self) -> Option<()> {
        let (place, field) = self.place()?;
        self.read(&place, field);
        Some(())
    }

    fn store(&mut self) -> Option<()> {
        let (place, field) = self.place().filter(|place| place.1.mutable)?;
        for _ in 0..self.choose(&[1, 1, 1, 2]) {
            let stored = self.pick(Sort::of(field));
            self.write(&place, field, stored);
        }
        Some(())
    }

    fn update_field(&mut self) -> Option<()> {
        let (place, field) = self.place().filter(|place| place.1.mutable)?;
        let old = self.read(&place, field);
        let new = self.successor(Sort::of(field), old)?;
        self.write(&place, field, new);
        Some(())
    }

    fn allocate(&mut self) -> Option<()> {
        let layout = world::layout(world::kind(self.choose(&self.world.objects)))?;
        let mut places: Vec<(Option<i64>, Field)> =
            layout.fields.iter().map(|&field| (None, field)).collect();
        let length = layout.items.map(|items| {
            if items.mutable && self.chance(4) {
                let args = [self.pick(Sort::Int), self.word(3)];
                return self.op(And, &args);
            }
            let length = self.random.i64(0..5);
            places.extend((0..length).map(|index| (Some(index), items)));
            self.word(length)
        });
        let opcode = if length.is_some() { NewArray } else { New };
        let object = self.push(Op::new(opcode, length.as_slice(), Detail::Shape(layout.shape)));
        for (index, field) in places {
            if !field.mutable || self.chance(2) {
                let place: Vec<OpId> =
                    [object].into_iter().chain(index.map(|index| self.word(index))).collect();
                let stored = self.pick(Sort::of(field));
                self.write(&place, field, stored);
            }
        }
        self.offer(Sort::Value, object)
    }

    fn call(&mut self) -> Option<()> {
        let callee = self.choose(&[world::MIX, world::MIX, world::BUMP, world::SCRAMBLE, world::OBSERVE]);
        let args = match callee {
            world::MIX => self.operands(Sort::Int).to_vec(),
            world::BUMP => {
                let (node, _) = self.object().filter(|object| object.1.shape.kind() == world::NODE)?;
                vec![node, self.pick(Sort::Int)]
            }
            world::SCRAMBLE => vec![self.pick(Sort::Value)],
            _ => {
                let packed = self.operands(Sort::Value);
                vec![self.op(Pack, &packed)]
            }
        };
        let call = self.push(Op::new(Call, &args, Detail::Call { callee, depth: 0 }));
        for index in 1..3 {
            if callee == world::MIX && self.random.bool() {
                let result = self.push(Op::new(Result, &[call], Detail::Bits(index)));
                self.offer(Sort::Int, result);
            }
        }
        self.offer(if callee == world::SCRAMBLE { Sort::Value } else { Sort::Int }, call)
    }
}
