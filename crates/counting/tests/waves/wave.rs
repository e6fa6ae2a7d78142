//! A wave of 32 lanes that always runs those which are earliest in the text.

use fastrand::Rng;
use lanecount_cfg::{IndexVec, Node, index_vec};
use lanecount_counting::*;

use crate::program::{Choice, Program, SITES};

type Lanes = [u64; 32];

pub struct Wave<'a> {
    program: &'a Program,
    plan: &'a Plan,
    hardware: Hardware,
    memory: &'a mut [u64],
    /// The lanes, the lanes in full waves and the waves of each site.
    direct: &'a mut [[u64; 3]; SITES],
    rng: Rng,
    registers: IndexVec<Register, Lanes>,
}

fn each(mask: u32) -> impl Iterator<Item = usize> + Clone {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}

fn mask_of(values: &Lanes) -> u32 {
    (0..32).map(|lane| u32::from(values[lane] != 0) << lane).sum()
}

/// What nested visits add to the three planes.
fn in_planes(mask: u32, visits: &Lanes) -> [u64; 3] {
    let own = each(mask).map(|lane| visits[lane]);
    let full = if mask == u32::MAX { own.clone().min().unwrap() } else { 0 };
    [32 * full, own.clone().sum::<u64>() - 32 * full, own.max().unwrap_or(0) - full]
}

impl<'a> Wave<'a> {
    pub fn new(
        program: &'a Program,
        plan: &'a Plan,
        hardware: Hardware,
        memory: &'a mut [u64],
        direct: &'a mut [[u64; 3]; SITES],
        seed: u64,
    ) -> Self {
        // A register holds rubbish until its birth.
        let registers = index_vec![[0x1234; 32]; plan.registers.len()];
        Self { program, plan, hardware, memory, direct, rng: Rng::with_seed(seed), registers }
    }

    pub fn run(&mut self, lanes: u32) {
        let Summary { graph, markers, departures, .. } = &self.program.summary;
        let mut waiting = graph.by_node(0_u32);
        waiting[Node::ENTRY] = lanes;
        while let Some(node) = waiting.position(|&mask| mask != 0) {
            let mut mask = std::mem::take(&mut waiting[node]);
            for (register, _) in self.plan.births.iter_enumerated().filter(|(_, it)| **it == node) {
                each(mask).for_each(|lane| self.registers[register][lane] = 0);
            }
            self.steps(Place::Start(node), mask, &[1; 32]);
            for (id, marker) in markers.iter_enumerated().filter(|(_, it)| it.node == node) {
                self.pass(id, marker, mask);
            }
            let choice = self.program.branches[node.index()];
            let first = mask & mask_of(&self.choose(choice, 1));
            if let Some(index) = departures.iter().position(|it| it.node == node) {
                let leaving = departures[index].leaving;
                let flushing = if leaving == Leaving::Early { mask & !first } else { mask };
                self.steps(Place::Departure(index), flushing, &[1; 32]);
                mask = first;
            }
            let successors: Vec<Node> = graph.successors(node).collect();
            if let Some((&to, &other)) = successors.first().zip(successors.last()) {
                waiting[to] |= mask & first;
                waiting[other] |= mask & !first;
            }
        }
    }

    fn choose(&mut self, choice: Choice, most: u64) -> Lanes {
        let mut draw =
            || if self.rng.u32(..1000) < choice.odds { self.rng.u64(1..=most) } else { 0 };
        if choice.varies { std::array::from_fn(|_| draw()) } else { [draw(); 32] }
    }

    fn pass(&mut self, id: MarkerId, marker: &Marker, mask: u32) {
        let choice = self.program.operands[id];
        let (operand, times) = match marker.amount {
            Amount::Constant(times) => ([1; 32], u64::from(times)),
            Amount::When(..) => (self.choose(choice, 1), 1),
            Amount::Trips(_) => (self.choose(choice, if choice.odds > 900 { 70 } else { 9 }), 1),
        };
        for visit in 1..=*operand.iter().max().unwrap() {
            let lanes =
                u64::from((mask & mask_of(&operand.map(|it| u64::from(it >= visit)))).count_ones());
            let is_full =
                if marker.need == Need::FullLanes { mask == u32::MAX } else { lanes == 32 };
            let counts = [lanes, if is_full { lanes } else { 0 }, lanes.min(1)];
            self.direct[marker.site as usize]
                .iter_mut()
                .zip(counts)
                .for_each(|(sum, it)| *sum += times * it);
        }
        self.steps(Place::Marker(id), mask, &operand);
    }

    fn steps(&mut self, place: Place, mask: u32, operand: &Lanes) {
        for (_, step) in self.plan.steps.iter().filter(|(it, _)| *it == place && mask != 0) {
            self.step(step, mask, operand);
        }
    }

