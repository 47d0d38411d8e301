//! The frame, and what each instruction does.

use minipy_compiler::{BinaryOp, CompareOp, Instr, Position, Reg};
use tracewright::tools::Arrival;
use tracewright::{Flow, Frame, Frozen, Gc, Object, Slots, Str, Traced, Value, traced};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::containers::set::Set;
use crate::interpreter::calling::{async_step, call_super, context_method, load_library, super_method};
use crate::interpreter::code::Code;
use crate::interpreter::patterns::take_apart;
use crate::interpreter::raising::{failed_assertion, handled_exception, raised_by};
use crate::interpreter::spreading::{merge_keywords, start_spreading};
use crate::interpreter::starting::start_call;
use crate::interpreter::unpacking::{
    build_dict, build_list, build_set, build_slice, build_tuple, extend_dict, extend_list, format_field,
    get_slice, set_slice, split_around_star, unpack, unpack_pair,
};
use crate::interpreter::variables::{
    class_builder, delete_global, delete_name, load_name, probe_name, store_name,
};
use crate::objects::attribute::delete_attribute;
use crate::objects::coroutine::delegate_of;
use crate::objects::exception::Exception;
use crate::objects::finalising::finalise_object;
use crate::objects::frame::leave_running_frames;
use crate::objects::function::{Variable, define_function};
use crate::objects::sites::{load_attribute, load_method, store_attribute};
use crate::protocol::comparisons::{compare, test, truth};
use crate::protocol::identity::is_same;
use crate::protocol::items::{contains, delete_item, get_item, set_item};
use crate::protocol::operators::{operate, unary};
use crate::runtime::errors::{PyResult, memory_error};
use crate::runtime::import::{import_from, import_star, import_statement};
use crate::runtime::recursion::{handle_signal, recursion_error};
use crate::runtime::sources;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, boolean};
use crate::text::string::join_strs;
use crate::tracing::inspection;

/// A running function, generator, class body or module.
#[derive(Clone, Copy, Traced)]
pub struct Activation {
    #[green]
    pub(crate) code: Gc<Code>,
    /// `code.instructions`, copied here to save a load in each step.
    #[green]
    pub(crate) instructions: Gc<Frozen<Instr>>,
    #[green]
    pub(crate) pc: u32,
    pub(crate) slots: Slots,
}

#[traced]
impl Frame for Activation {
    type Output = PyResult;

    #[inline(always)]
    fn step(&mut self) -> Flow<PyResult> {
        let instruction = self.instructions.get(self.pc as usize);
        self.pc += 1;
        match self.execute(instruction) {
            Ok(flow) => flow,
            Err(error) => self.raise_at(self.pc - 1, error),
        }
    }

    #[inline(always)]
    fn returned(&mut self, output: PyResult, note: Value) -> Flow<PyResult> {
        let instruction = self.instructions.get(self.pc as usize);
        self.pc += 1;
        match self.complete(instruction, output, note) {
            Ok(flow) => flow,
            Err(error) => self.raise_at(self.pc - 1, error),
        }
    }

    #[inline(always)]
    fn arrived(&mut self, arrival: Arrival) -> Flow<PyResult> {
        self.report_arrival(arrival)
    }

    #[opaque]
    fn overflow() -> PyResult {
        Err(recursion_error())
    }

    #[inline(always)]
    fn interrupt(&mut self) -> Flow<PyResult> {
        match handle_signal() {
            Ok(()) => Flow::Next,
            Err(error) => self.raise_at(self.pc, error),
        }
    }

    #[inline(always)]
    fn out_of_memory(&mut self) -> Flow<PyResult> {
        self.raise_at(self.pc, memory_error())
    }

    #[native]
    fn finalise(object: Value) {
        finalise_object(object);
    }

    #[native]
    fn is_atomic(&self) -> bool {
        self.code.is_atomic
    }

    #[native]
    #[inline(always)]
    fn position(&self) -> Option<(Value, u32)> {
        Some((Value::object(self.code), self.pc))
    }

    #[native]
    fn slots(&self) -> Slots {
        self.slots
    }

    #[native]
    fn is_live(&self, slot: u16) -> bool {
        self.code.is_live(self.pc, slot)
    }

    #[native]
    fn location(&self) -> tracewright::Location {
        let compiled = self.code.compiled();
        let Position { line, is_implied, .. } = compiled.positions[self.pc as usize];
        tracewright::Location::new(&compiled.qualified_name, sources::label(self.code.file), line)
            .implied(is_implied)
    }

    fn source(&self) -> Option<String> {
        sources::text(self.code.file)
    }

