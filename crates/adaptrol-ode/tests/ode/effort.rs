//! Where the steps fall, and how much work they take.

use crate::{assert_close, each_adaptive, each_method, problem};
use adaptrol_ode::nalgebra::{self, Vector2, vector};
use adaptrol_ode::{Adaptive, Cause, Event, Fixed, FixedStep, grid};
use proptest::prelude::*;
use std::cell::{Cell, RefCell};

fn pendulum(_: f64, x: &Vector2<f64>) -> Vector2<f64> {
    vector![x.y, -x.x.sin() - 0.3 * x.y]
}

fn few() -> ProptestConfig {
    ProptestConfig::with_cases(ProptestConfig::default().cases.div_ceil(16))
}

proptest! {
    /// Hairer, Nørsett and Wanner's estimate, from an Euler probe of a hundredth of the state.
    #[test]
    fn the_first_step_is_estimated_from_speed_and_curvature(
        powers in prop::array::uniform3(-4.0..3.0_f64), at_zero: bool, backward: bool,
    ) {
        let ([x, slope, bend], sign) =
            (powers.map(|power| 10f64.powf(power)), if backward { -1.0 } else { 1.0 });
        let (x, calls) = (if at_zero { 0.0 } else { x }, RefCell::new(Vec::new()));
        let rate = |t: f64, _: &f64| {
            calls.borrow_mut().push(sign * (t - 2.0));
            slope + bend * (t - 2.0)
        };
        let method = Adaptive::fifth_order().with_tolerance(0.0, 1e-3);
        problem(rate, 2.0, x).stepper(method).unwrap().step(sign * 1e9).unwrap();
        let probe = if at_zero { 1e-6 } else { 0.01 * x / slope };
        let step = (1e-5 / slope.max(bend)).powf(0.2).min(100.0 * probe);
        assert_close(calls.borrow()[1] / probe, 1.0, 0.03);
        assert_close(calls.borrow()[7] / step, 1.0, 0.03);
    }

    #[test]
    fn fixed_steps_return_to_their_grid_on_either_side_of_the_start(
        start in -1e3..1e3f64, step in 1e-3..1.0f64, legs in prop::array::uniform4(-6.0..6.0f64),
    ) {
        let mut stepper =
            problem(|_, _| 1.0, start, 0.0).stepper(Fixed::new(FixedStep::Euler, step)).unwrap();
        let mut from = 0.0f64;
        for to in legs {
            let mut stops: Vec<_> =
                (-6..=6).map(f64::from).filter(|k| (k - from) * (k - to) < 0.0).collect();
            stops.sort_by(|a, b| (a - from).abs().total_cmp(&(b - from).abs()));
            for stop in stops.into_iter().chain([to]) {
                stepper.step(start + to * step).unwrap();
                assert_close(stepper.time(), start + stop * step, 1e-12);
            }
            from = to;
        }
    }

    /// Within a billionth of a step, or the rounding of a late clock, an end is on the grid.
    #[test]
    fn only_a_sliver_is_merged_into_the_last_step(step in 0.01..100.0f64, steps in 1..20u32) {
        let rounding = 1e9 * f64::EPSILON;
        for (start, over, extra) in [
            (0.0, 5e-10 * step, 0),
            (0.0, 2e-9 * step, 1),
            (1e9, 4.0 * rounding, 0),
            (1e9, 16.0 * rounding, 1),
        ] {
            let end = start + (f64::from(steps) * step + over);
            let run =
                problem(|_, _| 1.0, start, 0.0).solve(Fixed::new(FixedStep::Euler, step), end);
            prop_assert_eq!(run.unwrap().counts.steps, u64::from(steps + extra));
            prop_assert_eq!(grid(start, end, step).unwrap().len() as u32, steps + extra + 1);
        }
    }

    #[test]
    fn a_condition_that_is_straight_or_well_clear_of_zero_takes_eight_samples_a_step(
        level in 50.0..100.0f64, root in 0.1..2.9f64,
        sign in prop::sample::select(&[-1.0, 1.0][..]),
    ) {
        let samples = |condition: &dyn Fn(f64) -> f64| {
            let calls = Cell::new(0);
            let event = Event::new(|t, _: &f64| {
                calls.set(calls.get() + 1);
                sign * condition(t)
            });
            let event = if sign > 0.0 { event.falling() } else { event.rising() };
            let run = problem(|_, _| 0.0, 0.0, 0.0).with_events([event]);
            run.solve(Fixed::new(FixedStep::Euler, 1.0), 3.0).unwrap();
            calls.get()
        };
        prop_assert_eq!(samples(&|t| level + (40.0 * t).sin()), 1 + 3 * 8);
        prop_assert_eq!(samples(&|t| level * (t - root)), 1 + 3 * 8);
    }
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn steps_depend_on_neither_units_nor_the_direction_of_time(
        angle in 0.5..3.0f64, power in -40..40,
    ) {
        let (start, unit) = (vector![angle, 0.0], 2f64.powi(power));
        each_adaptive!(method => {
            let plain = problem(pendulum, 0.0, start).solve(method, 5.0).unwrap();
            let mirrored = |t, x: &Vector2<f64>| pendulum(t, &(x / unit)) * -unit;
            let in_units = method.with_tolerance(1e-8, 1e-10 * unit);
            let scaled = problem(mirrored, 0.0, start * unit).solve(in_units, -5.0).unwrap();
            prop_assert_eq!(scaled.counts, plain.counts);
            prop_assert!((scaled.state / unit - plain.state).norm() < 1e-12);
            let idle = problem(pendulum, 0.0, start).with_constraint(|_, x| x.x = x.x.min(9.0));
            prop_assert_eq!(idle.solve(method, 5.0).unwrap().counts, plain.counts);
        });
    }

    /// The tolerance applies to the root mean square, so a copy of the state changes nothing.
    #[test]
    fn no_evaluation_is_made_twice(x in 0.5..3.0f64) {
        let rate = |t: f64, x: &f64| (3.0 * t).sin() - x * x * x;
        let (times, run) = (grid(0.0, 5.0, 1e-3).unwrap(), || problem(rate, 0.0, x));
        let fifth = run().sample(Adaptive::fifth_order(), &times).unwrap().end.counts;
        prop_assert_eq!(fifth.evaluations, 2 + 6 * (fifth.steps + fifth.rejected));
        let twins = problem(|t, x: &Vector2<f64>| x.map(|x| rate(t, &x)), 0.0, vector![x, x]);
        prop_assert_eq!(twins.solve(Adaptive::fifth_order(), 5.0).unwrap().counts, fifth);
        let eighth = run().solve(Adaptive::eighth_order(), 5.0).unwrap().counts;
        prop_assert_eq!(eighth.evaluations, 1 + 16 * eighth.steps + 15 * eighth.rejected);
        let dense = run().sample(Adaptive::eighth_order(), &times).unwrap().end.counts;
        prop_assert!(dense.evaluations <= eighth.evaluations + 4 * eighth.steps + 1);
        let fixed = run().sample(Fixed::new(FixedStep::Rk4, 0.05), &times).unwrap().end.counts;
        prop_assert_eq!(fixed.evaluations, 1 + 4 * 100);
    }

    #[test]
    fn the_step_limit_is_exact_and_holds_for_each_end_time(x in 0.5..3.0f64) {
        each_method!(method => {
            let run = |most| problem(pendulum, 0.0, vector![x, 0.0]).with_max_steps(most);
            let needed = run(10_000).solve(method, 0.9).unwrap().counts.steps;
            let short = run(needed - 1).solve(method, 0.9).unwrap_err();
            prop_assert_eq!(short.cause, Cause::TooManySteps(needed - 1));
            let mut stepper = run(needed).stepper(method).unwrap();
            stepper.advance_to(0.9).unwrap();
            stepper.advance_to(0.901).unwrap();
        });
    }
}

