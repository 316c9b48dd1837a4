//! What every law must do, and ways to look inside one. The tests of several crates include this
//! file.
#![allow(dead_code, reason = "each crate uses a part")]

use crate::spoil::{Outcome, Spoil};
use adaptrol_core::nalgebra::{DMatrix, DVector};
use adaptrol_core::{
    Bounds, Checkpoint, ContinuousLaw, DiscreteLaw, Field, FixedStep, Float, Law, Period, Real,
    Sample, Sampled, Signals, State,
};
use proptest::prelude::ProptestConfig;

/// For properties that integrate a continuous loop.
pub fn fewest() -> ProptestConfig {
    ProptestConfig::with_cases(ProptestConfig::default().cases.div_ceil(64))
}

pub fn at<'a, L: Law>(
    measurement: &'a L::Measurement,
    reference: &'a L::Reference,
    bounds: &'a Bounds<L::Command>,
) -> Sample<'a, L> {
    Sample { time: 0.0, measurement, reference, bounds }
}

/// The state after one period without limits, over which the measurement went `from` and `to`.
pub fn advanced<L: DiscreteLaw>(
    law: &L,
    state: &L::State,
    [from, to]: [&L::Measurement; 2],
    (reference, applied): (&L::Reference, &L::Command),
    duration: f64,
) -> L::State {
    let free = &Bounds::none();
    let (start, end) = (at(from, reference, free), at(to, reference, free));
    law.advance(state, Period { start, end, duration, applied }).unwrap()
}

pub fn signal<L: Law<Scalar = f64>>(
    law: &L,
    state: &L::State,
    now: Sample<L>,
    name: &str,
) -> Vec<f64> {
    let mut values = Vec::new();
    let mut record = |field: Field<f64>| {
        if field.name == name {
            values.extend(field.values);
        }
    };
    law.signals(state, now, &mut Signals::new(&mut record));
    values
}

pub fn numbers<S: State>(state: &S) -> Vec<S::Scalar> {
    let mut values = Vec::new();
    state.visit("", &mut |field| values.extend(field.values));
    values
}

/// The numbers that a trace or a checkpoint holds under `name`.
#[track_caller]
pub fn field<S: State<Scalar = f64>>(state: &S, name: &str) -> DVector<f64> {
    let mut values = None;
    state.visit("", &mut |field| {
        if field.name == name {
            values.get_or_insert_with(Vec::new).extend(field.values);
        }
    });
    DVector::from_vec(values.expect("a field of that name"))
}

pub fn distance<S: State<Scalar = f64>>(a: &S, b: &S) -> f64 {
    DVector::from_vec(numbers(&a.clone().advanced(-1.0, b))).norm()
}

/// Compares entry by entry, relative to each entry's size but absolutely below one.
#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    let all = found.len() == expected.len() && found.iter().zip(expected).all(near);
    assert!(all, "{found:?} is not {expected:?}");
}

/// Numbers of size one in the shape of `template`, each a sine of `t` at its own frequency.
pub fn wave<S: State>(template: &S, t: f64) -> S {
    let mut k = 0.0;
    template.clone().combined([], |_, []| {
        k += 1.0;
        S::Scalar::of((f64::sqrt(k) * t + k).sin())
    })
}

/// `A` and `B` of `m` chains of integrators with `n` states in all, and some drift along the
/// inputs.
pub fn chains([n, m]: [usize; 2], phase: f64) -> (DMatrix<f64>, DMatrix<f64>) {
    let b = DMatrix::from_fn(n, m, |i, j| f64::from(i + m == n + j));
    let drift = &b * wave(&DMatrix::zeros(m, n), phase) * 0.5;
    (DMatrix::from_fn(n, n, |i, j| f64::from(j == i + m)) + drift, b)
}

type CheckpointOf<L> = Checkpoint<
    <L as Law>::State,
    <L as Law>::Measurement,
    <L as Law>::Reference,
    <L as Law>::Command,
>;

/// The commands of a short, limited run near `y`. A second runner resumes from a checkpoint that
/// has been through `store`, and must agree bit for bit.
pub fn exercise<L: DiscreteLaw<Scalar: Float> + Clone>(
    law: L,
    (y, r, limit): (&L::Measurement, &L::Reference, L::Command),
    spoil: &mut Spoil,
    store: fn(CheckpointOf<L>) -> CheckpointOf<L>,
) -> Outcome {
    let present = spoil.state(wave(&limit, 0.0));
    let mut unbroken =
        Sampled::new(law, spoil.number(0.01))?.with_bounds(Bounds::symmetric(limit)?)?;
    let mut resumed = unbroken.clone();
    let near = |t: f64| y.clone().advanced(0.1, &wave(y, t));
    let mut commands = vec![unbroken.engage(y, r, &present)?, unbroken.step(&near(0.1), r)?];
    let (elapsed, odd, wish) =
        (spoil.number(0.013), spoil.state(near(0.2)), spoil.state(r.clone()));
    commands.push(unbroken.step_after(elapsed, &odd, &wish)?);
    resumed.restore(store(unbroken.checkpoint()))?;
    for t in [0.3, 0.4] {
        let command = unbroken.step(&near(t), r)?;
        assert!(numbers(&resumed.step(&near(t), r)?) == numbers(&command));
        commands.push(command);
    }
    Ok(commands.iter().flat_map(numbers).map(Float::as_f64).collect())
}

