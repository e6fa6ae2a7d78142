//! Which loops give their registers back when they end.

use lanecount_cfg::{IndexVec, LoopId, Loops, index_vec};

type ByLoop<T> = IndexVec<LoopId, T>;

/// Past this many live registers, outermost loops are flushed as they end. That costs a thread
/// one more flush for each.
const FUNCTION_REGISTERS: usize = 8;
/// The same within a loop, where the flush is paid in every iteration and so has to save more.
const LOOP_REGISTERS: usize = 24;

/// For each loop, the loop at whose end its registers are flushed; `None` for the function's end.
/// `own` is the number of registers that each loop's own nodes need.
pub fn choose(loops: &Loops, own: ByLoop<usize>) -> ByLoop<Option<LoopId>> {
    let mut flushes_itself = index_vec![false; own.len()];
    let mut held = own;
    for (id, current) in loops.all.iter_enumerated().rev() {
        let inside = release(&current.children, &held, LOOP_REGISTERS, &mut flushes_itself);
        held[id] += inside;
    }
    let outermost: Vec<_> =
        loops.all.indices().filter(|&id| loops.all[id].parent.is_none()).collect();
    release(&outermost, &held, FUNCTION_REGISTERS, &mut flushes_itself);

    let mut scopes = ByLoop::<Option<LoopId>>::new();
    for (id, current) in loops.all.iter_enumerated() {
        let inherited = current.parent.and_then(|parent| scopes[parent]);
        scopes.push(if flushes_itself[id] { Some(id) } else { inherited });
    }
    scopes
}

/// Marks the largest of `siblings` until the rest fit in `limit`, and returns what those hold.
fn release(
    siblings: &[LoopId],
    held: &ByLoop<usize>,
    limit: usize,
    flushes_itself: &mut ByLoop<bool>,
) -> usize {
    let mut holders: Vec<LoopId> = siblings.iter().copied().filter(|&l| held[l] > 0).collect();
    let mut total: usize = holders.iter().map(|&l| held[l]).sum();
    // An only loop competes with no other for its registers.
    if holders.len() > 1 {
        holders.sort_by_key(|&l| held[l]);
        while total > limit {
            let largest = holders.pop().expect("the total is what the holders hold");
            flushes_itself[largest] = true;
            total -= held[largest];
        }
    }
    total
}
