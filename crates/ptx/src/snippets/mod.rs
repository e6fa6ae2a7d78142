//! The PTX for a plan's steps, which clang's NVPTX code also takes as inline assembly.
//!
//! Each is a scope of its own, and names none of the program's registers. So its own need no prefix,
//! which keeps the text of a large module a third smaller.

use std::fmt::Display;

use lanecount_counting::{
    BankPlace, HALF_FULL, MANY_TRIPS, Planes, Register, THIRD_BITS, Trips, fill,
};

/// Fills a file of `templates/`.
macro_rules! template {
    ($file:literal $(, $name:ident = $value:expr)* $(,)?) => {
        fill(
            include_str!(concat!("../../templates/", $file, ".ptx")),
            &[$((stringify!($name), &$value as &dyn Display)),*],
        )
    };
}

mod agreed;
mod flush;

pub struct Snippets<'a> {
    pub has_redux: bool,
    pub sample_bits: u32,
    pub bank: BankPlace,
    /// The operand for the address of the bank's first word.
    pub address: &'a str,
    /// The operand for the mask of the lanes before this one.
    pub earlier: &'a str,
    pub name: &'a dyn Fn(Register) -> String,
}

/// The bits of its x index that are 0 in a workgroup that is counted.
pub fn sample_mask(sample_bits: u32) -> u64 {
    (1 << sample_bits.min(32)) - 1
}

fn offsets(planes: Planes) -> [u32; 3] {
    planes.slots().map(|slot| 8 * slot)
}

impl Snippets<'_> {
    fn each(&self, registers: &[Register], line: impl Fn(u32, String) -> String) -> String {
        (0..).zip(registers).map(|(number, &it)| line(number, (self.name)(it))).collect()
    }

    fn ors(&self, registers: &[Register]) -> String {
        self.each(registers, |_, it| format!("\tor.b32 %share, %share, {it};\n"))
    }

    fn clears(&self, registers: &[Register], bits: u32) -> String {
        self.each(registers, |_, it| format!("mov.b{bits} {it}, 0;"))
    }

    /// Defines `%bank` and the word `%copy` in it, or jumps to `lanecount_flushed` in a workgroup that is not counted.
    pub(crate) fn find_copy(&self) -> String {
        template!(
            "copy",
            sample_mask = sample_mask(self.sample_bits),
            bank = self.address,
            // With one copy, ptxas is to see that nothing needs working out.
            clock = if self.bank.copies == 1 { "0" } else { "%clock" },
            // A wave may be issued only in every other cycle.
            mask = 2 * (self.bank.copies - 1),
            half_stride = self.bank.stride / 2,
        )
    }

    /// `guard` is empty, or chooses the lanes.
    pub fn vote(&self, weight: Register, guard: &str) -> String {
        template!("vote", guard = guard, earlier = self.earlier, weight = (self.name)(weight))
    }

    pub fn guard(&self, tested: &[Register], spilled: &[Register], planes: Planes) -> String {
        let field = |(offset, third): (u32, u32)| {
            let register = (self.name)(spilled[0]);
            template!(
                "guard_field",
                register = register,
                position = third * THIRD_BITS,
                offset = offset
            )
        };
        let shift = |number: u32, register: String| match spilled.get(number as usize + 1) {
            Some(&next) => format!(
                "\tmov.b32 {register}, {};\n\tor.b32 %share, %share, {register};\n",
                (self.name)(next)
            ),
            None => format!("\tmov.b32 {register}, 0;\n"),
        };
        template!(
            "guard",
            ors = self.ors(tested),
            half_full = HALF_FULL,
            find_copy = self.find_copy(),
            fields = offsets(planes).into_iter().zip(0..).map(field).collect::<String>(),
            shifts = self.each(spilled, shift),
            clears = self.clears(spilled, 32),
        )
    }

    pub fn add_bits(&self, register: Register, bits: Register) -> String {
        self.add_visits(register, &template!("figures_bits", bits = (self.name)(bits)))
    }

    fn add_visits(&self, register: Register, figures: &str) -> String {
        template!(
            "add_visits",
            figures = figures,
            earlier = self.earlier,
            register = (self.name)(register)
        )
    }

    pub fn add_trips(
        &self,
        register: Register,
        trips: Trips,
        planes: Planes,
        operand: &str,
    ) -> String {
        let scaled =
            |by: String| format!("mad.lo.u32 {0}, {by}, %few, {0};", (self.name)(register));
        let by_wave = || {
            let wide = self.wide(&["%trips".into()], planes, flush::Wave::Any);
            self.around_batches("", &template!("own_mask"), &wide, "mov.b64 %trips, 0;")
        };
        let (flush, add) = match trips {
            Trips::Lanes { third } => {
                let offset = offsets(planes)[third as usize];
                let alone = template!("trips_alone", find_copy = self.find_copy(), offset = offset);
                (alone, scaled((1 << (third * THIRD_BITS)).to_string()))
            }
            Trips::Even { weight } => (by_wave(), scaled((self.name)(weight))),
            Trips::Uneven => {
                let extremes = if self.has_redux {
                    template!("extremes_redux")
                } else {
                    template!("figures_portable")
                };
                (
                    by_wave(),
                    self.add_visits(register, &format!("\tmov.u32 %own, %few;\n{extremes}")),
                )
            }
        };
        let (vote, uniformly) = match trips {
            Trips::Uneven => (template!("trips_vote"), ".uni"),
            _ => (String::new(), ""),
        };
        template!(
            "trips",
            operand = operand,
            many = MANY_TRIPS,
            vote = vote,
            uniformly = uniformly,
            flush = flush,
            add = add
        )
    }
}
