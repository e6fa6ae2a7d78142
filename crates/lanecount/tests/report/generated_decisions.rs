//! MC/DC of generated decisions, against their meaning and against llvm-cov on the CPU.
//!
//! `LANECOUNT_TEST_DECISIONS=500` makes more of them.

use std::collections::BTreeSet;
use std::fmt::Write;

use lanecount_testkit::{Compiler, cuda_clang, hip_clang, llvm_tool, nvcc, stdout_of, succeed};
use serde_json::Value;

use crate::project::{Project, file, items};

const THREADS: usize = 48;

/// Each condition's value unless it was passed over, and the outcome.
type Vector = (Vec<Option<bool>>, bool);

enum Expression {
    Condition(usize),
    Not(Box<Self>),
    /// With `true` for `&&`.
    Chain(bool, Vec<Self>),
}

impl Expression {
    fn random(rng: &mut fastrand::Rng, conditions: std::ops::Range<usize>, negates: bool) -> Self {
        if conditions.len() == 1 {
            return Self::Condition(conditions.start);
        }
        let cut = rng.usize(conditions.start + 1..conditions.end);
        let operands = [conditions.start..cut, cut..conditions.end].map(|range| {
            let is_negated = negates && range.len() > 1 && rng.bool();
            let operand = Self::random(rng, range, negates);
            if is_negated { Self::Not(operand.into()) } else { operand }
        });
        Self::Chain(rng.bool(), operands.into())
    }

    fn text(&self) -> String {
        match self {
            Self::Condition(bit) => match bit % 4 {
                0 => format!("(x >> {bit} & 1)"),
                1 => format!("!(~x & 1u << {bit})"),
                2 => format!("has(x, {bit})"),
                _ => format!("(x & 1u << {bit}) != 0"),
            },
            Self::Not(inner) => format!("!{}", inner.text()),
            Self::Chain(is_and, operands) => {
                let operands: Vec<String> = operands.iter().map(Self::text).collect();
                format!("({})", operands.join(if *is_and { " && " } else { " || " }))
            }
        }
    }

    fn evaluate(&self, input: u32, values: &mut [Option<bool>]) -> bool {
        match self {
            Self::Condition(bit) => *values[*bit].insert(input >> bit & 1 == 1),
            Self::Not(inner) => !inner.evaluate(input, values),
            Self::Chain(true, operands) => operands.iter().all(|it| it.evaluate(input, values)),
            Self::Chain(false, operands) => operands.iter().any(|it| it.evaluate(input, values)),
        }
    }
}

#[derive(Debug, PartialEq)]
struct Result {
    vectors: BTreeSet<Vector>,
    covered: Vec<bool>,
}

struct Case {
    line: usize,
    /// llvm-cov takes the last condition's value for the outcome, which is wrong under a `!`.
    has_negated_group: bool,
    expected: Result,
}

fn by_definition(vectors: BTreeSet<Vector>, conditions: usize) -> Result {
    let is_pair = |(a, one): &Vector, (b, other): &Vector, condition| {
        let differs = |it: usize| a[it].zip(b[it]).is_some_and(|(a, b)| a != b);
        one != other && (0..conditions).all(|it| differs(it) == (it == condition))
    };
    let has_pair = |it| vectors.iter().any(|a| vectors.iter().any(|b| is_pair(a, b, it)));
    Result { covered: (0..conditions).map(has_pair).collect(), vectors }
}

/// One source for the CPU and the GPU. Each thread of the kernel takes its own input.
fn generate() -> (String, Vec<Case>) {
    let count = std::env::var("LANECOUNT_TEST_DECISIONS").map_or(40, |it| it.parse().unwrap());
    let (mut rng, mut cases) = (fastrand::Rng::with_seed(20), Vec::new());
    let (mut source, mut launches) = (include_str!("data/decisions.h").to_owned(), String::new());
    for number in 0..count {
        let conditions = match number % 10 {
            0 => 32,
            1 => rng.usize(9..32),
            _ => rng.usize(2..9),
        };
        let has_negated_group = number % 4 == 3;
        let expression = Expression::random(&mut rng, 0..conditions, has_negated_group);
        let text = expression.text();
        let body = match rng.usize(..6) {
            0 => format!("if {text} return 3; return 5;"),
            1 => format!("return {text};"),
            2 => format!("return {text} ? x + 1 : x * 3;"),
            3 => format!("unsigned r = 1; if {text} r = x; else r += 2; return r;"),
            4 => format!("while {text} return has(x, 3); return 7;"),
            _ => format!("bool r = false; for (int i = 0; i < 3; ++i) r ^= {text}; return r;"),
        };
        let inputs: Vec<u32> = (0..rng.usize(1..=THREADS)).map(|_| rng.u32(..)).collect();
        let vectors = inputs.iter().map(|&input| {
            let mut values = vec![None; conditions];
            let outcome = expression.evaluate(input, &mut values);
            (values, outcome)
        });
        let expected = by_definition(vectors.collect(), conditions);
        cases.push(Case { line: source.lines().count() + 1, has_negated_group, expected });
        writeln!(
            source,
            "struct D{number} {{ static BOTH unsigned of(unsigned x) {{ {body} }} }};"
        )
        .unwrap();
        let inputs: Vec<String> = inputs.iter().map(|it| format!("{it}u")).collect();
        writeln!(launches, "  run<D{number}>({{{{{}}}, {}}});", inputs.join(", "), inputs.len())
            .unwrap();
    }
    (format!("{source}int main() {{\n{launches}  return wrong;\n}}\n"), cases)
}

