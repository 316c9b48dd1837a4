//! Prints, in Markdown, the time of work that has no peer, and how it grows with its size.

use adaptrol_bench::models::{
    PERIOD, SET_POINT, arm_cost, chain, chain_table, flight_law, regulator,
};
use adaptrol_bench::{Columns, duration, least_time};
use adaptrol_core::{
    Bounds, FixedStep, Joints, Manipulator, Motion, Phase, Plant, Sampled, Size, With,
};
use adaptrol_hns::{Controller, Setup};
use adaptrol_plants::{Perturbation, aircraft::b747};
use adaptrol_report::{Figure, Panel, Table};
use adaptrol_sim::{Fixed, Quantiles, Random, Simulation};
use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use nalgebra::{Const, Dyn, OVector, U1, U2, U3, U4, U7, U16, U20, U32, U40, Vector1, Vector3};
use std::hint::black_box;

/// `work` at compile-time sizes, then at the same run-time sizes.
macro_rules! both {
    ($work:ident($($size:expr),+)) => {
        [$work($($size),+)?, $work($(Dyn(nalgebra::Dim::value(&$size))),+)?]
    };
}

fn main() -> Result<()> {
    // An interrupt seldom strikes the same step of three identical runs.
    let [first, second, third] = [(); 3].map(|()| control_steps(U7, 100_000));
    let first = first?;
    let least = first.iter().zip(second?).zip(third?).map(|((a, b), c)| a.min(b).min(c));
    let (least, once) = (Quantiles::new(least)?, Quantiles::new(first)?);
    let step = |(name, share)| {
        let cell = |time| format!("{} ({:.1} %)", duration(time), 100.0 * time / PERIOD);
        [String::from(name), cell(once.at(share)), cell(least.at(share))]
    };
    let latency =
        Table::new(["Step (share of 1 ms)", "One run", "Each step's least of three runs"])
            .rows([("Median", 0.5), ("99.9th percentile", 0.999)].map(step));
    println!("## The default controller on a seven-joint arm\n\n{}", latency.markdown());

    let sizes = [
        ("Forward dynamics, 2 joints", both!(dynamics(U2))),
        ("Forward dynamics, 7 joints", both!(dynamics(U7))),
        ("Forward dynamics, 20 joints", both!(dynamics(U20))),
        ("Default controller's step, 2 joints", both!(median_step(U2))),
        ("Default controller's step, 7 joints", both!(median_step(U7))),
        ("Default controller's step, 20 joints", both!(median_step(U20))),
        ("Network MRAC's step, 4 neurons", both!(network_step(U4))),
        ("Network MRAC's step, 40 neurons", both!(network_step(U40))),
        ("Network MRAC's step, 400 neurons", both!(network_step(Const::<400>))),
        ("CARE, n = 4", both!(care(U4, U2))),
        ("CARE, n = 32", both!(care(U32, U16))),
    ];
    let row = |(work, [fixed, free]): (&str, [f64; 2])| {
        [work.into(), duration(fixed), duration(free), format!("{:.1}", free / fixed)]
    };
    let sizes =
        Table::new(["Work", "Compile-time sizes", "Run-time sizes", "Ratio"]).rows(sizes.map(row));
    println!("## Compile-time and run-time sizes\n\n{}", sizes.markdown());

    let columns = [lengths(10_000)?, lengths(100_000)?, lengths(1_000_000)?];
    let row = |i: usize| {
        [String::from(columns[0][i].0)]
            .into_iter()
            .chain(columns.map(|column| duration(column[i].1)))
    };
    let lengths = Table::new(["Work", "10⁴ samples", "10⁵ samples", "10⁶ samples"])
        .rows((0..columns[0].len()).map(row));
    println!("## Traces and figures\n\n{}", lengths.markdown());
    Ok(())
}

/// The least time of `work`, once it is known to succeed.
fn time<O, E>(mut work: impl FnMut() -> Result<O, E>) -> Result<f64>
where
    anyhow::Error: From<E>,
{
    work()?;
    Ok(least_time(0.1, || _ = black_box(&work())))
}

