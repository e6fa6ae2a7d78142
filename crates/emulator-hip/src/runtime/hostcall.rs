//! The host's side of the device library's requests, which carry `printf`, `assert` and `malloc`.
//!
//! A wave takes a packet from a stack of free ones, fills eight words a lane, pushes it on a stack
//! of ready ones, sends an interrupt, and waits for the packet's ready flag to be cleared.

use std::collections::BTreeMap;

use super::printf;
use crate::machine::lanes::each_lane;
use crate::machine::{COMPUTE_UNITS, WAVES_PER_UNIT};
use crate::memory::{Memory, Owner};
use crate::system;

/// More than there can be waves, since a wave does not check whether the free stack is empty.
const PACKETS: u64 = 2 * (COMPUTE_UNITS * WAVES_PER_UNIT) as u64;

// The buffer's fields, which end with the doorbell signal. Packets follow.
const HEADERS_POINTER: u64 = 0;
const PAYLOADS_POINTER: u64 = 8;
const DOORBELL_POINTER: u64 = 16;
const FREE_STACK: u64 = 24;
const READY_STACK: u64 = 32;
const INDEX_MASK: u64 = 40;
const MAILBOX: u64 = 48;
const DOORBELL: u64 = 64;
const HEADERS: u64 = 128;
const PAYLOADS: u64 = HEADERS + PACKETS * HEADER_SIZE;

/// The next packet, the active lanes, and the service with the ready flag above it.
const HEADER_SIZE: u64 = 24;
const PAYLOAD_SIZE: u64 = 64 * 64;

const PRINTF: u32 = 2;
const DEVICE_MEMORY: u32 = 3;

/// The bookkeeping of the device's `malloc`, which starts as zeros.
const HEAP_SIZE: usize = 128 << 10;

/// One device's buffers, made when a kernel first asks for them.
pub struct Hostcall {
    device: usize,
    buffer: Option<u64>,
    heap: Option<u64>,
    /// The messages that have begun and not yet ended, by their number.
    messages: BTreeMap<u64, Vec<u64>>,
    next_message: u64,
}

impl Hostcall {
    pub fn new(device: usize) -> Self {
        Self { device, buffer: None, heap: None, messages: BTreeMap::new(), next_message: 0 }
    }

    pub(super) fn heap(&mut self, memory: &mut Memory) -> u64 {
        *self.heap.get_or_insert_with(|| memory.allocate_own(HEAP_SIZE, Owner::Image(self.device)))
    }

    pub(super) fn buffer(&mut self, memory: &mut Memory) -> u64 {
        *self.buffer.get_or_insert_with(|| {
            let size = PAYLOADS + PACKETS * PAYLOAD_SIZE;
            let buffer = memory.allocate_own(size as usize, Owner::Image(self.device));
            let mut put = |offset, value| memory.set_word(buffer + offset, value);
            put(HEADERS_POINTER, buffer + HEADERS);
            put(PAYLOADS_POINTER, buffer + PAYLOADS);
            put(DOORBELL_POINTER, buffer + DOORBELL);
            put(INDEX_MASK, PACKETS - 1);
            // Only a signal with a mailbox makes the wave send an interrupt.
            put(DOORBELL + 16, buffer + MAILBOX);
            put(FREE_STACK, PACKETS - 1);
            (1..PACKETS).for_each(|index| put(HEADERS + index * HEADER_SIZE, index - 1));
            buffer
        })
    }

    /// Answers every packet that is ready.
    pub fn serve(&mut self, memory: &mut Memory) {
        let Some(buffer) = self.buffer else { return };
        let mut packet = memory.word(buffer + READY_STACK);
        memory.set_word(buffer + READY_STACK, 0);
        while packet != 0 {
            let header = buffer + HEADERS + packet % PACKETS * HEADER_SIZE;
            let payloads = buffer + PAYLOADS + packet % PACKETS * PAYLOAD_SIZE;
            let service = memory.word(header + 16) as u32;
            for lane in each_lane(memory.word(header + 8)) {
                let payload = payloads + 64 * lane as u64;
                let words = std::array::from_fn(|index| memory.word(payload + 8 * index as u64));
                let answer = match service {
                    PRINTF => self.append_to_message(words),
                    DEVICE_MEMORY => self.allocate_or_free(memory, words[0], words[1]),
                    _ => system::stop(format_args!("unsupported request {service} to the host")),
                };
                memory.set_word(payload, answer);
            }
            memory.set_word(header + 16, service.into());
            packet = memory.word(header);
        }
    }

    /// The first word holds flags for the begin and the end, the count of words, and the number.
    fn append_to_message(&mut self, [descriptor, words @ ..]: [u64; 8]) -> u64 {
        let (begins, ends) = (descriptor & 1 != 0, descriptor & 2 != 0);
        self.next_message += u64::from(begins);
        let number = if begins { self.next_message } else { descriptor >> 8 };
        let count = (descriptor >> 5 & 7) as usize;
        self.messages.entry(number).or_default().extend(&words[..count]);
        if !ends {
            return number << 8;
        }
        printf::print(&self.messages.remove(&number).unwrap_or_default()) as u64
    }

    fn allocate_or_free(&mut self, memory: &mut Memory, address: u64, size: u64) -> u64 {
        let owner = Owner::Image(self.device);
        if address == 0 {
            return memory.allocate(size as usize, owner).unwrap_or(0);
        }
        memory.free(address, |found| found == owner);
        0
    }
}
