//! The functions that the driver provides: `printf`, `assert`, `malloc` and `free`.

use lanecount_emulator_core::{printf, system};

use super::load_store::{read, write};
use super::special::thread_index;
use crate::decode::{Decoded, Decoder, Lacking};
use crate::machine::{Fault, LANES, LOCAL_WINDOW, Lanes, Outcome, Slot, Source, each_lane};
use crate::read::Operand;

/// Takes the lane and its arguments.
type Function = fn(&mut Lanes, usize, &[u64]) -> Outcome<u64>;

pub fn call(
    decoder: &mut Decoder,
    name: &str,
    arguments: &[Operand],
    result: Option<&Operand>,
) -> Decoded {
    let function: Function = match (name, arguments.len()) {
        ("vprintf", 2) => print,
        ("__assertfail", 5) => fail_assertion,
        ("malloc", 1) | ("__nv_aligned_device_malloc" | "__nv_aligned_device_malloc_impl", 2) => {
            |lanes, _, arguments| Ok(lanes.dispatch.heap.allocate(arguments[0]).unwrap_or(0))
        }
        ("free", 1) => free,
        _ => {
            return Err(Lacking(format!(
                "the function {name}, which is in no PTX that the program has"
            )));
        }
    };
    decoder.ignore(&["uni"]);
    let arguments = decoder.slots(arguments)?;
    let results = decoder.slots(result.map_or(&[], std::slice::from_ref))?;
    decoder.act(move |lanes| {
        let on_stack = |lanes: &mut Lanes, offset, size| {
            lanes.locate(&[LOCAL_WINDOW + lanes.frame_start + offset; LANES], size, 1)
        };
        let row = |&slot: &Slot| match slot {
            Slot::Stack { offset, size } => {
                on_stack(lanes, offset, size).map(|it| read(&it, 0, size))
            }
            Slot::Value(source) => Ok(*lanes.read(source)),
        };
        let (rows, mut values) =
            (arguments.iter().map(row).collect::<Outcome<Vec<_>>>()?, [0; LANES]);
        for lane in each_lane(lanes.mask) {
            values[lane] =
                function(lanes, lane, &Vec::from_iter(rows.iter().map(|row| row[lane])))?;
        }
        match results.first() {
            Some(&Slot::Stack { offset, size }) => {
                write(&on_stack(lanes, offset, size)?, 0, size, &values)
            }
            Some(&Slot::Value(Source::Register(row))) => {
                lanes.write(crate::machine::Register(row), &values)
            }
            _ => {}
        }
        Ok(())
    });
    Ok(())
}

fn number(lanes: &mut Lanes, lane: usize, address: u64, size: u64) -> Outcome<u64> {
    Ok(read(&lanes.locate_one(lane, address, size)?, 0, size)[lane])
}

fn string(lanes: &mut Lanes, lane: usize, address: u64) -> Outcome<Vec<u8>> {
    if address == 0 {
        return Ok(b"(null)".into());
    }
    let bytes = (address..).map(|at| number(lanes, lane, at, 1).map(|byte| byte as u8));
    bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
}

/// Each is aligned to its size.
struct Values<'a, 'b> {
    lanes: &'a mut Lanes<'b>,
    lane: usize,
    address: u64,
    count: u64,
    fault: Option<Box<Fault>>,
}

impl Values<'_, '_> {
    fn keep<T: Default>(&mut self, outcome: Outcome<T>) -> T {
        outcome.map_err(|fault| self.fault.get_or_insert(fault)).unwrap_or_default()
    }
}

impl printf::Arguments for Values<'_, '_> {
    fn number(&mut self, bytes: u64) -> u64 {
        let at = self.address.next_multiple_of(bytes);
        (self.address, self.count) = (at + bytes, self.count + 1);
        let value = number(self.lanes, self.lane, at, bytes);
        self.keep(value)
    }

    fn string(&mut self) -> Vec<u8> {
        let address = self.number(8);
        let text = string(self.lanes, self.lane, address);
        self.keep(text)
    }
}

/// Returns the number of arguments, as CUDA's does.
fn print(lanes: &mut Lanes, lane: usize, arguments: &[u64]) -> Outcome<u64> {
    let format = string(lanes, lane, arguments[0])?;
    let mut values = Values { lanes, lane, address: arguments[1], count: 0, fault: None };
    printf::print(&format, &mut values, false);
    values.fault.map_or(Ok(values.count), Err)
}

fn fail_assertion(lanes: &mut Lanes, lane: usize, arguments: &[u64]) -> Outcome<u64> {
    let mut text = |index: usize| {
        string(lanes, lane, arguments[index]).map(|it| String::from_utf8_lossy(&it).into_owned())
    };
    let (condition, file, function, line) = (text(0)?, text(1)?, text(3)?, arguments[2] as u32);
    let list = |[x, y, z]: [u64; 3]| format!("[{x},{y},{z}]");
    let (block, thread) =
        (list(lanes.block.index), list([0, 1, 2].map(|axis| thread_index(lanes, axis)[lane])));
    let message = format!(
        "{file}:{line}: {function}: block: {block}, thread: {thread} Assertion `{condition}` failed.\n"
    );
    system::print(message.as_bytes(), true);
    Err(Fault::Assertion.into())
}

fn free(lanes: &mut Lanes, lane: usize, arguments: &[u64]) -> Outcome<u64> {
    match arguments[0] {
        address if address == 0 || lanes.dispatch.heap.free(address) => Ok(0),
        address => Err(Fault::Other(format!(
            "lane {lane} frees {address:#x}, which is no block of the device's heap"
        ))
        .into()),
    }
}
