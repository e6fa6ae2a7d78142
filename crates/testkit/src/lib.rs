//! Where tests and `xtask` find the compilers that `cargo xtask test` installs.

pub mod windows;

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const DEBIAN_DEVICE_LIBS: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

/// The supported releases that Debian 12 lacks.
pub const CONDA_CLANGS: [u32; 4] = [18, 20, 21, 23];

/// A compiler with the flags that make it build device code on Debian 12.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: PathBuf,
    /// Flags for compiling, which go before the sources. They end with `-x LANGUAGE` for clang.
    pub compile: Vec<String>,
    /// Flags for linking, which go after the inputs.
    pub link: Vec<String>,
}

impl Compiler {
    /// The compiler with its compile flags.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.compile);
        command
    }

    /// A HIP compiler that links against AMD's HIP 6. `None` if that is not installed.
    pub fn on_real_hip(mut self) -> Option<Self> {
        let folder = rocm_dir()?.join("lib");
        let link = vec![
            format!("-Wl,{}", folder.join("libamdhip64.so").display()),
            format!("-Wl,-rpath,{},--disable-new-dtags,--allow-shlib-undefined", folder.display()),
        ];
        let flags = ["--start-no-unused-arguments", "-no-hip-rt", "--end-no-unused-arguments"];
        self.compile.splice(..0, flags.map(String::from));
        Some(Self { link, ..self })
    }

    /// One of clang 22's configurations for a clang from 18 to 23. `None` if that is not installed.
    pub fn in_release(&self, release: u32) -> Option<Self> {
        let mut other = self.clone();
        if CONDA_CLANGS.contains(&release) {
            // It comes without LLVM's other tools, and looks for HIP's library where Debian has none.
            other.program = tools_dir().join(format!("clang{release}/bin/clang-{release}"));
            other.compile.insert(0, "--driver-mode=g++".into());
            let tools = format!("-B/usr/lib/llvm-{}/bin", if release < 21 { 19 } else { 22 });
            other.compile.splice(..0, ["--no-offload-new-driver".into(), tools]);
            // Those before 21 look for headers and libraries in conda's own places.
            let debian = "--no-default-config --target=x86_64-linux-gnu --gcc-toolchain=/usr --rocm-path=/usr";
            other.compile.splice(..0, debian.split(' ').filter(|_| release < 21).map(String::from));
            other.link.extend(self.compile.ends_with(&["hip".into()]).then(|| "-no-hip-rt".into()));
        } else {
            other.program = format!("/usr/lib/llvm-{release}/bin/clang++").into();
        }
        other.program.exists().then_some(other)
    }
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("crates/testkit is two deep")
}

/// Holds what does not come from Debian: `wheels`, and conda's ROCm and releases of clang.
pub fn tools_dir() -> PathBuf {
    env::home_dir().unwrap_or_default().join(".cache/lanecount-dev")
}

pub fn llvm_tool(name: &str) -> PathBuf {
    Path::new("/usr/lib/llvm-22/bin").join(name)
}

/// A program from PyPI.
pub fn python_tool(name: &str) -> PathBuf {
    tools_dir().join("venv/bin").join(name)
}

pub fn cuda_dir() -> PathBuf {
    tools_dir().join("wheels/nvidia/cu13")
}

/// clang 22 for CUDA on sm_90, linking the static CUDA runtime.
pub fn cuda_clang() -> Compiler {
    cuda_clang_for("sm_90")
}

pub fn cuda_clang_for(arch: &str) -> Compiler {
    let cuda = cuda_dir();
    let cuda = cuda.display();
    Compiler {
        program: llvm_tool("clang++"),
        compile: vec![
            format!("--cuda-path={cuda}"),
            format!("--cuda-gpu-arch={arch}"),
            format!("-isystem{cuda}/include/cccl"),
            "-Wno-unknown-cuda-version".into(),
            "-x".into(),
            "cuda".into(),
        ],
        link: vec![format!("-L{cuda}/lib"), "-lcudart_static".into()],
    }
}

/// nvcc for sm_90, linking the static CUDA runtime.
pub fn nvcc() -> Compiler {
    Compiler {
        program: cuda_dir().join("bin/nvcc"),
        compile: vec!["-arch=sm_90".into()],
        link: cuda_clang().link,
    }
}

