//! The report of a sweep.

use adaptrol_report::{Cell, Panel, Report, Series, Table, row, significant};
use adaptrol_sim::{Quantiles, Statistic};

use super::journal::{Attempt, Record};
use super::plan::Distribution;
use super::summary::{SweepSummary, Tally};
use super::{RUNS_WITH_CURVES, SCENARIO, STRETCHES};
use crate::comparison::figures::{grid, over_time};
use crate::comparison::{IDEAL, label};
use crate::error::Result;
use crate::folder::Folder;
use crate::scenario::Scenario;
use crate::scoring::Metric;

impl Tally {
    fn label(&self) -> String {
        label(&self.name, self.ideal)
    }
}

/// An estimate, and its interval.
fn cells(estimate: Option<Statistic>, scale: f64) -> [Cell; 2] {
    let shown = |value: f64| significant(scale * value, 3);
    let interval = estimate
        .filter(|it| it.high.is_finite())
        .map(|it| format!("{} to {}", shown(it.low), shown(it.high)));
    [estimate.map(|it| Cell::number(scale * it.value, shown(it.value))).into(), interval.into()]
}

pub(super) fn overview(summary: &SweepSummary) -> Table {
    let metric = summary.metric as usize;
    let median = format!("{}: median", summary.metric.label());
    let header = [
        "Controller",
        "Failed (%)",
        "95 % interval",
        &median,
        "5 %",
        "95 %",
        "Ratio",
        "95 % interval",
    ];
    Table::new(header).rows(summary.tallies.iter().enumerate().map(|(i, tally)| {
        let quantiles = [2, 1, 3].map(|k| Cell::from(tally.quantiles[metric].map(|all| all[k])));
        let ratio = if i == summary.baseline {
            row!["baseline", ""]
        } else {
            cells(tally.ratios[metric], 1.0)
        };
        [Cell::from(tally.label())]
            .into_iter()
            .chain(cells(summary.rate(tally), 100.0))
            .chain(quantiles)
            .chain(ratio)
    }))
}

pub(super) fn legend(summary: &SweepSummary) -> String {
    let baseline = &summary.tallies[summary.baseline].name;
    format!(
        "{} runs. A ratio is the geometric mean against {baseline}, over the draws on which both finished.",
        summary.runs
    )
}

pub(super) fn notes(summary: &SweepSummary) -> impl Iterator<Item = String> {
    let (count, first) = &summary.invalid;
    let invalid = first.as_ref().map(|(run, reason)| {
        format!("{count} of the draws give no valid scenario, and are left out. The first is run {run}: {reason}")
    });
    invalid.into_iter().chain(summary.tallies.iter().any(|tally| tally.ideal).then(|| IDEAL.into()))
}

/// Logarithmic if the values are positive and span more than this ratio.
fn is_wide(values: impl Iterator<Item = f64> + Clone) -> bool {
    let low = values.clone().fold(f64::INFINITY, f64::min);
    low > 0.0 && values.fold(0.0, f64::max) > 10.0 * low
}

/// A dot with whiskers for each controller that has one, from `[low, middle, high]`.
fn dots(
    summary: &SweepSummary,
    title: &str,
    axis: &str,
    of: impl Fn(usize, &Tally) -> Option<[f64; 3]>,
) -> Option<Panel> {
    let rows: Vec<_> = summary
        .tallies
        .iter()
        .enumerate()
        .filter_map(|(i, tally)| Some((i, tally.label(), of(i, tally)?)))
        .collect();
    let edge = |k: usize| rows.iter().map(move |row| row.2[k]);
    let series = Series::dots("", rows.iter().map(|row| (&row.1, row.2[1]))).band(edge(0), edge(2));
    let panel = Panel::new(title, axis, "").series(series);
    (!rows.is_empty()).then(|| if is_wide(edge(0).chain(edge(2))) { panel.log_x() } else { panel })
}

fn distributions(summary: &SweepSummary) -> Vec<Panel> {
    let second = if summary.metric == Metric::Cost { Metric::RmsError } else { Metric::Cost };
    let against = format!("Ratio to {}", summary.tallies[summary.baseline].name);
    let panels = |metric: Metric| {
        let (k, title) = (metric as usize, metric.label());
        let spread = dots(summary, title, "5 %, median and 95 %", |_, tally| {
            tally.quantiles[k].map(|q| [q[1], q[2], q[3]])
        });
        let ratio = dots(summary, title, &against, |_, tally| {
            tally.ratios[k].map(|it| [it.low, it.value, it.high])
        });
        [spread, ratio.map(|panel| panel.x_guide("", 1.0))]
    };
    [summary.metric, second].into_iter().flat_map(panels).flatten().collect()
}

fn bands(scenario: &Scenario, summary: &SweepSummary, first: &[Record]) -> Option<Panel> {
    let (mut curves, mut highest) = (Vec::new(), 0.0_f64);
    for (i, tally) in summary.tallies.iter().enumerate() {
        let stretch = |k: usize| {
            let peak = |record: &Record| match &record.attempts[i] {
                Attempt::Finished { curve, .. } => curve.get(k).copied().flatten().map(f64::from),
                Attempt::Failed(_) => None,
            };
            let [_, low, median, high, _] =
                Quantiles::new(first.iter().filter_map(peak)).ok()?.summary();
            Some([
                (k as f64 + 0.5) / STRETCHES as f64 * scenario.labels.duration,
                low,
                median,
                high,
            ])
        };
        let points: Vec<_> = (0..STRETCHES).filter_map(stretch).collect();
        let part = |k: usize| points.iter().map(move |point| point[k]);
        highest = part(3).fold(highest, f64::max);
        if !points.is_empty() {
            curves.push(
                Series::line(tally.label(), part(0), part(2)).band(part(1), part(3)).colour(i),
            );
        }
    }
    (highest > 0.0)
        .then(|| over_time(&scenario.labels, "Norm of the error").all_series(curves).log_y())
}

