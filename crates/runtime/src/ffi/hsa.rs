//! The HSA side, for code objects that did not come through HIP's registration or its modules.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

use super::library::{call, library};
use super::system::loaded_library;
use crate::gpu::{Error, Place, Result, Session, Vendor, usual_wave_size};

const FILES: [&CStr; 2] = [c"libhsa-runtime64.so.1", c"libhsa-runtime64.so"];
const AMD_LOADER: u16 = 0x201;
const INCOMPATIBLE_ARGUMENTS: u32 = 0x100d;
const INVALID_SYMBOL_NAME: u32 = 0x1013;
// Attributes of an agent, then of a symbol.
const AGENT_NAME: u32 = 0;
const AGENT_KIND: u32 = 17;
const NAME_LENGTH: u32 = 1;
const NAME: u32 = 2;
const VARIABLE_ADDRESS: u32 = 21;
const GPU: u32 = 1;

/// `hsa_ven_amd_loader_segment_descriptor_t`, which starts with its agent and its executable.
type Segment = [usize; 8];
type ListSegments = unsafe extern "C" fn(*mut Segment, *mut usize) -> u32;
type VisitAgent = extern "C" fn(usize, &mut Vec<usize>) -> u32;
type VisitSymbol = extern "C" fn(usize, usize, &mut Vec<usize>) -> u32;

library! {
    loaded_library(c"hsa_init", &FILES);
    hsa_system_get_major_extension_table(u16, u16, usize, *mut Option<ListSegments>) -> u32;
    hsa_iterate_agents(VisitAgent, &mut Vec<usize>) -> u32;
    hsa_agent_get_info(usize, u32, *mut u8) -> u32;
    hsa_executable_iterate_symbols(usize, VisitSymbol, &mut Vec<usize>) -> u32;
    hsa_executable_get_symbol_by_name(usize, *const c_char, &usize, *mut usize) -> u32;
    hsa_executable_symbol_get_info(usize, u32, *mut u8) -> u32;
    hsa_memory_copy(u64, u64, usize) -> u32;
    hsa_amd_memory_lock(usize, usize, *const usize, i32, *mut u64) -> u32;
    lanecountEmulator() -> ();
}

pub fn is_emulator() -> bool {
    lanecountEmulator().is_some()
}

fn check(call: &'static str, status: u32) -> Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(Error::Call { call, status: format!("status {status:#x}") })
    }
}

/// Fails if the runtime is not loaded, has not started or has shut down. It never starts it.
fn segment_lister() -> Result<ListSegments> {
    // The table's second function is the one.
    let mut table = [None; 2];
    let size = size_of_val(&table);
    // SAFETY: it writes at most `size` bytes.
    unsafe {
        call!(hsa_system_get_major_extension_table(AMD_LOADER, 1, size, table.as_mut_ptr()))
    }?;
    table[1].ok_or(Error::NoFunction("list of segments"))
}

/// `None` if the program has not loaded the library.
pub fn is_running() -> Option<bool> {
    library().map(|_| segment_lister().is_ok())
}

/// An executable's code on one agent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loaded {
    pub place: Place,
    pub executable: usize,
}

/// All that is loaded. Only the host's own records are read, so no agent is touched.
pub fn walk() -> BTreeSet<Loaded> {
    let (segments, agents) = (segments().unwrap_or_default(), gpu_agents());
    let loaded = |&[agent, executable, ..]: &Segment| {
        let device = agents.iter().position(|&it| it == agent)? as i32;
        Some(Loaded {
            place: Place { vendor: Vendor::Hsa, device, context: agent, context_id: 0 },
            executable,
        })
    };
    segments.iter().filter_map(loaded).collect()
}

fn segments() -> Result<Vec<Segment>> {
    let list = segment_lister()?;
    loop {
        let mut count = 0;
        // SAFETY: with no array it only counts.
        check("the list of segments", unsafe { list(null_mut(), &mut count) })?;
        let mut segments = vec![[0; 8]; count];
        // SAFETY: the array has that many.
        match if count == 0 { 0 } else { unsafe { list(segments.as_mut_ptr(), &mut count) } } {
            // Another thread has loaded or unloaded something in between.
            INCOMPATIBLE_ARGUMENTS => {}
            status => return check("the list of segments", status).map(|()| segments),
        }
    }
}

