//! Runs commands in turns, and prints what they cost.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4 as _;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

/// An amount and its unit.
pub type Figure = (f64, &'static str);

impl Cost {
    pub fn time(self) -> Figure {
        (self.milliseconds, "ms")
    }

    pub fn memory(self) -> Figure {
        (self.megabytes, "MB")
    }

    pub fn less(self, other: Self) -> Self {
        Self { milliseconds: self.milliseconds - other.milliseconds, ..self }
    }
}

/// The median wall time of each list of commands over `rounds`, and its peak memory. `prepare` runs before each.
pub fn measure<const N: usize>(rounds: usize, prepare: impl Fn(), mut lists: [Vec<Command>; N]) -> [Cost; N] {
    let mut costs = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (commands, costs) in lists.iter_mut().zip(&mut costs) {
            prepare();
            costs.push(once(commands));
        }
    }
    costs.map(|mut costs| {
        costs.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
        Cost { megabytes: costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max), ..costs[rounds / 2] }
    })
}

fn once(commands: &mut [Command]) -> Cost {
    let start = Instant::now();
    let mut peak = 0;
    for command in commands {
        let used = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().wait4().unwrap();
        assert!(used.status.success(), "{command:?} failed");
        peak = peak.max(used.rusage.maxrss);
    }
    Cost { milliseconds: start.elapsed().as_secs_f64() * 1e3, megabytes: peak as f64 / 1e6 }
}

pub enum Goal {
    /// For the ratio.
    AtMost(f64),
    /// For our own figure.
    Under(f64),
    None,
}

pub fn row(work: &str, (ours, unit): Figure, (peer, _): Figure, goal: Goal) {
    let (goal, met) = match goal {
        Goal::AtMost(ratio) => (format!("{ratio:.2}"), Some(ours <= ratio * peer)),
        Goal::Under(amount) => (format!("{amount} {unit}"), Some(ours < amount)),
        Goal::None => (String::new(), None),
    };
    let met = met.map_or("", |met| if met { "yes" } else { "no" });
    println!("| {work} | {ours:.0} {unit} | {peer:.0} {unit} | {:.2} | {goal} | {met} |", ours / peer);
}
