//! Advice whose effect is read off in PTX, and a specialised kernel on the emulator.

use lanecount_testkit::nvcc;
use serde_json::{Value, json};

use super::*;

/// The width is 24, the offset -2 with a varying padding beside it, and the step 4.
const LAUNCH: &str = "1,1,1 128,1,1 -,- 24 65534,1082130432 -";

/// A project with this advice in `tuning`, nvcc's command, and the plain PTX. Every block has a count of 9.
fn tuned(kernel: &str, advice: Value) -> (Project, String, String) {
    let project = Project::new();
    let nvcc = format!("{} -arch=sm_90", nvcc().program.display());
    let plain = project.quietly(&format!("{nvcc} in_ptx.cu -ptx; cat in_ptx.ptx"));
    let (hash, blocks) = graph(&plain, kernel);
    write_tuning(&project, kernel, advice, &hash, blocks);
    (project, nvcc, plain)
}

/// The kernel's PTX without and with this advice.
fn by_nvcc(kernel: &str, advice: Value) -> [String; 2] {
    let (project, nvcc, plain) = tuned(kernel, advice);
    let keep = "in_ptx.cu -cubin --keep; cat in_ptx.ptx";
    let advised = project.quietly(&format!("lanecount cc --use tuning {nvcc} {keep}"));
    [plain, advised].map(|ptx| entry(&ptx, kernel))
}

fn write_tuning(project: &Project, kernel: &str, advice: Value, hash: &str, blocks: usize) {
    let counts = vec!["9"; blocks].join(" ");
    let tuning = json!({"lanecount_tuning": 1, "targets": {"sm_90": {
        "kernels": {kernel: advice},
        "launches": {kernel: LAUNCH},
        "counts": [{"function": kernel, "hash": hash, "lanes": counts, "waves": counts}],
    }}});
    std::fs::write(project.path("tuning"), tuning.to_string()).unwrap();
}

fn entry(ptx: &str, kernel: &str) -> String {
    ptx.split(".entry ").find(|text| text.starts_with(&format!("{kernel}("))).unwrap().into()
}

#[test]
fn a_specialised_kernel_tests_what_it_relies_on_and_keeps_its_own_code() {
    let [plain, advised] = by_nvcc("divide", json!({"specialise": true}));
    let (special, general) = advised.rsplit_once("$lanecount_general:\n\t}").unwrap();
    assert!(plain.ends_with(general) && general.contains("rem.s32"), "{advised}");
    let (tests, special) = special.split_once("bra.uni $lanecount_general").unwrap();
    assert_eq!(tests.matches("setp.ne.or").count(), 3, "{tests}");
    assert!(["0x18,", "0xfffe,", "0x40800000,"].iter().all(|it| tests.contains(it)), "{tests}");

    // 3 / 4 is worked out, the other division by 4 is a product, and only `varies` still divides.
    assert!(special.contains("0x3f400000;") && special.contains("0f3E800000;"), "{special}");
    assert_eq!(special.matches("\tdiv.").count() + special.matches("\trem.").count(), 1);
    assert_eq!(advised.matches("\t.shared ").count(), 1);
}

#[test]
fn a_specialised_kernel_is_right_for_its_own_launch_and_for_others() {
    let (project, nvcc, _) = tuned("divide", json!({"specialise": true}));
    let libraries = lanecount_testkit::cuda_dir().join("lib");
    let files = format!("divide_main.cu -L{} -o app", libraries.display());
    project.quietly(&format!("lanecount cc --emulate --use tuning {nvcc} {files}"));
    let [own, others @ ..] = ["24 -2 4", "23 -2 4", "24 1 4", "24 -2 8"].map(|arguments| {
        project.quietly(&format!(
            "rm -f trace; export LD_LIBRARY_PATH=$(lanecount print emulator-dir)
             LANECOUNT_EMULATOR_TRACE=trace ./app {arguments}; grep -o 'total instructions=[0-9]*' trace"
        ))
    });
    // Neither body has a branch, so the count tells which one ran.
    assert!(others.iter().all(|it| *it != own && *it == others[0]), "{own} {others:?}");
}

#[test]
fn nvcc_unrolls_only_loops_without_a_barrier_or_a_pragma() {
    let stores = |ptx: &String| [4, 8, 12].map(|at| ptx.matches(&format!("+{at}], ")).count());
    let [plain, advised] = by_nvcc("loops", json!({"unroll": 16})).each_ref().map(stores);
    assert!(plain[0] < 16 && advised[0] > 16, "{plain:?} {advised:?}");
    assert_eq!(plain[1..], advised[1..]);
}

#[test]
fn clang_keeps_a_root_under_its_condition() {
    let project = Project::new();
    let clang = format!("clang++ {CUDA} -w --cuda-device-only -S in_ptx.cu");
    let dump = "-Xclang -fprofile-instrument=llvm -mllvm -print-before=instrprof";
    let (_, placed) = project.run(&format!("{clang} {dump} -emit-llvm -o counted.ll"));
    let counted = lanecount_pgo::llvm::counted_functions(&placed).unwrap();
    let hash = counted.iter().find(|(name, _)| name == b"root").unwrap().1;
    let blocks = function(&placed, "root").split("\n\n").count();
    write_tuning(&project, "root", json!({"keep_branches": true}), &format!("{hash:x}"), blocks);

    let is_guarded = |command: &str| {
        let ptx = project.quietly(&format!("{command} -o root.ptx; cat root.ptx"));
        entry(&ptx, "root").split_once("sqrt").unwrap().0.contains(" bra")
    };
    assert!(!is_guarded(&clang) && is_guarded(&format!("lanecount cc --use tuning {clang}")));
}
