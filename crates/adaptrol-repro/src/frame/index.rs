//! The page, and the summary of verdicts.

use std::fs;
use std::path::Path;

use adaptrol_report::{Cell, Report, Table, Tone, row};

use super::manifest::{Block, Manifest, Record};
use super::{Claim, Error, Group, Kind, Suite, Verdict};

const VERDICTS: [Verdict; 3] = [Verdict::Reproduced, Verdict::Partly, Verdict::NotReproduced];

fn wording(kind: Kind, verdict: Verdict) -> (&'static str, Tone) {
    let pick = |paper, study| if kind == Kind::Reproduction { paper } else { study };
    match verdict {
        Verdict::Reproduced => (pick("reproduced", "met"), Tone::Good),
        Verdict::Partly => (pick("partly", "partly met"), Tone::Mixed),
        Verdict::NotReproduced => (pick("not reproduced", "missed"), Tone::Bad),
    }
}

fn claims_table<'a>(kind: Kind, claims: impl IntoIterator<Item = &'a Claim>) -> Table {
    let header = match kind {
        Kind::Reproduction => ["Claim", "Published", "Ours", "Verdict"],
        Kind::Studies => ["Comparison", "Target", "Ours", "Verdict"],
    };
    Table::new(header).rows(claims.into_iter().map(|claim| {
        let (text, tone) = wording(kind, claim.verdict);
        row![&claim.statement, &claim.expected, &claim.ours, Cell::badge(text, tone)]
    }))
}

/// Counts each group's verdicts.
pub(super) fn summary(suite: &Suite, manifest: &Manifest) -> Table {
    let verdicts = VERDICTS.map(|verdict| wording(suite.kind, verdict).0);
    Table::new(["", "items run"].into_iter().chain(verdicts)).rows(suite.groups.iter().map(
        |group| {
            let records: Vec<_> =
                group.items.iter().filter_map(|i| manifest.get(group, i)).collect();
            let claims = || records.iter().flat_map(|record| &record.claims);
            let [good, mixed, bad] = VERDICTS.map(|v| claims().filter(|c| c.verdict == v).count());
            row![
                group.title,
                format!("{} of {}", records.len(), group.items.len()),
                good,
                mixed,
                bad
            ]
        },
    ))
}

/// The claims of `group` that did not hold in full, if there are any.
fn shortfalls(kind: Kind, group: &Group, manifest: &Manifest) -> Option<Table> {
    let mut missed = Vec::new();
    for record in group.items.iter().filter_map(|item| manifest.get(group, item)) {
        let claims = record.claims.iter().filter(|claim| claim.verdict != Verdict::Reproduced);
        missed.extend(claims.map(|claim| Claim {
            statement: format!("{} ({})", claim.statement, record.item),
            ..claim.clone()
        }));
    }
    (!missed.is_empty()).then(|| claims_table(kind, &missed))
}

/// Writes the tables of the page's summary as `summary.*` and `GROUP/shortfalls.*`, and the studies'
/// `headlines.*`.
pub(super) fn save_summary(suite: &Suite, manifest: &Manifest, out: &Path) -> Result<(), Error> {
    summary(suite, manifest).save(out.join("summary"))?;
    if suite.kind == Kind::Studies {
        let records = suite.items().filter_map(|(group, item)| manifest.get(group, item));
        let rows = records.filter_map(|record| record.headline.as_ref());
        Table::new(["Ratio", "Worst case", "Target"])
            .rows(rows.map(|line| row![&line.ratio, line.worst, format!("≤ {}", line.target)]))
            .save(out.join("headlines"))?;
    }
    for group in suite.groups {
        let table = shortfalls(suite.kind, group, manifest);
        let table = table.unwrap_or_else(|| claims_table(suite.kind, []));
        table.save(out.join(group.id).join("shortfalls"))?;
    }
    Ok(())
}

/// Says which items this run did not make, if there are any.
pub(super) fn coverage(suite: &Suite, manifest: &Manifest) -> Option<String> {
    let records = || suite.items().map(|(group, item)| manifest.get(group, item));
    let earlier = records().flatten().filter(|record| !record.fresh).count();
    let missing = records().filter(Option::is_none).count();
    (earlier + missing > 0).then(|| {
        format!(
            "This run was partial. Items kept from earlier runs: {earlier}. Not run: {missing}."
        )
    })
}

pub(super) fn page(
    suite: &Suite,
    manifest: &Manifest,
    out: &Path,
    seeds: usize,
    failures: &[String],
) -> Report {
    let mut page = Report::new(suite.title);
    page.heading("Summary").callout(suite.notice);
    for failure in failures {
        page.callout(format!("Failed: {failure}"));
    }
    if let Some(coverage) = coverage(suite, manifest) {
        page.callout(coverage);
    }
    let version = env!("CARGO_PKG_VERSION");
    let caption = format!("Verdicts from adaptrol {version}, run with --seeds {seeds}.");
    page.table(&summary(suite, manifest), caption);

    for group in suite.groups {
        if let Some(table) = shortfalls(suite.kind, group, manifest) {
            page.table(&table, format!("{}: what did not hold in full.", group.title));
        }
    }

    for group in suite.groups {
        page.heading(group.title).paragraph(group.about);
        for item in group.items {
            if let Some(record) = manifest.get(group, item) {
                section(page.subheading(item.title), suite.kind, record, out);
            }
        }
    }
    page
}

fn section(page: &mut Report, kind: Kind, record: &Record, out: &Path) {
    if !record.fresh {
        page.callout(format!("Kept from an earlier run with --seeds {}.", record.seeds));
    }
    for block in &record.blocks {
        match block {
            Block::Figure { caption, files } => {
                let svg = files.first().map_or("", String::as_str);
                match fs::read_to_string(out.join(svg)) {
                    Ok(svg) => page.figure(&svg, caption).files(files),
                    Err(error) => page.callout(format!("Cannot show {svg}: {error}.")),
                }
            }
            Block::Table { table, caption, files } => page.table(table, caption).files(files),
            Block::Note(text) => page.paragraph(text),
        };
    }
    if !record.claims.is_empty() {
        page.table(&claims_table(kind, &record.claims), "");
    }
}