    fn step(&mut self, step: &Step, mask: u32, operand: &Lanes) {
        let chosen = mask & mask_of(operand);
        match *step {
            Step::Set { register, bit } => {
                each(chosen).for_each(|it| self.registers[register][it] |= 1 << bit)
            }
            Step::Add { register, amount } => self.add(register, chosen, &[amount.into(); 32]),
            Step::AddWeight { register, weight, times } => {
                self.add(register, chosen, &self.registers[weight].map(|it| it * u64::from(times)));
            }
            Step::Vote { weight, by_condition } => {
                let voters = if by_condition { chosen } else { mask };
                for (rank, lane) in each(voters).enumerate() {
                    let partial = 1 << THIRD_BITS | u64::from(rank == 0) << (2 * THIRD_BITS);
                    self.registers[weight][lane] = if voters == u32::MAX { 1 } else { partial };
                }
            }
            Step::AddOperand { register, times } => {
                self.add(register, mask, &operand.map(|it| it * u64::from(times)))
            }
            Step::AddTrips { register, count, trips, planes } => {
                let visits = count.map_or(*operand, |count| self.take(count, mask));
                self.add_trips(register, trips, planes, mask, &visits);
            }
            Step::AddBits { register, bits } => {
                let bits = self.take(bits, mask);
                (0..32)
                    .for_each(|bit| self.add_visits(register, mask, &bits.map(|it| it >> bit & 1)));
            }
            Step::Guard { ref tested, ref spilled, planes } => {
                let is_due = |&lane: &usize| {
                    tested.iter().any(|&it| self.registers[it][lane] & u64::from(HALF_FULL) != 0)
                };
                let due = each(mask).filter(is_due).map(|lane| 1 << lane).sum();
                self.flush_thirds(spilled, planes, due);
            }
            Step::Flush(ref flush) => {
                flush.batches.iter().for_each(|batch| self.flush(batch, mask))
            }
            Step::Reconverge => {}
            Step::LookAtHits | Step::FlushHits => unreachable!("waves were asked for"),
        }
    }

    fn add(&mut self, register: Register, mask: u32, amounts: &Lanes) {
        for lane in each(mask) {
            let old = self.registers[register][lane];
            let carries = (old + amounts[lane]) ^ old ^ amounts[lane];
            let is_thirds = self.plan.registers[register] == Format::Thirds;
            assert!(!is_thirds || carries & (u64::from(HALF_FULL) << 1) == 0, "a field overflows");
            self.registers[register][lane] += amounts[lane];
        }
    }

    fn add_trips(
        &mut self,
        register: Register,
        trips: Trips,
        planes: Planes,
        mask: u32,
        visits: &Lanes,
    ) {
        let many = mask & mask_of(&visits.map(|it| it / u64::from(MANY_TRIPS)));
        let weights = match trips {
            Trips::Uneven if many != 0 => return self.store(planes, in_planes(mask, visits)),
            Trips::Uneven => return self.add_visits(register, mask, visits),
            Trips::Even { weight } => {
                self.store(planes, in_planes(many, visits));
                self.registers[weight]
            }
            Trips::Lanes { third } => {
                self.memory[planes.slots()[third as usize] as usize] +=
                    each(many).map(|it| visits[it]).sum::<u64>();
                [1 << (third * THIRD_BITS); 32]
            }
        };
        self.add(register, mask & !many, &std::array::from_fn(|lane| visits[lane] * weights[lane]));
    }

    fn add_visits(&mut self, register: Register, mask: u32, visits: &Lanes) {
        let [full_lanes, _, partial] = in_planes(mask, visits);
        let mut amounts =
            visits.map(|own| full_lanes / 32 + (own.saturating_sub(full_lanes / 32) << THIRD_BITS));
        amounts[mask.trailing_zeros() as usize] += partial << (2 * THIRD_BITS);
        self.add(register, mask, &amounts);
    }

    fn take(&mut self, register: Register, mask: u32) -> Lanes {
        let mut taken = [0; 32];
        each(mask)
            .for_each(|lane| taken[lane] = std::mem::take(&mut self.registers[register][lane]));
        taken
    }

    fn store(&mut self, planes: Planes, counts: [u64; 3]) {
        planes
            .slots()
            .into_iter()
            .zip(counts)
            .for_each(|(slot, it)| self.memory[slot as usize] += it);
    }

    fn flush_thirds(&mut self, registers: &[Register], planes: Planes, mask: u32) {
        for (column, &register) in registers.iter().enumerate() {
            let fields = self.take(register, mask);
            let sum = |third: u32| fields.iter().map(|it| it >> (third * THIRD_BITS) & 1023).sum();
            self.store(planes.from_column(column), [0, 1, 2].map(sum));
        }
    }

    fn flush(&mut self, batch: &Batch, mask: u32) {
        match *batch {
            Batch::Flags { register, columns, first_with_waves, planes } => {
                let bits = self.take(register, mask);
                for column in 0..columns {
                    let flags = bits.map(|it| it >> self.hardware.bit_of_column(column) & 1);
                    match column < first_with_waves {
                        true => {
                            self.memory[(planes.first + column) as usize] +=
                                flags.iter().sum::<u64>()
                        }
                        false => {
                            self.store(planes.from_column(column as usize), in_planes(mask, &flags))
                        }
                    }
                }
            }
            Batch::Thirds { ref registers, planes, .. } => {
                self.flush_thirds(registers, planes, mask)
            }
            Batch::Wide { ref registers, has_waves, planes } => {
                for (column, &register) in registers.iter().enumerate() {
                    let visits = self.take(register, mask);
                    let counts = if has_waves {
                        in_planes(mask, &visits)
                    } else {
                        [visits.iter().sum(), 0, 0]
                    };
                    self.store(planes.from_column(column), counts);
                }
            }
        }
    }
}
