//! The statistics of a sweep, from one pass over its journal.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use adaptrol_report::{NumberWriter, write_with};
use adaptrol_sim::{Quantiles, Statistic, paired_ratio, proportion};
use serde_json::{Map, Value, json};

use super::journal::{Attempt, Lines, Record, Shard};
use super::plan::Distribution;
use super::{RUNS_WITH_CURVES, page};
use crate::error::{Error, Result};
use crate::folder::{FORMAT, Folder};
use crate::scenario::Scenario;
use crate::scoring::Metric;

const WORST_KEPT: usize = 3;
/// The most values of a grid that get statistics of their own.
const MOST_LEVELS: usize = 200;

/// The statistics of a sweep. It displays as a table.
#[derive(Clone, Debug)]
pub struct SweepSummary {
    pub(super) runs: u64,
    /// The draws that gave no valid scenario, and the first of them with the reason.
    pub(super) invalid: (u64, Option<(u64, String)>),
    pub(super) metric: Metric,
    pub(super) baseline: usize,
    pub(super) tallies: Vec<Tally>,
}

/// One controller over all runs.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub name: String,
    pub ideal: bool,
    pub failures: u64,
    /// For each metric: the minimum, the 5 % quantile, the median, the 95 % quantile and the maximum.
    pub quantiles: Vec<Option<[f64; 5]>>,
    /// For each metric, the ratio to the baseline.
    pub ratios: Vec<Option<Statistic>>,
    /// For each axis that is a grid, the quantiles of the ranking metric at each of its values.
    pub levels: Vec<Vec<(f64, [f64; 5])>>,
    pub worst: Vec<Worst>,
}

#[derive(Clone, Debug)]
pub(super) struct Worst {
    pub run: u64,
    pub values: Vec<f64>,
    pub score: Result<f64, String>,
}

impl Tally {
    fn note(&mut self, record: &Record, score: Result<f64, String>) {
        let badness = |score: &Result<f64, String>| *score.as_ref().unwrap_or(&f64::INFINITY);
        self.failures += u64::from(score.is_err());
        let place = self.worst.partition_point(|other| badness(&other.score) >= badness(&score));
        if place < WORST_KEPT {
            self.worst
                .insert(place, Worst { run: record.run, values: record.values.clone(), score });
            self.worst.truncate(WORST_KEPT);
        }
    }
}

impl SweepSummary {
    /// The number of runs, with any whose draws gave no valid scenario.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The share of the valid runs in which `controller` failed.
    pub fn failure_rate(&self, controller: &str) -> Option<Statistic> {
        self.rate(self.tally(controller)?)
    }

    /// The minimum, the 5 % quantile, the median, the 95 % quantile and the maximum of `metric`,
    /// over the runs that `controller` finished.
    pub fn quantiles(&self, controller: &str, metric: Metric) -> Option<[f64; 5]> {
        self.tally(controller)?.quantiles[metric as usize]
    }

    /// The geometric mean of `controller`'s `metric` over the baseline's, on the same draws.
    pub fn ratio(&self, controller: &str, metric: Metric) -> Option<Statistic> {
        self.tally(controller)?.ratios[metric as usize]
    }

    fn tally(&self, controller: &str) -> Option<&Tally> {
        self.tallies.iter().find(|tally| tally.name == controller)
    }

    pub(super) fn rate(&self, tally: &Tally) -> Option<Statistic> {
        proportion(tally.failures, self.runs - self.invalid.0)
    }

    fn json(&self, scenario: &Scenario) -> Value {
        let estimate = |estimate: Option<Statistic>| {
            estimate.map(|it| json!({ "value": it.value, "low": it.low, "high": it.high, "count": it.count }))
        };
        let keys: Vec<_> = scenario.plan.axes.iter().map(|axis| axis.key.to_string()).collect();
        let worst = |worst: &Worst| {
            let values: Map<_, _> =
                keys.iter().cloned().zip(worst.values.iter().map(|&value| value.into())).collect();
            json!({ "run": worst.run, "score": worst.score.as_ref().ok(), "failure": worst.score.as_ref().err(), "values": values })
        };
        let controller = |tally: &Tally| {
            let metric = |(i, metric): (usize, &Metric)| {
                (
                    metric.name().into(),
                    json!({ "quantiles": tally.quantiles[i], "ratio": estimate(tally.ratios[i]) }),
                )
            };
            json!({
                "name": tally.name,
                "failures": tally.failures,
                "failure_rate": estimate(self.rate(tally)),
                "metrics": Metric::ALL.iter().enumerate().map(metric).collect::<Map<_, _>>(),
                "worst": tally.worst.iter().map(worst).collect::<Vec<_>>(),
            })
        };
        json!({
            "format": FORMAT,
            "title": scenario.labels.title,
            "runs": self.runs,
            "invalid_runs": self.invalid.0,
            "baseline": self.tallies[self.baseline].name,
            "metric": self.metric.name(),
            "controllers": self.tallies.iter().map(controller).collect::<Vec<_>>(),
        })
    }
}

impl fmt::Display for SweepSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}\n", page::overview(self), page::legend(self))?;
        page::notes(self).try_for_each(|note| writeln!(f, "{note}"))
    }
}

/// Rows of numbers in a temporary file, so that only a column or two is ever in memory.
struct Spill {
    file: File,
    width: usize,
    rows: u64,
}

