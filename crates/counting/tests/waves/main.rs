//! A wave runs random structured programs twice over: it carries out their plans, and it counts
//! each marker's lanes, waves and full waves directly. Both must agree.

mod program;
mod wave;

use lanecount_counting::{Banks, Hardware, Need, plan};
use lanecount_profile::device::{Detail, Measure, Totals};
use program::{NEEDS, Program, SITES};
use wave::Wave;

const HARDWARE: [Hardware; 3] =
    [Hardware::Nvidia { has_redux: true }, Hardware::Nvidia { has_redux: false }, Hardware::Amd];

#[test]
fn plans_give_the_direct_counts() {
    for seed in 0..600 {
        let mut program = Program::random(seed);
        let (hardware, mut banks) = (HARDWARE[seed as usize % 3], Banks::new(1, &[]));
        let Ok(plan) = plan(&mut program, Detail::Waves, hardware, &mut banks);
        let [bank] = &banks.into_list()[..] else { panic!("one function has one bank") };

        let (mut memory, mut expected) = (vec![0; bank.words()], [[0; 3]; SITES]);
        for lanes in [u32::MAX, u32::MAX, 0x7f, 1 << 31] {
            Wave::new(
                &program,
                &plan,
                hardware,
                &mut memory,
                &mut expected,
                seed ^ u64::from(lanes),
            )
            .run(lanes);
        }
        let mut totals = Totals::zero(SITES as u32);
        bank.fold(&memory, 32, &mut totals);
        for (site, expected) in expected.iter().enumerate() {
            let measures = match NEEDS[site % NEEDS.len()] {
                Need::Lanes => &[Measure::Lanes][..],
                Need::FullLanes => &[Measure::Lanes, Measure::FullLanes],
                Need::Waves => &[Measure::Lanes, Measure::FullLanes, Measure::Waves],
            };
            for &measure in measures {
                let found = totals.of(site as u32, measure);
                assert_eq!(
                    found, expected[measure as usize],
                    "seed {seed}, site {site}, {measure:?}\n{plan}"
                );
            }
        }
    }
}
