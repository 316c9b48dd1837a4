//! Many runs of a scenario, with settings that are drawn or lie on a grid.

mod journal;
mod page;
mod plan;
mod summary;

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use adaptrol_report::write_with;
use adaptrol_sim::metrics::norms;
use rayon::prelude::*;

pub use self::journal::Shard;
pub(crate) use self::journal::journals;
use self::journal::{Attempt, Journal, Lines, Record};
pub(crate) use self::plan::Plan;
pub use self::summary::SweepSummary;
use crate::comparison::Outcome;
use crate::controllers::Contender;
use crate::error::{Error, Result};
use crate::file::{Document, Reading};
use crate::folder::{Folder, Manifest};
use crate::scenario::{MOST_NUMBERS, Scenario, check_size, outcome, with_experiment};

/// The scenario's name in a sweep's folder.
const SCENARIO: &str = "sweep.toml";
const MOST_RUNS: u64 = 10_000_000;
/// The first runs keep their error over time, as the peaks of this many stretches.
const RUNS_WITH_CURVES: u64 = 1000;
const STRETCHES: usize = 200;

/// How to run a sweep.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SweepOptions {
    /// The number of runs, in place of the scenario's `sweep.runs`.
    pub runs: Option<u64>,
    /// The part to run here. By default it is the whole.
    pub shard: Option<Shard>,
    /// Whether to replace other results in the folder.
    pub force: bool,
}

impl Scenario {
    /// The document of one run, and the values of its varied settings.
    pub(crate) fn drawn(&self, run: u64) -> Result<(Document, Vec<f64>)> {
        let (seed, values) = self.plan.draw(run);
        Ok((self.plan.apply(self, Some(seed), &values)?, values))
    }

    /// Runs what `folder` still lacks, on all cores, and tells `progress` how many of how many
    /// runs are done. Unless this is a shard, it then writes the report and returns the summary.
    pub fn sweep(
        &self,
        folder: impl AsRef<Path>,
        options: &SweepOptions,
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<Option<SweepSummary>> {
        let (runs, least) = (options.runs.unwrap_or(self.plan.runs), self.plan.points());
        if !(least..=MOST_RUNS).contains(&runs) {
            let why = if least > 1 { ", since the grid has that many points," } else { "" };
            return Err(Error::input(
                format!("--runs {runs}"),
                format!("must be from {least}{why} to {MOST_RUNS}"),
            ));
        }
        self.plan.check(self)?;
        let mut folder = Folder::claim(
            folder.as_ref(),
            Manifest::new(&self.given).with_runs(runs),
            (SCENARIO, &self.given),
            options.force,
        )?;

        let shard = options.shard.unwrap_or(Shard::WHOLE);
        let (journal, total) = (Journal::open(&folder.path, shard)?, shard.length(runs));
        let stored = journal.length;
        progress(stored.min(total), total);
        // Runs are stored in order, so that a journal's length says what is done.
        let queue = Mutex::new((journal, BTreeMap::new()));
        let work = |position: u64| {
            let record = self.record(shard.run(position))?;
            let (journal, waiting) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(position, record);
            while let Some(record) = waiting.remove(&journal.length) {
                journal.append(&record)?;
                progress(journal.length, total);
            }
            Ok::<_, Error>(())
        };
        let threads =
            rayon::current_num_threads().min((MOST_NUMBERS / self.trace_size) as usize).max(1);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::at(&folder.path)(io::Error::other(error)))?;
        pool.install(|| (stored..total).par_bridge().try_for_each(work))?;
        options.shard.is_none().then(|| summary::write(self, &mut folder, runs)).transpose()
    }

