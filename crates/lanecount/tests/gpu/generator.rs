//! Writes random kernels, each with a twin that counts its own statements and conditions on the host.
//!
//! In the text that both are made from, each condition stands between `«` and `»`.

use fastrand::Rng;

const DEEPEST: usize = 4;
/// Loops are kept short, but one in a kernel may pass what eight bits count.
const LONG_LOOP: u32 = 150;
/// The first are only branches, loops, calls and jumps.
pub const CONTROL_FLOW: u32 = 10;
pub const ALL_CONSTRUCTS: u32 = 17;

enum Line {
    Control(String),
    /// Changes the thread's state, on which every condition depends.
    Statement(String),
    /// The whole arm of an `if`, with no effect on memory.
    Select(String),
}

struct Writer {
    rng: Rng,
    /// How many kinds of statement it chooses from.
    constructs: u32,
    lines: Vec<Line>,
    callees: Vec<String>,
    has_long_loop: bool,
}

impl Writer {
    fn control(&mut self, text: impl Into<String>) {
        self.lines.push(Line::Control(text.into()));
    }

    fn statement(&mut self) {
        self.lines.push(Line::Statement(format!("*out = x = mix(x + {}u);", self.rng.u16(..))));
    }

    fn condition(&mut self) -> String {
        let (shift, period) = (self.rng.u32(4..20), self.rng.u32(2..6));
        match self.rng.u32(..8) {
            0 => format!("({} && {})", self.condition(), self.condition()),
            1 => format!("({} || {})", self.condition(), self.condition()),
            2 => format!("«id / 64 % {period} == 1»"),
            3 => format!("«id % 64 < {shift}»"),
            _ => format!("«(x >> {shift}) % {period} == 0»"),
        }
    }

    fn block(&mut self, depth: usize, in_loop: bool) {
        self.statement();
        for _ in 0..self.rng.usize(usize::from(depth < 2)..=2.min(DEEPEST - depth)) {
            self.construct(depth + 1, in_loop);
            if self.rng.bool() {
                self.statement();
            }
        }
    }

    fn construct(&mut self, depth: usize, in_loop: bool) {
        let condition = self.condition();
        let is_long = depth == 1 && self.rng.u32(..4) == 0 && !self.has_long_loop;
        let rounds = if is_long { LONG_LOOP } else { self.rng.u32(..3) };
        let limit = format!("{rounds} + x / 64 % {}", self.rng.u32(1..4));
        match self.rng.u32(..self.constructs) {
            0..=2 => {
                self.control(format!("if ({condition}) {{"));
                self.block(depth, in_loop);
                if self.rng.bool() {
                    self.control("} else {");
                    self.block(depth, in_loop);
                }
            }
            3 | 4 => {
                self.has_long_loop |= is_long;
                self.control(format!("ROLLED for (unsigned i = 0, n = {limit}; «i < n»; ++i) {{"));
                self.block(depth, true);
            }
            5 => {
                self.control(format!("{{ int left = {limit}; ROLLED do {{"));
                self.block(depth, true);
                self.control("} while («--left > 0»);");
            }
            6 => {
                self.control("switch (x / 256 % 4) {");
                for label in ["case 0:", "case 2:", "default:"] {
                    self.control(label);
                    self.block(DEEPEST.min(depth + 1), in_loop);
                    if self.rng.u32(..3) > 0 {
                        self.control("break;");
                    }
                }
            }
            7 if !self.callees.is_empty() => {
                let callee = self.rng.choice(&self.callees).unwrap().clone();
                let kind = self.lines.len() % 2;
                return self.control(format!("x = {callee}<{kind}>(x, id, out);"));
            }
            15 => {
                let rounds = self.rng.u32(1..4);
                self.control(format!("UNROLLED for (unsigned i = 0; «i < {rounds}»; ++i) {{"));
                self.block(DEEPEST.min(depth + 1), true);
            }
            16 => {
                self.control("{ unsigned local[4] = {x, id, 7, x >> 3};");
                self.control("local[x / 32 % 4] += id;");
                self.block(depth, in_loop);
                self.control("x ^= local[x / 128 % 4];");
            }
            // The compiler makes selects of these two.
            10 => {
                self.control(format!("if ({condition})"));
                self.lines.push(Line::Select("x += 77;".into()));
                return self.statement();
            }
            11 => return self.control(format!("x = {condition} ? x + 5 : x ^ id;")),
            12 => {
                self.control("if constexpr (Kind == 1) {");
                self.block(DEEPEST.min(depth + 1), in_loop);
            }
            13 => {
                self.control("{ Scoped scoped(x);");
                self.block(depth, in_loop);
            }
            14 => {
                self.control("assert(id < 1000);");
                self.lines.push(Line::Statement("STEP(x = pure(x));".into()));
                let period = self.rng.u32(5..9);
                return self.control(format!("LEAVE_IF(x % {period} == 0);"));
            }
            _ => {
                self.control(format!("if ({condition}) {{"));
                self.statement();
                let jumps = &["return x;", "break;", "continue;"][..if in_loop { 3 } else { 1 }];
                let jump = *self.rng.choice(jumps).unwrap();
                self.control(jump);
            }
        }
        self.control("}");
    }