    fn variables(&self) -> Vec<(String, u16)> {
        inspection::variables(&self.code.compiled())
    }

    fn describe(value: Value) -> String {
        inspection::describe(value)
    }

    fn assigned(text: &str, old: Value) -> Option<Value> {
        inspection::assigned(text, old)
    }

    fn lines(&self) -> Vec<u32> {
        inspection::lines(&self.code.compiled())
    }
}

#[traced]
#[inline(always)]
fn small(value: i16) -> Value {
    Value::int(value as i64)
}

#[traced]
impl Activation {
    #[inline(always)]
    pub fn new(code: Gc<Code>, pc: u32, slots: Slots) -> Self {
        Activation { code, instructions: code.instructions, pc, slots }
    }

    #[inline(always)]
    pub(crate) fn get(&self, register: Reg) -> Value {
        self.slots.get(register)
    }

    #[inline(always)]
    pub(crate) fn set(&self, register: Reg, value: Value) {
        self.slots.set(register, value);
    }

    /// A register whose type the compiler guarantees.
    #[inline(always)]
    fn object<T: Object>(&self, register: Reg) -> Gc<T> {
        self.get(register).downcast::<T>().unwrap()
    }

    #[inline(always)]
    fn skip_if(&mut self, condition: bool, skip: u16) {
        if condition {
            self.pc += skip as u32;
        }
    }

