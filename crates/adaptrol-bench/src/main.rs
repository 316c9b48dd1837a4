//! The driver: times adaptrol beside its peers, and writes the results.

mod cases;
mod page;
mod race;
mod workers;

use anyhow::{Context, Result, ensure};
use cases::GROUPS;
use clap::{Parser, builder::PossibleValuesParser};
use std::path::PathBuf;
use std::process::Stdio;
use workers::{Build, Workers, root, target};

/// Work that has no peer, at several sizes.
const SCALING: &str = "scaling";

/// Times adaptrol beside its peers, and fails if their answers differ.
#[derive(Parser)]
#[command(name = "cargo xtask bench", bin_name = "cargo xtask bench")]
struct Options {
    /// Where to write bench.json, the tables and the plot [default: target/bench/results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only this group; may be repeated
    #[arg(long, value_name = "GROUP")]
    #[arg(value_parser = PossibleValuesParser::new(GROUPS.iter().map(|g| g.0).chain([SCALING])))]
    only: Vec<String>,
    /// A folder with ur5.urdf and panda.urdf [default: ../shared/cases/robots]
    #[arg(long, value_name = "DIR")]
    robots: Option<PathBuf>,
    /// Also rewrite the tables and the plot of docs/performance.md
    #[arg(long, conflicts_with = "only")]
    docs: bool,
}

fn main() -> Result<()> {
    let Options { out, only, robots, docs } = Options::parse();
    let out = out.unwrap_or(target().join("results"));
    let robots = robots.unwrap_or(root().join("../shared/cases/robots"));
    let wanted = |group: &str| only.is_empty() || only.iter().any(|name| name == group);
    std::fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;

    let mut rows = Vec::new();
    if GROUPS.iter().any(|(group, _)| wanted(group)) {
        let mut workers = Workers::start()?;
        for (group, _) in GROUPS.into_iter().filter(|(group, _)| wanted(group)) {
            eprintln!("timing {group}");
            for case in cases::cases(group, &robots)? {
                let name = format!("{group}, {}", case.name);
                rows.extend(race::race(&mut workers, group, case).context(name)?);
            }
        }
    }
    let mut scaling = String::new();
    if wanted(SCALING) {
        let latency = |build: Build| anyhow::Ok(serde_json::from_str(&output(build, "latency")?)?);
        scaling = page::latency(latency(Build::Host(1))?, latency(Build::Portable)?)
            + &output(Build::Portable, SCALING)?;
    }

    let page = page::Page::new(&rows, &scaling)?;
    println!("{}", page.markdown);
    adaptrol_report::write_file(out.join("bench.json"), serde_json::to_string_pretty(&rows)?)?;
    page.save(&out)?;
    if docs {
        page.update_docs(&root().join("docs"))?;
    }
    eprintln!("wrote {}", out.display());
    Ok(())
}

/// What `binary` prints.
fn output(build: Build, binary: &str) -> Result<String> {
    let output = build.command(binary)?.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the {binary} program failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
