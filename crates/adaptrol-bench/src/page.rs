//! The tables and the plot.

use crate::cases::GROUPS;
use crate::race::Row;
use adaptrol_bench::{duration, models::PERIOD};
use adaptrol_report::{Figure, Panel, Series, Table, write_file};
use adaptrol_sim::Quantiles;
use anyhow::{Context, Result};
use std::{fs, path::Path, process::Command};

const PLOT: &str = "images/performance.png";
/// The lines of the docs between which the results stand.
const MARKS: [&str; 2] =
    ["<!-- Written by cargo xtask bench --docs -->", "<!-- End of results -->"];

pub struct Page {
    pub markdown: String,
    plot: Option<Vec<u8>>,
}

impl Page {
    /// `rows` has each case's peers together, the fastest first. `scaling` is Markdown.
    pub fn new(rows: &[Row], scaling: &str) -> Result<Self> {
        let cases: Vec<_> =
            rows.chunk_by(|a, b| (&a.group, &a.case) == (&b.group, &b.case)).collect();
        let mut parts = vec![machine()?];
        let mut plot = None;
        if !cases.is_empty() {
            parts.push(format!("## Summary\n\n{}", summary(&cases).markdown()));
            parts.push(format!("![Speed against the fastest peer, group by group]({PLOT})"));
            parts.push(format!("## Every case\n\n{}", details(&cases).markdown()));
            plot = Some(figure(&cases)?.png()?);
        }
        parts.push(scaling.into());
        let parts: Vec<_> = parts.iter().map(|part| part.trim()).collect();
        Ok(Self { markdown: parts.join("\n\n").trim().into(), plot })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        write_file(folder.join("bench.md"), format!("{}\n", self.markdown))?;
        self.save_plot(folder)
    }

    pub fn update_docs(&self, docs: &Path) -> Result<()> {
        let (path, [start, end]) = (docs.join("performance.md"), MARKS);
        let text = fs::read_to_string(&path)?;
        let ((before, _), (_, after)) = (text.split_once(start).zip(text.split_once(end)))
            .with_context(|| format!("{} needs the lines {start} and {end}", path.display()))?;
        write_file(path, format!("{before}{start}\n\n{}\n\n{end}{after}", self.markdown))?;
        self.save_plot(docs)
    }

    fn save_plot(&self, folder: &Path) -> Result<()> {
        self.plot.iter().try_for_each(|plot| Ok(write_file(folder.join(PLOT), plot)?))
    }
}

/// The section for what the `latency` program prints in each build.
pub fn latency(host: [f64; 3], portable: [f64; 3]) -> String {
    let cell = |time| format!("{} ({:.1} %)", duration(time), 100.0 * time / PERIOD);
    let names =
        ["Median", "99.9th percentile", "The same, of each step's least time in three runs"];
    let row = |i: usize| [names[i].into(), cell(host[i]), cell(portable[i])];
    let table = Table::new(["Step (share of 1 ms)", "Host", "Portable"]).rows((0..3).map(row));
    format!("## The default controller on a seven-joint arm\n\n{}\n", table.markdown())
}

fn machine() -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let line = info.lines().find(|line| line.starts_with(name));
        line.and_then(|line| line.split_once(": ")).map_or("unknown", |(_, value)| value)
    };
    let vectors = ["avx512f", "avx2"].into_iter().find(|flag| field("flags").contains(flag));
    let rust = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    Ok(format!(
        "Measured on one core of {} (family {}, model {}, {}), with {}.",
        field("model name"),
        field("cpu family"),
        field("model"),
        vectors.unwrap_or(std::env::consts::ARCH).to_uppercase(),
        rust.split(" (").next().unwrap_or_default(),
    ))
}

/// Each group that was run, with its target and the fastest peer of each case.
fn groups<'a>(cases: &[&'a [Row]]) -> impl Iterator<Item = (&'static str, f64, Vec<&'a Row>)> {
    GROUPS.into_iter().filter_map(|(group, target)| {
        let rows: Vec<_> =
            cases.iter().map(|peers| &peers[0]).filter(|r| r.group == group).collect();
        (!rows.is_empty()).then_some((group, target, rows))
    })
}

fn portable_ratio(row: &Row) -> f64 {
    row.peer_s / row.ours_portable_s
}

/// Rounded down, so that a miss never reads as its target.
fn times(ratio: f64) -> String {
    let decimals = if ratio < 2.0 { 2 } else { usize::from(ratio < 10.0) };
    let scale = 10_f64.powi(decimals as i32);
    format!("{:.decimals$}×", (ratio * scale).floor() / scale)
}

fn summary(cases: &[&[Row]]) -> Table {
    let row = |(group, target, rows): (&str, f64, Vec<&Row>)| {
        let range = |ratio: fn(&Row) -> f64| {
            let mut ratios: Vec<_> = rows.iter().map(|row| ratio(row)).collect();
            ratios.sort_by(f64::total_cmp);
            let mut ends = vec![times(ratios[0]), times(ratios[ratios.len() - 1])];
            ends.dedup();
            ends.join(" to ")
        };
        let mut peers: Vec<_> = rows.iter().map(|row| &*row.peer).collect();
        peers.sort_unstable();
        peers.dedup();
        let verdict = match rows.iter().filter(|row| row.ratio() < target).count() {
            0 => "met".into(),
            missed => format!("missed in {missed} of {}", rows.len()),
        };
        let target = format!("{target}×");
        [group.into(), peers.join(", "), range(Row::ratio), range(portable_ratio), target, verdict]
    };
    Table::new(["Group", "Fastest peers", "Host build", "Portable build", "Target", "Verdict"])
        .rows(groups(cases).map(row))
}

fn details(cases: &[&[Row]]) -> Table {
    let peer = |row: &Row| format!("{} {}", row.peer, duration(row.peer_s));
    let row = |peers: &&[Row]| {
        let (first, others) = (&peers[0], peers[1..].iter().map(peer).collect::<Vec<_>>());
        [
            first.group.clone(),
            first.case.clone(),
            duration(first.ours_s),
            duration(first.ours_portable_s),
            peer(first),
            times(first.ratio()),
            others.join(", "),
        ]
    };
    Table::new(["Group", "Case", "Host", "Portable", "Fastest peer", "Ratio", "Other peers"])
        .rows(cases.iter().map(row))
}

/// Each group's median case, with whiskers to its worst and its best.
fn figure(cases: &[&[Row]]) -> Result<Figure> {
    let dots = |name, ratio: fn(&Row) -> f64| {
        let spread = |(group, _, rows): (_, _, Vec<_>)| {
            Ok((group, Quantiles::new(rows.into_iter().map(ratio))?))
        };
        let spreads = groups(cases).map(spread).collect::<Result<Vec<_>>>()?;
        let at = |share| spreads.iter().map(move |(_, ratios)| ratios.at(share));
        let medians = spreads.iter().map(|(group, ratios)| (*group, ratios.median()));
        anyhow::Ok(Series::dots(name, medians).band(at(0.0), at(1.0)))
    };
    let targets = groups(cases).map(|(group, target, _)| (group, target));
    let panel = Panel::new("Worst, median and best case", "Fastest peer's time ÷ ours", "")
        .series(dots("Host build", Row::ratio)?)
        .series(dots("Portable build", portable_ratio)?)
        .series(Series::dots("Target", targets).colour(6))
        .x_guide("Peer", 1.0)
        .log_x();
    Ok(Figure::new([panel]))
}
