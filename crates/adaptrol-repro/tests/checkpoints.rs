//! Checkpoints of every stored format open whole. The files are never rewritten.

use adaptrol_baselines::{CombinedState, L1State, PidState};
use adaptrol_core::{Checkpoint, Empty, Motion};
use adaptrol_hns::hippocampus::LearningState;
use adaptrol_hns::neocortex::{ActorCriticState, RiccatiState};
use adaptrol_hns::{ControllerState, PublishedState};
use adaptrol_mann::{BacksteppingState, EpisodicState, MracState};
use nalgebra::{Dyn, U1, U2, U3, Vector1, Vector2};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

type Moving<S> = Checkpoint<S, Vector2<f64>, Motion<f64, U1>, Vector1<f64>>;
type Tracking<S> = Checkpoint<S, Vector2<f64>, Vector1<f64>, Vector1<f64>>;

#[track_caller]
fn opens<C: Serialize + DeserializeOwned>(stored: &mut Map<String, Value>, law: &str) {
    let stored = stored.remove(law).unwrap();
    let opened: C = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(opened).unwrap(), stored);
}

#[test]
fn every_law_opens_format_1() {
    let stored = &mut serde_json::from_str(include_str!("data/checkpoints-1.json")).unwrap();
    opens::<Moving<ControllerState<f64, U2, U1, Empty<f64>>>>(stored, "controller");
    opens::<Moving<ControllerState<f64, U2, U1, LearningState<f64, U1, U2>>>>(stored, "learning");
    opens::<Moving<PublishedState<f64, U2, U2, U1, RiccatiState<f64, U2>>>>(stored, "published");
    opens::<Moving<ActorCriticState<f64, U3>>>(stored, "actor-critic");
    opens::<Tracking<MracState<f64, U2, U1, U3, U2>>>(stored, "mrac");
    opens::<Tracking<MracState<f64, U2, U1, Dyn, Dyn>>>(stored, "mrac at run-time sizes");
    opens::<Tracking<EpisodicState<f64, U2, U1, U3, U2>>>(stored, "episodic");
    opens::<Moving<BacksteppingState<f64, U2, U2, U3, U2>>>(stored, "backstepping");
    opens::<Tracking<adaptrol_baselines::MracState<f64, U2, U1, U2>>>(stored, "classical mrac");
    opens::<Tracking<L1State<f64, U2, U1, U2>>>(stored, "l1");
    opens::<Tracking<CombinedState<f64, U2, U1, U2>>>(stored, "combined");
    opens::<Checkpoint<PidState<f64, U1>, Vector1<f64>, Motion<f64, U1>, Vector1<f64>>>(
        stored, "pid",
    );
    assert!(stored.is_empty(), "{stored:?}");
}