    /// Runs every controller on one draw.
    fn record(&self, run: u64) -> Result<Record> {
        let (document, values) = self.drawn(run)?;
        let reason = |error: Error| match error {
            // The place names a path, which differs from one machine to the next.
            Error::Input { place, problem } => {
                format!("{}: {problem}", place.rsplit(' ').next().unwrap_or(""))
            }
            other => other.to_string(),
        };
        let attempts = with_experiment(&Reading::new(&document), |experiment, root, sections| {
            let attempt = |(name, section)| {
                let contender = match Contender::read(name, section, experiment) {
                    Ok(contender) => contender,
                    Err(refusal) => return Ok(Attempt::Failed(reason(refusal))),
                };
                check_size(experiment, root, experiment.trace_size(&contender.law))?;
                let outcome = outcome(name, &contender, experiment);
                let curve = if run < RUNS_WITH_CURVES {
                    curve(&outcome, self.labels.duration)
                } else {
                    Vec::new()
                };
                Ok(outcome
                    .scores
                    .map_or_else(Attempt::Failed, |metrics| Attempt::Finished { metrics, curve }))
            };
            sections.into_iter().map(attempt).collect()
        });
        Ok(match attempts {
            Ok(attempts) => Record { run, values, attempts, invalid: None },
            Err(error) => {
                Record { run, values, attempts: Vec::new(), invalid: Some(reason(error)) }
            }
        })
    }
}

/// The peak error in each stretch of `duration` that has a sample.
fn curve(outcome: &Outcome, duration: f64) -> Vec<Option<f32>> {
    let mut peaks = vec![None; STRETCHES];
    let samples = outcome.trace.time().into_iter().zip(norms(outcome.error()));
    for (time, size) in samples.filter(|(time, _)| **time <= duration) {
        let peak: &mut Option<f32> =
            &mut peaks[((time / duration * STRETCHES as f64) as usize).min(STRETCHES - 1)];
        *peak = Some(peak.unwrap_or(0.0).max(size as f32));
    }
    peaks
}

/// Joins the shards in `folders` into the result of one whole sweep, in `out`, which may be one
/// of them. `force` replaces other results there.
pub fn merge(
    folders: &[impl AsRef<Path>],
    out: impl AsRef<Path>,
    force: bool,
) -> Result<SweepSummary> {
    let manifest = |folder: &Path| match Manifest::read(folder)? {
        Some(manifest @ Manifest { runs: Some(runs), .. }) => Ok((manifest, runs)),
        _ => Err(Error::results(folder, "it holds no sweep")),
    };
    let first = folders.first().ok_or_else(|| Error::input("merge", "needs a folder"))?.as_ref();
    let ((wanted, mut runs), mut found) = (manifest(first)?, Vec::new());
    for folder in folders.iter().map(AsRef::as_ref) {
        let (other, its_runs) = manifest(folder)?;
        if let Some(difference) = other.difference(&wanted) {
            return Err(Error::results(
                folder,
                format!("it holds {difference}, unlike {}", first.display()),
            ));
        }
        runs = runs.max(its_runs);
        found.extend(journals(folder)?);
    }
    let parts =
        journal::complete_set(&found, runs).map_err(|problem| Error::results(first, problem))?;
    let scenario = Scenario::open(first.join(SCENARIO), &[])?;

    let mut folder =
        Folder::claim(out.as_ref(), wanted.with_runs(runs), (SCENARIO, &scenario.given), force)?;
    let whole = Shard::WHOLE.path(&folder.path);
    // A journal that is already whole may hold more runs than are asked for now.
    if !fs::exists(&whole).is_ok_and(|exists| exists)
        || Lines::open(&whole)?.count() < runs as usize
    {
        let mut parts: Vec<_> =
            parts.iter().map(|path| Lines::open(path)).collect::<Result<_>>()?;
        write_with(&whole, |file| {
            (0..runs as usize).try_for_each(|run| {
                let count = parts.len();
                let line = parts[run % count].next().ok_or(io::ErrorKind::UnexpectedEof)??;
                io::Write::write_all(file, &line)
            })
        })?;
    }
    summary::write(&scenario, &mut folder, runs)
}
