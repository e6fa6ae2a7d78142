//! What code that clang instrumented itself has registered, through LLVM's calls.
//!
//! A unit first registers the handle of its table of section bounds. The handles that follow, of
//! its version word and of its kernels' arrays, belong to that table. This runs before `main`, and
//! a lack of memory must not end the program, so every allocation here may fail.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Table {
    pub handle: usize,
    pub symbols: Vec<usize>,
}

pub struct Tables {
    all: Vec<Table>,
    /// The last table is the one that is being registered.
    is_open: bool,
    pub any_lost: bool,
}

pub fn registered() -> MutexGuard<'static, Tables> {
    static TABLES: Mutex<Tables> =
        Mutex::new(Tables { all: Vec::new(), is_open: false, any_lost: false });
    TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns whether there was memory for it.
pub fn try_push<T>(list: &mut Vec<T>, item: T) -> bool {
    list.try_reserve(1).map(|()| list.push(item)).is_ok()
}

impl Tables {
    pub fn add_table(&mut self, handle: usize) {
        self.is_open = try_push(&mut self.all, Table { handle, symbols: Vec::new() });
        self.any_lost |= !self.is_open;
    }

    pub fn add_symbol(&mut self, handle: usize) {
        if let Some(table) = self.all.last_mut().filter(|_| self.is_open) {
            self.is_open = try_push(&mut table.symbols, handle);
            self.any_lost |= !self.is_open;
        }
    }

    pub fn find(&self, handle: usize) -> Option<&Table> {
        self.all.iter().find(|table| table.handle == handle)
    }
}
