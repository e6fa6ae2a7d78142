//! Reading code objects, and loading them.

use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;

use super::{Answer, Out, Pointer, call};
use crate::agent::Agent;
use crate::executable::{Executable, Member};
use crate::runtime::Runtime;
use crate::status::{Result, Status};

const STATE: u32 = 2;

fn add_reader(runtime: &mut Runtime, bytes: &[u8], reader: Out<u64>) -> Result {
    let handle = runtime.new_handle();
    reader.set(handle)?;
    runtime.readers.insert(handle, bytes.into());
    Ok(())
}

fn read_memory(start: Pointer, size: usize, reader: Out<u64>) -> Status {
    call(|runtime| match start.is_null() || size == 0 {
        true => Err(Status::INVALID_ARGUMENT),
        false => add_reader(runtime, start.bytes(size), reader),
    })
}

/// With no `size`, to the file's end.
pub(super) fn read_file(
    descriptor: i32,
    offset: u64,
    size: Option<u64>,
    reader: Out<u64>,
) -> Status {
    let read = || {
        // SAFETY: the file is only borrowed: it is never closed.
        let file = (descriptor >= 0)
            .then(|| ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))?;
        let rest = file.metadata().ok()?.len().checked_sub(offset)?;
        let mut bytes = vec![0; Some(size.unwrap_or(rest)).filter(|&size| size <= rest)? as usize];
        file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    };
    call(|runtime| add_reader(runtime, &read().ok_or(Status::INVALID_FILE)?, reader))
}

fn load(runtime: &mut Runtime, executable: u64, agent: Agent, reader: u64) -> Result<Member> {
    let device = runtime.device(agent)?.ok_or(Status::INVALID_AGENT)?;
    let file = runtime.readers.get(&reader).ok_or(Status::INVALID_READER)?.clone();
    runtime.load(executable, device, &file)
}

export! {
    hsa_code_object_reader_create_from_memory(
        start: Pointer,
        size: usize,
        reader: Out<u64>,
    ) -> Status {
        read_memory(start, size, reader)
    }

    hsa_code_object_deserialize(
        start: Pointer,
        size: usize,
        _options: Pointer,
        object: Out<u64>,
    ) -> Status {
        read_memory(start, size, object)
    }

    hsa_code_object_reader_create_from_file(descriptor: i32, reader: Out<u64>) -> Status {
        read_file(descriptor, 0, None, reader)
    }

    hsa_code_object_reader_destroy | hsa_code_object_destroy(reader: u64) -> Status {
        call(|runtime| runtime.readers.remove(&reader).map(drop).ok_or(Status::INVALID_READER))
    }

    hsa_executable_create | hsa_executable_create_alt(
        _profile: u32,
        _state_or_rounding: u32,
        _options: Pointer,
        executable: Out<u64>
    ) -> Status {
        call(|runtime| {
            let handle = runtime.new_handle();
            executable.set(handle)?;
            runtime.executables.insert(handle, Executable::default());
            Ok(())
        })
    }

    hsa_executable_load_agent_code_object(
        executable: u64,
        agent: Agent,
        reader: u64,
        _options: Pointer,
        loaded: Out<Member>
    ) -> Status {
        call(|runtime| load(runtime, executable, agent, reader).map(|member| loaded.offer(member)))
    }

    hsa_executable_load_code_object(executable: u64, agent: Agent, object: u64) -> Status {
        call(|runtime| load(runtime, executable, agent, object).map(drop))
    }

    hsa_executable_freeze(executable: u64) -> Status {
        call(|runtime| match std::mem::replace(&mut runtime.executable(executable)?.is_frozen, true) {
            true => Err(Status::FROZEN_EXECUTABLE),
            false => Ok(()),
        })
    }

    hsa_executable_get_info(executable: u64, attribute: u32, answer: Answer) -> Status {
        call(|runtime| match attribute {
            STATE => answer.put(u32::from(runtime.executable(executable)?.is_frozen)),
            _ => Err(Status::INVALID_ARGUMENT),
        })
    }

    // Loading has checked all that there is to check.
    hsa_executable_validate(executable: u64, errors: Out<u32>) -> Status {
        call(|runtime| runtime.executable(executable).and_then(|_| Ok(errors.set(0)?)))
    }

    hsa_executable_validate_alt(executable: u64, _options: Pointer, errors: Out<u32>) -> Status {
        call(|runtime| runtime.executable(executable).and_then(|_| Ok(errors.set(0)?)))
    }

    hsa_executable_destroy(executable: u64) -> Status {
        call(|runtime| runtime.unload(executable))
    }
}