    fn function(&mut self, name: &str, depth: usize) {
        let inlining = *self.rng.choice(&["", "", "NOINLINE"]).unwrap();
        self.control(format!(
            "template <int Kind> SIDE {inlining} unsigned {name}(unsigned x, unsigned id, Word out) {{"
        ));
        self.block(depth, false);
        self.control("return x; }");
    }
}

/// A program that prints what it expects of each statement of `file`, its own name.
pub fn program(seed: u64, constructs: u32, kernels: usize, file: &str) -> String {
    let rng = Rng::with_seed(seed);
    let mut writer =
        Writer { rng, constructs, lines: Vec::new(), callees: Vec::new(), has_long_loop: false };
    let mut launches = String::new();
    for kernel in 0..kernels {
        (writer.callees, writer.has_long_loop) = (Vec::new(), false);
        for helper in 0..writer.rng.u32(..3) {
            let name = format!("helper_{kernel}_{helper}");
            writer.function(&name, 2);
            launches += &format!("  RUN({name}<1>, 1, 3);\n");
            writer.callees.push(name);
        }
        writer.function(&format!("body_{kernel}"), 0);
        let (blocks, threads) = (writer.rng.u32(1..3), writer.rng.u32(1..=130));
        launches += &format!("  RUN(body_{kernel}<1>, {blocks}, {threads});\n");
    }

    let frame = include_str!("generated.cu");
    let first_line = frame.lines().position(|line| line == "DEVICE_CODE").unwrap() + 1;
    let (mut device, mut host, mut expectations) = (String::new(), String::new(), String::new());
    for (line, number) in writer.lines.iter().zip(first_line..) {
        let (Line::Control(text) | Line::Statement(text) | Line::Select(text)) = line;
        device += &format!("{}\n", text.replace(['«', '»'], ""));
        let conditions = text.matches('«').count();
        let count =
            |text: String, index| text.replacen('«', &format!("arm({number}, {index}, "), 1);
        let text = (0..conditions).fold(text.replace('»', ")"), count);
        let is_counted = !matches!(line, Line::Control(_));
        host += &if is_counted {
            format!("{{ ++counts[{number}]; {text} }}\n")
        } else {
            format!("{text}\n")
        };
        if is_counted || conditions > 0 {
            // An optimiser leaves a select's arm no line of its own.
            let is_counted = if matches!(line, Line::Select(_)) {
                "!IS_OPTIMISED".into()
            } else {
                is_counted.to_string()
            };
            expectations += &format!("{{{number}, {is_counted}, {conditions}}}, ");
        }
    }
    [
        ("DEVICE_CODE", &*device),
        ("HOST_CODE", &host),
        ("LAUNCHES", &launches),
        ("LINES", &expectations),
        ("FILE_NAME", file),
    ]
    .iter()
    .fold(frame.into(), |text: String, (hole, code)| text.replace(hole, code))
}