#[test]
fn a_run_out_of_reach_is_refused_before_its_first_step() {
    let run = |most| {
        let run = problem(|_, _| 1.0, 5.0, 0.0).with_max_steps(most);
        run.solve(Fixed::new(FixedStep::Euler, 0.5), 15.0).unwrap_err().time
    };
    assert_eq!([run(18), run(19)], [5.0, 14.5]);
    let late = |step: f64| {
        problem(|_, _| 1.0, 1e9, 0.0).solve(Fixed::new(FixedStep::Euler, step), 1e9 + 1e-4)
    };
    assert!(late(4e-6).is_ok() && late(3e-6).is_err());
}

/// The second entry follows a sine at the rate `10⁴`, until `relaxed`.
fn stiff(relaxed: f64, most: u64, end: f64) -> Result<u64, adaptrol_ode::Error<Vector2<f64>>> {
    let rate = |t: f64, x: &Vector2<f64>| {
        vector![1.0, (t.cos() - x.y) * if t < relaxed { 1e4 } else { 1e-3 }]
    };
    let run = problem(rate, 1000.0, vector![0.0, 0.0]).with_max_steps(most);
    let method = Adaptive::fifth_order().with_tolerance(1e-3, 1e-3);
    run.solve(method, 1000.0 + end).map(|end| end.counts.steps)
}

