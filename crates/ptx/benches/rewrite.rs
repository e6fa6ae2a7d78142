//! Times the rewriting of large modules: of many kernels, and of one.

use std::time::Instant;

use lanecount_ptx::{Options, instrument};

/// As in the `lanecount` binary.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SAMPLE: &str = include_str!("../tests/sample.ptx");
/// Gives blocks the size that they have in real kernels.
const WORK: &str = "\tfma.rn.f32 \t%f101, %f102, %f103, %f104;\n";

fn main() {
    let between =
        |start: &str, end: &str| &SAMPLE[SAMPLE.find(start).unwrap()..SAMPLE.find(end).unwrap()];
    let (kernel, body) = (between(".visible", ".file"), between("// BODY", "// END"));
    let piece = body.replace("again: ", &format!("again: {}", WORK.repeat(20)));
    for megabytes in [5, 50] {
        let pieces = megabytes * 1_000_000 / piece.len();
        let ordinary = kernel.replace(body, &piece.repeat(20));
        let kernels: String = (0..pieces / 20)
            .map(|number| ordinary.replace("NAME", &format!("k{number}")))
            .collect();
        let many = SAMPLE.replace(kernel, &kernels);
        for (shape, text) in
            [("many kernels", many), ("one kernel", SAMPLE.replace(body, &piece.repeat(pieces)))]
        {
            let start = Instant::now();
            let counted = instrument(&text, &Options::default()).unwrap();
            let (seconds, sites) = (start.elapsed().as_secs_f64(), counted.manifest.sites);
            println!("{:5.1} MB, {shape}, {sites} sites: {seconds:.2} s", text.len() as f64 / 1e6);
        }
    }
}
