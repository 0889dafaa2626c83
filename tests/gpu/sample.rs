//! Seeded samples of the database. Each is a file of names, by which `used_by` selects it again.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools as _;
use nvgen::Generator;

use crate::{compile, parallel};

/// The names of the sample of rare variants, in the folder of built kernels.
pub const RARE: &str = "rare.txt";

/// Up to `count` common instructions of each family.
pub fn common(path: &Path, families: &[&str], count: usize) -> Generator {
    draw(path, families, count, false)
}

/// Up to `count` rare variants of each family.
pub fn rare(folder: &Path, families: &[&str], count: usize) -> Generator {
    // A `wgmma` needs a whole sequence around it, which `templates/rare/` does not write.
    let families = families.iter().copied().filter(|&family| family != "wgmma").collect_vec();
    draw(&folder.join(RARE), &families, count, true)
}

fn draw(path: &Path, families: &[&str], count: usize, is_rare: bool) -> Generator {
    let names = parallel::map(families, |&family| {
        let selection = compile::selection().families([family]);
        let database = if is_rare { selection.rare() } else { selection }.load().unwrap();
        let candidates = database.instructions().filter(|instruction| instruction.is_common != is_rare);
        Rng::with_seed(1).choose_multiple(candidates.filter_map(|instruction| instruction.c_name()), count)
    });
    fs::write(path, names.concat().join("\n")).unwrap();
    compile::selection().used_by(path)
}