/// The ranking metric against each varied setting.
fn sensitivities(scenario: &Scenario, summary: &SweepSummary, first: &[Record]) -> Vec<Panel> {
    let metric = summary.metric as usize;
    let wide =
        is_wide(summary.tallies.iter().filter_map(|tally| tally.quantiles[metric]).flatten());
    let series = |k: usize, i: usize, tally: &Tally| {
        let levels = &tally.levels[k];
        if !levels.is_empty() {
            let part = |q: usize| levels.iter().map(move |level| level.1[q]);
            return Series::marked_line(tally.label(), levels.iter().map(|level| level.0), part(2))
                .band(part(1), part(3));
        }
        let point = |record: &Record| match &record.attempts[i] {
            Attempt::Finished { metrics, .. } => Some((record.values[k], metrics[metric])),
            Attempt::Failed(_) => None,
        };
        let (x, y): (Vec<_>, Vec<_>) = first.iter().take(MOST_POINTS).filter_map(point).unzip();
        Series::points(tally.label(), x, y)
    };
    let panels = scenario.plan.axes.iter().enumerate().map(|(k, axis)| {
        let all =
            summary.tallies.iter().enumerate().map(|(i, tally)| series(k, i, tally).colour(i));
        let panel = Panel::new("", axis.key.to_string(), summary.metric.label()).all_series(all);
        let panel = if wide { panel.log_y() } else { panel };
        match &axis.law {
            Distribution::LogUniform(..) => panel.log_x(),
            Distribution::Grid(values) if is_wide(values.iter().copied()) => panel.log_x(),
            _ => panel,
        }
    });
    panels.collect()
}

/// More markers than this would hide one another.
const MOST_POINTS: usize = 200;

fn worst(scenario: &Scenario, summary: &SweepSummary) -> Table {
    let keys = scenario.plan.axes.iter().map(|axis| axis.key.to_string());
    let header =
        ["Controller", "Run", summary.metric.label()].map(String::from).into_iter().chain(keys);
    Table::new(header).rows(summary.tallies.iter().flat_map(|tally| {
        tally.worst.iter().map(|worst| {
            let score = worst.score.as_ref().map_or_else(Cell::from, |&score| score.into());
            [tally.label().into(), worst.run.into(), score]
                .into_iter()
                .chain(worst.values.iter().map(|&value| value.into()))
        })
    }))
}

fn medians(summary: &SweepSummary) -> Table {
    let header = ["Controller"].into_iter().chain(Metric::ALL.iter().map(|metric| metric.label()));
    Table::new(header).rows(summary.tallies.iter().map(|tally| {
        [Cell::from(tally.label())]
            .into_iter()
            .chain(tally.quantiles.iter().map(|all| all.map(|all| all[2]).into()))
    }))
}

/// `first` holds the valid runs that have curves.
pub(super) fn write(
    scenario: &Scenario,
    summary: &SweepSummary,
    first: &[Record],
    folder: &mut Folder,
) -> Result<()> {
    let mut page = Report::new(format!("{}: a sweep", scenario.labels.title));
    page.heading("Summary").paragraph(format!(
        "{} Every controller meets the same draws and the same noise.",
        scenario.labels.about
    ));
    page.table(&overview(summary), legend(summary));
    for note in notes(summary) {
        page.callout(note);
    }
    page.table(&medians(summary), "Medians over the runs that finished. Lower is better.")
        .files(["summary.json", "runs.csv"]);

    let some = |most: u64| {
        if summary.runs > most { format!("the first {most} runs") } else { "all runs".into() }
    };
    let figures = [
        (
            "Distributions",
            "distributions",
            grid(distributions(summary)),
            "Left, the spread over the runs. Right, paired ratios with their 95 % confidence intervals.".into(),
        ),
        (
            "Error over time",
            "bands",
            grid(bands(scenario, summary, first)),
            format!("The median and the 5 % to 95 % band of the local peak error, over {}.", some(RUNS_WITH_CURVES)),
        ),
        (
            "Sensitivity",
            "sensitivity",
            grid(sensitivities(scenario, summary, first)),
            format!("Points are {}. Lines are medians on a grid, with the 5 % to 95 % band.", some(MOST_POINTS as u64)),
        ),
    ];
    for (heading, name, figure, caption) in figures {
        if let Some(figure) = figure {
            page.heading(heading);
            folder.plot(&mut page, name, &figure, &caption)?;
        }
    }
    let example =
        summary.tallies.iter().find_map(|tally| tally.worst.first()).map_or(0, |worst| worst.run);
    page.heading("Worst runs").table(&worst(scenario, summary), "Failures come first.");
    page.paragraph("To replay a run with its full report, from this folder:");
    page.code(format!("adaptrol run {SCENARIO} --replay {example} --out run-{example}"));
    page.heading("Scenario").files([SCENARIO]).code(&scenario.given.text);
    folder.write("index.html", page.html())
}
