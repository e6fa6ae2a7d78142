//! The table of before and after.

use cpp_demangle::{DemangleOptions, Symbol};

use super::bundle::State;
use super::candidates;
use super::times::Sample;

pub fn of(state: &State) -> String {
    let mut rows = vec![["before ms", "after ms", "ratio", "advice", "kernel"].map(String::from)];
    for symbol in state.before.slowest_first() {
        let advice = state.chosen.get(symbol).map_or("none".into(), |&it| candidates::name(it));
        let times = state.before.of_kernel(symbol).zip(state.after.of_kernel(symbol));
        rows.extend(times.map(|(before, after)| row(before, after, advice, name(symbol))));
    }
    rows.push(row(state.before.total(), state.after.total(), String::new(), "(all)".into()));

    let width = rows.iter().map(|[.., advice, _]| advice.len()).max().unwrap_or(0);
    let line = |[before, after, ratio, advice, kernel]: [String; 5]| {
        format!("{before:>10}  {after:>10}  {ratio:>5}  {advice:<width$}  {kernel}\n")
    };
    rows.into_iter().map(line).collect()
}

fn row(before: Sample, after: Sample, advice: String, kernel: String) -> [String; 5] {
    let [before, after] = [before, after].map(|sample| sample.median as f64 / 1e6);
    let [before, after, ratio] = [before, after, after / before].map(|it| format!("{it:.3}"));
    [before, after, ratio, advice, kernel]
}

fn name(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let parsed = Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    parsed.and_then(|it| it.demangle_with_options(&options).ok()).unwrap_or(symbol.into())
}
