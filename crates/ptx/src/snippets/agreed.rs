//! The short cut of a flush, for a full wave whose lanes all hold the same counts.
//!
//! Lane `i` then picks the `i`-th count from its own registers. Those of the first plane are
//! neighbours in memory, so that one instruction and one sector serve them.

use std::fmt::Display;

use lanecount_counting::{Batch, Flush, THIRD_BITS, fill};

use super::Snippets;
use crate::target::WAVE_SIZE;

/// A count that is no flag.
struct Item {
    register: String,
    position: u32,
    width: u32,
    slot: u32,
}

/// What one instruction adds. Unless an item says otherwise, lane `i` adds to slot `first + i`.
struct Row {
    first: u32,
    lanes: u32,
    picks: String,
}

impl Snippets<'_> {
    pub(super) fn agreed(&self, flush: &Flush) -> String {
        let (mut words, mut unfit) = (Vec::new(), String::new());
        let (mut rows, mut items, mut wides) = (Vec::new(), Vec::new(), 0);
        for batch in &flush.batches {
            for (column, register) in
                batch.registers().iter().map(|&it| (self.name)(it)).enumerate()
            {
                let slots = batch.planes().from_column(column).slots();
                let mut word = register.clone();
                match batch {
                    &Batch::Flags { columns, .. } => {
                        let picks = template!("agreed_flags", register = register);
                        rows.push(Row { first: slots[0], lanes: columns, picks });
                    }
                    Batch::Thirds { fields, .. } => {
                        if fields[column] == 0 {
                            unfit += &format!(
                                "\tlop3.b32 %unfit, {register}, 0xfffffc00, %unfit, 0xea;\n"
                            );
                        }
                        items.extend((0..fields[column].max(1)).map(|third| Item {
                            register: register.clone(),
                            position: third * THIRD_BITS,
                            width: if fields[column] > 1 { THIRD_BITS } else { u32::BITS },
                            slot: slots[third as usize],
                        }));
                    }
                    Batch::Wide { .. } => {
                        (word, wides) = (format!("%low{wides}"), wides + 1);
                        unfit += &format!(
                            "\tmov.b64 {{{word}, %high}}, {register};\n\tor.b32 %unfit, %unfit, %high;\n"
                        );
                        items.push(Item {
                            register: word.clone(),
                            position: 0,
                            width: u32::BITS,
                            slot: slots[0],
                        });
                    }
                }
                words.push(word);
            }
        }
        words.extend((wides > 0).then(|| "%unfit".into()));
        items.sort_by_key(|item| item.slot);
        items.iter().for_each(|item| add(&mut rows, item));

        let matches = words.chunks(2).map(|pair| match pair {
            [low, high] => template!("agreed_match", low = low, high = high),
            _ => format!(
                "\tmatch.all.sync.b32 %share, {}, %active;\n\tand.b32 %first, %first, %share;\n",
                pair[0]
            ),
        });
        let rows = rows
            .iter()
            .map(|row| template!("agreed_row", picks = row.picks, offset = 8 * row.first));
        template!(
            "agreed",
            wides = wides.max(1),
            unfit = unfit,
            matches = matches.collect::<String>(),
            rows = rows.collect::<String>(),
            leave = if flush.ends_thread { "exit" } else { "bra.uni lanecount_flushed" },
        )
    }
}

fn add(rows: &mut Vec<Row>, Item { register, position, width, slot }: &Item) {
    if rows.last().is_none_or(|row| row.lanes == WAVE_SIZE) {
        rows.push(Row { first: *slot, lanes: 0, picks: String::new() });
    }
    let row = rows.last_mut().expect("there is one now");
    row.picks += &template!(
        "agreed_item",
        lane = row.lanes,
        register = register,
        position = position,
        width = width
    );
    if *slot != row.first + row.lanes {
        row.picks +=
            &format!("\tselp.b32 %index, {}, %index, %yes;\n", *slot as i32 - row.first as i32);
    }
    row.lanes += 1;
}
