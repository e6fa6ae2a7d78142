//! What a code object says about one kernel, in its metadata and in its descriptor.

use std::ops::Range;

use rmpv::Value;

const PRELOAD_PROLOGUE: u64 = 256;

pub struct Kernel {
    pub name: String,
    /// Where its first instruction lies in the image.
    pub entry: u64,
    /// Where its descriptor lies, which is how a dispatch packet names it.
    pub address: u64,
    pub descriptor: Descriptor,
    pub arguments: Vec<Argument>,
    /// Those that the runtime supplies, by their kind less `hidden_`.
    pub hidden_arguments: Vec<(String, Argument)>,
    pub arguments_size: usize,
    pub arguments_alignment: u32,
    pub max_group_size: u32,
    pub vector_registers: u32,
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub offset: usize,
    pub size: usize,
}

/// The 64 bytes that tell the hardware how to start a kernel.
pub struct Descriptor {
    pub shared_size: u32,
    pub private_size: u32,
    resources_1: u32,
    resources_2: u32,
    /// The kernel's code properties, and above them the arguments that it wants preloaded.
    properties: u32,
}

impl Kernel {
    /// `find_descriptor` gives the address and the bytes of a symbol.
    pub(super) fn parse<'a>(
        metadata: &Value,
        find_descriptor: impl Fn(&str) -> Option<(u64, &'a [u8; 64])>,
    ) -> Option<Self> {
        let (address, bytes) = find_descriptor(metadata[".symbol"].as_str()?)?;
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let mut kernel = Self {
            name: metadata[".name"].as_str()?.into(),
            entry: address.wrapping_add(u64::from(word(20)) << 32 | u64::from(word(16))),
            address,
            descriptor: Descriptor {
                shared_size: word(0),
                private_size: word(4),
                resources_1: word(48),
                resources_2: word(52),
                properties: word(56),
            },
            arguments: Vec::new(),
            hidden_arguments: Vec::new(),
            arguments_size: number(metadata, ".kernarg_segment_size")? as usize,
            arguments_alignment: number(metadata, ".kernarg_segment_align")?,
            max_group_size: number(metadata, ".max_flat_workgroup_size")?,
            vector_registers: number(metadata, ".vgpr_count")?,
        };
        // What comes before serves firmware that cannot preload arguments.
        if !kernel.descriptor.preloaded_arguments().is_empty() {
            kernel.entry += PRELOAD_PROLOGUE;
        }
        for entry in metadata[".args"].as_array().into_iter().flatten() {
            let (offset, size) = (number(entry, ".offset")?, number(entry, ".size")?);
            let argument = Argument { offset: offset as usize, size: size as usize };
            if argument.offset + argument.size > kernel.arguments_size {
                return None;
            }
            match entry[".value_kind"].as_str()?.strip_prefix("hidden_") {
                Some(kind) => kernel.hidden_arguments.push((kind.into(), argument)),
                None => kernel.arguments.push(argument),
            }
        }
        Some(kernel)
    }
}

fn number(map: &Value, key: &str) -> Option<u32> {
    map[key].as_u64()?.try_into().ok()
}

impl Descriptor {
    pub fn wave_size(&self) -> usize {
        if self.properties >> 10 & 1 == 1 { 32 } else { 64 }
    }

    pub fn has_dynamic_stack(&self) -> bool {
        self.properties >> 11 & 1 == 1
    }

    pub fn wants_user_registers(&self, bit: usize) -> bool {
        self.properties >> bit & 1 == 1
    }

    /// In words of 32 bits.
    pub fn preloaded_arguments(&self) -> Range<usize> {
        let first = (self.properties >> 23) as usize;
        first..first + (self.properties >> 16 & 0x7f) as usize
    }

    pub fn user_register_count(&self) -> usize {
        (self.resources_2 >> 1 & 31) as usize
    }

    pub fn wants_group_id(&self, axis: usize) -> bool {
        self.resources_2 >> (7 + axis) & 1 == 1
    }

    pub fn lane_id_axes(&self) -> u32 {
        (self.resources_2 >> 11 & 3).min(2) + 1
    }

    /// The first value of the MODE register's fields for rounding and subnormal numbers.
    pub fn float_mode(&self) -> u32 {
        self.resources_1 >> 12 & 0xff
    }
}
