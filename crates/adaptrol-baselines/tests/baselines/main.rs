//! Each baseline against its textbook promise.

mod adaptive;
mod combined;
mod equations;
mod every_law;
mod joints;
mod linear;

#[path = "../../../adaptrol-core/tests/shared/laws.rs"]
mod laws;
#[path = "../../../adaptrol-core/tests/shared/spoil.rs"]
mod spoil;

use adaptrol_core::{DiscreteLaw, FixedStep, Sampled, State};

const PERIOD: f64 = 0.002;

/// The state of `ẋ = rate(x, u)` after `seconds` under `controller`, which measures all of it.
fn run<L: DiscreteLaw<Scalar = f64>>(
    controller: &mut Sampled<L>,
    rate: impl Fn(&L::Measurement, &L::Command) -> L::Measurement,
    mut x: L::Measurement,
    reference: impl Fn(f64) -> L::Reference,
    seconds: f64,
) -> L::Measurement {
    for sample in 0..(seconds / PERIOD).round() as u32 {
        let u = controller.step(&x, &reference(f64::from(sample) * PERIOD)).unwrap();
        x = FixedStep::Rk4.step(|_, x| rate(x, &u), 0.0, &x, PERIOD);
        assert_eq!(x.non_finite("x"), None);
    }
    x
}

/// Fewer cases, for properties that simulate.
fn few() -> proptest::test_runner::Config {
    let usual = proptest::test_runner::Config::default();
    proptest::test_runner::Config { cases: usual.cases.div_ceil(16), ..usual }
}