/// Compares a job at compile-time sizes with its twins at run-time sizes and in `f32`.
#[track_caller]
pub fn assert_agree(jobs: [fn(usize, f64, &mut Spoil) -> Outcome; 3], which: usize, phase: f64) {
    let [fixed, run_time, single] =
        jobs.map(|job| job(which, phase, &mut Spoil::default()).unwrap());
    assert_near(&run_time, &fixed, 1e-10);
    assert_near(&single, &fixed, 1e-3);
}

/// `ẋ = f(x, u)`.
type Dynamics<'a, X, U> = &'a dyn Fn(&X, &U) -> X;

/// The continuous loop from `start`, at each of `steps` RK4 steps of length `h`.
pub fn closed_loop<L: ContinuousLaw<Scalar = f64>>(
    law: &L,
    plant: Dynamics<L::Measurement, L::Command>,
    (start, r): ((L::Measurement, L::State), &L::Reference),
    (h, steps): (f64, usize),
) -> Vec<(L::Measurement, L::State)> {
    let free = &Bounds::none();
    let rate = |time, (x, state): &(L::Measurement, L::State)| {
        let (u, rate) = law.eval(state, Sample { time, ..at(x, r, free) });
        (plant(x, &u), rate)
    };
    let mut path = vec![start];
    for k in 0..steps {
        let t = k as f64 * h;
        path.push(FixedStep::Rk4.step(rate, t, &path[k], h));
    }
    path
}

/// Checks `V(t) + ∫ D dt = V(0)` by Simpson's rule, given `[V, D]` at every step `h`. So the
/// weights stay within `V(0)`, and the mean of the squared error `D` is at most `V(0)/t`. Without
/// lasting excitation no faster rate holds for every plant.
#[track_caller]
pub fn assert_dissipates(values: &[[f64; 2]], h: f64) {
    let (first, mut spent) = (values[0][0], 0.0);
    for step in values.windows(3).step_by(2) {
        spent += h / 3.0 * (step[0][1] + 4.0 * step[1][1] + step[2][1]);
        let total = step[2][0] + spent;
        assert!((total - first).abs() <= 1e-2 * first, "V + ∫D went from {first} to {total}");
    }
}

/// Over half a second, halving the period must halve the sampled loop's distance from the
/// continuous one, since the command is held. Fed the continuous loop's own measurements, the law's
/// state must come four times nearer, since they are interpolated, or more where RK4's own error
/// leads.
#[track_caller]
pub fn assert_sampling_converges<L: ContinuousLaw<Scalar = f64> + Clone>(
    law: &L,
    plant: Dynamics<L::Measurement, L::Command>,
    (x, r): (&L::Measurement, &L::Reference),
) {
    let h = 1e-3;
    let exact = closed_loop(law, plant, ((x.clone(), law.start(x, r).unwrap()), r), (h, 500));
    let [coarse, fine] = [2, 1].map(|stride| {
        let period = h * stride as f64;
        let mut closed = Sampled::new(law.clone(), period).unwrap();
        let (mut fed, mut x, mut gaps) = (closed.clone(), x.clone(), [0.0_f64; 2]);
        for (ideal, state) in exact.iter().step_by(stride) {
            let u = closed.step(&x, r).unwrap();
            fed.step(ideal, r).unwrap();
            gaps[0] = gaps[0].max(distance(&x, ideal));
            gaps[1] = gaps[1].max(distance(fed.state().unwrap(), state));
            x = FixedStep::Rk4.step(|_, x| plant(x, &u), 0.0, &x, period);
        }
        gaps
    });
    let orders = [0, 1].map(|i| (coarse[i] / fine[i]).log2());
    assert!((orders[0] - 1.0).abs() < 0.25 && orders[1] > 1.75, "orders {orders:?}");
}

/// Checks that a law's longest step resolves its fastest `rate`, without much waste.
#[track_caller]
pub fn assert_resolves(longest_step: f64, rate: f64) {
    assert!((0.7..1.001).contains(&(longest_step * rate)), "{longest_step} s for {rate}/s");
}
