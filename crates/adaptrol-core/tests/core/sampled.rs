use crate::pi::{Pi, Vector};
use adaptrol_core::nalgebra::dvector;
use adaptrol_core::{Bounds, Error, Sampled};
use proptest::collection::vec;
use proptest::prelude::*;

const PERIOD: f64 = 0.01;

fn controller() -> Sampled<Pi> {
    Sampled::new(Pi { pole: 1.0 }, PERIOD).unwrap()
}

fn limited() -> Sampled<Pi> {
    let bounds = Bounds::new(dvector![-1.0, 0.5], dvector![2.0, f64::INFINITY]).unwrap();
    controller().with_bounds(bounds).unwrap().with_rate_limit(dvector![30.0, 5.0]).unwrap()
}

fn zero() -> Vector {
    Vector::zeros(2)
}

fn vector() -> impl Strategy<Value = Vector> {
    vec(-10.0..10.0, 2).prop_map(Vector::from_vec)
}

/// Jittered periods with their measurements.
fn samples() -> impl Strategy<Value = Vec<(f64, Vector)>> {
    vec((0.1 * PERIOD..3.0 * PERIOD, vector()), 1..60)
}

proptest! {
    #[test]
    fn limits_are_never_exceeded(present in vector(), samples in samples()) {
        let mut controller = limited();
        let mut last = controller.engage(&zero(), &zero(), &present).unwrap();
        for (elapsed, y) in samples {
            let u = controller.step_after(elapsed, &y, &zero()).unwrap();
            prop_assert!((-1.0..=2.0).contains(&u[0]) && u[1] >= 0.5);
            let slew = (&u - last).abs() / elapsed;
            prop_assert!(slew[0] <= 30.0 + 1e-9 && slew[1] <= 5.0 + 1e-9);
            last = u;
        }
    }

    #[test]
    fn a_ramp_is_integrated_exactly_whatever_the_jitter(samples in samples()) {
        let (mut controller, mut t) = (controller(), 0.0);
        controller.step(&zero(), &zero()).unwrap();
        for (elapsed, _) in samples {
            t += elapsed;
            controller.step_after(elapsed, &dvector![-t, 0.0], &dvector![0.0, 2.0 * t]).unwrap();
        }
        let sum = &controller.state().unwrap().sum;
        prop_assert!((sum - dvector![t * t / 2.0, t * t]).amax() < 1e-13);
    }

    #[test]
    fn engagement_has_no_step_and_then_fades(y in vector(), present in vector()) {
        let mut controller = controller().with_transfer_time(1.0).unwrap();
        controller.freeze(true);
        let mut last = controller.engage(&y, &zero(), &present).unwrap();
        prop_assert_eq!(&last, &present);
        for _ in 0..110 {
            let u = controller.step(&y, &zero()).unwrap();
            prop_assert!((&u - last).amax() <= PERIOD * (&present + &y).amax() + 1e-12);
            last = u;
        }
        prop_assert_eq!(last, -y);
    }

    #[test]
    fn a_refused_sample_changes_nothing(samples in samples(), fault in 0..7) {
        let mut controller = limited();
        for (elapsed, y) in &samples {
            controller.step_after(*elapsed, y, &zero()).unwrap();
        }
        let before = controller.checkpoint();
        let (result, expected) = match fault {
            0 => (controller.step(&dvector![0.0, f64::NAN], &zero()), "measurement[1] is not finite"),
            1 => (controller.step(&zero(), &dvector![f64::INFINITY, 0.0]), "reference[0] is not"),
            2 => (controller.step(&dvector![0.0], &zero()), "measurement is 1×1, but must be 2×1"),
            3 => (controller.step_after(0.0, &zero(), &zero()), "elapsed time is 0,"),
            4 => (controller.step_after(f64::NAN, &zero(), &zero()), "elapsed time is NaN"),
            5 => (controller.step_after(0.2, &zero(), &zero()), "at most ten periods"),
            _ => {
                let huge = dvector![f64::MAX, 0.0];
                (controller.step(&huge, &-&huge), "diverged at t = ")
            }
        };
        let message = result.unwrap_err().to_string();
        prop_assert!(message.contains(expected), "{message}");
        prop_assert_eq!(controller.checkpoint(), before);
    }

    #[cfg(feature = "serde-std")]
    #[test]
    fn a_stored_checkpoint_resumes_bit_for_bit(before in samples(), after in samples()) {
        let mut unbroken = limited();
        unbroken.engage(&zero(), &zero(), &dvector![0.3, 0.7]).unwrap();
        for (elapsed, y) in &before {
            unbroken.step_after(*elapsed, y, &zero()).unwrap();
        }
        let stored = serde_json::to_string(&unbroken.checkpoint()).unwrap();
        let mut resumed = limited();
        resumed.restore(serde_json::from_str(&stored).unwrap()).unwrap();
        for (elapsed, y) in &after {
            let expected = unbroken.step_after(*elapsed, y, &zero());
            prop_assert_eq!(resumed.step_after(*elapsed, y, &zero()), expected);
        }
    }
}

