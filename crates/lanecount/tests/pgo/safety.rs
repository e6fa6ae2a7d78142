//! A workgroup hangs if its threads wait at different copies of one barrier.

use super::*;

fn barriers(ir: &str) -> [usize; 2] {
    let is_barrier = |line: &&str| line.contains("call ") && line.contains(".barrier");
    ["biased", "together"].map(|name| function(ir, name).lines().filter(is_barrier).count())
}

#[test]
fn no_barrier_is_copied() {
    let project = Project::counted("--mode profile");
    project.run("llvm-profdata merge counts -o stock.profdata");
    let stock = "-Xclang -fprofile-instrument-use=llvm -Xclang -fprofile-instrument-use-path=stock.profdata";
    for target in [HIP, CUDA] {
        let count = |command: String| barriers(&project.quietly(&format!("{command} {DEVICE_IR}")));
        assert_eq!(count(format!("clang++ {target}")), [1, 1]);
        let [biased, together] = count(format!("clang++ {target} {stock}"));
        assert!(biased > 1 && together > 1, "{target}: {biased}, {together}");
        assert_eq!(count(format!("clang++ {target} {stock} -mllvm -disable-chr"))[0], 1);

        assert_eq!(count(format!("lanecount cc --use stock.profdata clang++ {target}")), [1, 1]);
        let own = format!("lanecount cc clang++ {target} -fprofile-use=stock.profdata");
        assert_eq!(count(own), [1, 1]);
    }
    let tuned = format!("lanecount cc --use tuning-1.json clang++ {HIP} {DEVICE_IR}");
    let ir = project.quietly(&tuned);
    assert_eq!((barriers(&ir), entry_count(&ir, "together")), ([1, 1], Some(128)));
}

#[test]
fn a_linker_that_optimises_copies_none_either() {
    let project = Project::counted("--mode profile");
    project.run("llvm-profdata merge counts -o stock.profdata");
    let clang = format!("clang++ {HIP} -foffload-lto=thin --cuda-device-only -c kernels.cu");
    let count = |build: String| {
        let list = "--no-gpu-bundle-output -o image; llvm-objdump -d image";
        project.quietly(&format!("{build} {list}")).matches("s_barrier").count()
    };
    assert!(count(format!("{clang} -fprofile-use=stock.profdata")) > 2);
    count(format!("lanecount cc {clang} -fprofile-use=stock.profdata"));
    let biased = project.quietly("llvm-objdump --disassemble-symbols=biased image");
    assert_eq!(biased.matches("s_barrier").count(), 1);
    assert_eq!(count(format!("lanecount cc --use counts {clang}")), 2);
    assert_eq!(count(format!("lanecount cc --use tuning-1.json {clang}")), 2);
}
