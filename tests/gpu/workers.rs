//! Spreads the checks over processes. The driver then compiles on all cores, and a kernel that faults or hangs, which
//! ruins its CUDA context, takes only one process along.

use std::io::{self, BufRead, BufReader, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::checks::{self, Verdict};
use crate::device;
use crate::library::{self, Library};
use crate::report::Report;

/// Neighbours mostly share their functions, which each worker has to compile.
const BATCH: usize = 48;
/// A new process takes a second to start, so a batch is given up after this many.
const RESTARTS: usize = 3;

#[derive(Serialize, Deserialize)]
enum Job {
    /// The instruction of this name.
    Check(String),
    /// The fault of this description.
    Plant(String),
}

#[derive(Serialize, Deserialize)]
struct Answer {
    verdict: Verdict,
    /// Whether the worker can go on.
    is_healthy: bool,
}

/// Does the job on each line of the standard input, and answers with a line.
pub fn serve(library: &Library) {
    let is_healthy = || device::wait(Duration::from_millis(500)).is_ok();
    let answer = move |verdict| println!("{}", serde_json::json!(Answer { verdict, is_healthy: is_healthy() }));
    // This answers before unwinding, which would wait for a hung kernel in order to free memory.
    panic::set_hook(Box::new(move |panic| answer(Err(panic.to_string().replacen('\n', " ", 1)))));
    for line in io::stdin().lines() {
        let _ = panic::catch_unwind(AssertUnwindSafe(|| match serde_json::from_str(&line.unwrap()).unwrap() {
            Job::Check(name) => answer(checks::check(library, &library.subjects[&name])),
            Job::Plant(fault) => answer(checks::plant(library, &fault)),
        }));
    }
}

struct Worker(Child);

impl Worker {
    fn start(folder: &Path, families: &[&str]) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["work", "--only", &families.join(","), "--kernels"]).arg(folder);
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn ask(&mut self, job: &Job) -> Answer {
        let mut line = String::new();
        let exchanged = writeln!(self.0.stdin.as_ref().unwrap(), "{}", serde_json::json!(job))
            .and_then(|()| BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line));
        let answer = exchanged.ok().and_then(|_| serde_json::from_str(&line).ok());
        answer.unwrap_or_else(|| Answer { verdict: Err("its process died".into()), is_healthy: false })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Checks every instruction of `families` that was built, and plants the faults.
pub fn check_cases(folder: &Path, families: &[&str], report: &mut Report) {
    let [common, rare] = ["cases", "rare"].map(|output| {
        families.iter().flat_map(|family| library::listing(folder, output, family)).map(|entry| entry.name).collect()
    });
    let names: Vec<_> = [&common, &rare].into_iter().flat_map(Vec::clone).collect();
    report.rare = rare;
    // In a whole run, a name that no longer exists must not go unnoticed.
    let is_built = |name: &str| families.len() == checks::FAMILIES.len() || names.iter().any(|built| built == name);
    let mut jobs: Vec<_> = names.iter().cloned().map(Job::Check).collect();
    jobs.extend(checks::faults().filter(|(name, _)| is_built(name)).map(|(_, fault)| Job::Plant(fault)));

    let (start, batches) = (Instant::now(), Mutex::new(jobs.chunks(BATCH)));
    let report = Mutex::new(report);
    (0..thread::available_parallelism().unwrap().get()).into_par_iter().with_max_len(1).for_each(|_| {
        let (mut worker, next) = (None, || batches.lock().unwrap().next());
        while let Some(batch) = next() {
            let mut restarts = 0;
            for job in batch {
                let verdict = if restarts < RESTARTS {
                    let answer = worker.get_or_insert_with(|| Worker::start(folder, families)).ask(job);
                    if !answer.is_healthy {
                        (worker, restarts) = (None, restarts + 1);
                    }
                    // A planted fault that stops its kernel has been noticed too.
                    if !answer.is_healthy && matches!(job, Job::Plant(_)) { Ok(None) } else { answer.verdict }
                } else {
                    Err("not tried, since its neighbours keep faulting".into())
                };
                match job {
                    Job::Check(name) => report.lock().unwrap().note(name, verdict),
                    Job::Plant(fault) => report.lock().unwrap().note_planted(fault, verdict),
                }
            }
            if let Some(Job::Check(name)) = batch.last() {
                eprintln!("{:5.1} s: {name}", start.elapsed().as_secs_f32());
            }
        }
    });
}