#[test]
fn the_integrator_does_not_wind_up() {
    let mut controller = limited();
    for _ in 0..5000 {
        controller.step(&zero(), &dvector![10.0, 0.0]).unwrap();
    }
    assert!((controller.state().unwrap().sum[0] - 2.0).abs() < 1e-6);
}

#[test]
fn freezing_stops_learning_alone_and_reset_forgets() {
    let mut controller = controller();
    controller.step(&zero(), &zero()).unwrap();
    controller.freeze(true);
    controller.step(&dvector![1.0, 1.0], &zero()).unwrap();
    let state = controller.state().unwrap();
    assert!(state.sum == zero() && state.filtered.min() > 0.0);
    controller.freeze(false);
    controller.step(&dvector![1.0, 1.0], &zero()).unwrap();
    assert!(controller.state().unwrap().sum.max() < 0.0);
    controller.reset();
    assert_eq!(controller.step(&zero(), &zero()), Ok(zero()));
}

#[test]
fn a_law_faster_than_the_period_takes_shorter_steps() {
    let mut fast = Sampled::new(Pi { pole: 5e3 }, PERIOD).unwrap();
    for y in [0.0, 1.0, 1.0] {
        fast.step(&dvector![y, y], &zero()).unwrap();
    }
    assert!((fast.state().unwrap().filtered[0] - 1.0).abs() < 1e-12);

    let mut hopeless = Sampled::new(Pi { pole: 1e300 }, PERIOD).unwrap();
    hopeless.step(&zero(), &zero()).unwrap();
    assert!(matches!(hopeless.step(&zero(), &zero()), Err(Error::Fault(_))));
}

#[test]
fn limits_of_the_wrong_size_are_refused() {
    let bounds = Bounds::symmetric(dvector![1.0]).unwrap();
    let error = controller().with_bounds(bounds).unwrap().step(&zero(), &zero());
    assert!(matches!(error, Err(Error::Size { name: "bounds", .. })));

    let mut running = controller();
    running.step(&zero(), &zero()).unwrap();
    let error = running.with_rate_limit(dvector![1.0, 1.0, 1.0]).err();
    assert!(matches!(error, Some(Error::Size { name: "rate limit", .. })));
}

#[cfg(feature = "serde-std")]
mod format_version_1 {
    use super::*;

    const STORED: &str = r#"{"format_version": 1, "frozen": true, "run": {"time": 3.0,
        "state": {"sum": [[0.5, 0.25], 2, null], "filtered": [[0.0, 0.0], 2, null]},
        "measurement": [[0.0, 0.0], 2, null], "reference": [[0.0, 0.0], 2, null],
        "command": [[0.5, 0.25], 2, null], "bump": [[0.0, 0.0], 2, null]}}"#;

    fn restored(text: &str) -> Result<Sampled<Pi>, Error> {
        let mut controller = controller();
        controller.restore(serde_json::from_str(text).unwrap()).map(|()| controller)
    }

    #[test]
    fn opens() {
        let u = restored(STORED).unwrap().step(&zero(), &dvector![1.0, 1.0]);
        assert_eq!(u, Ok(dvector![1.5, 1.25]));
    }

    #[test]
    fn another_version_or_size_is_refused() {
        let newer = STORED.replace(r#"version": 1"#, r#"version": 2"#);
        assert!(restored(&newer).err().unwrap().to_string().contains("format version is 2"));
        let smaller = STORED.replace(r#""sum": [[0.5, 0.25], 2"#, r#""sum": [[0.5], 1"#);
        assert!(matches!(restored(&smaller), Err(Error::Size { name: "sum", .. })));
    }
}

#[test]
fn the_settings_can_be_read_back() {
    let runner = limited();
    assert_eq!((runner.period(), runner.law().pole), (PERIOD, 1.0));
    assert_eq!(runner.bounds().range().unwrap().0, &dvector![-1.0, 0.5]);
}