    #[inline(always)]
    fn arithmetic(&self, op: BinaryOp, dst: Reg, a: Reg, b: Value, in_place: bool) -> PyResult<()> {
        self.set(dst, operate(op, self.get(a), b, in_place)?);
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self, op: CompareOp, a: Reg, b: Value, when: bool, skip: u16) -> PyResult<()> {
        let holds = test(op, self.get(a), b)?;
        self.skip_if(holds == when, skip);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn suspend(&self, site: u16, item: Value) -> Flow<PyResult> {
        self.generator().suspend(self.code, self.code.resume_point(site as u32 + 1), self.slots);
        leave_running_frames(self.code);
        Flow::Done(Ok(item))
    }

    /// Ends the call. If its frame has an object, that keeps the variables.
    #[inline(always)]
    pub(super) fn finish(&self, result: PyResult) -> Flow<PyResult> {
        if let Some(view) = leave_running_frames(self.code).or(self.view()) {
            let variables = self.slots.args(0, self.code.named_count);
            view.keep_variables(
                variables,
                self.closure(),
                if result.is_ok() { Some(self.pc - 1) } else { None },
            );
        }
        Flow::Done(result)
    }

    /// `item in container`
    #[inline(always)]
    fn is_in(&self, item: Reg, container: Reg) -> PyResult<bool> {
        let is_found = contains(self.get(container), self.get(item))?;
        self.release_operand(container);
        Ok(is_found)
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn execute(&mut self, instruction: Instr) -> PyResult<Flow<PyResult>> {
        let (code, slots) = (self.code, self.slots);
        match instruction {
            Instr::Nop => {}
            Instr::Move { dst, src } => self.set(dst, self.get(src)),
            Instr::LoadConst { dst, index } => self.set(dst, code.constants.get(index as usize)),
            Instr::LoadInt { dst, value } => self.set(dst, Value::int(value as i64)),
            Instr::LoadNone { dst } => self.set(dst, NONE),
            Instr::LoadBool { dst, value } => self.set(dst, boolean(value)),
            Instr::Clear { dst } => self.set(dst, Value::EMPTY),
            Instr::CheckBound { src, name } => { self.check_bound(self.get(src), name)?; }

            Instr::LoadGlobal { dst, site } => self.set(dst, self.load_global(site)?),
            Instr::StoreGlobal { src, site } => self.store_global(site, self.get(src)),
            Instr::DeleteGlobal { name } => delete_global(code, self.name(name))?,
            Instr::LoadName { dst, name } => self.set(dst, load_name(code, self.get(0), self.name(name))?),
            Instr::ProbeName { dst, name } => self.set(dst, probe_name(self.get(0), self.name(name))?),
            Instr::StoreName { src, name } => store_name(code, self.get(0), self.name(name), self.get(src))?,
            Instr::DeleteName { name } => delete_name(self.get(0), self.name(name))?,

            Instr::MakeCell { reg } => self.set(reg, Value::object(Variable::new(self.get(reg)))),
            Instr::LoadCell { dst, cell, name } => {
                self.set(dst, self.check_bound(self.object::<Variable>(cell).get(), name)?);
            }
            Instr::StoreCell { cell, src } => self.object::<Variable>(cell).set(self.get(src)),
            Instr::LoadFree { dst, index } => self.set(dst, self.load_free(index)?),
            Instr::StoreFree { index, src } => self.free_variable(index).set(self.get(src)),
            Instr::LoadClosure { dst, index } => self.set(dst, self.closure().get(index as usize)),

            Instr::Add { dst, a, b, in_place } => self.arithmetic(BinaryOp::Add, dst, a, self.get(b), in_place)?,
            Instr::Sub { dst, a, b, in_place } => self.arithmetic(BinaryOp::Sub, dst, a, self.get(b), in_place)?,
            Instr::Mul { dst, a, b, in_place } => self.arithmetic(BinaryOp::Mul, dst, a, self.get(b), in_place)?,
            Instr::MatMul { dst, a, b, in_place } => self.arithmetic(BinaryOp::MatMul, dst, a, self.get(b), in_place)?,
            Instr::TrueDiv { dst, a, b, in_place } => self.arithmetic(BinaryOp::TrueDiv, dst, a, self.get(b), in_place)?,
            Instr::FloorDiv { dst, a, b, in_place } => self.arithmetic(BinaryOp::FloorDiv, dst, a, self.get(b), in_place)?,
            Instr::Mod { dst, a, b, in_place } => self.arithmetic(BinaryOp::Mod, dst, a, self.get(b), in_place)?,
            Instr::Pow { dst, a, b, in_place } => self.arithmetic(BinaryOp::Pow, dst, a, self.get(b), in_place)?,
            Instr::Shl { dst, a, b, in_place } => self.arithmetic(BinaryOp::Shl, dst, a, self.get(b), in_place)?,
            Instr::Shr { dst, a, b, in_place } => self.arithmetic(BinaryOp::Shr, dst, a, self.get(b), in_place)?,
            Instr::And { dst, a, b, in_place } => self.arithmetic(BinaryOp::And, dst, a, self.get(b), in_place)?,
            Instr::Or { dst, a, b, in_place } => self.arithmetic(BinaryOp::Or, dst, a, self.get(b), in_place)?,
            Instr::Xor { dst, a, b, in_place } => self.arithmetic(BinaryOp::Xor, dst, a, self.get(b), in_place)?,
            Instr::AddInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::Add, dst, a, small(value), in_place)?,
            Instr::SubInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::Sub, dst, a, small(value), in_place)?,
            Instr::MulInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::Mul, dst, a, small(value), in_place)?,
            Instr::FloorDivInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::FloorDiv, dst, a, small(value), in_place)?,
            Instr::ModInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::Mod, dst, a, small(value), in_place)?,
            Instr::AndInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::And, dst, a, small(value), in_place)?,
            Instr::ShlInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::Shl, dst, a, small(value), in_place)?,
            Instr::ShrInt { dst, a, value, in_place } => self.arithmetic(BinaryOp::Shr, dst, a, small(value), in_place)?,
            Instr::Unary { dst, src, op } => self.set(dst, unary(op, self.get(src))?),
            Instr::Not { dst, src } => self.set(dst, boolean(!truth(self.get(src))?)),
            Instr::Compare { dst, a, b, op } => self.set(dst, compare(op, self.get(a), self.get(b))?),
            Instr::Is { dst, a, b, negate } => self.set(dst, boolean(is_same(self.get(a), self.get(b)) != negate)),
            Instr::In { dst, item, container, negate } => {
                self.set(dst, boolean(self.is_in(item, container)? != negate));
            }

            Instr::Jump { target } => self.pc = target,
            Instr::Loop { site, target } => {
                self.pc = target;
                return Ok(Flow::Loop(code.sites.get(site as usize)));
            }
            Instr::JumpTruth { src, when, skip } => self.skip_if(truth(slots.get(src))? == when, skip),
            Instr::JumpNone { src, when, skip } => self.skip_if((slots.get(src) == NONE) == when, skip),
            Instr::JumpBound { src, skip } => self.skip_if(!slots.get(src).is_empty(), skip),
            Instr::JumpIs { a, b, when, skip } => self.skip_if(is_same(slots.get(a), slots.get(b)) == when, skip),
            Instr::JumpIn { item, container, when, skip } => {
                let is_found = self.is_in(item, container)?;
                self.skip_if(is_found == when, skip);
            }
            Instr::JumpLt { a, b, when, skip } => self.branch(CompareOp::Lt, a, slots.get(b), when, skip)?,
            Instr::JumpLe { a, b, when, skip } => self.branch(CompareOp::Le, a, slots.get(b), when, skip)?,
            Instr::JumpEq { a, b, when, skip } => self.branch(CompareOp::Eq, a, slots.get(b), when, skip)?,
            Instr::JumpNe { a, b, when, skip } => self.branch(CompareOp::Ne, a, slots.get(b), when, skip)?,
            Instr::JumpGt { a, b, when, skip } => self.branch(CompareOp::Gt, a, slots.get(b), when, skip)?,
            Instr::JumpGe { a, b, when, skip } => self.branch(CompareOp::Ge, a, slots.get(b), when, skip)?,
            Instr::JumpLtInt { a, value, when, skip } => self.branch(CompareOp::Lt, a, small(value), when, skip)?,
            Instr::JumpLeInt { a, value, when, skip } => self.branch(CompareOp::Le, a, small(value), when, skip)?,
            Instr::JumpEqInt { a, value, when, skip } => self.branch(CompareOp::Eq, a, small(value), when, skip)?,
            Instr::JumpNeInt { a, value, when, skip } => self.branch(CompareOp::Ne, a, small(value), when, skip)?,
            Instr::JumpGtInt { a, value, when, skip } => self.branch(CompareOp::Gt, a, small(value), when, skip)?,
            Instr::JumpGeInt { a, value, when, skip } => self.branch(CompareOp::Ge, a, small(value), when, skip)?,

            Instr::ForPrepare { state, src } => self.start_loop(state, src)?,
            Instr::ForNext { dst, state, skip } => return self.advance_loop(dst, state, skip),
            Instr::ForLeave { state } => self.leave_loop(state),

            Instr::LoadAttr { dst, object, site } => {
                let name = code.attribute_names.get(site as usize);
                self.set(dst, load_attribute(code.attribute_caches, site as usize, self.get(object), name)?);
            }
            Instr::StoreAttr { object, src, site } => {
                let name = code.attribute_names.get(site as usize);
                store_attribute(code.attribute_caches, site as usize, self.get(object), name, self.get(src))?;
            }
            Instr::DeleteAttr { object, name } => delete_attribute(self.get(object), self.name(name))?,
            Instr::GetItem { dst, object, index } => self.set(dst, get_item(self.get(object), self.get(index))?),
            Instr::GetItemInt { dst, object, index } => self.set(dst, get_item(self.get(object), small(index))?),
            Instr::SetItem { object, index, src } => set_item(self.get(object), self.get(index), self.get(src))?,
            Instr::SetItemInt { object, index, src } => set_item(self.get(object), small(index), self.get(src))?,
            Instr::DeleteItem { object, index } => delete_item(self.get(object), self.get(index))?,
            Instr::GetSlice { dst, object, bounds } => self.set(dst, get_slice(self.get(object), slots.args(bounds, 3))?),
            Instr::SetSlice { object, bounds, src } => set_slice(self.get(object), slots.args(bounds, 3), self.get(src))?,
            Instr::BuildSlice { dst, bounds } => self.set(dst, Value::object(build_slice(slots.args(bounds, 3)))),

            Instr::Call { dst, callee, args, count } => {
                let started = start_call(self.get(callee), slots.args(args, count as u16), None)?;
                return Ok(self.go_on(started, dst, args, count as u16));
            }
            Instr::LoadMethod { base, object, site } => {
                let name = code.attribute_names.get(site as usize);
                self.set_method(base, load_method(code.attribute_caches, site as usize, self.get(object), name)?);
            }
            Instr::LoadSpecial { base, object, method } => self.set_method(base, context_method(self.get(object), method)?),
            Instr::CallMethod { dst, base, count } => {
                let started = start_call(self.get(base), self.method_arguments(base, count), None)?;
                return Ok(self.go_on(started, dst, base + 2, count as u16));
            }
            Instr::CallKeywords { dst, base, names, count } => {
                let names = code.constants.get(names as usize).downcast::<Frozen<Value>>();
                let started = start_call(self.get(base), self.method_arguments(base, count), names)?;
                return Ok(self.go_on(started, dst, base + 2, count as u16));
            }
            Instr::CallUnpacked { dst, base } => {
                let started = start_spreading(self.get(base), self.get(base + 1), self.get(base + 2))?;
                return Ok(self.go_on(started, dst, base + 1, 2));
            }
            Instr::MergeKeywords { base, src } => merge_keywords(self.get(base), self.get(base + 2), self.get(src))?,
            Instr::Super { dst, base } => self.set(dst, call_super(self.get(base), self.get(base + 1), self.get(base + 2))?),
            Instr::LoadSuperMethod { base, site } => self.set_method(base, super_method(code, site, slots.args(base, 3))?),
            Instr::Return { src } => return Ok(self.finish(Ok(self.get(src)))),
            Instr::ReturnNone => return Ok(self.finish(Ok(NONE))),
            Instr::MakeFunction { dst, child, parts } => {
                self.set(dst, define_function(code, child, self.get(parts), self.get(parts + 1), self.get(parts + 2)));
            }
            Instr::LoadBuildClass { dst } => self.set(dst, class_builder(code)?),

            Instr::BuildTuple { dst, items, count } => self.set(dst, build_tuple(slots.args(items, count))),
            Instr::BuildList { dst, items, count } => self.set(dst, build_list(slots.args(items, count))),
            Instr::BuildSet { dst, items, count } => self.set(dst, build_set(slots.args(items, count))?),
            Instr::BuildDict { dst, items, count } => self.set(dst, build_dict(slots.args(items, 2 * count))?),
            Instr::ListAppend { list, src } => self.object::<List>(list).try_push(self.get(src))?,
            Instr::ListExtend { list, src } => {
                extend_list(self.object::<List>(list), self.get(src))?;
                self.release_operand(src);
            }
            Instr::ListToTuple { dst, list } => self.set(dst, Value::object(self.object::<List>(list).to_tuple())),
            Instr::SetAdd { set, src } => self.object::<Set>(set).add(self.get(src))?,
            Instr::SetUpdate { set, src } => {
                self.object::<Set>(set).update(self.get(src))?;
                self.release_operand(src);
            }
            Instr::DictInsert { dict, key, src } => self.object::<Dict>(dict).set(self.get(key), self.get(src))?,
            Instr::DictUpdate { dict, src } => extend_dict(self.object::<Dict>(dict), self.get(src))?,
            Instr::UnpackPair { first, second, src } => {
                let items = unpack_pair(self.get(src))?;
                self.set(first, items.0);
                self.set(second, items.1);
                self.release_operand(src);
            }
            Instr::Match { dst, base, shape } => self.set(dst, take_apart(shape, slots.args(base, 3))?),
            Instr::Unpack { dst, src, count } => {
                unpack(self.get(src), count, slots, dst)?;
                self.release_operand(src);
            }
            Instr::UnpackStar { dst, src, before, after } => {
                unpack(split_around_star(self.get(src), before, after)?, before as u16 + 1 + after, slots, dst)?;
                self.release_operand(src);
            }

            Instr::Format { dst, src, conversion } => self.set(dst, format_field(self.get(src), conversion, None)?),
            Instr::FormatSpec { dst, src, spec, conversion } => {
                self.set(dst, format_field(self.get(src), conversion, Some(self.object::<Str>(spec)))?);
            }
            Instr::BuildString { dst, items, count } => self.set(dst, join_strs(slots.args(items, count))?),

            Instr::Raise { src } => return Err(raised_by(self.get(src), None)),
            Instr::RaiseFrom { src, cause } => return Err(raised_by(self.get(src), Some(self.get(cause)))),
            Instr::RaiseHandled => return Ok(self.raise_again(handled_exception()?)),
            Instr::RaiseAssertion { message } => return Err(failed_assertion(self.get(message))),
            Instr::Reraise { src } => {
                let error = self.object::<Exception>(src);
                return Ok(self.unwind_from(self.pc - 1, error));
            }
            Instr::EnterHandler { saved, exception } => {
                self.set(saved, vm().handled.get());
                vm().handled.set(self.get(exception));
            }
            Instr::LeaveHandler { saved } => vm().handled.set(self.get(saved)),
            Instr::JumpUnlessCaught { exception, class, skip } => {
                let is_caught = self.object::<Exception>(exception).is_caught_by(self.get(class))?;
                self.skip_if(!is_caught, skip);
            }
            Instr::ExceptionInfo { dst, exception } => self.set_exception_info(dst, self.object::<Exception>(exception)),

            Instr::Yield { src, site, .. } => return Ok(self.suspend(site, self.get(src))),
            Instr::GetIter { dst, src } => self.set(dst, delegate_of(code, self.get(src))?),
            Instr::YieldFrom { dst, iterator, site } => return self.delegate(dst, self.get(iterator), site),
            Instr::Async { dst, src, step } => self.set(dst, async_step(step, self.get(src))?),

            Instr::LoadLibrary { dst, module, name } => self.set(dst, load_library(self.name(module), self.name(name))?),
            Instr::Import { dst, name, base } => {
                self.set(dst, import_statement(code.globals, self.name(name), self.get(base + 1), self.get(base))?);
            }
            Instr::ImportFrom { dst, module, name } => self.set(dst, import_from(self.get(module), self.name(name))?),
            Instr::ImportStar { module } => import_star(code, self.get(0), self.get(module))?,
        }
        Ok(Flow::Next)
    }
}
