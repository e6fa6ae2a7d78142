//! Where `cargo xtask` puts what builds programs for Windows, and how Wine runs them.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Once;

use crate::{DEBIAN_DEVICE_LIBS, tools_dir};

/// `cargo xtask test` sets it to the `lanecount.exe` that it has just built.
pub const EXE: &str = "LANECOUNT_TEST_EXE";

/// The two kinds of C library and linker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// That of AMD's HIP SDK. There are no headers for it here.
    Msvc,
    MinGw,
}

/// Holds `bin` with stand-ins for LLVM's tools, `include`, the libraries of each ABI, and `clang`.
pub fn kit_dir() -> PathBuf {
    tools_dir().join("windows")
}

pub fn wine_dir() -> PathBuf {
    tools_dir().join("wine")
}

/// As a program under Wine sees an absolute path.
pub fn path(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().display()).replace('/', "\\")
}

fn in_own_prefix(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("WINEPREFIX", wine_dir()).env("WINEPATH", path(kit_dir().join("bin")));
    // No offers to download, no entries in the user's menus, and no debugger after a crash.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=");
    command.env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8").env_remove("DISPLAY");
    command
}

pub fn wine(program: impl AsRef<OsStr>) -> Command {
    static START: Once = Once::new();
    // Wine's services take seconds to start, and would keep the first program's pipes open.
    START.call_once(|| {
        let _ = std::fs::create_dir_all(wine_dir());
        for (program, arguments) in
            [("wineserver", &["-p20"][..]), ("wine", &["cmd", "/c", "exit"])]
        {
            let mut command = in_own_prefix(program);
            let _ = command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    });
    let mut command = in_own_prefix("wine");
    command.arg(program);
    command
}

/// `None` unless `cargo xtask test` runs this.
pub fn lanecount_exe() -> Option<PathBuf> {
    env::var_os(EXE).map(PathBuf::from)
}

impl Abi {
    pub fn triple(self) -> &'static str {
        match self {
            Self::Msvc => "x86_64-pc-windows-msvc",
            Self::MinGw => "x86_64-w64-windows-gnu",
        }
    }

    pub fn libraries(self) -> PathBuf {
        kit_dir().join(self.triple())
    }

    /// Holds [`Self::flags`], for clang's `--config`.
    pub fn configuration(self) -> PathBuf {
        kit_dir().join(format!("{}.cfg", self.triple()))
    }

    /// With these, Debian's clang 22 compiles and links HIP for gfx90a. After a `$`, a flag is only
    /// for a link.
    pub fn flags(self) -> Vec<String> {
        let kit = kit_dir();
        let (kit, own) = (kit.display(), env!("CARGO_MANIFEST_DIR"));
        let common = [
            format!("--target={}", self.triple()),
            format!("-resource-dir={kit}/clang/22"),
            format!("-L{}", self.libraries().display()),
            "-fuse-ld=lld".into(),
            "--offload-arch=gfx90a".into(),
            "-mcode-object-version=5".into(),
        ];
        let rest = match self {
            Self::Msvc => vec!["-nogpuinc".into(), "-nogpulib".into(), "$-lamdhip64".into()],
            Self::MinGw => vec![
                format!("--rocm-device-lib-path={DEBIAN_DEVICE_LIBS}"),
                // Those libraries are built for Linux.
                "-Xarch_device".into(),
                "-fno-short-wchar".into(),
                format!("-isystem{kit}/include"),
                format!("-include{own}/include/hip_5_2.h"),
                format!("-include{own}/include/hip_5_2_windows.h"),
                // LLVM's profile library needs the newer C library.
                "-D_UCRT".into(),
                "-D__MSVCRT_VERSION__=0xE00".into(),
                "-static".into(),
                "$-lucrt".into(),
                "$-lamdhip64".into(),
            ],
        };
        common.into_iter().chain(rest).collect()
    }
}
