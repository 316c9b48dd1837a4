//! The worker that times adaptrol, through its public, validating calls.

use adaptrol_bench::models::{PERIOD, SET_POINT, arm_cost, chain, flight_law};
use adaptrol_bench::systems::{self, System};
use adaptrol_bench::{Columns, Job, Task, Timing, serve};
use adaptrol_core::lanes::{LANES, Lanes, pack};
use adaptrol_core::{
    Bounds, DiscreteLaw, FixedStep, Joints, Law, Manipulator, Motion, Phase, Real, Sampled, Sdc,
    Size, State, With,
};
use adaptrol_hns::hippocampus::NominalModel;
use adaptrol_hns::{Published, neocortex::DifferentialRiccati, striatum::LyapunovStriatum};
use adaptrol_ode::{Adaptive, Fixed, Problem};
use adaptrol_plants::aircraft::{b747, b747_command};
use adaptrol_plants::{Forced, Jumps, Link, Matched, TwoLinkArm, Urdf};
use adaptrol_riccati::{care, dare, lyapunov, sylvester};
use adaptrol_sim::{Continuous, Simulation};
use anyhow::{Result, bail};
use nalgebra::{
    Dyn, OMatrix, OVector, SVector, SimdValue, U1, U2, U3, U4, U6, U7, U8, U14, U16, U20, Vector1,
    Vector3,
};

const NAME: &str = "adaptrol";

fn main() -> Result<()> {
    serve(|job| Ok(vec![answer(job)?]))
}

fn answer(job: &Job) -> Result<Timing> {
    let first = &job.instances[0];
    match &job.task {
        Task::Care | Task::Dare | Task::Lyapunov | Task::Sylvester => match first[0].rows() {
            3 => equation::<U3, U2>(job),
            4 => equation::<U4, U2>(job),
            7 => equation::<U7, U4>(job),
            8 => equation::<U8, U4>(job),
            14 => equation::<U14, U7>(job),
            16 => equation::<U16, U8>(job),
            _ => equation::<Dyn, Dyn>(job),
        },
        &Task::Ode { system, tolerance } => match system {
            System::Lorenz => integrate(job, tolerance, systems::lorenz),
            System::Arenstorf => integrate(job, tolerance, systems::arenstorf),
            System::Pleiades => integrate(job, tolerance, systems::pleiades),
        },
        Task::Ensemble => {
            let groups: Vec<_> = (0..job.instances.len()).step_by(LANES).collect();
            job.time(NAME, &groups, |&seed| fly(seed), |states| states)
        }
        Task::Dynamics { urdf } => match first[0].rows() {
            6 => dynamics::<U6>(job, urdf),
            7 => dynamics::<U7>(job, urdf),
            joints => bail!("no robot of {joints} joints is compiled in"),
        },
        Task::Inference if first[1].rows() == 4 => {
            inference(job, U2, |_| Ok(TwoLinkArm::new(Link::REFERENCE_ARM)?.with_gravity(9.81)?))
        }
        Task::Inference => inference(job, U7, chain::<U7>),
        Task::Mrac if first[6].rows() == 4 => mrac(job, U4),
        Task::Mrac => mrac(job, U20),
    }
}

fn equation<N: With<M>, M: Size>(job: &Job) -> Result<Timing> {
    let numbers = |x: &OMatrix<f64, N, N>| x.as_slice().to_vec();
    let instances = job.instances.iter();
    if matches!(job.task, Task::Lyapunov | Task::Sylvester) {
        let square = |instance: &Vec<Columns>| instance.iter().map(Columns::matrix).collect();
        let inputs: Vec<Vec<OMatrix<f64, N, N>>> = instances.map(square).collect();
        let solve = |m: &Vec<_>| match job.task {
            Task::Lyapunov => lyapunov::<f64, N>(&m[0], &m[1]),
            _ => sylvester::<f64, N, N>(&m[0], &m[1], &m[2]),
        };
        return job.time(NAME, &inputs, solve, |answer| numbers(&answer.solution));
    }
    let inputs: Vec<_> = instances
        .map(|m| {
            let (a, b) = (m[0].matrix::<N, N>(), m[1].matrix::<N, M>());
            (a, b, m[2].matrix::<N, N>(), m[3].matrix::<M, M>())
        })
        .collect();
    let solve = if matches!(job.task, Task::Care) { care::<f64, N, M> } else { dare::<f64, N, M> };
    job.time(NAME, &inputs, |(a, b, q, r)| solve(a, b, q, r), |answer| numbers(&answer.solution))
}

fn integrate<const N: usize>(
    job: &Job,
    tolerance: f64,
    f: impl Fn(&[f64; N]) -> [f64; N],
) -> Result<Timing> {
    let inputs: Vec<(SVector<f64, N>, f64)> =
        job.instances.iter().map(|m| (m[0].matrix(), m[1].0[0][0])).collect();
    let solve = |&(start, span): &_| {
        let problem = Problem::new(|_, x: &SVector<f64, N>| f(&x.data.0[0]).into(), 0.0, start);
        problem.solve(Adaptive::eighth_order().with_tolerance(tolerance, tolerance), span)
    };
    job.time(NAME, &inputs, solve, |solution| solution.state.as_slice().to_vec())
}

