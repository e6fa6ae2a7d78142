//! Starting and ending the runtime, and what is known of the system.

use std::ffi::c_char;

use super::{Answer, Out, call, loader};
use crate::runtime;
use crate::status::Status;
use crate::system;

const AMD_LOADER: u16 = 0x201;

export! {
    hsa_init() -> Status {
        runtime::lock().users += 1;
        Status::SUCCESS
    }

    hsa_shut_down() -> Status {
        call(|runtime| {
            runtime.users -= 1;
            if runtime.users == 0 {
                runtime.shut_down();
            }
            Ok(())
        })
    }

    hsa_status_string(status: Status, text: Out<*const c_char>) -> Status {
        let known = status.text().ok_or(Status::INVALID_ARGUMENT);
        known.and_then(|known| Ok(text.set(known.as_ptr())?)).into()
    }

    hsa_system_get_info(attribute: u32, answer: Answer) -> Status {
        call(|_| match attribute {
            0 | 1 => answer.put(1u16),               // VERSION_MAJOR, VERSION_MINOR
            2 => answer.put(system::now()),          // TIMESTAMP
            3 => answer.put(system::TICKS_A_SECOND), // TIMESTAMP_FREQUENCY
            4 => answer.put(u64::MAX),               // SIGNAL_MAX_WAIT
            5 => answer.put(0u32),                   // ENDIANNESS: little
            6 => answer.put(1u32),                   // MACHINE_MODEL: large
            7 => answer.put([0u8; 128]),             // EXTENSIONS
            0x201 => answer.put(true),               // SVM_SUPPORTED
            0x202..=0x206 => answer.put(false),      // SVM by default, virtual memory, XNACK
            0x207 | 0x208 => answer.put(1u16),       // EXT_VERSION_MAJOR, EXT_VERSION_MINOR
            _ => Err(Status::INVALID_ARGUMENT),
        })
    }

    hsa_system_extension_supported(
        extension: u16,
        _major: u16,
        _minor: u16,
        result: Out<bool>,
    ) -> Status {
        call(|_| Ok(result.set(extension == AMD_LOADER)?))
    }

    hsa_system_major_extension_supported(
        extension: u16,
        _major: u16,
        minor: Out<u16>,
        result: Out<bool>
    ) -> Status {
        minor.offer(3);
        call(|_| Ok(result.set(extension == AMD_LOADER)?))
    }

    hsa_system_get_major_extension_table(
        extension: u16,
        _major: u16,
        size: usize,
        table: Answer,
    ) -> Status {
        let functions = loader::table().map(usize::to_ne_bytes).concat();
        call(|_| match extension {
            AMD_LOADER => table.bytes(&functions[..size.min(functions.len())]),
            _ => Err(Status::INVALID_ARGUMENT),
        })
    }
}
