//! Dense linear algebra in one compiled copy, whatever sizes and scalars the callers use.

mod balance;
mod columns;
mod deflation;
mod hessenberg;
mod inverse;
mod kernel;
mod matrix;
mod pool;
mod real;
mod reorder;
mod schur;
mod small;
mod sweep;
#[cfg(test)]
mod tests;

pub(crate) use balance::{balance, power_of_two};
pub(crate) use columns::{add_multiple, add_products};
pub(crate) use kernel::vectorised;
pub(crate) use matrix::{Mat, TILE, in_place};
pub(crate) use pool::Pool;
pub(crate) use real::{Double, Noise, Real};
pub(crate) use schur::Schur;
pub(crate) use small::solve_block;