#[test]
fn stiffness_ends_a_run_early_if_and_only_if_it_cannot_finish() {
    let needed = stiff(f64::INFINITY, u64::MAX, 30.0).unwrap();
    assert_eq!(stiff(f64::INFINITY, needed + needed / 20, 30.0), Ok(needed));
    let error = stiff(f64::INFINITY, needed - needed / 20, 30.0).unwrap_err();
    assert!(matches!(error.cause, Cause::Stiff(entry) if entry.row == 1), "{error}");
    // A hundred checks, 256 steps apart.
    assert_close((error.time - 1000.0) / 30.0 * needed as f64, 25_600.0, 200.0);
    // A run that is about to meet its limit is told why, and a brief stiff phase is forgiven.
    let error = stiff(f64::INFINITY, 2000, 30.0).unwrap_err();
    assert!(matches!(error.cause, Cause::Stiff(_)), "{error}");
    assert_close((error.time - 1000.0) / 30.0 * needed as f64, 1792.0, 50.0);
    assert!(stiff(1005.0, 40_000, 1000.0).is_ok());
}

#[test]
fn a_long_smooth_run_is_not_called_stiff() {
    let rate = |_, x: &Vector2<f64>| vector![x.y, -x.x];
    for tolerance in [1e-4, 1e-9] {
        let run = problem(rate, 0.0, vector![1.0, 0.0]).with_max_steps(1000);
        let error = run.solve(Adaptive::fifth_order().with_tolerance(tolerance, tolerance), 1e6);
        assert_eq!(error.unwrap_err().cause, Cause::TooManySteps(1000));
    }
}

#[test]
fn a_failure_names_the_entry_at_fault() {
    each_adaptive!(method => {
        let solve = |rate: fn(f64, f64) -> f64| {
            let both = move |t, x: &Vector2<f64>| vector![-x.x, rate(t, x.y)];
            problem(both, 0.0, vector![1e3, 1.0]).solve(method, 2.0).unwrap_err()
        };
        let error = solve(|_, x| x * x);
        assert!(matches!(error.cause, Cause::StepTooSmall(entry) if entry.row == 1), "{error}");
        let error = solve(|t, _| (1.0 - t).sqrt());
        assert!(error.to_string().contains("the derivative of state[1]"), "{method:?}: {error}");
        assert_close(error.time, 1.0, 1e-9);
        assert!(format!("{error:?}").contains("is not finite"));
    });
}

