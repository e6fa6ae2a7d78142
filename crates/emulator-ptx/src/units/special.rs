//! The special registers.

use crate::machine::{LANES, Lanes, Row};

/// Time says nothing about a GPU. It only has to pass, and quickly, for loops that wait on it.
const TICKS: u64 = 64;

pub type Special = Box<dyn Fn(&Lanes) -> Row + Send + Sync>;

pub fn thread_index(lanes: &Lanes, axis: usize) -> Row {
    let [width, height, _] = lanes.dispatch.shape.block;
    let first = (lanes.warp.index * LANES) as u32;
    let mut index = [first % width, first / width % height, first / width / height];
    std::array::from_fn(|_| {
        let [x, y, z] = index;
        let own = index[axis];
        index = if x + 1 < width {
            [x + 1, y, z]
        } else if y + 1 < height {
            [0, y + 1, z]
        } else {
            [0, 0, z + 1]
        };
        own.into()
    })
}

pub fn special(name: &str) -> Option<Special> {
    let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
    let axis = ["x", "y", "z"].iter().position(|&it| it == axis)?;
    let by_lane = |value: fn(usize) -> u64| -> Option<Special> {
        Some(Box::new(move |_| std::array::from_fn(value)))
    };
    // A cluster is one block.
    let uniform: fn(&Lanes, usize) -> u64 = match name {
        "%tid" => return Some(Box::new(move |lanes| thread_index(lanes, axis))),
        "%laneid" => return by_lane(|lane| lane as u64),
        "%lanemask_eq" => return by_lane(|lane| 1 << lane),
        "%lanemask_lt" => return by_lane(|lane| (1 << lane) - 1),
        "%lanemask_le" => return by_lane(|lane| (2 << lane) - 1),
        "%lanemask_gt" => return by_lane(|lane| !0 << (lane + 1)),
        "%lanemask_ge" => return by_lane(|lane| !0 << lane),
        "WARP_SZ" => |_, _| LANES as u64,
        "%ntid" => |it, axis| it.dispatch.shape.block[axis].into(),
        "%ctaid" | "%clusterid" => |it, axis| it.block.index[axis],
        "%nctaid" | "%nclusterid" => |it, axis| it.dispatch.shape.grid[axis].into(),
        "%cluster_ctaid" | "%cluster_ctarank" | "%is_explicit_cluster" | "%gridid" => |_, _| 0,
        "%cluster_nctaid" | "%cluster_nctarank" => |_, _| 1,
        "%warpid" => |it, _| it.warp.index as u64,
        "%nwarpid" => |_, _| 64,
        "%smid" => |it, _| it.block.number % it.dispatch.multiprocessors,
        "%nsmid" => |it, _| it.dispatch.multiprocessors,
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => {
            |it, _| it.block.instructions * TICKS
        }
        "%clock_hi" | "%globaltimer_hi" => |it, _| (it.block.instructions * TICKS) >> 32,
        "%dynamic_smem_size" => |it, _| it.dispatch.shape.dynamic_shared as u64,
        "%total_smem_size" => {
            |it, _| it.dispatch.kernel.static_shared + it.dispatch.shape.dynamic_shared as u64
        }
        // `cooperative_groups.h` finds the grid's barrier through these two.
        "%envreg1" => |it, _| it.dispatch.workspace >> 32,
        "%envreg2" => |it, _| it.dispatch.workspace,
        _ if name.starts_with("%envreg") => |_, _| 0,
        _ => return None,
    };
    Some(Box::new(move |lanes| [uniform(lanes, axis); LANES]))
}
