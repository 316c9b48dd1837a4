//! Runs the properties: the tests that take generated arguments.

use crate::{Result, cargo, root, run};
use std::path::Path;
use std::{env, fs};

/// Runs every property once, on the seed of the environment.
pub fn quick() -> Result {
    run_properties(&[first_seed()?])
}

/// A hundred seeds. `PROPTEST_CASES` would override each property's own count, not scale it.
pub fn deep() -> Result {
    let first = first_seed()?.wrapping_mul(100);
    run_properties(&(1..=100).map(|round| first.wrapping_add(round)).collect::<Vec<_>>())
}

fn first_seed() -> Result<u64> {
    let seed = env::var("PROPTEST_RNG_SEED").unwrap_or("0".into());
    Ok(seed.parse().map_err(|_| format!("PROPTEST_RNG_SEED is {seed:?}, not a whole number"))?)
}

fn run_properties(seeds: &[u64]) -> Result {
    let names = properties_under(&root().join("crates"))?;
    let failed = seeds.iter().filter(|seed| {
        let mut tests = cargo("test --workspace --all-features --tests --no-fail-fast --quiet --");
        run(tests.args(&names).env("PROPTEST_RNG_SEED", seed.to_string())).is_err()
    });
    let failed: Vec<_> = failed.collect();
    if !failed.is_empty() {
        return Err(format!("properties fail with PROPTEST_RNG_SEED in {failed:?}").into());
    }
    println!("{} properties hold on {} seeds", names.len(), seeds.len());
    Ok(())
}

fn properties_under(path: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if path.extension().is_some_and(|extension| extension == "rs") {
        names.extend(properties(&fs::read_to_string(path)?).map(String::from));
    } else if path.is_dir() && !path.ends_with("target") {
        for entry in fs::read_dir(path)? {
            names.extend(properties_under(&entry?.path())?);
        }
    }
    Ok(names)
}

fn properties(source: &str) -> impl Iterator<Item = &str> {
    source.split("#[test]").skip(1).filter_map(|test| {
        let (name, arguments) = test.split_once("fn ")?.1.split_once('(')?;
        (!arguments.starts_with(')')).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tests_with_arguments_are_properties() {
        let source = "fn a(x: u8) {} #[test] fn b() {} #[test]\n/// Why.\nfn c(\n x in 0..3) {}";
        assert_eq!(properties(source).collect::<Vec<_>>(), ["c"]);
    }

    #[test]
    fn the_manual_names_only_properties_that_exist() {
        let known = properties_under(&root().join("crates")).unwrap();
        let page = fs::read_to_string(root().join("docs/verification.md")).unwrap();
        let quoted = page.split('`').skip(1).step_by(2);
        let is_name = |text: &&str| {
            text.matches('_').count() > 2
                && text.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        };
        let named: Vec<_> = quoted.filter(is_name).collect();
        let unknown: Vec<_> =
            named.iter().filter(|name| !known.iter().any(|it| it == *name)).collect();
        assert!(!named.is_empty() && unknown.is_empty(), "{unknown:?}");
    }
}
