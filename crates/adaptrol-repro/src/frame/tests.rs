use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use adaptrol_report::{Panel, Table};
use anyhow::{bail, ensure};
use proptest::prelude::*;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::*;

fn plot(context: &Context) -> Result<Output> {
    let panel = Panel::new("", "t", "x").line("", [0.0, 1.0], [1.0, 0.0]);
    Ok(Output::new()
        .figure(panel.clone(), "A caption")
        .figure(panel, "")
        .table(Table::new(["x"]), "")
        .claim(Claim::new("It falls", "1", "1", true))
        .result("run", "seeds", context.seeds()))
}

fn tabulate(context: &Context) -> Result<Output> {
    ensure!(context.seeds() != 13, "the run diverged");
    assert_ne!(context.seeds(), 14, "an index slipped");
    Ok(Output::new()
        .table(Table::new(["x"]).row([f64::NAN]), "")
        .claim(Claim::new("It is small", "0", "9", false))
        .result("run", "spread", vec![context.seeds() as f64, f64::NAN])
        .headline("Ours ÷ theirs")
        .score(Score::new("flat", "e_rms", 1.0, 4.0).at_most(0.5))
        .score(Score::new("gravity", "e_rms", 3.0, 4.0).at_most(0.5)))
}

const FIG: Item = Item { id: "fig2", title: "Figure", run: plot };
const TABLE: Item = Item { id: "table1", title: "Table", run: tabulate };
const SUITE: Suite = Suite {
    kind: Kind::Reproduction,
    title: "Title",
    notice: "Panels were inferred.",
    groups: &[
        Group { id: "one", title: "One", about: "", items: &[FIG, TABLE] },
        Group { id: "two", title: "Two", about: "", items: &[FIG] },
    ],
};

fn options(out: &Path, seeds: usize, only: &[&str]) -> Options {
    let only = only.iter().map(|&name| name.into()).collect();
    Options { out: Some(out.into()), only, seeds, list: false }
}

fn read(out: &Path, file: &str) -> String {
    fs::read_to_string(out.join(file)).unwrap()
}

fn read_json(out: &Path, file: &str) -> Value {
    read(out, file).parse().unwrap()
}

#[test]
fn a_full_run_writes_the_fixed_files() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    SUITE.run(&options(out, 5, &[])).unwrap();
    let files = "fig2.svg fig2.png fig2.csv fig2-2.svg fig2-table.md table1.md table1.csv";
    for file in files.split(' ') {
        assert!(out.join("one").join(file).exists(), "{file}");
    }
    let expected =
        json!({"one": {"run": {"seeds": 5, "spread": [5.0, null]}}, "two": {"run": {"seeds": 5}}});
    assert_eq!(read_json(out, "results.json"), expected);
    let page = read(out, "index.html");
    assert!(page.contains("Panels were inferred.") && page.contains("It is small (table1)"));
    let shortfalls = read(out, "one/shortfalls.md");
    assert!(shortfalls.contains("It is small (table1)") && out.join("summary.md").exists());
    assert_eq!(page.matches("<img").count(), 4);
    assert!(!page.contains("partial"));
}

#[test]
fn a_partial_run_keeps_earlier_results_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    SUITE.run(&options(out, 5, &[])).unwrap();
    SUITE.run(&options(out, 6, &["two"])).unwrap();
    let expected =
        json!({"one": {"run": {"seeds": 5, "spread": [5.0, null]}}, "two": {"run": {"seeds": 6}}});
    assert_eq!(read_json(out, "results.json"), expected);
    let page = read(out, "index.html");
    assert_eq!(page.matches("<img").count(), 4);
    assert_eq!(page.matches("Kept from an earlier run with --seeds 5.").count(), 2);
}

#[test]
fn a_failure_or_a_panic_loses_no_other_item() {
    for (seeds, cause) in [(13, "one/table1: the run diverged"), (14, "an index slipped")] {
        let folder = tempfile::tempdir().unwrap();
        let error = SUITE.run(&options(folder.path(), seeds, &[])).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(read(folder.path(), "index.html").contains(cause));
        assert_eq!(read_json(folder.path(), "results.json")["one"]["run"]["seeds"], seeds);
    }
}

