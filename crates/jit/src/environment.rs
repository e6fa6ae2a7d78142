//! What a program is started with, so that its kernels come by us.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lanecount_profile::{name_hash, write_atomically};
use tempfile::TempDir;

use crate::session::{Stored, VARIABLE};
use crate::{Error, Result, Session, Settings, cache};

macro_rules! python_files {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../../python/hooks/", $name)))),*] };
}

const HOOKS: &[(&str, &str)] = &python_files! {
    "sitecustomize.py"
    "lanecount_hooks/__init__.py"
    "lanecount_hooks/conditions.py"
    "lanecount_hooks/for_cupy.py"
    "lanecount_hooks/for_cupy_generated.py"
    "lanecount_hooks/for_cupy_jit.py"
    "lanecount_hooks/for_numba.py"
    "lanecount_hooks/for_numba_mlir.py"
    "lanecount_hooks/for_triton.py"
    "lanecount_hooks/fragments.py"
    "lanecount_hooks/kernels.py"
    "lanecount_hooks/numba_emulator.py"
    "lanecount_hooks/numba_marks.py"
    "lanecount_hooks/regions.py"
    "lanecount_hooks/session.py"
    "lanecount_hooks/triton_assembly.py"
    "lanecount_hooks/triton_cache.py"
    "lanecount_hooks/triton_emulator.py"
    "lanecount_hooks/triton_llvm.py"
    "lanecount_hooks/triton_marks.py"
    "lanecount_hooks/triton_masks.py"
    "lanecount_hooks/triton_rounds.py"
    "lanecount_hooks/triton_tuning.py"
    "lanecount_hooks/triton_values.py"
};

/// These caches of PyTorch's hold finished kernels, so a hit would bring another run's back.
const CACHES_OFF: [&str; 4] = [
    "TORCHINDUCTOR_FX_GRAPH_CACHE",
    "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE",
    "TORCHINDUCTOR_AUTOGRAD_CACHE",
    "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE",
];

/// Owns a session, whose folder goes with it.
pub struct Environment {
    pub session: Session,
    /// For the front of `LD_PRELOAD`.
    pub library: PathBuf,
    /// For the front of `PYTHONPATH`.
    pub hooks: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
    _folder: TempDir,
}

impl Environment {
    pub fn new(settings: &Settings, profiles: &Path, token: &str) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::NotLinux);
        }
        let library = lanecount_embedded::preload_library()?;
        if library.to_string_lossy().contains([' ', ':']) {
            return Err(Error::Unloadable(library));
        }
        // Not among the temporary files, where Triton's compiled helpers may not be allowed to run.
        let kept = library.parent().expect("it is in a folder");
        let folder = tempfile::Builder::new().prefix("run-").tempdir_in(kept)?;
        let profiles = std::path::absolute(profiles)?;
        let stored = Stored { settings: settings.clone(), profiles, token: token.into() };
        let session = Session::create(folder.path(), kept, stored)?;
        let hooks = unpack_hooks(kept)?;
        // The folders of the hooks and of the library are named by their contents.
        let program = fs_err::metadata(std::env::current_exe()?)?.len();
        let maker = (env!("CARGO_PKG_VERSION"), program, hooks.file_name(), settings.detail);
        fs_err::write(folder.path().join("maker"), format!("{maker:?}"))?;

        let mut variables = vec![
            (VARIABLE, folder.path().into()),
            // Triton's keys tell neither the file that a kernel is in nor what else that holds. Each
            // is a link here to the entry of the cache that suits this run.
            ("TRITON_CACHE_DIR", folder.path().join("triton").into()),
            // Reports show the kernels that are generated there.
            ("TORCHINDUCTOR_CACHE_DIR", kept.join("inductor").into()),
            ("CUDA_CACHE_PATH", kept.join("driver").into()),
        ];
        variables.extend(CACHES_OFF.map(|name| (name, "0".into())));
        Ok(Self { session, hooks, library, variables, _folder: folder })
    }
}

impl Drop for Environment {
    fn drop(&mut self) {
        let folder = &self.session.folder;
        if folder.join("grew").exists() {
            cache::trim(&folder.join("kept/triton"), cache::LIMIT_BYTES);
        }
    }
}

fn unpack_hooks(parent: &Path) -> Result<PathBuf> {
    let version = name_hash(String::from_iter(HOOKS.iter().map(|it| it.1)).as_bytes());
    let folder = parent.join(format!("python-{version:016x}"));
    fs_err::create_dir_all(folder.join("lanecount_hooks"))?;
    for (name, text) in HOOKS.iter().filter(|(name, _)| !folder.join(name).exists()) {
        write_atomically(folder.join(name), text)?;
    }
    Ok(folder)
}
