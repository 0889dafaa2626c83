//! Times kernels beside their twins with hand-written `asm`.

use std::path::Path;

use fastrand::Rng;

use crate::device::{self, Kernel, Module};
use crate::report::Report;

const LEAST_RELATIVE_SPEED: f64 = 0.98;
const ROUNDS: usize = 101;

/// A kernel in one language.
pub struct Twins {
    language: &'static str,
    /// With the generated code, then with `asm`. Each comes with a name for failures.
    pub builds: [(String, Kernel); 2],
}

impl Twins {
    /// `source` is the name of a file in `examples/kernels`.
    pub fn load(folder: &Path, source: &str, kernel: &str) -> Self {
        let load = |build: String| {
            (format!("{kernel} in {build}"), Module::load(&folder.join(format!("{build}.cubin"))).kernel(kernel))
        };
        let language = if source.ends_with(".rs") { "Rust" } else { "CUDA" };
        Self { language, builds: [source.to_owned(), format!("{source}.by_hand")].map(load) }
    }
}

pub fn builds(twins: &[Twins]) -> impl Iterator<Item = &(String, Kernel)> {
    twins.iter().flat_map(|twins| &twins.builds)
}

pub struct Race<'a> {
    pub title: String,
    /// What one launch does, in the unit of the title.
    pub work: f64,
    pub launch: &'a dyn Fn(Kernel),
    /// Another way to do the same work.
    pub yardstick: Option<(&'a str, &'a dyn Fn())>,
}

impl Race<'_> {
    pub fn run(&self, twins: &[Twins], report: &mut Report) {
        let launches: Vec<_> = builds(twins).map(|&(_, kernel)| move || (self.launch)(kernel)).collect();
        let launches = launches.iter().map(|launch| launch as &dyn Fn());
        let entrants: Vec<_> = launches.chain(self.yardstick.map(|(_, launch)| launch)).collect();
        let speeds: Vec<_> = median_seconds(&entrants).iter().map(|seconds| self.work / seconds).collect();

        let digits = if speeds[0] < 10.0 { 3 } else { 0 };
        let for_scale = self.yardstick.map(|(name, _)| format!("{name}: {:.digits$}", speeds[speeds.len() - 1]));
        for (Twins { language, .. }, &[speed, by_hand]) in twins.iter().zip(speeds.as_chunks().0) {
            let (title, ratio, for_scale) = (&self.title, speed / by_hand, for_scale.as_deref().unwrap_or_default());
            let row =
                format!("{title} | {language} | {speed:.digits$} | {by_hand:.digits$} | {ratio:.3} | {for_scale}");
            let is_fast = ratio >= LEAST_RELATIVE_SPEED;
            report.expect(&row, is_fast.then_some(()).ok_or_else(|| "slower than hand-written asm".into()));
            report.speeds.push(row);
        }
    }
}

/// The turns are shuffled, so that all entrants meet the same clocks.
fn median_seconds(entrants: &[&dyn Fn()]) -> Vec<f64> {
    let (mut order, mut rng): (Vec<_>, _) = ((0..entrants.len()).collect(), Rng::with_seed(1));
    let mut times = vec![Vec::new(); entrants.len()];
    for _ in 0..ROUNDS {
        rng.shuffle(&mut order);
        for &index in &order {
            // While this one runs, the timed ones queue up behind it.
            entrants[index]();
            times[index].push(device::seconds(|| (0..3).for_each(|_| entrants[index]())) / 3.0);
        }
    }
    times.iter_mut().map(|times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1).collect()
}