/// The oldest release that is supported, the usual one and the newest, each if it is installed.
pub fn nvcc_releases() -> [(&'static str, Option<Compiler>); 3] {
    let at = |folder: &str, libraries: &str| {
        let folder = tools_dir().join(folder);
        let link =
            vec![format!("-L{}", folder.join(libraries).display()), "-lcudart_static".into()];
        Some(Compiler { program: folder.join("bin/nvcc"), link, ..nvcc() })
            .filter(|it| it.program.exists())
    };
    [
        ("12.4", at("cuda-12.4", "targets/x86_64-linux/lib")),
        ("13.0", Some(nvcc())),
        ("at its newest", at("wheels-newest/nvidia/cu13", "lib")),
    ]
}

/// clang 22 for HIP. `None` if `arch` needs newer device libraries than are installed.
pub fn hip_clang(arch: &str) -> Option<Compiler> {
    let isa = format!("oclc_isa_version_{}.bc", arch.trim_start_matches("gfx"));
    let libraries = [DEBIAN_DEVICE_LIBS.into(), tools_dir().join("rocm-6.3.3/lib/amdgcn/bitcode")]
        .into_iter()
        .find(|folder: &PathBuf| folder.join(&isa).exists())?;
    let compiler = Compiler {
        program: llvm_tool("clang++"),
        compile: vec![
            format!("--offload-arch={arch}"),
            "-mcode-object-version=5".into(),
            format!("--rocm-device-lib-path={}", libraries.display()),
            "-include".into(),
            concat!(env!("CARGO_MANIFEST_DIR"), "/include/hip_5_2.h").into(),
            "-x".into(),
            "hip".into(),
        ],
        link: vec!["-lamdhip64".into()],
    };
    if is_on_real_hip() { compiler.on_real_hip() } else { Some(compiler) }
}

/// With this set, [`hip_clang`] links against AMD's HIP 6, which needs our HSA preloaded.
pub const ON_REAL_HIP: &str = "LANECOUNT_TEST_ON_REAL_HIP";

pub fn is_on_real_hip() -> bool {
    env::var_os(ON_REAL_HIP).is_some()
}

/// AMD's own HIP 6.3.3, which only conda provides.
pub fn rocm_dir() -> Option<PathBuf> {
    Some(tools_dir().join("rocm-6.3.3")).filter(|it| it.join("lib/libamdhip64.so").exists())
}

/// clang 19 for OpenMP offload, in C. Debian has no device runtime for later ones.
pub fn openmp_clang(arch: &str) -> Option<Compiler> {
    let root = Path::new("/usr/lib/llvm-19");
    let mut compile = vec!["-fopenmp".into(), format!("--offload-arch={arch}")];
    if arch.starts_with("gfx") {
        compile
            .push(format!("--rocm-device-lib-path={}/lib/amdgcn/bitcode", rocm_dir()?.display()));
    } else {
        compile.push(format!("--cuda-path={}", cuda_dir().display()));
        compile.push(format!("--libomptarget-nvptx-bc-path={}/lib", root.display()));
        compile.push("-Wno-unknown-cuda-version".into());
    }
    root.join("lib/libomptarget.so").exists().then(|| Compiler {
        program: root.join("bin/clang"),
        compile,
        link: vec![format!("-Wl,-rpath,{}/lib", root.display())],
    })
}

/// clang 23, which only conda provides.
pub fn clang_23() -> Option<PathBuf> {
    Some(tools_dir().join("clang23/bin/clang-23")).filter(|path| path.exists())
}

/// Says that the running test did not check its subject, and why.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    // Unlike `eprintln!`, this gets past the test harness's capture.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", thread.name().unwrap_or("test"));
}

/// `cargo xtask test` sets it once it has installed every tool.
pub const HAS_ALL_TOOLS: &str = "LANECOUNT_TEST_HAS_ALL_TOOLS";

/// The reason to skip a test that needs `tool`. Where all were installed, the test fails instead.
#[track_caller]
pub fn not_installed(tool: &str) -> String {
    assert!(env::var_os(HAS_ALL_TOOLS).is_none(), "this test should have run, but found no {tool}");
    format!("{tool} is not installed")
}

/// Runs a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    String::from_utf8_lossy(&succeed(command).stdout).into_owned()
}

/// The lines of a source that end in a comment `// KEY=VALUE`, each with its number and that value.
pub fn annotations(source: &Path, key: &str) -> Vec<(u64, String)> {
    let (text, start) = (std::fs::read_to_string(source).unwrap(), format!("{key}="));
    let value = |(number, line): (u64, &str)| {
        let mut words = line.rsplit_once("  // ")?.1.split(' ');
        Some((number, words.find_map(|word| word.strip_prefix(&start))?.to_owned()))
    };
    (1..).zip(text.lines()).filter_map(value).collect()
}
