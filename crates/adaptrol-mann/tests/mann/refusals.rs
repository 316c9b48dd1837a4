use crate::backstepping::GAIN;
use crate::support::{Draw, envelope, layout, positioning};
use adaptrol_core::{Law, Motion, Sampled};
use adaptrol_mann::{Approximator, Backstepping, Learning, Mrac, ReferenceModel};
use nalgebra::{DMatrix, Dyn, Vector1, dmatrix, dvector};

#[track_caller]
pub fn refused<T>(result: Result<T, impl ToString>, cause: &str) {
    let message = result.err().expect("accepted").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn inputs_that_cannot_be_told_apart_are_refused() {
    let model = ReferenceModel::builder(dmatrix![0.0, 1.0; 0.0, 0.0], dmatrix![0.1, 0.3; 0.2, 0.6]);
    refused(Mrac::new(model.build().unwrap(), &envelope(2, 2, 0), layout(3, 1)), "not independent");
}

#[test]
fn a_bad_mrac_setting_is_named() {
    let (a, b) = Draw::new(0).mechanism(1);
    let new = |envelope, layout| Mrac::new(positioning(&a, &b), &envelope, layout);
    let law = || new(envelope(2, 1, 0), layout(3, 1)).unwrap();
    refused(new(envelope(3, 1, 0), layout(3, 1)), "state_range is 3×1");
    refused(new(envelope(2, 1, 100), layout(3, 1)), "phase lag");
    refused(new(envelope(2, 1, 0), layout(0, 1)), "neurons is 0");
    refused(new(envelope(2, 1, 0), layout(3, usize::MAX)), "slots is");
    refused(law().with_learning(|gains| gains.leakage = -1.0), "leakage is -1");
    refused(law().with_error_feedback(dmatrix![1.0]), "error feedback is 1×1");
    refused(law().with_initial(Draw::new(0).weights([2, 4, 1, 1])), "hidden_weights is 4×2");
    refused(law().start(&dvector![0.0], &dvector![0.0]), "measurement is 1×1");

    let mut ragged = Draw::new(0).weights([2, 4, 1, 1]);
    ragged.memory.slots = DMatrix::zeros(3, 1);
    refused(Approximator::new(ragged, Learning::published()), "slots is 3×1");
}

#[test]
fn a_bad_backstepping_setting_is_named() {
    let new = |bandwidth, inputs| {
        Backstepping::new(GAIN, bandwidth, &envelope(2, 2, 1), Dyn(inputs), layout(3, 1))
    };
    refused(new(100.0, 1), "lower the bandwidth");
    refused(new(f64::NAN, 1), "bandwidth is NaN");
    refused(new(1.0, 3), "inputs per stage is 3");
    refused(new(1.0, 1).unwrap().with_gains(dvector![1.0]), "gains is 1×1");
    refused(Backstepping::published(GAIN, Dyn(0), Dyn(1), layout(3, 1)), "order is 0");

    let vanishing: fn(usize, &[f64]) -> f64 = |_, x| x[0];
    let law = Backstepping::published(vanishing, Dyn(1), Dyn(1), layout(3, 1)).unwrap();
    let (mut controller, r) = (Sampled::new(law, 0.5).unwrap(), Motion::rest(Vector1::new(2.0)));
    refused(controller.step(&dvector![0.0], &r), "1 / input gains[0] is not finite");
    controller.step(&dvector![1.0], &r).unwrap();
    refused(controller.step(&dvector![0.0], &r), "diverged at t = 0.5 s");
}
