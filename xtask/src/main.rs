//! Launches the workspace's jobs.

mod docs;
mod package;
mod verify;

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, result};

type Result<T = ()> = result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: cargo xtask JOB [OPTIONS]

Jobs:
  reproduce        Regenerate every figure and table of both papers
  study            Run the studies that go beyond the papers
  bench            Time the crates beside their peers
  verify [--deep]  Run every property; --deep draws a hundred times more cases
  docs [--check]   Regenerate the computed tables and pictures; --check fails on a stale number
  package          Package every crate, and use the packages outside the checkout

`cargo xtask JOB --help` lists the options of the jobs that show none here.";

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let words: Vec<&str> = args.iter().map(|arg| arg.to_str().unwrap_or_default()).collect();
    let outcome = match words[..] {
        [job @ ("reproduce" | "study"), ..] => run(suite(job).args(&args[1..])),
        ["bench", ..] => run(bench().args(&args[1..])),
        ["verify"] => verify::quick(),
        ["verify", "--deep"] => verify::deep(),
        ["docs"] => docs::regenerate(),
        ["docs", "--check"] => docs::check(),
        ["package"] => package::package(),
        ["help" | "--help" | "-h"] | [_, "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(format!("no job matches {:?}\n\n{USAGE}", words.join(" ")).into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The workspace's top folder.
fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// `cargo` with the space-separated `args`.
fn cargo(args: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(args.split(' '));
    command
}

/// The `reproduce` or `study` program, optimised.
fn suite(name: &str) -> Command {
    cargo(&format!("run --release --package adaptrol-repro --bin {name} --"))
}

/// The benchmark, which is a workspace of its own.
fn bench() -> Command {
    let mut command = cargo("run --release --manifest-path");
    command.arg(root().join("crates/adaptrol-bench/Cargo.toml"));
    command.arg("--target-dir").arg(root().join("target/bench/portable")).arg("--");
    command
}

fn run(command: &mut Command) -> Result {
    let words = command.get_args().map(|arg| arg.to_string_lossy());
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default().display();
    let line = format!("`{program} {}`", words.collect::<Vec<_>>().join(" "));
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{line} failed ({status})").into()),
        Err(error) => Err(format!("cannot run {line}: {error}").into()),
    }
}
