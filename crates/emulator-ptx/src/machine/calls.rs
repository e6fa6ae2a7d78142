//! Calls and returns. The lanes of one call share a frame, with registers of its own.

use std::fmt::Write;

use super::block::Common;
use super::lanes::blend;
use super::warp::{Path, State, Threads, Warp};
use super::{
    Call, Callee, Crash, Dispatch, Fault, Kind, LANES, Outcome, Row, Slot, Source, each_lane,
};
use crate::decode::Code;
use crate::program::FunctionId;

/// What the GPU allows a thread, however it is set up.
const LARGEST_STACK: u64 = 512 << 10;
/// The least that a call adds to the GPU's stack, beside its variables.
const RETURN_ADDRESS: u64 = 8;
const STACK_ALIGNMENT: u64 = 64;

pub struct Frame {
    pub function: FunctionId,
    pub registers: Vec<Row>,
    /// Its part of each lane's stack.
    pub start: u64,
    pub end: u64,
    /// Those that have not returned.
    pub lanes: u32,
    pub depth: usize,
    /// The frame and the operation that called it.
    caller: Option<(usize, usize)>,
    /// The bytes of the stack that recursion has taken.
    recursion: u64,
}

pub fn code_of(dispatch: &Dispatch, function: FunctionId) -> Outcome<&Code> {
    Ok(dispatch.kernel.code(function).map_err(|error| Fault::Other(error.0))?)
}

impl Threads {
    pub fn reserve_stack(&mut self, size: u64) -> Outcome {
        if size > 2 * LARGEST_STACK {
            return Err(Fault::Other(format!(
                "stack overflow: a thread can have {LARGEST_STACK} bytes"
            ))
            .into());
        }
        let (old, new) = (self.stack_stride / 16, (size as usize).next_power_of_two().div_ceil(16));
        if new > old {
            let mut stack = vec![0; new * LANES];
            for lane in 0..LANES {
                stack[lane * new..][..old].copy_from_slice(&self.stack[lane * old..][..old]);
            }
            (self.stack, self.stack_stride) = (stack, new * 16);
        }
        Ok(())
    }

    /// Eight aligned bytes of one lane's stack.
    fn word(&self, lane: usize, offset: u64) -> u64 {
        (self.stack[(lane * self.stack_stride + offset as usize) / 16] >> ((offset & 8) * 8)) as u64
    }

    fn set_word(&mut self, lane: usize, offset: u64, value: u64) {
        let (word, shift) =
            (&mut self.stack[(lane * self.stack_stride + offset as usize) / 16], (offset & 8) * 8);
        *word = *word & !(u128::from(u64::MAX) << shift) | u128::from(value) << shift;
    }
}

