use std::path::{Path, PathBuf};

use adaptrol_report::{Figure, Table, row};
use anyhow::Result;
use serde_json::{Value, json};

use super::claim::Headline;
use super::manifest::{Block, Record};
use super::{Claim, Group, Item, Score};

#[derive(Debug)]
enum Part {
    Figure(Figure, String),
    Table(Table, String),
    Note(String),
}

/// What an item produced.
///
/// The first figure of an item `figN` is written as `figN.*`, and the first table of `tableN` as
/// `tableN.*`. Others are `ID-figure.*` or `ID-table.*`. Each further one adds `-2`, `-3`, ….
#[derive(Debug, Default)]
#[must_use]
pub struct Output {
    parts: Vec<Part>,
    claims: Vec<Claim>,
    results: Vec<(String, String, Value)>,
    scores: Vec<Score>,
    headline: Option<&'static str>,
}

impl Output {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a figure, a lone panel or a diagram.
    pub fn figure(mut self, figure: impl Into<Figure>, caption: impl Into<String>) -> Self {
        self.parts.push(Part::Figure(figure.into(), caption.into()));
        self
    }

    /// Adds a table.
    pub fn table(mut self, table: Table, caption: impl Into<String>) -> Self {
        self.parts.push(Part::Table(table, caption.into()));
        self
    }

    /// Adds a paragraph.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.parts.push(Part::Note(text.into()));
        self
    }

    /// Adds a claim.
    pub fn claim(mut self, claim: Claim) -> Self {
        self.claims.push(claim);
        self
    }

    /// Sets `results.json`'s `[paper][experiment][name]` to a number, an array, a vector or any
    /// other JSON value. A non-finite number becomes `null`.
    pub fn result(
        mut self,
        experiment: impl Into<String>,
        name: impl Into<String>,
        value: impl Into<Value>,
    ) -> Self {
        self.results.push((experiment.into(), name.into(), value.into()));
        self
    }

    /// Adds a row to `studies.json` and to the item's table of scores, and a claim if the score
    /// has a target.
    pub fn score(mut self, score: Score) -> Self {
        self.claims.extend(score.claim());
        self.scores.push(score);
        self
    }

    /// Lists the item in `headlines.md`, by the worst ratio of its first metric that has a target.
    /// `ratio` says what is divided by what.
    pub fn headline(self, ratio: &'static str) -> Self {
        Self { headline: Some(ratio), ..self }
    }

    /// Writes the figures and tables under `out`, and returns what the page and the JSON need.
    pub(super) fn save(
        self,
        out: &Path,
        group: &Group,
        item: &Item,
        seeds: usize,
    ) -> Result<Record> {
        let Self { mut parts, claims, results, scores, headline } = self;
        let headline = headline.and_then(|ratio| Headline::new(ratio, &scores));
        if !scores.is_empty() {
            let rows = scores.iter().map(|Score { case, metric, ours, baseline, .. }| {
                row![case, metric, *ours, *baseline, ours / baseline]
            });
            let table = Table::new(["Case", "Metric", "Ours", "Baseline", "Ratio"]).rows(rows);
            parts.push(Part::Table(table, "Scores; lower is better.".into()));
        }
        let name = group.name(item);
        let stems = |prefix: &str, kind: &str| {
            let stem =
                if item.id.starts_with(prefix) { name.clone() } else { format!("{name}-{kind}") };
            (1..).map(move |n| out.join(if n == 1 { stem.clone() } else { format!("{stem}-{n}") }))
        };
        let (mut figures, mut tables) = (stems("fig", "figure"), stems("table", "table"));
        let relative = |files: Vec<PathBuf>| {
            let names = files.iter().filter_map(|file| file.file_name());
            names.map(|name| format!("{}/{}", group.id, name.display())).collect()
        };
        let mut blocks = Vec::new();
        for part in parts {
            blocks.push(match part {
                Part::Figure(figure, caption) => {
                    let files = figure.save(figures.next().expect("endless"))?;
                    Block::Figure { caption, files: relative(files) }
                }
                Part::Table(table, caption) => {
                    let files = table.save(tables.next().expect("endless"))?;
                    Block::Table { table, caption, files: relative(files) }
                }
                Part::Note(text) => Block::Note(text),
            });
        }
        let scores = scores.iter().map(|Score { case, metric, ours, baseline, .. }| {
            json!({"study": item.id, "case": case, "metric": metric, "ours": ours, "baseline": baseline})
        });
        let (group, item) = (group.id.into(), item.id.into());
        Ok(Record {
            group,
            item,
            seeds,
            blocks,
            claims,
            results,
            scores: scores.collect(),
            headline,
            fresh: true,
        })
    }
}
