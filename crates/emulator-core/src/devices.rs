//! The devices, and what the program has allocated on them.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::memory::{CAPACITY, Memory, Owner, Pointer, Viewer};
use crate::settings::{DeviceSetting, Failure, Settings};
use crate::{Error, Result, capture, graphs, streams, trace};

const PITCH_ALIGNMENT: usize = 256;

/// What the program holds for a stream, an event, a module or a graph. None is used twice.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(usize);

impl Handle {
    pub const PER_THREAD_STREAM: Self = Self(2);

    pub fn number(self) -> u64 {
        self.0 as u64
    }

    /// 1 is its name where 0 stands for the thread's own.
    pub fn is_null_stream(self) -> bool {
        self.0 <= 1
    }
}

impl From<Pointer> for Handle {
    fn from(pointer: Pointer) -> Self {
        Self(pointer.address() as usize)
    }
}

pub struct Core<L> {
    pub memory: Memory,
    devices: Vec<Device>,
    failures: Vec<Failure>,
    pub(crate) streams: BTreeMap<Handle, streams::Stream>,
    pub(crate) events: BTreeMap<Handle, streams::Event>,
    pub(crate) captures: BTreeMap<Handle, capture::Capture<L>>,
    pub(crate) graphs: BTreeMap<Handle, graphs::Graph<L>>,
    last_handle: usize,
}

struct Device {
    setting: DeviceSetting,
    touched: bool,
    /// The other devices whose memory its kernels may access, one bit each.
    peers: u64,
    allocated: usize,
}

thread_local! {
    // These have no destructor, so they still work in exit handlers.
    static CURRENT_DEVICE: Cell<usize> = const { Cell::new(0) };
}

impl Device {
    fn new(setting: DeviceSetting) -> Self {
        Self { setting, touched: false, peers: 0, allocated: 0 }
    }
}

impl<L: Clone> Core<L> {
    pub fn new(settings: Settings) -> Self {
        if let Some(path) = &settings.trace {
            trace::start(path);
        }
        Self {
            memory: Memory::new(settings.strict_symbols, settings.large_bar),
            devices: settings.devices.into_iter().map(Device::new).collect(),
            failures: settings.failures,
            streams: BTreeMap::new(),
            events: BTreeMap::new(),
            captures: BTreeMap::new(),
            graphs: BTreeMap::new(),
            last_handle: 0x1000,
        }
    }

    /// Fails if the settings say that this call must, or if there is no device.
    pub fn admit(&mut self, function: &str) -> Result {
        let strikes = self.failures.iter_mut().map(|failure| failure.strikes(function));
        match strikes.filter(|&strikes| strikes).count() {
            0 if self.devices.is_empty() => Err(Error::NoDevice),
            0 => Ok(()),
            _ if function.contains("Malloc") => Err(Error::OutOfMemory),
            _ => Err(Error::Unknown),
        }
    }

    pub fn new_handle(&mut self) -> Handle {
        self.last_handle += 16;
        Handle(self.last_handle)
    }

    pub fn device_count(&self) -> usize {
        self.devices.len()
    }

    /// Checks a device's ordinal.
    pub fn device(&self, ordinal: i32) -> Result<usize> {
        let index = usize::try_from(ordinal).ok();
        index.filter(|&index| index < self.devices.len()).ok_or(Error::InvalidDevice)
    }

    pub fn current_device(&self) -> usize {
        CURRENT_DEVICE.get()
    }

    pub fn set_device(&mut self, ordinal: i32) -> Result {
        self.device(ordinal).map(|device| CURRENT_DEVICE.set(device))
    }

    /// Its place among all devices, visible or not.
    pub fn device_number(&self, device: usize) -> usize {
        self.devices[device].setting.number
    }

    /// `None` if it follows the program.
    pub fn arch_name(&self, device: usize) -> Option<&'static str> {
        self.devices[device].setting.arch
    }

    pub fn viewer(&self, device: usize) -> Viewer {
        Viewer(1 << device | self.devices[device].peers)
    }

    /// Notes that the program uses a device, as opposed to asking about it.
    pub fn touch(&mut self, device: usize) -> usize {
        if !std::mem::replace(&mut self.devices[device].touched, true) {
            trace::record(format_args!("touch device={}", self.device_number(device)));
        }
        device
    }

    pub fn is_in_use(&self, device: usize) -> bool {
        self.devices[device].touched
    }

    pub fn reset(&mut self, device: usize) {
        self.touch(device);
        trace::record(format_args!("reset device={}", self.device_number(device)));
        self.memory.free_device(device);
        self.streams.retain(|_, stream| stream.device != device);
        self.captures.retain(|origin, _| self.streams.contains_key(origin));
        let setting = self.devices[device].setting;
        self.devices[device] = Device { touched: true, ..Device::new(setting) };
    }

    pub fn set_peer_access(&mut self, ordinal: i32, enabled: bool) -> Result {
        let (peer, device) = (self.device(ordinal)?, self.current_device());
        let peers = &mut self.devices[device].peers;
        match (*peers >> peer & 1 == 1, enabled) {
            _ if peer == device => return Err(Error::InvalidDevice),
            (true, true) => return Err(Error::PeerAccessAlreadyEnabled),
            (false, false) => return Err(Error::PeerAccessNotEnabled),
            _ => *peers ^= 1 << peer,
        }
        Ok(())
    }

    pub fn grant_access(&mut self, device: usize, owner: usize) {
        self.devices[device].peers |= 1 << owner;
    }

    pub fn free_bytes(&self, device: usize) -> usize {
        CAPACITY - self.devices[device].allocated
    }

    /// Gives a null pointer for no bytes.
    pub fn allocate(&mut self, size: usize, owner: Owner) -> Result<u64> {
        self.check_outside_capture()?;
        self.touch(owner.device().unwrap_or(self.current_device()));
        if size == 0 {
            return Ok(0);
        }
        if owner.device().is_some_and(|device| size > self.free_bytes(device)) {
            return Err(Error::OutOfMemory);
        }
        let address = self.memory.allocate(size, owner).ok_or(Error::OutOfMemory)?;
        if let Some(device) = owner.device() {
            self.devices[device].allocated += size;
        }
        Ok(address)
    }

    pub fn allocate_on_device(&mut self, size: usize) -> Result<u64> {
        self.allocate(size, Owner::Device(self.current_device()))
    }

    /// Returns the address and the pitch.
    pub fn allocate_rows(&mut self, width: usize, height: usize) -> Result<(u64, usize)> {
        let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::OutOfMemory)?;
        Ok((self.allocate_on_device(pitch.saturating_mul(height))?, pitch))
    }

    pub fn register_host_memory(&mut self, pointer: Pointer, size: usize) -> Result {
        if pointer.is_null() || size == 0 || size > CAPACITY {
            return Err(Error::InvalidValue);
        }
        self.memory
            .register(pointer, size, Owner::Registered)
            .map(drop)
            .ok_or(Error::HostMemoryAlreadyRegistered)
    }

    pub fn unregister_host_memory(&mut self, address: u64) -> Result {
        let region = self.memory.free(address, |owner| owner == Owner::Registered);
        region.map(drop).ok_or(Error::HostMemoryNotRegistered)
    }

    pub fn free(&mut self, address: u64, may_free: fn(Owner) -> bool) -> Result {
        self.check_outside_capture()?;
        if address != 0 {
            let region = self.memory.free(address, may_free).ok_or(Error::InvalidValue)?;
            if let Some(device) = region.owner.device() {
                self.devices[device].allocated -= region.size();
            }
        }
        Ok(())
    }
}
