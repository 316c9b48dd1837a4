//! Firmware in miniature. It fails to build if any crate needs `std`, whose panic handler would
//! clash with this one, or an allocator, of which there is none.

#![no_std]

use adaptrol_baselines::{JointPid, PidGains};
use adaptrol_core::nalgebra::{self, Matrix2, U1, U6, Vector2, Vector4, matrix, vector};
use adaptrol_core::{Bounds, Motion, Plant, Sampled};
use adaptrol_hns::{Controller, Cost, Setup};
use adaptrol_mann::{Envelope, Layout, Mrac, ReferenceModel};
use adaptrol_ode::{Adaptive, Problem};
use adaptrol_plants::{Link, TwoLinkArm};

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

fn arm(x: Vector4<f32>) -> Option<f32> {
    let model = TwoLinkArm::new(Link::REFERENCE_ARM).ok()?.cast::<f32>();
    let cost = Cost::diagonal(vector![100.0, 100.0, 10.0, 10.0], vector![1.0, 1.0]).ok()?;
    let limits = Bounds::symmetric(vector![40.0, 20.0]).ok()?;
    let law = Controller::new(model, cost.clone(), &limits, Setup::new(0.001)).ok()?;
    let learning = Controller::learning(model, cost, &limits, Setup::new(0.001)).ok()?;
    let pid = JointPid::new(PidGains::for_inertia(&Matrix2::identity(), 10.0).ok()?);

    let target = Motion::rest(Vector2::zeros());
    let torque = law.sampled().ok()?.step(&x, &target).ok()?
        + learning.sampled().ok()?.step(&x, &target).ok()?
        + Sampled::new(pid, 0.001).ok()?.step(&x, &target).ok()?;
    let problem = Problem::new(|t, x| model.rate(t, x, &torque), 0.0, x);
    Some(problem.solve(Adaptive::fifth_order(), 0.001).ok()?.state.x)
}

fn mass(x: Vector2<f32>) -> Option<f32> {
    let (a, b) = (matrix![0.0, 1.0; 0.0, 0.0], matrix![0.0; 1.0]);
    let model = ReferenceModel::builder(a, b).tracking(matrix![1.0, 0.0]).build().ok()?;
    let (state_range, uncertainty) = (vector![1.0, 1.0], vector![1.0]);
    let envelope = Envelope { period: 0.01, delay: 0.0, state_range, uncertainty };
    let law = Mrac::new(model, &envelope, Layout { neurons: U6, slots: U1, seed: 0 }).ok()?;
    Some(Sampled::new(law, 0.01).ok()?.step(&x, &vector![1.0]).ok()?.x)
}

/// Designs and steps every kind of controller, so that their code is really generated.
#[unsafe(no_mangle)]
pub extern "C" fn exercise(angle: f32) -> f32 {
    arm(Vector4::repeat(angle)).zip(mass(Vector2::repeat(angle))).map_or(f32::NAN, |(a, b)| a + b)
}
