//! What each instruction reads, writes and jumps to, and the sets of registers that analyses keep.

use crate::{Code, FOR_STATE, Instr, Reg};

/// `count` registers from `first`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    first: Reg,
    count: u16,
}

/// The registers that an instruction may read, and those that it writes if it goes on to the next one.
pub(crate) struct Access {
    reads: [Span; 4],
    writes: [Span; 2],
}

impl Access {
    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.reads.into_iter().flat_map(|span| span.first..span.first + span.count)
    }

    pub fn writes(&self) -> impl Iterator<Item = Reg> {
        self.writes.into_iter().flat_map(|span| span.first..span.first + span.count)
    }
}

fn one(first: Reg) -> Span {
    Span { first, count: 1 }
}

fn many(first: Reg, count: impl Into<u16>) -> Span {
    Span { first, count: count.into() }
}

fn access(reads: &[Span], writes: &[Span]) -> Access {
    let mut access = Access { reads: Default::default(), writes: Default::default() };
    access.reads[..reads.len()].copy_from_slice(reads);
    access.writes[..writes.len()].copy_from_slice(writes);
    access
}

impl Instr {
    #[rustfmt::skip]
    pub(crate) fn access(self, code: &Code) -> Access {
        use Instr::*;
        let namespace = many(0, code.has_namespace);
        let handling = |site: u16| {
            let registers = code.sites[usize::from(site)].resume.and_then(|resume| resume.handling);
            registers.map_or_else(Default::default, |(saved, exception)| (one(saved), one(exception)))
        };
        match self {
            Nop | Jump { .. } | Loop { .. } | DeleteGlobal { .. } | ReturnNone | RaiseHandled => access(&[], &[]),
            LoadConst { dst, .. } | LoadInt { dst, .. } | LoadNone { dst } | LoadBool { dst, .. }
            | Clear { dst } | LoadGlobal { dst, .. } | LoadFree { dst, .. } | LoadClosure { dst, .. }
            | LoadBuildClass { dst } | LoadLibrary { dst, .. } => access(&[], &[one(dst)]),
            LoadName { dst, .. } | ProbeName { dst, .. } => access(&[one(0)], &[one(dst)]),
            StoreName { src, .. } | ImportStar { module: src } => access(&[namespace, one(src)], &[]),
            DeleteName { .. } => access(&[namespace], &[]),
            MakeCell { reg } => access(&[one(reg)], &[one(reg)]),

            CheckBound { src: a, .. } | StoreGlobal { src: a, .. } | StoreFree { src: a, .. }
            | JumpTruth { src: a, .. } | JumpNone { src: a, .. } | JumpBound { src: a, .. }
            | JumpLtInt { a, .. } | JumpLeInt { a, .. } | JumpEqInt { a, .. } | JumpNeInt { a, .. }
            | JumpGtInt { a, .. } | JumpGeInt { a, .. } | DeleteAttr { object: a, .. } | Return { src: a }
            | Raise { src: a } | RaiseAssertion { message: a } | Reraise { src: a }
            | LeaveHandler { saved: a } => access(&[one(a)], &[]),

            Move { dst, src: a } | LoadCell { dst, cell: a, .. } | AddInt { dst, a, .. } | SubInt { dst, a, .. }
            | MulInt { dst, a, .. } | FloorDivInt { dst, a, .. } | ModInt { dst, a, .. } | AndInt { dst, a, .. }
            | ShlInt { dst, a, .. } | ShrInt { dst, a, .. } | Unary { dst, src: a, .. } | Not { dst, src: a }
            | LoadAttr { dst, object: a, .. } | GetItemInt { dst, object: a, .. } | ListToTuple { dst, list: a }
            | Format { dst, src: a, .. } | EnterHandler { saved: dst, exception: a } | GetIter { dst, src: a }
            | ImportFrom { dst, module: a, .. } | Async { dst, src: a, .. } => access(&[one(a)], &[one(dst)]),

            StoreCell { cell: a, src: b } | JumpIs { a, b, .. } | JumpIn { item: a, container: b, .. }
            | JumpLt { a, b, .. } | JumpLe { a, b, .. } | JumpEq { a, b, .. } | JumpNe { a, b, .. }
            | JumpGt { a, b, .. } | JumpGe { a, b, .. } | StoreAttr { object: a, src: b, .. }
            | SetItemInt { object: a, src: b, .. } | DeleteItem { object: a, index: b }
            | ListAppend { list: a, src: b } | ListExtend { list: a, src: b } | SetAdd { set: a, src: b }
            | SetUpdate { set: a, src: b } | DictUpdate { dict: a, src: b } | RaiseFrom { src: a, cause: b }
            | JumpUnlessCaught { exception: a, class: b, .. } => access(&[one(a), one(b)], &[]),

            Add { dst, a, b, .. } | Sub { dst, a, b, .. } | Mul { dst, a, b, .. } | MatMul { dst, a, b, .. }
            | TrueDiv { dst, a, b, .. } | FloorDiv { dst, a, b, .. } | Mod { dst, a, b, .. }
            | Pow { dst, a, b, .. } | Shl { dst, a, b, .. } | Shr { dst, a, b, .. } | And { dst, a, b, .. }
            | Or { dst, a, b, .. } | Xor { dst, a, b, .. } | Compare { dst, a, b, .. } | Is { dst, a, b, .. }
            | In { dst, item: a, container: b, .. } | GetItem { dst, object: a, index: b }
            | FormatSpec { dst, src: a, spec: b, .. } => access(&[one(a), one(b)], &[one(dst)]),

            SetItem { object, index, src } | DictInsert { dict: object, key: index, src } => {
                access(&[one(object), one(index), one(src)], &[])
            }
            ForPrepare { state, src } => access(&[one(src)], &[many(state, FOR_STATE)]),
            ForLeave { state } => access(&[many(state, FOR_STATE)], &[]),
            ForNext { dst, state, .. } => access(&[many(state, FOR_STATE)], &[one(dst)]),
            GetSlice { dst, object, bounds } => access(&[one(object), many(bounds, 3_u8)], &[one(dst)]),
            SetSlice { object, bounds, src } => access(&[one(object), many(bounds, 3_u8), one(src)], &[]),
            BuildSlice { dst, bounds: base } | CallUnpacked { dst, base } | Super { dst, base } | Match { dst, base, .. }
            | MakeFunction { dst, parts: base, .. } => access(&[many(base, 3_u8)], &[one(dst)]),
            Call { dst, callee, args, count } => access(&[one(callee), many(args, count)], &[one(dst)]),
            LoadMethod { base, object, .. } | LoadSpecial { base, object, .. } => {
                access(&[one(object)], &[many(base, 2_u8)])
            }
            CallMethod { dst, base, count } | CallKeywords { dst, base, count, .. } => {
                access(&[many(base, u16::from(count) + 2)], &[one(dst)])
            }
            MergeKeywords { base, src } => access(&[one(base), one(base + 2), one(src)], &[]),
            LoadSuperMethod { base, .. } => access(&[many(base, 3_u8)], &[many(base, 2_u8)]),
            BuildTuple { dst, items, count } | BuildList { dst, items, count } | BuildSet { dst, items, count }
            | BuildString { dst, items, count } => access(&[many(items, count)], &[one(dst)]),
            BuildDict { dst, items, count } => access(&[many(items, 2 * count)], &[one(dst)]),
            UnpackPair { first, second, src } => access(&[one(src)], &[one(first), one(second)]),
            Unpack { dst, src, count } => access(&[one(src)], &[many(dst, count)]),
            UnpackStar { dst, src, before, after } => {
                access(&[one(src)], &[many(dst, u16::from(before) + 1 + after)])
            }
            ExceptionInfo { dst, exception } => access(&[one(exception)], &[many(dst, 3_u8)]),
            Yield { dst, src, site } => {
                let (saved, exception) = handling(site);
                access(&[one(src), saved, exception], &[one(dst)])
            }
            YieldFrom { dst, iterator, site } => {
                let (saved, exception) = handling(site);
                access(&[one(dst), one(iterator), saved, exception], &[one(dst)])
            }
            Import { dst, base, .. } => access(&[many(base, 2_u8)], &[one(dst)]),
        }
    }

