//! Helpers in a crate of their own, whose code rustc has optimised before it sees a kernel.

#![no_std]

use nvptx::warp::activemask_b32;

#[inline]
pub fn mask() -> u32 {
    unsafe { activemask_b32() }
}

pub trait Group {
    fn mask(&self) -> u32;
}

pub struct Warp;

impl Group for Warp {
    #[inline]
    fn mask(&self) -> u32 {
        mask()
    }
}

/// Calls `collective` between two steps that only the leader takes.
#[inline]
pub fn lead(is_leader: bool, step: impl Fn(u32), collective: impl Fn() -> u32) {
    if is_leader {
        step(1);
    }
    let mask = collective();
    if is_leader {
        step(mask);
    }
}
