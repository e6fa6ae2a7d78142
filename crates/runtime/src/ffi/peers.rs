//! The other copies of the runtime in this process. A reset in the executable wipes a library's
//! counters too, so each copy hears of what any has seen.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};

use super::system::find_board;
use crate::event::{Board, Event, Listener};

const UNUSED: usize = 0;
const LEFT: usize = 1;

static BOARD: AtomicPtr<Board> = AtomicPtr::new(null_mut());
static OWN_LISTENER: AtomicUsize = AtomicUsize::new(UNUSED);

fn board() -> &'static [AtomicUsize] {
    // SAFETY: it is never freed.
    unsafe { BOARD.load(SeqCst).as_ref() }.map_or(&[], |board| board)
}

/// Only a constructor may call this.
pub fn join(listener: Listener) {
    OWN_LISTENER.store(listener as usize, SeqCst);
    BOARD.store(find_board().map_or(null_mut(), |board| board.as_ptr()), SeqCst);
    let take = |place: &AtomicUsize, free| {
        place.compare_exchange(free, listener as usize, SeqCst, SeqCst).is_ok()
    };
    let _ = board().iter().find(|place| take(place, LEFT) || take(place, UNUSED));
}

pub fn leave() {
    let own = OWN_LISTENER.load(SeqCst);
    let _ = board().iter().find(|it| it.compare_exchange(own, LEFT, SeqCst, SeqCst).is_ok());
}

/// Returns whether all of them succeeded. It takes no lock, since a signal handler calls it.
pub fn tell_others(event: &Event) -> bool {
    let listeners = board().iter().map(|it| it.load(SeqCst)).take_while(|&it| it != UNUSED);
    let others = listeners.filter(|&it| it != LEFT && it != OWN_LISTENER.load(SeqCst));
    // SAFETY: a copy takes its listener off the board before it is unloaded.
    others.fold(true, |all, it| all & unsafe { std::mem::transmute::<usize, Listener>(it) }(event))
}
