//! What the standard library lacks on this target, and the host offers through WASI.

use std::panic::PanicHookInfo;
use std::time::{Duration, SystemTime};

/// Stands in for `SystemTime::now`, which panics on this target.
pub fn now() -> SystemTime {
    import!("wasi_snapshot_preview1" fn clock_time_get(_: i32, _: i64, _: *mut u64) -> i32);
    let mut nanoseconds = 0;
    unsafe { clock_time_get(0, 1, &mut nanoseconds) };
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds)
}

/// Fills a buffer from the system's secure randomness.
pub fn fill_random(into: &mut [u8]) {
    import!("wasi_snapshot_preview1" fn random_get(_: *mut u8, _: usize) -> i32);
    let failure = unsafe { random_get(into.as_mut_ptr(), into.len()) };
    assert_eq!(failure, 0, "the host gave no random bytes");
}

/// Writes to standard error, from where the host takes the reason for the trap that follows.
pub(crate) fn report_panic(panic: &PanicHookInfo) {
    import!("wasi_snapshot_preview1" fn fd_write(_: i32, _: *const usize, _: usize, _: *mut usize) -> i32);
    let report = format!("\n{panic}\n");
    let buffer = [report.as_ptr() as usize, report.len()];
    unsafe { fd_write(2, buffer.as_ptr(), 1, &mut 0) };
}
