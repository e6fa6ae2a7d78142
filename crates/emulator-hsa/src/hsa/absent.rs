//! Functions that runtimes import, and that have nothing to do here or are not modelled.

use std::sync::Once;

use super::call;
use crate::status::Status;
use crate::system;

macro_rules! unsupported {
    ($($what:literal: $($name:ident)*;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            static SAID: Once = Once::new();
            SAID.call_once(|| system::warn(concat!(stringify!($name), ": the emulator has no ", $what)));
            Status::UNSUPPORTED
        }
    )*)*};
}

export! {
    // Times are always kept, memory is always coherent, and no queue is ever kept waiting.
    hsa_amd_profiling_async_copy_enable | hsa_amd_profiling_set_profiler_enabled
        | hsa_amd_coherency_set_type | hsa_memory_register | hsa_memory_deregister
        | hsa_memory_assign_agent | hsa_amd_queue_set_priority | hsa_amd_queue_cu_set_mask
        | hsa_amd_register_system_event_handler | hsa_amd_enable_logging() -> Status {
        call(|_| Ok(()))
    }
}

unsupported! {
    "textures": hsa_amd_image_create hsa_ext_image_create hsa_ext_image_create_with_layout
        hsa_ext_image_data_get_info hsa_ext_image_destroy hsa_ext_image_export hsa_ext_image_import
        hsa_ext_sampler_create hsa_ext_sampler_create_v2 hsa_ext_sampler_destroy;
    "memory that is shared with other processes": hsa_amd_interop_map_buffer
        hsa_amd_interop_unmap_buffer hsa_amd_ipc_memory_attach hsa_amd_ipc_memory_create
        hsa_amd_ipc_memory_detach hsa_amd_portable_export_dmabuf hsa_amd_portable_close_dmabuf;
    "management of virtual memory": hsa_amd_vmem_address_free hsa_amd_vmem_address_reserve
        hsa_amd_vmem_address_reserve_align hsa_amd_vmem_export_shareable_handle
        hsa_amd_vmem_get_access hsa_amd_vmem_handle_create hsa_amd_vmem_handle_release
        hsa_amd_vmem_import_shareable_handle hsa_amd_vmem_map hsa_amd_vmem_retain_alloc_handle
        hsa_amd_vmem_set_access hsa_amd_vmem_unmap;
    "variables that the host defines": hsa_executable_agent_global_variable_define;
    "limit on scratch memory": hsa_amd_agent_set_async_scratch_limit;
    "preferred engine for copies": hsa_amd_memory_get_preferred_copy_engine;
}
