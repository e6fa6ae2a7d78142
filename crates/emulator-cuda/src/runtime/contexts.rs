//! Contexts. Each has its own copy of the code and of its variables. Allocations are the device's.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use lanecount_emulator_core::{Error, Handle, Result};
use lanecount_emulator_ptx::Heap;

use super::{Runtime, Wait};

/// The stack, `printf`'s buffer and the heap, as CUDA numbers them and as they start.
const LIMITS: [u64; 3] = [1024, 1 << 20, 8 << 20];

#[derive(Default)]
pub(super) struct Contexts {
    all: BTreeMap<Handle, Context>,
    /// By device. The handle outlives a reset.
    primary: BTreeMap<usize, Primary>,
    last_id: u64,
}

struct Primary {
    handle: Handle,
    /// The runtime holds it too, once it has used it.
    holders: u32,
    is_the_runtimes: bool,
}

pub struct Context {
    pub device: usize,
    pub id: u64,
    /// The context whose code and variables it uses: itself, unless it is green.
    pub owner: Handle,
    pub limits: [u64; 3],
    pub(super) heap: Option<Arc<Heap>>,
    /// A kernel has trapped, and every call fails so until a reset.
    pub(super) error: Option<Error>,
}

thread_local! {
    /// With no destructor, it still works in exit handlers.
    static STACK: RefCell<ManuallyDrop<Vec<Handle>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

impl Runtime {
    fn open_context(&mut self, handle: Handle, device: usize, owner: Handle) {
        self.contexts.last_id += 1;
        let id = self.contexts.last_id;
        self.contexts
            .all
            .insert(handle, Context { device, id, owner, limits: LIMITS, heap: None, error: None });
        self.touch(device);
    }

    fn close_context(&mut self, handle: Handle) {
        self.binaries.forget_context(handle, &mut self.core.memory);
        self.contexts.all.retain(|&other, it| other != handle && it.owner != handle);
    }

    pub fn context(&mut self, handle: Handle) -> Result<&mut Context> {
        self.contexts.all.get_mut(&handle).ok_or(Error::InvalidContext)
    }

    /// Null if the thread has none.
    pub fn current_context(&self) -> Handle {
        STACK.with_borrow(|stack| stack.last().copied().unwrap_or_default())
    }

    fn follow_context(&mut self) {
        if let Some(device) = self.contexts.all.get(&self.current_context()).map(|it| it.device) {
            let _ = self.set_device(device as i32);
        }
    }

    pub fn push_context(&mut self, handle: Handle) {
        STACK.with_borrow_mut(|stack| stack.push(handle));
        self.follow_context();
    }

    pub fn pop_context(&mut self) -> Result<Handle> {
        let popped = STACK.with_borrow_mut(|stack| stack.pop());
        self.follow_context();
        popped.ok_or(Error::InvalidContext)
    }

    pub fn set_context(&mut self, handle: Handle) {
        let _ = self.pop_context();
        if handle != Handle::default() {
            self.push_context(handle);
        }
    }

    fn primary(&mut self, device: usize) -> &mut Primary {
        let handle = self
            .contexts
            .primary
            .get(&device)
            .map(|it| it.handle)
            .unwrap_or_else(|| self.core.new_handle());
        if !self.contexts.all.contains_key(&handle) {
            self.open_context(handle, device, handle);
        }
        self.contexts.primary.entry(device).or_insert(Primary {
            handle,
            holders: 0,
            is_the_runtimes: false,
        })
    }

    pub fn is_primary_active(&self, device: usize) -> bool {
        self.contexts
            .primary
            .get(&device)
            .is_some_and(|it| self.contexts.all.contains_key(&it.handle))
    }

    pub fn retain_primary(&mut self, device: usize) -> Handle {
        let primary = self.primary(device);
        primary.holders += 1;
        primary.handle
    }

    pub fn release_primary(&mut self, device: usize) -> Result {
        let primary = self.contexts.primary.get_mut(&device).ok_or(Error::InvalidContext)?;
        primary.holders = primary.holders.checked_sub(1).ok_or(Error::InvalidContext)?;
        if primary.holders == 0 && !primary.is_the_runtimes {
            self.reset_primary(device);
        }
        Ok(())
    }

    pub fn reset_primary(&mut self, device: usize) {
        self.wait(Wait::Device(device));
        if let Some(primary) = self.contexts.primary.get_mut(&device) {
            primary.is_the_runtimes = false;
            let handle = primary.handle;
            self.close_context(handle);
        }
        if self.contexts.all.values().all(|it| it.device != device) {
            self.core.reset(device);
        }
    }

    /// Makes a device's primary context the thread's, as the runtime does.
    pub fn use_primary(&mut self, device: usize) {
        let primary = self.primary(device);
        primary.is_the_runtimes = true;
        let handle = primary.handle;
        self.set_context(handle);
    }

    /// Before a call that needs a context. The runtime makes one, and the driver does not.
    pub fn enter(&mut self, may_start: bool) -> Result {
        if may_start && !self.contexts.all.contains_key(&self.current_context()) {
            self.use_primary(self.current_device());
        }
        let owner = self.context(self.current_context())?.owner;
        self.context(owner)?.error.map_or(Ok(()), Err)
    }

    /// The context whose code runs on a device for this thread.
    pub(super) fn owner_on(&mut self, device: usize) -> Handle {
        match self.contexts.all.get(&self.current_context()) {
            Some(context) if context.device == device => context.owner,
            _ => self.primary(device).handle,
        }
    }

    /// A green context shares the primary one's code.
    pub fn create_context(&mut self, device: usize, is_green: bool) -> Handle {
        let handle = self.new_handle();
        let owner = if is_green { self.retain_primary(device) } else { handle };
        self.open_context(handle, device, owner);
        handle
    }

    pub fn destroy_context(&mut self, handle: Handle) -> Result {
        let Context { device, owner, .. } = *self.context(handle)?;
        self.wait(Wait::Device(device));
        self.close_context(handle);
        if self.current_context() == handle {
            self.pop_context()?;
        }
        if owner == handle { Ok(()) } else { self.release_primary(device) }
    }
}
