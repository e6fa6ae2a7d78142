//! Follows GoogleTest from test to test, with a listener that no test has to know of.
//!
//! Releases differ in the listener's methods, and no header is at hand. All have the suite's start
//! in one slot, and give a suite or a test the same address at its end as at its start. Nothing is
//! asked of GoogleTest during an event, since it holds its lock in some.

use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::catch_unwind;
use std::ptr::{NonNull, null};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::launched::IS_FOLLOWING;
use super::process::{tell_all, tell_of_launch};
use crate::event::{Event, TestEvent};
use crate::ffi::host;
use crate::ffi::system::{stay_loaded, weak};
use crate::ledger;

type Object = *const c_void;

weak! {
    _ZN7testing8UnitTest11GetInstanceEv: unsafe extern "C" fn() -> Object;
    _ZN7testing8UnitTest9listenersEv: unsafe extern "C" fn(Object) -> Object;
    _ZN7testing18TestEventListeners6AppendEPNS_17TestEventListenerE: unsafe extern "C" fn(Object, Object);
    _ZTIN7testing17TestEventListenerE: NonNull<c_void>;
    // `Test::RecordProperty` takes strings, and so tells which library's they are.
    _ZN7testing4Test14RecordPropertyERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES8_: NonNull<c_void>;
    _ZN7testing4Test14RecordPropertyERKSsS2_: NonNull<c_void>;
    _ZN7testing4Test14RecordPropertyERKNSt3__112basic_stringIcNS1_11char_traitsIcEENS1_9allocatorIcEEEES9_: NonNull<c_void>;
}

const DESTRUCTORS: usize = 2;
const SUITE_START: usize = 6;

struct Progress {
    suite: usize,
    test: usize,
    /// One later in builds that also announce a suite under its old name.
    test_start: usize,
    /// Nothing of the program's has run since the last counts were booked.
    is_idle: bool,
}

static PROGRESS: Mutex<Progress> =
    Mutex::new(Progress { suite: 0, test: 0, test_start: SUITE_START + 1, is_idle: false });

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    let _ = catch_unwind(|| ledger::wants_cases().then(listen));
}

fn listen() -> Option<()> {
    macro_rules! methods {
        ($($slot:literal)*) => { [$(method::<$slot> as extern "C" fn(Object, Object) as usize),*] };
    }
    static mut TABLE: [usize; 2 + 24] = [0; _];
    static mut LISTENER: *const usize = null();

    let instance = _ZN7testing8UnitTest11GetInstanceEv()?;
    let listeners = _ZN7testing8UnitTest9listenersEv()?;
    let append = _ZN7testing18TestEventListeners6AppendEPNS_17TestEventListenerE()?;
    Strings::find()?;
    tell_all(&Event::Test(TestEvent::Volunteer)).then_some(())?;
    host::library_path().is_none_or(stay_loaded).then_some(())?;
    IS_FOLLOWING.store(true, Relaxed);

    let methods = methods!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    // SAFETY: constructors run one at a time. The table is laid out as the C++ ABI has it, after
    // the object's offset and its type, and stays mapped for as long as GoogleTest may call it.
    unsafe {
        let table = (&raw mut TABLE).cast::<usize>();
        *table.add(1) = _ZTIN7testing17TestEventListenerE().map_or(0, |it| it.as_ptr() as usize);
        table.add(2).cast::<[usize; _]>().write(methods);
        LISTENER = table.add(2);
        append(listeners(instance()), (&raw const LISTENER).cast());
    }
    Some(())
}

extern "C" fn method<const SLOT: usize>(_: Object, subject: Object) {
    if SLOT >= DESTRUCTORS {
        let progress = || PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = catch_unwind(|| progress().advance(SLOT, subject as usize));
    }
}

impl Progress {
    fn advance(&mut self, slot: usize, subject: usize) {
        let (mut suite, mut test) = (self.suite, 0);
        match slot {
            SUITE_START => suite = subject,
            _ if slot < SUITE_START || self.suite == 0 => return,
            _ if self.test != 0 && subject != self.test => return,
            _ if self.test != 0 => {}
            _ if subject == self.suite && slot == SUITE_START + 1 => {
                self.test_start = slot + 1;
                return;
            }
            _ if subject == self.suite => suite = 0,
            _ if slot == self.test_start => test = subject,
            _ => return,
        }
        if !(self.is_idle && test != 0) {
            // A library that was loaded during the test has not heard its name.
            self.announce();
            // What code without our hooks has launched goes at least to its suite.
            if suite == 0 {
                tell_of_launch(0);
            }
            tell_all(&Event::Test(TestEvent::Ended));
        }
        self.is_idle = self.test != 0;
        (self.suite, self.test) = (suite, test);
        self.announce();
    }

    fn announce(&self) {
        let Some(strings) = Strings::find() else { return };
        // SAFETY: a test starts with its suite's name and its own, and a suite has its name after
        // the pointer to its methods. Both live until the program ends.
        let name = unsafe {
            match (self.suite, self.test) {
                (0, _) => Vec::new(),
                (suite, 0) => [strings.read(suite + size_of::<usize>()), b".*"].concat(),
                (_, test) => {
                    [strings.read(test), b".", strings.read(test + strings as usize)].concat()
                }
            }
        };
        let name = CString::new(name).unwrap_or_default();
        tell_all(&Event::Test(TestEvent::Case(name.as_ptr())));
    }
}

/// The kinds of `std::string`, by their sizes.
#[derive(Clone, Copy, PartialEq)]
enum Strings {
    OldGnu = 8,
    Llvm = 24,
    Gnu = 32,
}

impl Strings {
    fn find() -> Option<Self> {
        let gnu = _ZN7testing4Test14RecordPropertyERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES8_();
        let old = _ZN7testing4Test14RecordPropertyERKSsS2_();
        let llvm = _ZN7testing4Test14RecordPropertyERKNSt3__112basic_stringIcNS1_11char_traitsIcEENS1_9allocatorIcEEEES9_();
        gnu.and(Some(Self::Gnu)).or(old.and(Some(Self::OldGnu))).or(llvm.and(Some(Self::Llvm)))
    }

    /// # Safety
    /// A string of this kind is at `address`, and stays there.
    unsafe fn read(self, address: usize) -> &'static [u8] {
        let words = address as *const *const c_char;
        // SAFETY: as the caller promised. libc++ keeps a short string in place, after a byte whose
        // lowest bit is clear.
        unsafe {
            let text = match self {
                Self::Llvm if *words.cast::<u8>() & 1 == 0 => words.cast::<c_char>().add(1),
                Self::Llvm => *words.add(2),
                Self::Gnu | Self::OldGnu => *words,
            };
            CStr::from_ptr(text).to_bytes()
        }
    }
}
