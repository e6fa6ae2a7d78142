//! Fills the templates in `templates/amdgpu`, some of them for a number of registers.

use lanecount_counting::{MANY_TRIPS, fill};

use crate::Options;

/// For more, transposing the lanes' bits takes fewer instructions than a vote for each.
const MOST_VOTED_FLAGS: usize = 9;

macro_rules! template {
    ($file:literal) => {
        include_str!(concat!("../../../templates/amdgpu/", $file, ".ll"))
    };
}
pub(super) use template;

/// Those that depend on no plan.
pub fn common(options: &Options) -> String {
    let exchange = |distance: u32| {
        fill(template!("figure_exchange"), &[("distance", &distance), ("next", &(2 * distance))])
    };
    fill(
        &[
            template!("steps"),
            template!("agreement"),
            template!("sums"),
            template!("flags"),
            template!("trips"),
        ]
        .concat(),
        &[
            ("wave_size", &options.wave_size),
            ("all_lanes", &format!("{:x}", u64::MAX >> (u64::BITS - options.wave_size))),
            ("most_voted_flags", &MOST_VOTED_FLAGS),
            ("flag_votes", &for_each(template!("flag_vote"), MOST_VOTED_FLAGS)),
            ("many_trips", &MANY_TRIPS),
            ("figure_exchanges", &distances(options.wave_size).map(exchange).collect::<String>()),
            // From gfx10 on, `ds_bpermute` stays within 32 lanes.
            (
                "permutes_whole_wave",
                &(options.wave_size == 32 || options.target.starts_with("gfx9")),
            ),
        ],
    )
}

pub fn spill(count: usize, private: &str) -> String {
    let shift = |index: usize| {
        fill(
            template!("shift"),
            &[("private", &private), ("index", &index), ("next", &(index + 1))],
        )
    };
    fill(
        template!("spill"),
        &[
            ("count", &count),
            ("registers", &parameters(private, count)),
            ("shifts", &(0..count).rev().map(shift).collect::<String>()),
        ],
    )
}

pub fn sum_wide(count: usize) -> String {
    fill(
        template!("wide"),
        &[
            ("count", &count),
            ("registers", &parameters("i64", count)),
            ("shifts", &for_each(template!("wide_shift"), count)),
        ],
    )
}

pub fn sum_thirds(count: usize, wave_size: u32) -> String {
    let width = count.next_power_of_two();
    let row = |name: &'static str| {
        (0..width).map(move |it| if it < count { format!("%{name}.{it}") } else { "0".into() })
    };
    let (exchanges, sum) = sum_all(row("outer").chain(row("middle")).collect(), wave_size);
    fill(
        template!("thirds"),
        &[
            ("count", &count),
            ("width", &width),
            ("fields", &(3 * width)),
            ("registers", &parameters("i32", count)),
            ("rounds", &for_each(template!("thirds_round"), count)),
            ("words", &for_each(template!("thirds_words"), count)),
            ("exchanges", &exchanges),
            ("sum", &sum),
        ],
    )
}

/// A reduce-scatter by recursive halving. Returns its code, and the name under which lane `i` has
/// the wave's sum of word `i % words.len()`.
fn sum_all(mut words: Vec<String>, wave_size: u32) -> (String, String) {
    let mut code = String::new();
    for distance in distances(wave_size) {
        let exchange = |(number, pair): (usize, &[String])| {
            let (name, low, high) =
                (format!("%sum.{distance}.{number}"), &pair[0], &pair[pair.len() - 1]);
            if low == "0" {
                return low.clone();
            }
            code += &fill(
                template!("exchange"),
                &[("name", &name), ("distance", &distance), ("low", low), ("high", high)],
            );
            name
        };
        words = words.chunks(2).enumerate().map(exchange).collect();
    }
    (code, words.remove(0))
}

fn distances(wave_size: u32) -> impl Iterator<Item = u32> {
    (0..wave_size.ilog2()).map(|bit| 1 << bit)
}

fn parameters(kind: &str, count: usize) -> String {
    (0..count).map(|index| format!("{kind} %register{index}")).collect::<Vec<_>>().join(", ")
}

fn for_each(template: &str, count: usize) -> String {
    (0..count).map(|index| fill(template, &[("index", &index), ("next", &(index + 1))])).collect()
}