#[test]
fn studies_list_their_scores_and_judge_their_targets() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    Suite { kind: Kind::Studies, ..SUITE }.run(&options(out, 5, &["table1"])).unwrap();
    let row = |case, ours| json!({"study": "table1", "case": case, "metric": "e_rms", "ours": ours, "baseline": 4.0});
    assert_eq!(read_json(out, "studies.json"), json!([row("flat", 1.0), row("gravity", 3.0)]));
    assert!(read(out, "headlines.md").contains("| Ours ÷ theirs | 0.7500 | ≤ 0.5 |"));
    let page = read(out, "index.html");
    assert!(page.contains(r#"(1.000 against 4.000)</td><td><span class="badge good">met<"#));
    assert!(page.contains(r#"(3.000 against 4.000)</td><td><span class="badge bad">missed<"#));
}

#[test]
fn other_results_are_never_overwritten() {
    let manifest = |format, kind, group| {
        let record = json!({"group": group, "item": "fig2", "seeds": 1,
            "blocks": [], "claims": [], "results": [], "scores": []});
        json!({"format": format, "kind": kind, "records": [record]}).to_string()
    };
    for (file, contents, refused) in [
        ("index.html", "mine".into(), true),
        ("results.json", "{}".into(), true),
        ("manifest.json", "{".into(), true),
        ("manifest.json", manifest(2, "reproduction", "one"), true),
        ("manifest.json", manifest(1, "studies", "one"), true),
        ("manifest.json", manifest(1, "reproduction", "three"), true),
        ("manifest.json", manifest(1, "reproduction", "one"), false),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), &contents).unwrap();
        let outcome = SUITE.run(&options(folder.path(), 1, &["table1"]));
        assert_eq!(matches!(outcome, Err(Error::Occupied { .. })), refused, "{contents}");
        assert_eq!(read(folder.path(), file) == contents, refused);
    }
}

#[test]
fn bad_options_and_listing_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    let error = SUITE.run(&options(&out, 1, &["fig2", "two/table1"])).unwrap_err().to_string();
    assert!(error.contains("two/table1") && error.contains("one: fig2, table1"), "{error}");
    assert!(matches!(SUITE.run(&options(&out, 0, &[])), Err(Error::Seeds(0))));
    SUITE.run(&Options { list: true, ..options(&out, 1, &[]) }).unwrap();
    assert!(!out.exists());
}

#[test]
fn names_select_papers_items_or_both() {
    let select = |only| {
        let selected = options(Path::new(""), 1, only).select(&SUITE).unwrap();
        selected.iter().map(|(group, item)| group.name(item)).collect::<Vec<_>>()
    };
    assert_eq!(select(&["one/"]), ["one/fig2", "one/table1"]);
    assert_eq!(select(&["Fig2"]), ["one/fig2", "two/fig2"]);
    assert_eq!(select(&["two/fig2", "table1", "two"]), ["one/table1", "two/fig2"]);
}

#[test]
fn every_item_has_its_own_name() {
    for suite in [crate::REPRODUCTION, crate::STUDIES] {
        let mut names = std::collections::HashSet::new();
        assert!(suite.items().all(|(group, item)| names.insert(group.name(item))));
    }
}

#[test]
fn shared_runs_nest_inside_rayon_and_are_computed_once() {
    fn run(context: &Context, calls: &AtomicUsize, depth: usize) -> usize {
        let compute = || {
            calls.fetch_add(1, Ordering::Relaxed);
            let part = |_| if depth == 0 { 1 } else { run(context, calls, depth - 1) };
            Ok((0..64).into_par_iter().map(part).sum())
        };
        *context.shared(&depth.to_string(), compute).unwrap()
    }
    let (context, calls) = (Context::new(1), AtomicUsize::new(0));
    assert!((0..256).into_par_iter().all(|_| run(&context, &calls, 2) == 64 * 64 * 64));
    assert_eq!(calls.into_inner(), 3);
}

#[test]
fn a_shared_failure_is_named_and_not_retried() {
    let context = Context::new(1);
    let first = context.shared::<f64>("flat", || bail!("diverged")).unwrap_err();
    let second = context.shared("flat", || Ok(1.0)).unwrap_err();
    assert_eq!([first.to_string(), second.to_string()], ["flat: diverged"; 2]);
    assert_eq!(*context.shared("flat", || Ok("another type")).unwrap(), "another type");
}

#[test]
fn numbers_are_judged_by_distance_and_nan_never_passes() {
    let verdicts =
        [-1.005, -0.95, 1.0, f64::NAN].map(|ours| Verdict::within(ours, -1.0, 0.01, 0.1));
    assert_eq!(verdicts, [true.into(), Verdict::Partly, false.into(), false.into()]);
    for (ours, baseline) in [(f64::NAN, 1.0), (1.0, f64::NAN), (f64::INFINITY, f64::INFINITY)] {
        let claim = Score::new("", "", ours, baseline).at_most(1.0).claim().unwrap();
        assert_eq!(claim.verdict, Verdict::NotReproduced);
    }
}

proptest! {
    #[test]
    fn a_claim_holds_as_far_as_its_parts_do(parts in proptest::collection::vec(any::<bool>(), 0..5)) {
        let expected = match (parts.contains(&true), parts.contains(&false)) {
            (true, true) => Verdict::Partly,
            (some, _) => some.into(),
        };
        prop_assert_eq!(Verdict::of_parts(parts), expected);
    }
}