#[test]
fn the_first_and_longest_steps_hold_backwards_too() {
    each_adaptive!(method => {
        let method = method.with_first_step(1e-7).with_max_step(0.25);
        let mut stepper = problem(|_, _| 1.0, 7.0, 0.0).stepper(method).unwrap();
        let mut steps = Vec::new();
        while stepper.time() > 3.0 {
            let before = stepper.time();
            stepper.step(3.0).unwrap();
            steps.push(before - stepper.time());
        }
        assert_close(steps[0], 1e-7, 1e-14);
        // The stiff method settles at a third of the longest step. No method ends on a sliver.
        assert!(steps.iter().all(|&step| step < 0.25 + 1e-12), "{method:?}: {steps:?}");
        assert!(steps[steps.len() - 10..].iter().all(|&step| step > 0.06), "{method:?}: {steps:?}");
    });
}

#[test]
fn a_constraint_that_moves_the_state_restarts_every_method() {
    each_adaptive!(method => {
        let wrap = |_, x: &mut f64| *x -= f64::from(*x > 1.0);
        let run = problem(|_, _| 1.0, 0.0, 0.0).with_constraint(wrap);
        let end = run.solve(method.with_max_step(0.3), 7.5).unwrap();
        assert_close(end.state, 0.5, 1e-9);
        assert_eq!(end.counts.rejected, 0);
    });
}

#[test]
fn a_smooth_crossing_takes_far_fewer_samples_than_bisection() {
    let calls = Cell::new(0);
    for k in 0..100 {
        let event = Event::new(|t: f64, _: &f64| {
            calls.set(calls.get() + 1);
            (t - 1.0).exp() - (1.1 + 0.0151 * f64::from(k)) - 1e-17
        });
        let run = problem(|_, _| 0.0, 1.0, 0.0).with_events([event.terminal()]);
        run.solve(Fixed::new(FixedStep::Euler, 1.0), 2.0).unwrap();
    }
    assert!(calls.get() < 100 * 45, "{}", calls.get());
}

/// Flights last 1, ½, ¼, … seconds, and after `bounces` the floor gives way.
#[test]
fn passing_through_is_an_error_only_after_bounces_ten_times_shorter_than_the_longest() {
    let run = |bounces: u32| {
        let left = Cell::new(bounces);
        let floor = Event::new(|_, x: &Vector2<f64>| x.x).with_reset(|_, x| {
            x.y *= if left.replace(left.get().saturating_sub(1)) > 0 { -0.5 } else { 1.0 };
        });
        let run = problem(|_, x: &Vector2<f64>| vector![x.y, -2.0], 100.0, vector![1.0, 0.0])
            .with_events([floor]);
        run.solve(Adaptive::fifth_order(), 110.0)
            .map(|end| end.crossings.len())
            .map_err(|error| error.cause)
    };
    assert_eq!([run(4), run(5)], [Ok(5), Err(Cause::Zeno(0))]);

    let close =
        Event::new(|t, _: &f64| (t - 1.0) * (t - 5.0) * (t - 5.01)).with_reset(|_, x| *x += 1.0);
    let run = problem(|_, _| 0.0, 0.0, 0.0).with_events([close]);
    assert_eq!(run.solve(Fixed::new(FixedStep::Euler, 1.0), 9.0).unwrap().state, 3.0);
}

#[test]
fn the_work_on_a_condition_that_is_all_noise_is_bounded() {
    let calls = Cell::new(0);
    let event = Event::new(|t: f64, _: &f64| {
        calls.set(calls.get() + 1);
        1.001 + (1e15 * t).sin()
    });
    let run = problem(|_, _| 0.0, 0.0, 0.0).with_events([event]);
    run.solve(Fixed::new(FixedStep::Euler, 1.0), 3.0).unwrap();
    assert!(calls.get() < 3 * 10_200, "{}", calls.get());
}
