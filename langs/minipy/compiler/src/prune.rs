//! Removes unreachable instructions, jumps to the next one, checks of locals that are surely bound, and each `Nop` whose
//! line has another instruction beside it.

use crate::flow::{MAX_TRACKED, RegisterSets, assign};
use crate::{Code, Instr, Position, Reg};

pub(crate) fn prune(code: &mut Code) {
    shorten_jumps(code);
    let (reachable, unbound) = find_unbound(code);
    let mut keep = reachable;
    let mut next_kept = code.instructions.len();
    for (pc, instruction) in code.instructions.iter_mut().enumerate().rev() {
        match *instruction {
            Instr::CheckBound { src, .. } if usize::from(src) < MAX_TRACKED && !unbound.contains(pc, src) => {
                *instruction = Instr::Nop;
            }
            Instr::Jump { target } => keep[pc] &= target as usize > next_kept,
            _ => {}
        }
        if keep[pc] {
            next_kept = pc;
        }
    }
    retain(code, &keep);
    let is_joined = inherit_lines(code);
    retain(code, &needed_for_lines(code, &is_joined));
}

/// Gives each implied instruction the position of what comes before it, if that is on one line by every path. Tells which
/// instructions are jumped to.
fn inherit_lines(code: &mut Code) -> Vec<bool> {
    let count = code.instructions.len();
    let implied = Position { is_implied: true, ..Position::default() };
    let (mut before, mut is_joined) = (vec![None; count + 1], vec![false; count + 1]);
    let loop_heads = code.sites.iter().filter(|site| site.resume.is_none()).map(|site| site.pc);
    for pc in loop_heads.chain(code.handlers.iter().map(|handler| handler.target)).chain([0]) {
        (before[pc as usize], is_joined[pc as usize]) = (Some(implied), true);
    }
    for (pc, instruction) in code.instructions.iter().enumerate() {
        let position = &mut code.positions[pc];
        if let Some(inherited) = before[pc].filter(|it| position.is_implied && !it.is_implied) {
            *position = inherited;
        }
        let target = instruction.target(pc).inspect(|&target| is_joined[target] = true);
        for next in target.into_iter().chain(instruction.falls_through().then_some(pc + 1)) {
            let agrees = before[next].is_none_or(|other| !other.is_implied && other.line == position.line);
            before[next] = Some(if agrees { *position } else { implied });
        }
    }
    is_joined
}

fn needed_for_lines(code: &Code, is_joined: &[bool]) -> Vec<bool> {
    let line = |pc: usize| code.positions.get(pc).filter(|it| !it.is_implied).map(|it| it.line);
    let mut line_so_far = None;
    let is_needed = |(pc, instruction): (usize, &Instr)| {
        line_so_far.take_if(|_| is_joined[pc]);
        let is_kept = *instruction != Instr::Nop || ![None, line_so_far, line(pc + 1)].contains(&line(pc));
        if is_kept {
            line_so_far = line(pc);
        }
        is_kept
    };
    code.instructions.iter().enumerate().map(is_needed).collect()
}

/// Replaces a jump by the jump, back edge or return that it leads to.
fn shorten_jumps(code: &mut Code) {
    for pc in (0..code.instructions.len()).rev() {
        let Instr::Jump { target } = code.instructions[pc] else { continue };
        let next = code.instructions[target as usize];
        if matches!(next, Instr::Jump { .. } | Instr::Loop { .. } | Instr::Return { .. } | Instr::ReturnNone)
        {
            code.instructions[pc] = next;
            code.positions[pc] = code.positions[target as usize];
        }
    }
}

/// Which instructions can be reached, and which locals may be empty at each.
fn find_unbound(code: &Code) -> (Vec<bool>, RegisterSets) {
    let mut reachable = vec![false; code.instructions.len()];
    let mut sets = RegisterSets::new(reachable.len(), code.locals.len());
    let mut unbound = sets.scratch();
    (code.parameters.count()..code.locals.len() as Reg).for_each(|local| assign(&mut unbound, local, true));
    sets.add(0, &unbound);
    reachable[0] = true;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, &instruction) in code.instructions.iter().enumerate() {
            if !reachable[pc] {
                continue;
            }
            unbound.copy_from_slice(sets.at(pc));
            let mut flow = |to: usize, unbound: &[u64]| {
                let grew = sets.add(to, unbound) | !std::mem::replace(&mut reachable[to], true);
                changed |= grew && to <= pc;
            };
            let handler = code.handler_at(pc as u32).map(|handler| handler.target as usize);
            handler.into_iter().chain(instruction.target(pc)).for_each(|to| flow(to, &unbound));
            match instruction {
                Instr::Clear { dst } => assign(&mut unbound, dst, true),
                Instr::CheckBound { src, .. } => assign(&mut unbound, src, false),
                _ => instruction.access(code).writes().for_each(|dst| assign(&mut unbound, dst, false)),
            }
            if instruction.falls_through() {
                flow(pc + 1, &unbound);
            }
        }
    }
    (reachable, sets)
}

#[cfg(feature = "traced")]
impl Code {
    /// The variables that hold values at `pc` by every path.
    pub(crate) fn surely_bound(&self, pc: usize) -> Vec<Reg> {
        let unbound = find_unbound(self).1;
        (0..self.locals.len().min(MAX_TRACKED) as Reg).filter(|&local| !unbound.contains(pc, local)).collect()
    }
}

fn retain(code: &mut Code, keep: &[bool]) {
    let mut moved = vec![0_u32];
    for (pc, &kept) in keep.iter().enumerate() {
        moved.push(moved[pc] + u32::from(kept));
    }
    for (pc, instruction) in code.instructions.iter_mut().enumerate().filter(|&(pc, _)| keep[pc]) {
        if let Some(target) = instruction.target(pc) {
            instruction.set_target(moved[pc] as usize, moved[target] as usize);
        }
    }
    let mut kept = keep.iter().chain(keep);
    code.instructions.retain(|_| kept.next() == Some(&true));
    code.positions.retain(|_| kept.next() == Some(&true));

    let relocate = |pc: &mut u32| *pc = moved[*pc as usize];
    for handler in &mut code.handlers {
        [&mut handler.start, &mut handler.end, &mut handler.target].into_iter().for_each(relocate);
    }
    code.handlers.retain(|handler| handler.start < handler.end);
    for site in &mut code.sites {
        relocate(&mut site.pc);
        site.resume.iter_mut().for_each(|resume| relocate(&mut resume.yield_pc));
    }
}
