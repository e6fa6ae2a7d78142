//! AMD's loader extension, through which tools find what is loaded. It is reached through a table.

use super::executables::read_file;
use super::{Answer, Callback, MemberCallback, Out, Pointer, call, iterate};
use crate::agent::Agent;
use crate::executable::Member;
use crate::status::Status;

const IN_MEMORY: u32 = 2;
const ON_AN_AGENT: u32 = 2;

/// `hsa_ven_amd_loader_1_03_pfn_t`.
pub fn table() -> [usize; 7] {
    let functions = [
        host_address as *const (),
        segments as *const (),
        executable_at as *const (),
        iterate_code_objects as *const (),
        describe_code_object as *const (),
        read_part_of_file as *const (),
        iterate_executables as *const (),
    ];
    functions.map(|function| function as usize)
}

extern "C" fn host_address(address: u64, host: Out<u64>) -> Status {
    call(|runtime| {
        let region = runtime.loaded_at(address).and(runtime.core.memory.find(address));
        let region = region.ok_or(Status::INVALID_ARGUMENT)?;
        Ok(host.set(region.host() + (address - region.start))?)
    })
}

extern "C" fn segments(list: Answer, count: Option<&mut usize>) -> Status {
    call(|runtime| {
        let mut all: Vec<[u64; 8]> = Vec::new();
        for (&handle, executable) in &runtime.executables {
            for loaded in &executable.loaded {
                let (agent, file) = (Agent::of(Some(loaded.device)).handle(), loaded.image.file());
                all.extend(loaded.image.segments.iter().map(|(offset, range)| {
                    let (start, size) = (loaded.base + range.start, range.end - range.start);
                    let [file, length, offset] =
                        [file.as_ptr().addr(), file.len(), *offset].map(|it| it as u64);
                    [agent, handle, IN_MEMORY.into(), file, length, offset, start, size]
                }));
            }
        }
        match count.ok_or(Status::INVALID_ARGUMENT)? {
            count @ 0 if list.0.is_null() => *count = all.len(),
            count if *count != all.len() => return Err(Status::INCOMPATIBLE_ARGUMENTS),
            _ => list.bytes(&Vec::from_iter(
                all.as_flattened().iter().flat_map(|it| it.to_ne_bytes()),
            ))?,
        }
        Ok(())
    })
}

extern "C" fn executable_at(address: u64, executable: Out<u64>) -> Status {
    call(|runtime| {
        Ok(executable.set(runtime.loaded_at(address).ok_or(Status::INVALID_ARGUMENT)?.0)?)
    })
}

extern "C" fn iterate_code_objects(
    executable: u64,
    visit: MemberCallback<Member>,
    data: Pointer,
) -> Status {
    let visit =
        visit.map(|visit| move |index| visit(executable, Member::new(executable, index), data));
    iterate(|runtime| Ok(0..runtime.executable(executable)?.loaded.len()), visit)
}

extern "C" fn describe_code_object(object: Member, attribute: u32, answer: Answer) -> Status {
    call(|runtime| {
        let loaded = runtime.executable(object.executable())?.loaded.get(object.index());
        let loaded = loaded.ok_or(Status::INVALID_ARGUMENT)?;
        match attribute {
            1 => answer.put(object.executable()),
            2 => answer.put(ON_AN_AGENT),
            3 => answer.put(Agent::of(Some(loaded.device))),
            4 => answer.put(IN_MEMORY),
            5 => answer.put(loaded.image.file().as_ptr()),
            6 => answer.put(loaded.image.file().len()),
            8 | 9 => answer.put(loaded.base), // LOAD_DELTA, LOAD_BASE
            10 => answer.put(loaded.image.size()),
            _ => Err(Status::INVALID_ARGUMENT),
        }
    })
}

extern "C" fn read_part_of_file(
    descriptor: i32,
    offset: u64,
    size: u64,
    reader: Out<u64>,
) -> Status {
    read_file(descriptor, offset, Some(size), reader)
}

extern "C" fn iterate_executables(visit: Callback<u64>, data: Pointer) -> Status {
    let visit = visit.map(|visit| move |executable| visit(executable, data));
    iterate(|runtime| Ok(Vec::from_iter(runtime.executables.keys().copied())), visit)
}
