//! The packet processor: a thread for each queue, which runs its packets one after another.
#![allow(unsafe_code)]

use std::array;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};
use std::thread;
use std::time::Duration;

use lanecount_emulator_amdgpu::machine::{
    Dispatch, MAX_GROUP_SIZE, Machine, PRIVATE_APERTURE, Pause, Pointers, SHARED_APERTURE,
};
use lanecount_emulator_core::ffi::Shape;
use lanecount_emulator_core::trace;

use crate::runtime::{self, Runtime};
use crate::signal::{self, Condition, Signal};
use crate::status::Result;
use crate::system;

const PACKET_SIZE: u64 = 64;
/// The ring of packets follows the [`Header`] at this distance.
const RING: u64 = 4096;
const COOPERATIVE_QUEUE: u32 = 2;
const KERNEL_DISPATCH_FEATURE: u32 = 1;

// Types of packet, and the format of the one that is AMD's own.
const VENDOR: u8 = 0;
const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;
const BARRIER_VALUE_FORMAT: u8 = 2;

/// How long a kernel whose waves all sleep leaves the CPU to others.
const NAP: Duration = Duration::from_micros(20);

/// The start of `amd_queue_t`, which starts with `hsa_queue_t`.
#[derive(Default)]
#[repr(C)]
pub struct Header {
    kind: u32,
    features: u32,
    ring: u64,
    doorbell: u64,
    size: u32,
    id: u64,
    _capabilities: [u32; 4],
    pub write_index: AtomicU64,
    shared_aperture: u32,
    private_aperture: u32,
    _legacy: [u32; 14],
    pub read_index: AtomicU64,
}

pub struct Queue {
    header: &'static Header,
    device: usize,
    is_closed: AtomicBool,
}

struct Packet([u8; PACKET_SIZE as usize]);

impl Packet {
    fn field(&self, offset: usize, size: usize) -> u64 {
        self.0[offset..][..size].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    fn signal(&self, offset: usize) -> Signal {
        Signal(self.field(offset, 8))
    }

    fn dependencies(&self) -> impl Iterator<Item = Signal> {
        (1..=5).map(|index| self.signal(8 * index)).filter(|signal| !signal.is_null())
    }
}

impl Runtime {
    /// Returns its address. `size` is a power of two.
    pub fn new_queue(&mut self, device: usize, size: u32, kind: u32) -> Result<u64> {
        let ring_size = (u64::from(size) * PACKET_SIZE) as usize;
        let address = self.allocate_on_host(RING as usize + ring_size)?;
        let ring = self.core.memory.own(address + RING, ring_size);
        ring.iter_mut().step_by(PACKET_SIZE as usize).for_each(|kind| *kind = INVALID);
        let header = Header {
            kind,
            features: KERNEL_DISPATCH_FEATURE,
            ring: address + RING,
            doorbell: self.new_signal(-1)?.0,
            size,
            id: self.new_handle(),
            shared_aperture: (SHARED_APERTURE >> 32) as u32,
            private_aperture: (PRIVATE_APERTURE >> 32) as u32,
            ..Header::default()
        };
        // SAFETY: the pages are new, and only the queue's thread frees them, as its last act.
        let header = unsafe { (*(address as *mut std::mem::MaybeUninit<Header>)).write(header) };
        let device = self.core.touch(device);
        let queue = Arc::new(Queue { header, device, is_closed: AtomicBool::new(false) });
        self.queues.insert(address, queue.clone());
        let machine = Machine::new(self.seed);
        system::spawn(move || {
            queue.serve(machine);
            runtime::lock().core.memory.free(address, |_| true);
        });
        Ok(address)
    }
}

impl Queue {
    /// What it is running is abandoned.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
        signal::wake_all();
    }

    /// `None` once the queue is closed.
    fn wait_until(&self, mut is_ready: impl FnMut() -> bool) -> Option<()> {
        signal::wait_until(|| self.is_closed.load(SeqCst) || is_ready());
        (!self.is_closed.load(SeqCst)).then_some(())
    }

