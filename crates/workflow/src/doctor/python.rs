//! Runs a tiny kernel of each of Python's compilers through `run --jit`, and checks its counts.

use std::error::Error;
use std::process::{Command, Stdio};

use super::probe::{complaint, wrong_count};

pub struct Compiler {
    pub subject: &'static str,
    pub remedy: &'static str,
    module: &'static str,
    source: &'static str,
    runs_on_emulator: bool,
}

pub const COMPILERS: [Compiler; 3] = [
    Compiler {
        subject: "Triton",
        remedy: "pip install 'triton>=3.6' torch; it also needs gcc and Python's headers",
        module: "triton",
        source: include_str!("../../templates/probe_triton.py"),
        runs_on_emulator: true,
    },
    Compiler {
        subject: "numba-cuda",
        remedy: "pip install --upgrade 'numba-cuda[cu13]'",
        module: "numba_cuda",
        source: include_str!("../../templates/probe_numba.py"),
        runs_on_emulator: true,
    },
    Compiler {
        subject: "CuPy",
        remedy: "pip install --upgrade cupy-cuda13x",
        module: "cupy",
        source: include_str!("../../templates/probe_cupy.py"),
        runs_on_emulator: false,
    },
];

impl Compiler {
    /// A sentence on what worked, or on what did not. `None` if it is not there, or cannot run here.
    pub fn attempt(&self, has_gpu: bool) -> Option<Result<String, String>> {
        let can_run = cfg!(target_os = "linux") && (has_gpu || self.runs_on_emulator);
        if !can_run {
            return None;
        }
        let find =
            format!("import importlib.util as it; exit(not it.find_spec('{}'))", self.module);
        let found = Command::new("python3").args(["-c", &find]).output().ok()?;
        let place = if has_gpu { "GPU" } else { "emulator" };
        found.status.success().then(|| match self.run(has_gpu) {
            Ok(release) => Ok(format!("{release} counts exactly on the {place}")),
            Err(cause) => Err(cause.to_string()),
        })
    }

    /// Gives what the program printed.
    fn run(&self, has_gpu: bool) -> Result<String, Box<dyn Error>> {
        let (folder, executable) = (tempfile::tempdir()?, std::env::current_exe()?);
        fs_err::write(folder.path().join("probe.py"), self.source)?;
        let lanecount = |arguments: &str| {
            let mut command = Command::new(&executable);
            command.args(arguments.split(' ')).current_dir(&folder).stdin(Stdio::null());
            command.env(crate::SETTINGS_VARIABLE, "").env_remove("LANECOUNT_EXCLUDE");
            command.env("LANECOUNT_EMULATE", if has_gpu { "0" } else { "1" }).output()
        };
        let run = lanecount(
            "run -q -o out --jit --mode=coverage --detail=waves --include=probe.py python3 probe.py",
        )?;
        if !run.status.success() {
            // A traceback ends with its cause.
            let messages = String::from_utf8_lossy(&run.stderr);
            return Err(messages
                .lines()
                .last()
                .map_or(run.status.to_string(), String::from)
                .into());
        }
        let report = lanecount("report --format json --side device out")?;
        let report: serde_json::Value = serde_json::from_slice(&report.stdout)
            .map_err(|error| complaint(&report.stderr).unwrap_or(error.to_string()))?;
        let reason = report["not_measured"][0]["reason"].as_str().map(String::from);
        match wrong_count(&report, self.source, "device") {
            Some(fault) => Err(reason.unwrap_or(fault).into()),
            None => Ok(String::from_utf8_lossy(&run.stdout).trim().into()),
        }
    }
}
