//! Builds the programs of `tests/programs`, runs them, and compares the report with the counts that
//! they work out on the host. They run on the emulator, except CUDA's where there is an NVIDIA GPU.
//!
//! For a GPU machine without compilers, `LANECOUNT_TEST_BUILD_INTO` names a folder to build the
//! CUDA programs into, and there `LANECOUNT_TEST_PREBUILT` names its copy.

mod compilers;
mod conformance;
mod convergence;
mod counting;
mod differential;
mod endings;
mod finding;
mod generator;
mod life;
mod linking;
mod recorded;
mod refusals;
mod report;
mod route;
mod scene;
mod stock;

use std::sync::Arc;

use libtest_mimic::{Arguments, Completion, Trial};

use route::Route;
use scene::{Scene, Skipped};

pub type Outcome = Result<(), Skipped>;

/// A test, with the options of `lanecount cc` and the compiler's flags that it builds with.
pub struct Case {
    name: &'static str,
    check: Arc<dyn Fn(&Scene) -> Outcome + Send + Sync>,
    options: &'static str,
    flags: &'static str,
    routes: &'static [Route],
}

impl Case {
    pub fn new(
        name: &'static str,
        check: impl Fn(&Scene) -> Outcome + Send + Sync + 'static,
        routes: &'static [Route],
    ) -> Self {
        Self { name, check: Arc::new(check), options: "", flags: "-O2", routes }
    }

    pub fn with(self, options: &'static str, flags: &'static str) -> Self {
        Self { options, flags, ..self }
    }

    fn trial(&self, route: Route) -> Trial {
        let words = self.options.split_whitespace().filter(|word| !word.starts_with("--"));
        let words: Vec<&str> = [self.name].into_iter().chain(words).collect();
        let name = format!("{}::{}{}", route.name(), words.join("-"), self.flags.replace(' ', ""));
        let (check, options, flags) = (self.check.clone(), self.options, self.flags);
        Trial::ignorable_test(name.clone(), move || {
            Ok(match Scene::new(&name, route, options, flags).and_then(|scene| check(&scene)) {
                Ok(()) => Completion::Completed,
                Err(Skipped(reason)) => Completion::ignored_with(format!("skipped: {reason}")),
            })
        })
    }
}

fn main() {
    let cases = [counting::cases(), life::cases(), linking::cases(), finding::cases()];
    let cases = cases.into_iter().flatten();
    let cases =
        cases.chain(differential::cases()).chain(recorded::cases()).chain(refusals::cases());
    let cases = cases.chain(compilers::cases()).chain(stock::cases()).chain(conformance::cases());
    let trials = cases.flat_map(|case| {
        let routes = case.routes.iter().filter(|route| route.is_cuda() || !scene::is_for_bundle());
        routes.map(|&route| case.trial(route)).collect::<Vec<_>>()
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
