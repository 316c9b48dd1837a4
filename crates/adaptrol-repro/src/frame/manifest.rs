//! What each item in a folder produced, so that a partial run can keep the rest.

use std::fs;
use std::path::Path;

use adaptrol_report::{Table, write_file};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::claim::Headline;
use super::{Claim, Error, Group, Item, Kind, Suite};

const FILE: &str = "manifest.json";
const FORMAT: u32 = 1;

/// A part of an item's section. Files are relative to the folder, and a figure's first is its SVG.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Block {
    Figure { caption: String, files: Vec<String> },
    Table { table: Table, caption: String, files: Vec<String> },
    Note(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub group: String,
    pub item: String,
    pub seeds: usize,
    pub blocks: Vec<Block>,
    pub claims: Vec<Claim>,
    pub results: Vec<(String, String, Value)>,
    pub scores: Vec<Value>,
    pub headline: Option<Headline>,
    /// Whether this run made it.
    #[serde(skip)]
    pub fresh: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u32,
    kind: Kind,
    /// Oldest first.
    records: Vec<Record>,
}

fn numbers_file(kind: Kind) -> &'static str {
    match kind {
        Kind::Reproduction => "results.json",
        Kind::Studies => "studies.json",
    }
}

impl Manifest {
    /// Reads the folder's manifest, or starts one if a run would overwrite nothing there.
    pub fn open(out: &Path, suite: &Suite) -> Result<Self, Error> {
        let (path, kind) = (out.join(FILE), suite.kind);
        if !path.exists() {
            let mut ours =
                ["index.html", numbers_file(kind)].map(|file| out.join(file)).into_iter();
            if let Some(path) = ours.find(|path| path.exists()) {
                let reason = format!("it would be overwritten, and no {FILE} says that it is ours");
                return Err(Error::Occupied { path, reason });
            }
            // Written now, so that a folder that cannot be written fails before the long runs.
            let manifest = Self { format: FORMAT, kind, records: Vec::new() };
            write_json(&path, &manifest)?;
            return Ok(manifest);
        }
        let read = || -> anyhow::Result<Self> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
        let foreign = |record: &Record| suite.groups.iter().all(|group| group.id != record.group);
        let reason = match read() {
            Ok(Self { format, .. }) if format != FORMAT => {
                format!("it has format {format}, and this release reads format {FORMAT}")
            }
            Ok(other) if other.kind != kind => {
                format!("it belongs to another command, which wrote {}", numbers_file(other.kind))
            }
            Ok(other) if other.records.iter().any(foreign) => {
                "it belongs to another set of papers or studies".into()
            }
            Ok(mut manifest) => {
                // An item that a later release dropped takes its results with it.
                let records = &mut manifest.records;
                records.retain(|r| suite.items().any(|(group, item)| r.is_of(group, item)));
                return Ok(manifest);
            }
            Err(error) => format!("it cannot be read ({error})"),
        };
        Err(Error::Occupied { path, reason })
    }

    pub fn get(&self, group: &Group, item: &Item) -> Option<&Record> {
        self.records.iter().find(|record| record.is_of(group, item))
    }

    pub fn replace(&mut self, record: Record) {
        self.records.retain(|old| (&old.group, &old.item) != (&record.group, &record.item));
        self.records.push(record);
    }

    /// Writes the manifest, and the numbers of all its items.
    pub fn save(&self, out: &Path, suite: &Suite) -> Result<(), Error> {
        write_json(&out.join(FILE), self)?;
        let numbers = match self.kind {
            Kind::Reproduction => {
                // Where items report the same result, the newest stands.
                let mut papers = json!({});
                for record in &self.records {
                    for (experiment, name, value) in &record.results {
                        papers[&record.group][experiment][name] = value.clone();
                    }
                }
                papers.sort_all_objects();
                papers
            }
            Kind::Studies => {
                let records = suite.items().filter_map(|(group, item)| self.get(group, item));
                records.flat_map(|record| record.scores.clone()).collect()
            }
        };
        write_json(&out.join(numbers_file(self.kind)), &numbers)
    }
}

impl Record {
    fn is_of(&self, group: &Group, item: &Item) -> bool {
        self.group == group.id && self.item == item.id
    }
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let text = serde_json::to_string_pretty(value).expect("every key is a string");
    Ok(write_file(path, text + "\n")?)
}
