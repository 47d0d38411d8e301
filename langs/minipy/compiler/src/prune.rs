//! Removes unreachable instructions, jumps to the next one, and checks of locals that are surely bound.

use crate::flow::{MAX_TRACKED, RegisterSets, assign};
use crate::{Code, Instr, Reg};

pub(crate) fn prune(code: &mut Code) {
    shorten_jumps(code);
    let (reachable, unbound) = find_unbound(code);
    let mut keep = reachable;
    let mut next_kept = code.instructions.len();
    for (pc, instruction) in code.instructions.iter().enumerate().rev() {
        keep[pc] &= match *instruction {
            Instr::CheckBound { src, .. } => usize::from(src) >= MAX_TRACKED || unbound.contains(pc, src),
            Instr::Jump { target } => target as usize > next_kept,
            _ => true,
        };
        if keep[pc] {
            next_kept = pc;
        }
    }
    retain(code, &keep);
}

/// Replaces a jump by the jump, back edge or return that it leads to.
fn shorten_jumps(code: &mut Code) {
    for pc in (0..code.instructions.len()).rev() {
        let Instr::Jump { target } = code.instructions[pc] else { continue };
        let next = code.instructions[target as usize];
        if matches!(next, Instr::Jump { .. } | Instr::Loop { .. } | Instr::Return { .. } | Instr::ReturnNone)
        {
            code.instructions[pc] = next;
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