    #[rustfmt::skip]
    pub(crate) fn skip_mut(&mut self) -> Option<&mut u16> {
        use Instr::*;
        match self {
            JumpTruth { skip, .. } | JumpNone { skip, .. } | JumpBound { skip, .. } | JumpIs { skip, .. }
            | JumpIn { skip, .. } | JumpLt { skip, .. } | JumpLe { skip, .. } | JumpEq { skip, .. }
            | JumpNe { skip, .. } | JumpGt { skip, .. } | JumpGe { skip, .. } | JumpLtInt { skip, .. }
            | JumpLeInt { skip, .. } | JumpEqInt { skip, .. } | JumpNeInt { skip, .. } | JumpGtInt { skip, .. }
            | JumpGeInt { skip, .. } | ForNext { skip, .. } | JumpUnlessCaught { skip, .. } => Some(skip),
            _ => None,
        }
    }

    /// Where this instruction may jump to when it stands at `pc`.
    pub fn target(mut self, pc: usize) -> Option<usize> {
        match self {
            Self::Jump { target } | Self::Loop { target, .. } => Some(target as usize),
            _ => self.skip_mut().map(|skip| pc + 1 + usize::from(*skip)),
        }
    }

    pub(crate) fn set_target(&mut self, pc: usize, to: usize) {
        if let Self::Jump { target } | Self::Loop { target, .. } = self {
            *target = to as u32;
        } else if let Some(skip) = self.skip_mut() {
            *skip = u16::try_from(to - pc - 1).expect("a far jump goes through a trampoline");
        }
    }