fn vectors_of(list: &Value, values: &str, outcome: &str) -> BTreeSet<Vector> {
    let vector =
        |it: &Value| (items(&it[values]).iter().map(Value::as_bool).collect(), it[outcome] == true);
    items(list).iter().map(vector).collect()
}

fn assert_results(report: &Value, side: &str, cases: &[Case]) {
    let decisions =
        items(&file(report, "d.cu")["decisions"]).iter().filter(|it| it["side"] == side);
    let decisions: Vec<&Value> = decisions.collect();
    assert_eq!(decisions.len(), cases.len(), "{side}: {}", report["not_measured"]);
    for (decision, case) in decisions.into_iter().zip(cases) {
        let found = Result {
            vectors: vectors_of(&decision["vectors"], "values", "outcome"),
            covered: items(&decision["conditions"])
                .iter()
                .map(|it| it["covered"] == true)
                .collect(),
        };
        assert_eq!((&decision["line"], &found), (&case.line.into(), &case.expected), "{side}");
    }
    let all = || cases.iter().flat_map(|case| &case.expected.covered);
    let totals =
        serde_json::json!({ "covered": all().filter(|it| **it).count(), "total": all().count() });
    assert_eq!(report["totals"][side]["mcdc"], totals);
}

/// `export` is llvm-cov's.
fn assert_llvm_cov_agrees(export: &str, cases: &[Case]) {
    let export: Value = serde_json::from_str(export).unwrap();
    let records = items(&export["data"][0]["files"][0]["mcdc_records"]);
    assert_eq!(records.len(), cases.len());
    for case in cases {
        let record = items(records.iter().find(|it| it[0] == case.line).unwrap());
        let [.., covered, vectors] = record else { panic!() };
        let covered = items(covered).iter().map(|it| it == true).collect();
        let found = Result { vectors: vectors_of(vectors, "conditions", "result"), covered };
        if case.has_negated_group {
            let values = |it: &Result| Vec::from_iter(it.vectors.iter().map(|it| it.0.clone()));
            assert_eq!(values(&found), values(&case.expected), "line {}", case.line);
        } else {
            assert_eq!(found, case.expected, "line {}", case.line);
        }
    }
}

fn llvm_cov(project: &Project, object: &str, profiles: &str) -> String {
    succeed(project.lanecount().args(["merge", "-o", "sum.profdata", profiles]));
    stdout_of(project.command(llvm_tool("llvm-cov")).args([
        "export",
        "-instr-profile=sum.profdata",
        object,
    ]))
}

fn on_emulator(compiler: &Compiler, options: &str, flags: &str) -> (Project, Vec<Case>) {
    let (project, (source, cases)) = (Project::new(), generate());
    project.write("d.cu", source);
    project.build_and_run(compiler, options, &format!("{flags} d.cu"));
    let report = project.json("out");
    assert_results(&report, "device", &cases);
    assert_results(&report, "host", &cases);
    (project, cases)
}

#[test]
fn llvm_cov_on_the_cpu_and_our_reading_of_its_profile_give_the_expected_results() {
    let (project, (source, cases)) = (Project::new(), generate());
    project.write("d.cu", source);
    project.run_on_host("d", &["-fcoverage-mcdc", "-x", "c++", "d.cu"]);
    assert_llvm_cov_agrees(&llvm_cov(&project, "d", "profiles"), &cases);
    assert_results(&project.json("--object d profiles"), "host", &cases);
}

#[test]
fn nvcc_gives_them_on_both_sides() {
    on_emulator(&nvcc(), "--mcdc", "-O2");
}

#[test]
fn nvcc_gives_them_in_a_debug_build_that_counts_only_hits() {
    on_emulator(&nvcc(), "--mcdc --detail hits", "-G");
}

#[test]
fn clang_gives_them_for_cuda_and_keeps_llvms_bitmaps_on_the_host() {
    let (project, cases) = on_emulator(&cuda_clang(), "--mcdc", "-O2");
    succeed(project.command("sh").args(["-c", "mkdir llvm && cp out/host.* llvm"]));
    assert_llvm_cov_agrees(&llvm_cov(&project, "program", "llvm"), &cases);
}

#[test]
fn clangs_own_flags_give_them_for_hip_and_llvm_cov_reads_the_devices_profile() {
    let hip = hip_clang("gfx90a").unwrap();
    let flags = "-O2 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc";
    on_emulator(&hip, "--detail hits", "-O1 -fcoverage-mcdc");
    let (project, cases) = on_emulator(&hip, "--detail waves", flags);
    succeed(project.command(llvm_tool("llvm-objdump")).args(["--offloading", "program"]));
    succeed(
        project
            .command("sh")
            .args(["-c", "mkdir llvm && cp out/gfx* llvm && mv program.*gfx90a image"]),
    );
    assert_llvm_cov_agrees(&llvm_cov(&project, "image", "llvm"), &cases);
}