impl Warp {
    fn callers(&self, frame: usize) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(&self.frames[frame]), |it| Some(&self.frames[it.caller?.0]))
    }

    pub(super) fn push_frame(
        &mut self,
        dispatch: &Dispatch,
        function: FunctionId,
        caller: Option<(usize, usize)>,
        lanes: u32,
    ) -> Outcome<usize> {
        let code = code_of(dispatch, function)?;
        let (mut start, mut depth, mut recursion) = (STACK_ALIGNMENT, 0, 0);
        if let Some((index, _)) = caller {
            let outer = &self.frames[index];
            (start, depth, recursion) =
                (outer.end.next_multiple_of(STACK_ALIGNMENT), outer.depth + 1, outer.recursion);
            // The driver makes room for all other calls by itself.
            if self.callers(index).any(|it| it.function == function) {
                recursion += code.local_size + RETURN_ADDRESS;
            }
        }
        if recursion > dispatch.stack_limit {
            let limit = dispatch.stack_limit;
            let message = format!(
                "stack overflow: recursion takes more than cudaLimitStackSize, {limit} bytes"
            );
            return Err(Fault::Other(message).into());
        }
        let end = start + code.stack_size;
        self.threads.reserve_stack(end.next_multiple_of(16))?;

        let mut frame =
            Frame { function, registers: Vec::new(), start, end, lanes, depth, caller, recursion };
        let unused = self.frames.iter().position(|it| it.lanes & self.live == 0);
        frame.registers =
            unused.map(|it| std::mem::take(&mut self.frames[it].registers)).unwrap_or_default();
        if frame.registers.len() < code.rows {
            frame.registers = vec![[0; LANES]; code.rows];
        }
        match unused {
            Some(index) => self.frames[index] = frame,
            None => self.frames.push(frame),
        }
        Ok(unused.unwrap_or(self.frames.len() - 1))
    }

    /// Each side is a frame with its code and its slots.
    fn pass(&mut self, mask: u32, from: (usize, &Code, &[Slot]), to: (usize, &[Slot])) {
        let (from_start, to_start) = (self.frames[from.0].start, self.frames[to.0].start);
        for (&source, &target) in from.2.iter().zip(to.1) {
            let size = |slot| if let Slot::Stack { size, .. } = slot { size } else { 8 };
            for at in (0..size(source).min(size(target))).step_by(8) {
                let mut row = match source {
                    Slot::Value(Source::Register(row)) => {
                        self.frames[from.0].registers[row as usize]
                    }
                    Slot::Value(Source::Constant(row)) => from.1.constants[row as usize],
                    Slot::Stack { .. } => [0; LANES],
                };
                if let Slot::Stack { offset, .. } = source {
                    each_lane(mask).for_each(|lane| {
                        row[lane] = self.threads.word(lane, from_start + offset + at)
                    });
                }
                match target {
                    Slot::Stack { offset, .. } => {
                        each_lane(mask).for_each(|lane| {
                            self.threads.set_word(lane, to_start + offset + at, row[lane])
                        });
                    }
                    Slot::Value(Source::Register(index)) => {
                        blend(&mut self.frames[to.0].registers[index as usize], &row, mask)
                    }
                    Slot::Value(Source::Constant(_)) => {}
                }
            }
        }
    }

    pub(super) fn call(
        &mut self,
        call: &Call,
        mut path: Path,
        dispatch: &Dispatch,
        block: &mut Common,
    ) -> Outcome {
        let function = match call.callee {
            Callee::Direct(function) => function,
            Callee::Indirect(source) => {
                let lanes = self.lanes(path, dispatch, block)?;
                let (addresses, lane) = (lanes.read(source), lanes.first());
                let address = addresses[lane];
                let others = each_lane(path.mask)
                    .filter(|&it| addresses[it] != address)
                    .fold(0, |all, it| all | 1 << it);
                // They come to this call again.
                self.add(Path { mask: others, ..path });
                path.mask &= !others;
                let why = || {
                    Fault::Other(format!("lane {lane} calls {address:#x}, which is no function"))
                };
                dispatch.kernel.program.function_at(address).ok_or_else(why)?
            }
        };
        let frame = self.push_frame(dispatch, function, Some((path.frame, path.at)), path.mask)?;
        let caller = code_of(dispatch, self.frames[path.frame].function)?;
        self.pass(
            path.mask,
            (path.frame, caller, &call.arguments),
            (frame, &code_of(dispatch, function)?.parameters),
        );
        self.add(Path { frame, at: 0, ..path });
        Ok(())
    }

    pub(super) fn go_back(&mut self, path: Path, dispatch: &Dispatch) -> Outcome {
        let callee = &mut self.frames[path.frame];
        callee.lanes &= !path.mask;
        let (code, (frame, at)) =
            (code_of(dispatch, callee.function)?, callee.caller.expect("it is no kernel"));
        if let Kind::Call(call) =
            &code_of(dispatch, self.frames[frame].function)?.operations[at].kind
        {
            self.pass(path.mask, (path.frame, code, &code.results), (frame, &call.results));
        }
        self.add(Path { frame, at: at + 1, ..path });
        Ok(())
    }

    pub(super) fn crash(&self, fault: Fault, dispatch: &Dispatch, block: &Common) -> Box<Crash> {
        const MOST_CALLS: usize = 8;
        let kernel = &dispatch.kernel;
        let mut place = format!(
            "  in kernel {}, block {:?}, warp {}",
            kernel.name, block.index, self.threads.index
        );
        let waiting =
            self.paths.iter().filter(|it| it.state != State::Ready && it.state != State::Yielded);
        let is_stuck = waiting.clone().fold(0, |all, it| all | it.mask) == self.live;
        let first = waiting.map(|it| (it.frame, it.at)).next().filter(|_| is_stuck);
        let calls =
            std::iter::successors(first.or(Some(self.current)), |&(it, _)| self.frames[it].caller);
        for (depth, (frame, at)) in calls.take(MOST_CALLS).enumerate() {
            let id = self.frames[frame].function;
            let (module, function) = kernel.program.function(id);
            let Ok(code) = kernel.code(id) else { continue };
            let (mut lines, text) = code.describe(&kernel.program.modules[module], at);
            lines.extend(lines.is_empty().then(|| function.name.clone()));
            for (inlined, line) in lines.iter().enumerate() {
                let _ = match depth + inlined {
                    0 => write!(place, "\n  at {line}: {text}"),
                    _ => write!(place, "\n  from {line}"),
                };
            }
        }
        Box::new(Crash { fault, place })
    }
}
