//! The units that were linked into this program, and the images that hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

use lanecount_profile::device::Manifest;

use crate::code_objects::Symbols;
use crate::ffi::{Bundle, Entry};
use crate::gpu::Vendor;
use crate::images::Image;
use crate::source::{Launch, Source};

/// What a unit's constructor has told the vendor's runtime.
pub enum Registration {
    Image { image: usize, bundle: Bundle },
    Kernel { image: usize, kernel: usize },
    Variable { image: usize, shadow: usize, name: &'static CStr },
}

/// Images are known by the handles under which the host registered them.
#[derive(Default)]
pub struct Units {
    pub entries: Vec<Entry>,
    manifests_of: BTreeMap<usize, Vec<&'static [u8]>>,
    shadows_in: BTreeMap<usize, Vec<usize>>,
    /// For HIP. A template's kernel is in each image that instantiates it.
    images_of: BTreeMap<usize, Vec<usize>>,
    hip_images: BTreeMap<usize, Image>,
    /// Of HIP's modules, by their handles.
    pub module_symbols: BTreeMap<usize, Symbols>,
    /// CUDA's, which every context has.
    pub libraries: BTreeSet<usize>,
    /// The handles of HIP's modules and HSA's executables, by an address that is theirs alone.
    pub identities: BTreeMap<u64, usize>,
    /// OpenMP's descriptors: the shadow of each, by its name.
    openmp: BTreeMap<&'static CStr, usize>,
}

impl Units {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut manifests_of = BTreeMap::<usize, Vec<_>>::new();
        for entry in entries.iter().filter(|entry| entry.shadow != 0) {
            manifests_of.entry(entry.shadow).or_default().push(entry.manifest);
        }
        Self { entries, manifests_of, ..Self::default() }
    }

    pub fn add(&mut self, registration: Registration) {
        match registration {
            Registration::Image { image, bundle } => {
                self.hip_images.entry(image).or_insert_with(|| Image::new(image, bundle));
            }
            Registration::Kernel { image, kernel } => {
                self.images_of.entry(kernel).or_default().push(image);
            }
            Registration::Variable { image, shadow, name } => {
                if let Some(image) = self.hip_images.get_mut(&image) {
                    image.add_variable(shadow, name);
                }
                if self.manifests_of.contains_key(&shadow) {
                    self.shadows_in.entry(image).or_default().push(shadow);
                }
            }
        }
    }

    pub fn add_openmp(&mut self, shadow: usize, name: &'static CStr) {
        self.openmp.extend(self.manifests_of.contains_key(&shadow).then_some((name, shadow)));
    }

    /// Whether HIP or OpenMP was told of this symbol.
    pub fn registers(&self, name: &CStr) -> bool {
        self.openmp.contains_key(name) || self.hip_images.values().any(|it| it.registers(name))
    }

    pub fn forget_identities(&mut self, gone: &[Source]) {
        self.identities.retain(|_, &mut handle| !gone.contains(&Source::Module { handle }));
    }

    pub fn manifests(&self, shadow: usize) -> &[&'static [u8]] {
        &self.manifests_of[&shadow]
    }

    pub fn may_have_marks(&self, source: Source) -> bool {
        match source {
            Source::Linked { shadow } => {
                self.manifests(shadow).iter().any(|m| Manifest::has_marks(m))
            }
            Source::Module { .. } | Source::Library { .. } => true,
            Source::Stock { .. } => false,
        }
    }

    pub fn image_of(&self, source: Source) -> Option<&Image> {
        self.hip_images.get(match &source {
            Source::Linked { shadow } => {
                self.shadows_in.iter().find(|(_, shadows)| shadows.contains(shadow))?.0
            }
            Source::Stock { image } => image,
            Source::Module { .. } | Source::Library { .. } => return None,
        })
    }

    pub fn shadows_in(&self, image: usize) -> impl Iterator<Item = usize> {
        self.shadows_in.get(&image).into_iter().flatten().copied()
    }

    /// The images with counters of clang's own that this launch can run.
    pub fn stock_sources(&self, launch: Launch) -> impl Iterator<Item = Source> {
        let images: Vec<usize> = match launch {
            Launch::Kernel(kernel) => self.images_of.get(&kernel).cloned().unwrap_or_default(),
            Launch::Anything => self.hip_images.keys().copied().collect(),
        };
        let sources = images.into_iter().map(|image| Source::Stock { image });
        sources.filter(|&source| self.image_of(source).and_then(Image::table).is_some())
    }

    /// All that has counters of ours in each of the vendor's places, whatever was launched there.
    pub fn sources(&self, vendor: Vendor) -> impl Iterator<Item = Source> {
        let is_vendors = move |(image, _): &(&usize, _)| {
            vendor == if self.hip_images.contains_key(image) { Vendor::Hip } else { Vendor::Cuda }
        };
        let shadows = self.shadows_in.iter().filter(is_vendors).flat_map(|(_, shadows)| shadows);
        let libraries = self.libraries.iter().filter(move |_| vendor == Vendor::Cuda);
        let shadows = shadows.chain(self.openmp.values().filter(move |_| vendor == Vendor::OpenMp));
        let linked = shadows.map(|&shadow| Source::Linked { shadow });
        linked.chain(libraries.map(|&handle| Source::Library { handle }))
    }

    pub fn registrations(&self) -> usize {
        self.shadows_in.len() + self.hip_images.len() + self.libraries.len() + self.openmp.len()
    }

    pub fn vendors(&self) -> Vec<Vendor> {
        [Vendor::Cuda, Vendor::Hip]
            .into_iter()
            .filter(|&it| self.sources(it).next().is_some())
            .collect()
    }

    /// Whether a unit is known to have no code for an AMD GPU. Some releases of HIP end the program
    /// when they are asked for such a unit's variables.
    pub fn lacks_code(&self, shadow: usize, architecture: &str) -> bool {
        let is_other = |bytes: &&[u8]| {
            Manifest::decode_without_arrays(bytes).is_ok_and(|Manifest { target, .. }| {
                target.starts_with("gfx") && !target.contains("generic") && target != architecture
            })
        };
        self.manifests(shadow).iter().all(is_other)
    }
}