impl Spill {
    fn rows(&self) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
        let mut reader = BufReader::with_capacity(1 << 16, &self.file);
        reader.rewind()?;
        Ok((0..self.rows).map(move |_| {
            let mut row = vec![0; 8 * self.width];
            reader.read_exact(&mut row).map(|()| row)
        }))
    }

    /// The entries of two columns.
    fn pairs(&self, first: usize, second: usize) -> io::Result<Vec<(f64, f64)>> {
        let mut pairs = Vec::with_capacity(self.rows as usize);
        for row in self.rows()? {
            let row = row?;
            pairs.push((entry(&row, first), entry(&row, second)));
        }
        Ok(pairs)
    }
}

fn entry(row: &[u8], column: usize) -> f64 {
    f64::from_le_bytes(row.as_chunks().0[column])
}

fn quantiles(values: impl Iterator<Item = f64>) -> Option<[f64; 5]> {
    Quantiles::new(values.filter(|value| !value.is_nan())).ok().map(|quantiles| quantiles.summary())
}

/// Reads the first `runs` of the whole journal, and writes the statistics and the report.
pub(super) fn write(scenario: &Scenario, folder: &mut Folder, runs: u64) -> Result<SweepSummary> {
    let (plan, path) = (&scenario.plan, Shard::WHOLE.path(&folder.path));
    let tally =
        |(name, &ideal): (&String, &bool)| Tally { name: name.clone(), ideal, ..Tally::default() };
    let tallies = scenario.controllers.iter().zip(&scenario.ideal).map(tally).collect();
    let mut summary = SweepSummary {
        runs,
        invalid: (0, None),
        metric: plan.metric,
        baseline: plan.baseline,
        tallies,
    };
    let (axes, controllers, metrics) =
        (plan.axes.len(), scenario.controllers.len(), Metric::ALL.len());
    let column = |controller: usize, metric: usize| 1 + axes + controller * metrics + metric;

    let fault = Error::at(&path);
    let mut spill = BufWriter::new(tempfile::tempfile_in(&folder.path).map_err(&fault)?);
    let (mut lines, mut first) = (Lines::open(&path)?, Vec::new());
    for run in 0..runs {
        let record = lines
            .next()
            .transpose()
            .map_err(&fault)?
            .and_then(|line| serde_json::from_slice::<Record>(&line).ok());
        let fits = |it: &Record| {
            it.run == run
                && it.values.len() == axes
                && it.attempts.len() == if it.invalid.is_some() { 0 } else { controllers }
        };
        let damaged = || {
            Error::results(
                &path,
                format!("line {} is not that of run {run} of this scenario", run + 1),
            )
        };
        let record = record.filter(fits).ok_or_else(damaged)?;
        let mut row = [&[run as f64], record.values.as_slice()].concat();
        row.resize(column(controllers, 0), f64::NAN);
        for (i, attempt) in record.attempts.iter().enumerate() {
            let score = match attempt {
                Attempt::Failed(reason) => Err(reason.clone()),
                Attempt::Finished { metrics, .. } => {
                    row[column(i, 0)..column(i + 1, 0)].copy_from_slice(metrics);
                    Ok(metrics[plan.metric as usize])
                }
            };
            summary.tallies[i].note(&record, score);
        }
        row.iter().try_for_each(|value| spill.write_all(&value.to_le_bytes())).map_err(&fault)?;
        if let Some(reason) = record.invalid {
            summary.invalid.0 += 1;
            summary.invalid.1.get_or_insert((run, reason));
        } else if run < RUNS_WITH_CURVES {
            first.push(record);
        }
    }
    let file = spill.into_inner().map_err(|error| fault(error.into_error()))?;
    let spill = Spill { file, width: column(controllers, 0), rows: runs };

    for (i, tally) in summary.tallies.iter_mut().enumerate() {
        for metric in 0..metrics {
            let pairs =
                spill.pairs(column(i, metric), column(plan.baseline, metric)).map_err(&fault)?;
            tally.quantiles.push(quantiles(pairs.iter().map(|pair| pair.0)));
            // A pass over the grid shares its draws, so it is one observation.
            let passes = pairs
                .chunks(plan.points() as usize)
                .filter_map(|pass| paired_ratio(pass.iter().copied()));
            tally.ratios.push(paired_ratio(passes.map(|pass| (pass.value, 1.0))));
        }
        for (k, axis) in plan.axes.iter().enumerate() {
            let mut levels = Vec::new();
            if matches!(&axis.law, Distribution::Grid(values) if values.len() <= MOST_LEVELS) {
                let mut pairs =
                    spill.pairs(column(i, plan.metric as usize), 1 + k).map_err(&fault)?;
                pairs.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
                let level = |same: &[(f64, f64)]| {
                    Some((same[0].1, quantiles(same.iter().map(|pair| pair.0))?))
                };
                levels.extend(pairs.chunk_by(|a, b| a.1 == b.1).filter_map(level));
            }
            tally.levels.push(levels);
        }
    }

    let keys = plan.axes.iter().map(|axis| axis.key.to_string());
    let scores = scenario
        .controllers
        .iter()
        .flat_map(|name| Metric::ALL.iter().map(move |metric| format!("{name}.{}", metric.name())));
    let header = ["run".to_owned()].into_iter().chain(keys).chain(scores);
    write_with(folder.file("runs.csv"), |file| {
        let mut csv = NumberWriter::new(file, header)?;
        for row in spill.rows()? {
            let row = row?;
            csv.row((0..spill.width).map(|column| entry(&row, column)))?;
        }
        Ok(())
    })?;
    folder.write_json("summary.json", &summary.json(scenario))?;
    let written = page::write(scenario, &summary, &first, folder);
    written.and(folder.finish())?;
    Ok(summary)
}
