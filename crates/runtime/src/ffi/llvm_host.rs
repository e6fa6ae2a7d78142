//! LLVM's own runtime for the host, whose counters get our counts so that `llvm-cov` reads them.

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lanecount_profile::device::RecordLayout;
use lanecount_profile::name_hash;

use super::system::weak;

/// How a function's record starts, in every release.
#[repr(C)]
struct Record {
    name: u64,
    hash: u64,
    /// From the record.
    counters: isize,
}

weak! {
    __llvm_profile_begin_data: unsafe extern "C" fn() -> *const Record;
    __llvm_profile_end_data: unsafe extern "C" fn() -> *const Record;
    __llvm_profile_get_num_data: unsafe extern "C" fn(*const Record, *const Record) -> u64;
    __llvm_profile_register_write_file_atexit: unsafe extern "C" fn() -> c_int;
    __llvm_profile_initialize_file: unsafe extern "C" fn();
}

/// Our files are named after LLVM's, whose own constructor comes later.
pub fn name_its_file() {
    // SAFETY: it takes no arguments, and a second call changes nothing.
    __llvm_profile_initialize_file().inspect(|initialize| unsafe { initialize() });
}

/// Has `handler` run at the exit, right before LLVM writes its profile.
pub fn before_its_exit(handler: extern "C" fn()) {
    if let Some(register) = __llvm_profile_register_write_file_atexit() {
        // SAFETY: LLVM registers its handler only at the first call, and handlers run in reverse.
        unsafe {
            register();
            libc::atexit(handler);
        }
    }
}

/// The counters of each function, by the hashes of its name and its structure.
pub struct LlvmCounters(HashMap<(u64, u64), *const AtomicU64>);

impl LlvmCounters {
    pub fn find() -> Option<Self> {
        // SAFETY: the records lie between these bounds, and all have one size.
        unsafe {
            let (begin, end) = (__llvm_profile_begin_data()?(), __llvm_profile_end_data()?());
            let count = __llvm_profile_get_num_data()?(begin, end) as usize;
            let size = (end as usize - begin as usize).checked_div(count)?;
            let entry = |index: usize| {
                let record = begin.byte_add(index * size);
                (
                    ((*record).name, (*record).hash),
                    record.wrapping_byte_offset((*record).counters).cast(),
                )
            };
            Some(Self((0..count).map(entry).collect()))
        }
    }

    /// `counts` has one for each site of the record's unit.
    pub fn add(&self, record: &RecordLayout, counts: &[u64]) {
        let Some(&first) = self.0.get(&(name_hash(&record.name), record.hash)) else { return };
        // SAFETY: the same name and hash mean the same number of counters.
        let counters = unsafe { std::slice::from_raw_parts(first, record.counters as usize) };
        for (counter, &count) in counters.iter().zip(&counts[record.first_site as usize..]) {
            counter.fetch_add(count, Relaxed);
        }
    }
}
