//! Which loops give their registers back when they end.

use lanecount_cfg::Loops;

/// Past this many live registers, outermost loops are flushed as they end. That costs a thread
/// one more flush for each.
const FUNCTION_REGISTERS: usize = 8;
/// The same within a loop, where the flush is paid on every round and so has to save more.
const LOOP_REGISTERS: usize = 32;

/// For each loop, the loop at whose end its registers are flushed; `None` for the function's end.
/// `own` is the number of registers that each loop's own nodes need.
pub fn choose(loops: &Loops, own: &[usize]) -> Vec<Option<usize>> {
    let mut flushes_itself = vec![false; own.len()];
    let mut held = own.to_vec();
    for (index, current) in loops.all.iter().enumerate().rev() {
        held[index] += release(&current.children, &held, LOOP_REGISTERS, &mut flushes_itself);
    }
    let outermost: Vec<usize> = (0..own.len()).filter(|&l| loops.all[l].parent.is_none()).collect();
    release(&outermost, &held, FUNCTION_REGISTERS, &mut flushes_itself);

    let mut scopes: Vec<Option<usize>> = Vec::with_capacity(own.len());
    for (index, current) in loops.all.iter().enumerate() {
        let inherited = current.parent.and_then(|parent| scopes[parent]);
        scopes.push(if flushes_itself[index] { Some(index) } else { inherited });
    }
    scopes
}

/// Marks the largest of `siblings` until the rest fit in `limit`, and returns what those hold.
fn release(siblings: &[usize], held: &[usize], limit: usize, flushes_itself: &mut [bool]) -> usize {
    let mut holders: Vec<usize> = siblings.iter().copied().filter(|&l| held[l] > 0).collect();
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
