//! Queues. Every memory order is served by the strongest.

use std::sync::atomic::Ordering::SeqCst;

use super::{Out, Pointer, call};
use crate::agent::Agent;
use crate::packets::Header;
use crate::status::Status;

pub const MIN_QUEUE_SIZE: u32 = 64;
pub const MAX_QUEUE_SIZE: u32 = 128 << 10;

export! {
    // A fault ends the process with the emulator's own message, so the callback is never needed.
    hsa_queue_create(
        agent: Agent,
        size: u32,
        kind: u32,
        _callback: Pointer,
        _data: Pointer,
        _private_size: u32,
        _shared_size: u32,
        queue: Out<u64>
    ) -> Status {
        call(|runtime| {
            let device = runtime.device(agent)?.ok_or(Status::INVALID_QUEUE_CREATION)?;
            if !size.is_power_of_two() || size > MAX_QUEUE_SIZE {
                return Err(Status::INVALID_ARGUMENT);
            }
            Ok(queue.set(runtime.new_queue(device, size.max(MIN_QUEUE_SIZE), kind)?)?)
        })
    }

    hsa_queue_destroy(queue: u64) -> Status {
        call(|runtime| runtime.queues.remove(&queue).map(|it| it.close()).ok_or(Status::INVALID_QUEUE))
    }

    hsa_queue_load_read_index_relaxed | hsa_queue_load_read_index_scacquire
        | hsa_queue_load_read_index_acquire(queue: &Header) -> u64 {
        queue.read_index.load(SeqCst)
    }

    hsa_queue_load_write_index_relaxed | hsa_queue_load_write_index_scacquire
        | hsa_queue_load_write_index_acquire(queue: &Header) -> u64 {
        queue.write_index.load(SeqCst)
    }

    hsa_queue_store_write_index_relaxed | hsa_queue_store_write_index_screlease
        | hsa_queue_store_write_index_release(queue: &Header, index: u64) -> () {
        queue.write_index.store(index, SeqCst);
    }

    hsa_queue_add_write_index_relaxed | hsa_queue_add_write_index_scacquire
        | hsa_queue_add_write_index_screlease | hsa_queue_add_write_index_scacq_screl
        | hsa_queue_add_write_index_release | hsa_queue_add_write_index_acq_rel(
        queue: &Header,
        count: u64,
    ) -> u64 {
        queue.write_index.fetch_add(count, SeqCst)
    }

    hsa_queue_cas_write_index_relaxed | hsa_queue_cas_write_index_scacquire
        | hsa_queue_cas_write_index_screlease
        | hsa_queue_cas_write_index_scacq_screl(queue: &Header, expected: u64, index: u64) -> u64 {
        queue.write_index.update(SeqCst, SeqCst, |old| if old == expected { index } else { old })
    }
}