    fn serve(&self, mut machine: Machine) -> Option<()> {
        loop {
            let index = self.header.read_index.load(SeqCst);
            let slot = self.header.ring + index % u64::from(self.header.size) * PACKET_SIZE;
            // SAFETY: the slot lies in the ring, and a producer writes this word last, atomically.
            let first_word = unsafe { AtomicU16::from_ptr(slot as *mut u16) };
            // Producers may ring out of order, so the doorbell's value only tells that one has rung.
            let has_rung = || Signal(self.header.doorbell).value() >= 0;
            self.wait_until(|| first_word.load(SeqCst) as u8 != INVALID && has_rung())?;
            // SAFETY: the packet is ours until the read index passes it.
            let packet = Packet(unsafe { (slot as *const [u8; 64]).read() });
            let start = system::now();
            self.run(&packet, slot, &mut machine)?;
            first_word.store(INVALID.into(), SeqCst);
            self.header.read_index.store(index + 1, SeqCst);
            packet.signal(56).complete(start);
        }
    }

    fn run(&self, packet: &Packet, slot: u64, machine: &mut Machine) -> Option<()> {
        match (packet.0[0], packet.0[2]) {
            (DISPATCH, _) => self.dispatch(packet, slot, machine),
            (BARRIER_AND, _) => {
                packet.dependencies().try_for_each(|signal| self.wait_until(|| signal.value() == 0))
            }
            (BARRIER_OR, _) => self.wait_until(|| packet.dependencies().any(|it| it.value() == 0)),
            (VENDOR, BARRIER_VALUE_FORMAT) => {
                let (signal, condition) = (packet.signal(8), Condition(packet.field(32, 4) as u32));
                let (value, mask) = (packet.field(16, 8) as i64, packet.field(24, 8) as i64);
                self.wait_until(|| {
                    signal.is_null() || condition.holds(signal.value() & mask, value)
                })
            }
            (kind, _) => system::stop(format_args!("unsupported packet of type {kind}")),
        }
    }

    fn dispatch(&self, packet: &Packet, slot: u64, machine: &mut Machine) -> Option<()> {
        let descriptor = packet.field(32, 8);
        let (loaded, viewer, number) = {
            let runtime = runtime::lock();
            let loaded = runtime.loaded_at(descriptor).map(|(_, loaded)| loaded.clone());
            (loaded, runtime.core.viewer(self.device), runtime.core.device_number(self.device))
        };
        let found = loaded
            .as_deref()
            .filter(|it| it.device == self.device)
            .and_then(|loaded| Some((loaded, loaded.image.kernel_at(descriptor - loaded.base)?)));
        let Some((loaded, kernel)) = found else {
            system::stop(format_args!(
                "a packet names {descriptor:#x}, which is no kernel of device {number}"
            ));
        };
        let used = |axis: usize, size: u64| {
            if axis < usize::from(packet.0[2] & 3) { size as u32 } else { 1 }
        };
        let dispatch = Dispatch {
            kernel,
            arch: loaded.image.arch,
            viewer,
            base: loaded.base,
            block: array::from_fn(|axis| used(axis, packet.field(4 + 2 * axis, 2))),
            grid: array::from_fn(|axis| used(axis, packet.field(12 + 4 * axis, 4))),
            private_size: packet.field(24, 4).max(kernel.descriptor.private_size.into()) as usize,
            shared_size: packet.field(28, 4) as usize,
            pointers: Pointers {
                packet: slot,
                queue: self.header.ring - RING,
                arguments: packet.field(40, 8),
            },
            cooperative: self.header.kind == COOPERATIVE_QUEUE,
        };
        let lanes: u64 = dispatch.block.iter().map(|&size| u64::from(size)).product();
        let (name, shared) = (&kernel.name, dispatch.shared_size);
        if !(1..=MAX_GROUP_SIZE.into()).contains(&lanes) || shared > dispatch.arch.shared_memory() {
            system::stop(format_args!(
                "{name} cannot run in workgroups of {lanes} lanes with {shared} bytes of shared memory"
            ));
        }
        let shape = Shape {
            grid: dispatch.groups(),
            block: dispatch.block,
            dynamic_shared: 0,
            cooperative: false,
        };
        trace::launch(number, name, shape);

        let program = loaded.image.program();
        let mut launch = machine.start(&dispatch, program, &mut runtime::lock().core.memory);
        loop {
            let pause = {
                let mut runtime = runtime::lock();
                if self.is_closed.load(SeqCst) {
                    return None;
                }
                launch.advance(&mut runtime.core.memory)
            };
            match pause.unwrap_or_else(|crash| system::stop(crash)) {
                Pause::Finished => return Some(()),
                Pause::Interrupt => signal::wake_all(),
                Pause::Idle => thread::sleep(NAP),
                Pause::Busy => {}
            }
        }
    }
}
