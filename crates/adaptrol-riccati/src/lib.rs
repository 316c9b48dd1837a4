#![doc = include_str!("../README.md")]
#![cfg_attr(not(any(feature = "std", test)), no_std)]

mod dense;
#[cfg(feature = "ode")]
mod differential;
mod error;
mod estimator;
mod input;
mod linear;
mod model;
mod rate;
mod regulator;
mod solver;
#[cfg(test)]
mod testing;

#[cfg(feature = "ode")]
pub use differential::{
    RiccatiSample, differential_lyapunov, differential_riccati, finite_horizon_lqr,
};
pub use error::Error;
pub use estimator::{KalmanFilter, discrete_kalman, kalman};
pub use linear::{Solution, discrete_lyapunov, lyapunov, sylvester};
pub use model::{
    Discretised, eigenvalues, is_controllable, is_detectable, is_observable, is_stabilisable,
    zero_order_hold,
};
pub use nalgebra;
pub use rate::{lyapunov_rate, riccati_rate};
pub use regulator::{
    Regulator, care, care_cross, care_step, care_update, dare, dare_cross, discrete_lqr, lqr,
};
pub use solver::Time;
