//! The special registers that follow from the launch, in a grid of clusters whose sizes differ in every dimension.

use std::array;

use fastrand::Rng;

use super::{Proof, Verdict};
use crate::call::{BLOCK, Call, Place};
use crate::device::Grid;
use crate::library::{Library, Subject};

const THREADS: [u32; 3] = [32, 4, 2];
const BLOCKS: [u32; 3] = [6, 4, 2];
const CLUSTERS: [[u32; 3]; 2] = [[2, 4, 1], [3, 1, 2]];
const SHARED_BYTES: u32 = 1280;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let register = subject.instruction.name.trim_start_matches("sreg_");
    for cluster in CLUSTERS {
        let grid = Grid { blocks: BLOCKS, threads: THREADS, cluster: Some(cluster), shared_bytes: SHARED_BYTES };
        let call = Call::new(&subject.instruction, grid, Place::Global, rng);
        if expected(register, cluster, 0).is_none() {
            subject.variants.iter().for_each(|variant| _ = library.run(variant, &call));
            return Ok(Some(Proof::Execution));
        }
        let outcome = library.agree(subject, &call)?;
        outcome.expect("value", |thread, _| expected(register, cluster, thread).expect("it is known").into())?;
    }
    Ok(Some(Proof::Reference))
}

/// `None` for clocks, counters, and what the hardware or the driver chooses.
fn expected(register: &str, cluster: [u32; 3], thread: usize) -> Option<u32> {
    let split = |index: u32, [x, y, _]: [u32; 3]| [index % x, index / x % y, index / x / y];
    let block = split((thread / BLOCK) as u32, BLOCKS);
    let within: [u32; 3] = array::from_fn(|axis| block[axis] % cluster[axis]);
    let lane = thread as u32 % 32;
    let below = (1 << lane) - 1;
    if let Some((vector, axis @ ("x" | "y" | "z" | "w"))) = register.rsplit_once('_') {
        let vector = match vector {
            "tid" => split((thread % BLOCK) as u32, THREADS),
            "ntid" => THREADS,
            "ctaid" => block,
            "nctaid" => BLOCKS,
            "clusterid" => array::from_fn(|axis| block[axis] / cluster[axis]),
            "nclusterid" => array::from_fn(|axis| BLOCKS[axis] / cluster[axis]),
            "cluster_ctaid" => within,
            "cluster_nctaid" => cluster,
            _ => return None,
        };
        return Some("xyz".find(axis).map_or(0, |axis| vector[axis]));
    }
    Some(match register {
        "cluster_ctarank" => within[0] + cluster[0] * (within[1] + cluster[1] * within[2]),
        "cluster_nctarank" => cluster.iter().product(),
        "is_explicit_cluster" => 1,
        "dynamic_smem_size" => SHARED_BYTES,
        "warpsize" => 32,
        "nwarpid" => 64,
        "current_graph_exec" => 0,
        "laneid" => lane,
        "lanemask_eq" => 1 << lane,
        "lanemask_lt" => below,
        "lanemask_le" => below | 1 << lane,
        "lanemask_ge" => !below,
        "lanemask_gt" => !below << 1,
        _ => return None,
    })
}
