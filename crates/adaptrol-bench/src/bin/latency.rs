//! Prints, in JSON, how long the default controller's step takes on a seven-joint arm: the median,
//! the 99.9th percentile, and that percentile without the operating system's interrupts.

use adaptrol_bench::control_steps;
use adaptrol_sim::Quantiles;
use anyhow::Result;
use nalgebra::U7;

fn main() -> Result<()> {
    // An interrupt seldom strikes the same step of three identical runs.
    let [first, second, third] = [(); 3].map(|()| control_steps(U7, 100_000));
    let first = first?;
    let least = first.iter().zip(second?).zip(third?).map(|((a, b), c)| a.min(b).min(c));
    let (least, once) = (Quantiles::new(least)?, Quantiles::new(first)?);
    println!("{}", serde_json::to_string(&[once.median(), once.at(0.999), least.at(0.999)])?);
    Ok(())
}