    #[rustfmt::skip]
    pub(crate) fn falls_through(self) -> bool {
        use Instr::*;
        !matches!(
            self,
            Jump { .. } | Loop { .. } | Return { .. } | ReturnNone | Raise { .. } | RaiseFrom { .. }
                | RaiseHandled | RaiseAssertion { .. } | Reraise { .. }
        )
    }
}

/// Analyses follow only this many registers, which bounds their memory, and assume the worst of the rest.
pub(crate) const MAX_TRACKED: usize = 1024;

/// A set of registers for each instruction, empty at first.
pub(crate) struct RegisterSets {
    words: Vec<u64>,
    width: usize,
}

impl RegisterSets {
    pub fn new(instructions: usize, registers: usize) -> Self {
        let width = registers.min(MAX_TRACKED).div_ceil(64);
        Self { words: vec![0; instructions * width], width }
    }

    pub fn scratch(&self) -> Vec<u64> {
        vec![0; self.width]
    }

    pub fn at(&self, pc: usize) -> &[u64] {
        &self.words[pc * self.width..][..self.width]
    }

    /// False for any register that is not followed.
    pub fn contains(&self, pc: usize, register: Reg) -> bool {
        self.at(pc).get(usize::from(register / 64)).is_some_and(|word| word >> (register % 64) & 1 == 1)
    }

    /// Adds `set` to the one at `pc`, and says whether that grew.
    pub fn add(&mut self, pc: usize, set: &[u64]) -> bool {
        unite(&mut self.words[pc * self.width..][..self.width], set)
    }
}

fn unite(set: &mut [u64], other: &[u64]) -> bool {
    let mut grew = false;
    for (word, other) in set.iter_mut().zip(other) {
        grew |= other & !*word != 0;
        *word |= other;
    }
    grew
}

pub(crate) fn assign(set: &mut [u64], register: Reg, is_member: bool) {
    if let Some(word) = set.get_mut(usize::from(register / 64)) {
        *word = *word & !(1 << (register % 64)) | u64::from(is_member) << (register % 64);
    }
}
