//! Writes Weir processors and lookup services, for `wasm32-unknown-unknown`.
//!
//! Implement [`Processor`] or [`LookupService`], and name the type in [`export!`].
//! The host makes and drops instances as it likes, so a component's fields are
//! only a cache: what must last belongs in state or in a bin.

/// Declares a function of the host. On other targets it panics, so that a crate's
/// own logic can be tested with `cargo test`.
macro_rules! import {
    ($module:literal fn $name:ident($(_: $type:ty),*) $(-> $result:ty)?) => {
        #[cfg(target_family = "wasm")]
        #[link(wasm_import_module = $module)]
        extern "C" {
            fn $name($(_: $type),*) $(-> $result)?;
        }
        #[cfg(not(target_family = "wasm"))]
        unsafe fn $name($(_: $type),*) $(-> $result)? {
            panic!("Weir is there only under `weir test`, `weir run` or `weir serve`")
        }
    };
}

#[rustfmt::skip]
pub mod abi;
mod context;
mod error;
#[doc(hidden)]
pub mod export;
mod fields;
mod flowfile;
pub mod http;
mod json;
mod lookup;
#[rustfmt::skip]
mod manifest;
pub mod records;
mod session;
mod system;

pub use abi::{Code, JoinMode, Level};
pub use context::{log, Context, Value};
pub use error::{Error, Result};
pub use fields::{call, Arguments, Fields};
pub use flowfile::{FlowFile, Reader, Writer};
pub use json::quote_json;
pub use lookup::{Coordinates, Found};
pub use manifest::*;
pub use session::{Bin, Route, Session};
pub use system::{fill_random, now};

/// The conventional name of the way out for what went well.
pub const SUCCESS: &str = "success";
/// Where [`Session::each`] sends an input after an error.
pub const FAILURE: &str = "failure";

/// A component that works on FlowFiles.
pub trait Processor: Sized + 'static {
    /// Declares the properties and relationships. Weir checks a flow against them.
    fn describe() -> Descriptor;

    /// Checks what the descriptor cannot express. Each line of the error is one
    /// problem; one that starts with `warning:` leaves the processor valid.
    fn validate(_context: &Context) -> Result<()> {
        Ok(())
    }

    /// Runs once in each instance that serves the processor.
    fn start(context: &Context) -> Result<Self>;

    /// Does one round of work. `Ok` commits the session. An error rolls it back and
    /// counts against the input, unless the session has yielded.
    fn trigger(&mut self, session: &mut Session) -> Result<()>;
}

/// A controller service that processors share. It starts as a [`Processor`] does.
pub trait LookupService: Sized + 'static {
    fn describe() -> Descriptor;

    fn validate(_context: &Context) -> Result<()> {
        Ok(())
    }

    fn start(context: &Context) -> Result<Self>;

    /// Answers coordinates that have all of the descriptor's required keys. `None`
    /// is a miss, and an error fails the caller's batch.
    fn lookup(&mut self, context: &Context, coordinates: &Coordinates) -> Result<Option<Found>>;
}
