//! The ways from source to a device.

use lanecount_testkit::{Compiler, cuda_clang, hip_clang, nvcc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    ClangCuda,
    Nvcc,
    /// On the emulator, for this architecture.
    Hip(&'static str),
}

const WAVE_64: Route = Route::Hip("gfx90a");
const WAVE_32: Route = Route::Hip("gfx1030");

pub const HIP: &[Route] = &[WAVE_64];
pub const NVCC: &[Route] = &[Route::Nvcc];
pub const CUDA: &[Route] = &[Route::ClangCuda, Route::Nvcc];
/// The emulator's routes take CI's time, so most cases use one of the two.
pub const CUDA_AND_WAVE_64: &[Route] = &[Route::ClangCuda, Route::Nvcc, WAVE_64];
pub const CUDA_AND_WAVE_32: &[Route] = &[Route::ClangCuda, Route::Nvcc, WAVE_32];
pub const ALL: &[Route] = &[
    Route::ClangCuda,
    Route::Nvcc,
    WAVE_64,
    WAVE_32,
    Route::Hip("gfx942"),
    Route::Hip("gfx950"),
    Route::Hip("gfx1100"),
    Route::Hip("gfx1201"),
];
pub const EACH_HIP: &[Route] = ALL.split_at(CUDA.len()).1;

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClangCuda => "clang",
            Self::Nvcc => "nvcc",
            Self::Hip(arch) => arch,
        }
    }

    pub fn is_cuda(self) -> bool {
        !matches!(self, Self::Hip(_))
    }

    pub fn compiler(self) -> Option<Compiler> {
        match self {
            Self::ClangCuda => Some(cuda_clang()),
            Self::Nvcc => Some(nvcc()),
            Self::Hip(arch) => hip_clang(arch),
        }
    }
}