/// The final states of one group of flights, whose uncertainty `c (α² + q²)` jumps twice.
fn fly(first_seed: usize) -> Result<Vec<f64>> {
    const JUMPS: [f64; 2] = [5.0, 25.0];
    let start =
        |seed| Ok(flight_law(U4, seed)?.start(&Vector3::zeros(), &Vector1::new(SET_POINT))?);
    let starts = (first_seed..first_seed + LANES).map(start).collect::<Result<Vec<_>>>()?;
    let (law, command) = (flight_law(U4, 0)?.cast::<Lanes>(), Vector1::new(Lanes::of(SET_POINT)));
    let start = pack(law.start(&Vector3::zeros(), &command)?, &starts);

    let aircraft = Matched::new(b747::<Lanes>(), |t, x: &Vector3<Lanes>| {
        let factor = [0.1, 5.0, 10.0][usize::from(t >= JUMPS[0]) + usize::from(t >= JUMPS[1])];
        Vector1::new(Lanes::of(factor) * (x.y * x.y + x.z * x.z))
    });
    let commanded = Forced::new(aircraft, |_, _: &_| b747_command::<Lanes>() * command.x);
    let plant = Jumps::new(commanded, |t| JUMPS.into_iter().find(|&jump| jump > t));
    let (state, _) = Simulation::new(plant, Vector3::zeros(), |_| command, 50.0)
        .with_method(Fixed::new(FixedStep::Rk4, PERIOD))
        .watch(Continuous::new(law, 50.0)?.with_state(start), |_| {})?;
    Ok((0..LANES).flat_map(|lane| state.iter().map(move |x| x.extract(lane))).collect())
}

fn dynamics<J: Joints>(job: &Job, urdf: &str) -> Result<Timing> {
    let inputs: Vec<[OVector<f64, J>; 3]> =
        job.instances.iter().map(|m| [0, 1, 2].map(|i| m[i].matrix::<J, U1>())).collect();
    let (robot, zero) = (Urdf::parse(urdf)?.robot()?.sized::<J>()?, &inputs[0][0] * 0.0);
    let robot = robot.with_viscous_friction(&zero)?.with_dry_friction(&zero)?;
    let solve = |[q, v, torque]: &[_; 3]| anyhow::Ok(robot.forward_dynamics(q, v, torque));
    job.time(NAME, &inputs, solve, |acceleration| acceleration.as_slice().to_vec())
}

fn inference<J: Joints, Model: Sdc<f64, Phase<J>, J> + Clone>(
    job: &Job,
    joints: J,
    model: impl Fn(&Columns) -> Result<Model>,
) -> Result<Timing> {
    let (states, each) =
        (joints.add(joints), |value| OVector::<f64, J>::from_element_generic(joints, U1, value));
    let controller = |_, instance: &[Columns]| {
        let striatum = LyapunovStriatum::<f64, Phase<J>, J>::new(
            OMatrix::<f64, Phase<J>, Phase<J>>::identity_generic(states, states),
            OMatrix::<f64, J, J>::from_diagonal(&each(10.0)),
        )?;
        let neocortex = DifferentialRiccati::new(arm_cost(joints)?);
        let law = Published::new(NominalModel(model(&instance[0])?), neocortex, striatum);
        Ok(Sampled::new(law, PERIOD)?.with_bounds(Bounds::symmetric(each(100.0))?)?)
    };
    replay(
        job,
        controller,
        Columns::matrix::<Phase<J>, U1>,
        &Motion::<f64, J>::rest(each(SET_POINT)),
    )
}

fn mrac<H: With<U1>>(job: &Job, neurons: H) -> Result<Timing>
where
    U3: With<H>,
{
    let controller = |seed, _: &[Columns]| {
        let sampled = Sampled::new(flight_law(neurons, seed)?, PERIOD)?;
        Ok(sampled.with_bounds(Bounds::symmetric(Vector1::new(100.0))?)?)
    };
    replay(job, controller, Columns::matrix::<U3, U1>, &Vector1::new(SET_POINT))
}

/// Feeds each instance's last matrix to a fresh controller, one column a sample.
fn replay<L: DiscreteLaw<Scalar = f64> + Clone>(
    job: &Job,
    controller: impl Fn(usize, &[Columns]) -> Result<Sampled<L>>,
    measurement: fn(&Columns) -> L::Measurement,
    reference: &L::Reference,
) -> Result<Timing> {
    let mut inputs = Vec::new();
    for (index, instance) in job.instances.iter().enumerate() {
        let samples = instance[instance.len() - 1].0.iter();
        let samples: Vec<_> = samples.map(|y| measurement(&Columns(vec![y.clone()]))).collect();
        inputs.push((controller(index, instance)?, samples));
    }
    let run = |(fresh, samples): &(Sampled<L>, Vec<_>)| {
        let (mut controller, mut commands) = (fresh.clone(), Vec::with_capacity(samples.len()));
        for y in samples {
            commands.push(controller.step(y, reference)?);
        }
        anyhow::Ok(commands)
    };
    job.time(NAME, &inputs, run, |commands| {
        let mut numbers = Vec::new();
        commands.iter().for_each(|u| u.visit("", &mut |field| numbers.extend(field.values)));
        numbers
    })
}
