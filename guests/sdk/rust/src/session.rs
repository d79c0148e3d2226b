use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::Duration;

use crate::abi::{self, op};
use crate::error::optional;
use crate::fields::{millis, must_call};
use crate::{call, Arguments, Context, FlowFile, Result, FAILURE};

/// One trigger's unit of work. It commits whole or not at all, and by then every
/// FlowFile taken or made must have been transferred, removed, skipped or held.
#[derive(Debug)]
pub struct Session {
    has_failure: bool,
    /// The FlowFiles that were made and then dropped, as `?` does.
    pub(crate) abandoned: RefCell<Vec<i32>>,
    /// Whether `each` has opened records for its current input.
    pub(crate) has_records: Cell<bool>,
}

/// What becomes of an input of [`Session::each`]. A relationship's name converts to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    To(Cow<'static, str>),
    Remove,
    /// To the back of its own queue, with its changes.
    Requeue,
    /// Left in its queue, unchanged and in its place.
    Skip,
}

impl From<&'static str> for Route {
    fn from(relationship: &'static str) -> Self {
        Self::To(relationship.into())
    }
}

impl From<String> for Route {
    fn from(relationship: String) -> Self {
        Self::To(relationship.into())
    }
}

/// FlowFiles that the processor holds across triggers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bin {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
    pub age: Duration,
    pub note: String,
}

impl Session {
    pub(crate) fn new(has_failure: bool) -> Self {
        Self { has_failure, abandoned: RefCell::default(), has_records: Cell::default() }
    }

    /// Calls `handle` for every input of the batch, and routes it as that says.
    ///
    /// After an error, the FlowFiles that `handle` made and did not send on are removed,
    /// and the unchanged input goes to `failure`. Without that relationship, the error is returned.
    pub fn each<'s, R: Into<Route>>(&'s self, mut handle: impl FnMut(&FlowFile<'s>) -> Result<R>) -> Result<()> {
        while let Some(file) = self.get() {
            let earlier = self.abandoned.borrow().len();
            self.has_records.set(false);
            match handle(&file).map(Into::into) {
                Ok(Route::To(relationship)) => file.transfer(&relationship),
                Ok(Route::Remove) => file.remove(),
                Ok(Route::Requeue) => file.requeue(),
                Ok(Route::Skip) => file.skip(),
                Err(error) if self.has_failure => {
                    self.abandoned.borrow_mut().drain(earlier..).for_each(abi::remove);
                    file.revert();
                    crate::error!("FlowFile {} goes to failure: {error}", file.attribute("uuid").unwrap_or_default());
                    if self.has_records.get() {
                        file.explain_records(&error.message);
                    }
                    file.transfer(FAILURE);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Takes the next input, until the host ends the batch.
    pub fn get(&self) -> Option<FlowFile<'_>> {
        self.get_up_to(0)
    }

    /// Is [`get`](Self::get) for a processor with a batch size of its own.
    pub fn get_up_to(&self, batch: usize) -> Option<FlowFile<'_>> {
        FlowFile::taken(self, abi::get(batch.try_into().unwrap_or(i32::MAX)))
    }

    /// Makes an empty FlowFile with no parent.
    pub fn create(&self) -> FlowFile<'_> {
        FlowFile::made(self, abi::create(0))
    }

    /// Rests the whole processor for its yield duration, when the trouble is with a destination.
    pub fn yield_now(&self) {
        abi::r#yield();
    }

    pub fn yield_for(&self, rest: Duration) {
        must_call(op::YIELD_FOR, Arguments::new().int(millis(rest)));
    }

    /// Makes the work so far final.
    pub fn commit(&mut self) {
        abi::commit();
    }

    /// Returns the inputs to their queues and discards everything else.
    pub fn rollback(&mut self, penalize: bool) {
        abi::rollback(penalize.into());
        self.abandoned.get_mut().clear();
    }

    /// Asks for a trigger when known work falls due.
    pub fn wake_after(&self, delay: Duration) {
        abi::wake_after(millis(delay), 1);
    }

    /// Asks for a trigger to look for new work, and leaves the flow counting as idle.
    pub fn poll_after(&self, delay: Duration) {
        abi::wake_after(millis(delay), 0);
    }

    /// Whether a relationship is free of back pressure.
    pub fn has_room(&self, relationship: &str) -> bool {
        must_call(op::HAS_ROOM, Arguments::new().with(relationship)).int() != 0
    }

    /// Adds to a named counter when the session commits.
    pub fn count(&self, name: &str, delta: i64) {
        must_call(op::COUNTER_ADD, Arguments::new().with(name).int(delta));
    }

    /// Gives a value that the component stored.
    pub fn state(&self, key: &str) -> Result<Option<String>> {
        optional(call(op::STATE_GET, Arguments::new().with(key)).map(|mut answer| answer.text()))
    }

    /// Stores a value. It commits together with the session's FlowFiles.
    pub fn set_state(&self, key: &str, value: impl AsRef<str>) -> Result<()> {
        call(op::STATE_SET, Arguments::new().with(key).with(value.as_ref())).map(drop)
    }

    pub fn delete_state(&self, key: &str) -> Result<()> {
        call(op::STATE_DELETE, Arguments::new().with(key)).map(drop)
    }

    /// Gives all of the component's state.
    pub fn states(&self) -> Result<BTreeMap<String, String>> {
        let mut all = BTreeMap::new();
        loop {
            let from = all.last_key_value().map(|(key, _)| format!("{key}\0")).unwrap_or_default();
            let known = all.len();
            all.extend(call(op::STATE_LIST, Arguments::new().with(from).int(1000))?.pairs());
            if all.len() == known {
                return Ok(all);
            }
        }
    }

    /// Lists the bins as of the last commit, oldest first.
    pub fn bins(&self) -> Vec<Bin> {
        let bins = must_call(op::BINS, Arguments::new()).entries(|bin| Bin {
            name: bin.text(),
            count: bin.int() as u64,
            bytes: bin.int() as u64,
            age: Duration::from_millis(bin.int() as u64),
            note: bin.text(),
        });
        bins.collect()
    }

    /// Takes a bin's next FlowFile, by order and then by arrival.
    pub fn take_held(&self, bin: &str) -> Option<FlowFile<'_>> {
        FlowFile::taken(self, abi::take_held(bin.as_bytes()))
    }

    /// Whether no more input will come, so that bins should be closed.
    pub fn is_draining(&self) -> bool {
        must_call(op::DRAINING, Arguments::new()).int() != 0
    }
}

impl Deref for Session {
    type Target = Context;

    fn deref(&self) -> &Context {
        &Context(())
    }
}
