//! Writes random kernels whose wave counts a twin on the host can tell.
//!
//! Their conditions are the same for a whole workgroup, fixed for each thread, or changing, since
//! each of those is counted in its own way.

use fastrand::Rng;

const DEEPEST: usize = 4;
/// One loop in a kernel may pass what a field holds.
const LONG_LOOP: u32 = 530;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Spread {
    Workgroup,
    Thread,
    Changing,
}

struct Writer {
    rng: Rng,
    text: String,
    /// The counters of the loops around this place.
    counters: Vec<String>,
    has_long_loop: bool,
    has_sure_exits: bool,
}

impl Writer {
    fn line(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
    }

    fn visit(&mut self) {
        self.line(&format!("VISIT({});", self.counters.join(", ")));
    }

    /// A value below 4.
    fn value(&mut self, spread: Spread) -> String {
        let counter = self.rng.choice(&self.counters).map_or("1", String::as_str);
        let choices = match spread {
            Spread::Workgroup => ["given".into(), "block".into(), format!("(given + {counter})")],
            Spread::Thread => ["thread", "thread / 24", "thread / 64"].map(String::from),
            Spread::Changing => {
                ["x / 512".into(), "carried".into(), format!("(thread + {counter})")]
            }
        };
        format!("{} % 4", choices[self.rng.usize(..3)])
    }

    fn block(&mut self, depth: usize, around: Spread) {
        self.visit();
        for _ in 0..self.rng.usize(usize::from(depth < 3)..=2.min(DEEPEST - depth)) {
            self.construct(depth + 1, around);
        }
    }

    fn construct(&mut self, depth: usize, around: Spread) {
        let spreads = [Spread::Workgroup, Spread::Workgroup, Spread::Thread, Spread::Changing];
        let spread = spreads[self.rng.usize(..spreads.len())];
        let (value, bound) = (self.value(spread), self.rng.u32(1..4));
        let inside = if spread > around { spread } else { around };
        match self.rng.u32(..8) {
            0..=2 => {
                self.line(&format!("if ({value} < {bound}) {{"));
                self.block(depth, inside);
                if self.rng.bool() {
                    self.line(&format!("carried = {bound}; }} else {{"));
                    self.block(depth, inside);
                }
                self.line("}");
            }
            3..=6 => {
                let is_long = depth == 1 && self.rng.u32(..6) == 0 && !self.has_long_loop;
                self.has_long_loop |= is_long;
                let (counter, least) =
                    (format!("i{depth}"), if is_long { LONG_LOOP } else { bound - 1 });
                self.line(&format!(
                    "ROLLED for (unsigned {counter} = 0, n = {least} + {value}; {counter} < n; ++{counter}) {{"
                ));
                self.counters.push(counter.clone());
                self.block(if is_long { DEEPEST - 1 } else { depth }, inside);
                // Lanes may part only where no barrier can have been written.
                if inside != Spread::Workgroup && self.rng.u32(..3) == 0 {
                    let value = self.value(Spread::Changing);
                    self.line(&format!("carried = {counter}; if ({value} == 3) break;"));
                }
                // An optimiser sees that this arm always leaves, and moves it out of the loop.
                if inside != Spread::Workgroup && self.has_sure_exits && self.rng.u32(..3) == 0 {
                    let value = self.value(Spread::Thread);
                    self.line(&format!("if (({value} + {counter}) % 4 == 2) {{"));
                    self.visit();
                    self.line(&format!("if (({value} + {counter}) % 2 == 0) break; }}"));
                }
                self.counters.pop();
                self.line("}");
            }
            _ if around == Spread::Workgroup => self.line("BARRIER;"),
            _ => self.visit(),
        }
    }
}

/// A program for a file named `kernels.cu`, which prints what it expects of each line that ran.
pub fn program(seed: u64, kernels: usize, has_sure_exits: bool) -> String {
    let rng = Rng::with_seed(seed);
    let mut writer = Writer {
        rng,
        text: String::new(),
        counters: Vec::new(),
        has_long_loop: false,
        has_sure_exits,
    };
    let mut launches = String::new();
    for kernel in 0..kernels {
        writer.has_long_loop = false;
        writer.line(&format!("KERNEL(kernel_{kernel}) {{ BEGIN"));
        writer.line("unsigned x = mix(block * 1000 + thread), carried = 0;");
        if writer.rng.bool() {
            writer.line("if (thread >= 70 + given) return;");
        }
        writer.block(0, Spread::Workgroup);
        writer.line("}");
        let (threads, given) = (writer.rng.u32(60..=130), writer.rng.u32(..4));
        launches += &format!("  RUN(kernel_{kernel}, 2, {threads}, {given})\n");
    }
    let frame = include_str!("convergence.cu");
    let first_line = frame.lines().position(|line| line == "KERNELS").unwrap() + 1;
    frame
        .replace("FIRST_LINE", &first_line.to_string())
        .replace("KERNELS", &writer.text)
        .replace("LAUNCHES", &launches)
}