fn dynamics<J: Joints>(joints: J) -> Result<f64> {
    let random = &mut Random::new(0, 0);
    let robot = chain::<J>(&chain_table(joints.value(), random))?;
    let x = OVector::<f64, J>::from_fn_generic(joints, U1, |_, _| random.normal());
    time(|| anyhow::Ok(robot.forward_dynamics(black_box(&x), black_box(&x), black_box(&x))))
}

/// The time of each step of the default experience-inference controller, while it makes an arm
/// that differs from its model follow a wave. Each time includes one reading of the clock.
fn control_steps<J: Joints>(joints: J, steps: usize) -> Result<Vec<f64>> {
    let model = chain::<J>(&chain_table(joints.value(), &mut Random::new(0, 0)))?;
    let real = model.clone().perturbed(&mut Perturbation::new(0.2, 0)?);
    let each = |value| OVector::<f64, J>::from_element_generic(joints, U1, value);
    let limits = Bounds::symmetric(each(1e4))?;
    let mut controller =
        Controller::new(model, arm_cost(joints)?, &limits, Setup::new(PERIOD))?.sampled()?;

    let mut x = OVector::<f64, Phase<J>>::zeros_generic(joints.add(joints), U1);
    let mut times = Vec::with_capacity(steps);
    for step in 0..steps {
        let (sin, cos) = (step as f64 * PERIOD).sin_cos();
        let [position, velocity, acceleration] = [1.0 - cos, sin, cos].map(|s| each(SET_POINT * s));
        let target = Motion::<f64, J> { position, velocity, acceleration };
        let start = ThreadTime::now();
        let torque = controller.step(&x, &target)?;
        times.push(start.elapsed().as_secs_f64());
        let rate = |t, x: &_| real.rate(t, x, &torque);
        x = FixedStep::Rk4.step(rate, 0.0, &x, PERIOD);
    }
    ensure!(x.amax() < 1.0, "the arm of {} joints has left its path", joints.value());
    Ok(times)
}

fn median_step<J: Joints>(joints: J) -> Result<f64> {
    Ok(Quantiles::new(control_steps(joints, 2000)?)?.median())
}

fn network_step<H: With<U1>>(neurons: H) -> Result<f64>
where
    U3: With<H>,
{
    let mut controller = Sampled::new(flight_law(neurons, 0)?, PERIOD)?;
    let (x, command) = (Vector3::new(0.0, SET_POINT, 0.0), Vector1::new(SET_POINT));
    time(|| controller.step(black_box(&x), &command))
}

fn care<N: With<M>, M: Size>(states: N, _inputs: M) -> Result<f64> {
    let [a, b, q, r] = regulator(states.value(), &mut Random::new(0, 0)).map(|m| Columns::new(&m));
    let (a, b) = (a.matrix::<N, N>(), b.matrix::<N, M>());
    let (q, r) = (q.matrix::<N, N>(), r.matrix::<M, M>());
    time(|| adaptrol_riccati::care::<f64, N, M>(black_box(&a), &b, &q, &r))
}

/// A sampled flight with sensor noise, and a figure of its three measured states.
fn lengths(samples: u32) -> Result<[(&'static str, f64); 5]> {
    let span = f64::from(samples) * PERIOD;
    let flight = Simulation::new(b747::<f64>(), Vector3::zeros(), |_| Vector1::zeros(), span)
        .with_method(Fixed::new(FixedStep::Rk4, PERIOD))
        .with_noise(Vector3::repeat(1e-3));
    let controller = Sampled::new(flight_law(U4, 0)?, PERIOD)?;
    let trace = flight.run(controller.clone())?.trace;
    let measured = trace.signal("measurement")?;
    let panel = Panel::new("Flight", "Time (s)", "Measurement");
    let line = |panel: Panel, i| panel.line(format!("y_{{{i}}}"), trace.time(), measured.column(i));
    let figure = Figure::new([(0..3).fold(panel, line)]);
    let folder = tempfile::tempdir()?;
    Ok([
        ("Simulating", time(|| flight.watch(controller.clone(), |_| {}))?),
        ("Simulating with a trace of every signal", time(|| flight.run(controller.clone()))?),
        ("Drawing three noisy curves as SVG", time(|| figure.svg())?),
        ("Drawing them as PNG", time(|| figure.png())?),
        ("Saving them as SVG, PNG and CSV", time(|| figure.save(folder.path().join("flight")))?),
    ])
}