fn gpu_agents() -> Vec<usize> {
    extern "C" fn add(agent: usize, agents: &mut Vec<usize>) -> u32 {
        let mut kind = 0_u32;
        // SAFETY: the attribute has 32 bits.
        let _ = unsafe { call!(hsa_agent_get_info(agent, AGENT_KIND, (&raw mut kind).cast())) };
        agents.extend((kind == GPU).then_some(agent));
        0
    }
    let mut agents = Vec::new();
    // SAFETY: the callback gets the list that it expects.
    let _ = unsafe { call!(hsa_iterate_agents(add, &mut agents)) };
    agents
}

impl Loaded {
    pub fn variable(self, name: &CStr) -> Result<Option<u64>> {
        let find = hsa_executable_get_symbol_by_name().ok_or(Error::NoFunction("symbols"))?;
        let (mut symbol, mut address) = (0, 0_u64);
        // SAFETY: a walk has just shown the executable, and the attribute has 64 bits.
        unsafe {
            match find(self.executable, name.as_ptr(), &self.place.context, &mut symbol) {
                INVALID_SYMBOL_NAME => return Ok(None),
                status => check("hsa_executable_get_symbol_by_name", status)?,
            }
            call!(hsa_executable_symbol_get_info(
                symbol,
                VARIABLE_ADDRESS,
                (&raw mut address).cast()
            ))?;
        }
        Ok(Some(address))
    }

    pub fn names(self) -> Vec<CString> {
        extern "C" fn add(_executable: usize, symbol: usize, symbols: &mut Vec<usize>) -> u32 {
            symbols.push(symbol);
            0
        }
        let mut symbols = Vec::new();
        // SAFETY: a walk has just shown the executable, and a name has the length that it tells.
        unsafe {
            let _ = call!(hsa_executable_iterate_symbols(self.executable, add, &mut symbols));
            let name = |symbol| {
                let mut length = 0_u32;
                call!(hsa_executable_symbol_get_info(
                    symbol,
                    NAME_LENGTH,
                    (&raw mut length).cast()
                ))
                .ok()?;
                let mut name = vec![0; length as usize + 2];
                call!(hsa_executable_symbol_get_info(symbol, NAME, name.as_mut_ptr())).ok()?;
                Some(CStr::from_bytes_until_nul(&name).ok()?.into())
            };
            symbols.into_iter().filter_map(name).collect()
        }
    }
}

pub struct HsaSession {
    place: Place,
    loaded: BTreeSet<Loaded>,
}

impl HsaSession {
    pub fn open(place: Place) -> Self {
        Self { place, loaded: walk() }
    }
}

impl Session for HsaSession {
    /// HSA has no way to wait for all of an agent's queues.
    fn wait(&self, _: Duration) -> Result<()> {
        Ok(())
    }

    fn variable(&self, _: usize) -> Result<u64> {
        Err(Error::NoSymbol)
    }

    fn module_variable(&self, executable: usize, name: &CStr) -> Result<Option<u64>> {
        let loaded = self.loaded.get(&Loaded { place: self.place, executable });
        loaded.ok_or(Error::Unloaded)?.variable(name)
    }

    fn read(&self, address: u64, words: &mut [u64]) -> Result<()> {
        // SAFETY: the copy fits `words`, and is over on return.
        unsafe { call!(hsa_memory_copy(words.as_mut_ptr() as u64, address, size_of_val(words))) }
    }

    fn write(&self, address: u64, words: &[u64]) -> Result<()> {
        // SAFETY: it only reads `words`, and is over on return.
        unsafe { call!(hsa_memory_copy(address, words.as_ptr() as u64, size_of_val(words))) }
    }

    fn share(&self, memory: &'static [AtomicU8]) -> Result<u64> {
        let (start, length, mut address) = (memory.as_ptr() as usize, memory.len(), 0);
        // SAFETY: the memory is never freed.
        unsafe { call!(hsa_amd_memory_lock(start, length, &self.place.context, 1, &mut address)) }?;
        Ok(address)
    }

    fn architecture(&self) -> Result<(String, u32)> {
        let mut name = [0; 64];
        // SAFETY: the attribute has 64 bytes.
        unsafe { call!(hsa_agent_get_info(self.place.context, AGENT_NAME, name.as_mut_ptr())) }?;
        let name: String = name.into_iter().take_while(|&it| it != 0).map(char::from).collect();
        let wave_size = usual_wave_size(&name);
        Ok((name, wave_size))
    }
}
