//! What [`export!`](crate::export!) expands to.

use std::cell::RefCell;

use crate::json::{Json, Object};
use crate::{abi, lookup, system, Context, Descriptor, LookupService, Processor, Result, Session};

/// Declares the module's components: types that implement [`Processor`] or [`LookupService`].
#[macro_export]
macro_rules! export {
    ($($component:ty),+ $(,)?) => {
        const _: () = {
            const ENTRIES: &[$crate::export::Entry] = &[$(<$component as $crate::export::Component<_>>::ENTRY),+];

            #[no_mangle]
            extern "C" fn weir_describe() {
                $crate::export::describe(ENTRIES)
            }
            #[no_mangle]
            extern "C" fn weir_validate(index: usize, _: i32) -> i32 {
                $crate::export::validate(&ENTRIES[index])
            }
            #[no_mangle]
            extern "C" fn weir_start(index: usize, _: i32) -> i32 {
                $crate::export::start(&ENTRIES[index])
            }
            #[no_mangle]
            extern "C" fn weir_trigger(_: usize, _: i32) -> i32 {
                $crate::export::work()
            }
            #[no_mangle]
            extern "C" fn weir_lookup(index: usize, _: i32) -> i32 {
                // Otherwise the two are merged, and a trigger's panic is said to be in a lookup.
                ::std::hint::black_box(index);
                $crate::export::work()
            }
        };
    };
}

/// Answers a trigger or a batch of lookups.
type Work = Box<dyn FnMut() -> Result<()>>;

pub struct Entry {
    describe: fn() -> Descriptor,
    validate: fn(&Context) -> Result<()>,
    start: fn(&Context) -> Result<Work>,
}

/// `Role` is inferred. It only keeps the two implementations from overlapping.
#[diagnostic::on_unimplemented(message = "`{Self}` implements neither `Processor` nor `LookupService`")]
pub trait Component<Role> {
    const ENTRY: Entry;
}

pub enum AsProcessor {}
pub enum AsLookupService {}

impl<T: Processor> Component<AsProcessor> for T {
    const ENTRY: Entry = Entry { describe: T::describe, validate: T::validate, start: start_processor::<T> };
}

impl<T: LookupService> Component<AsLookupService> for T {
    const ENTRY: Entry = Entry { describe: describe_service::<T>, validate: T::validate, start: start_service::<T> };
}

fn start_processor<T: Processor>(context: &Context) -> Result<Work> {
    // Quotes inside a JSON string are escaped, so only a name can match.
    let has_failure = T::describe().0.get("relationships").is_some_and(|json| json.contains(r#""name":"failure""#));
    let mut processor = T::start(context)?;
    Ok(Box::new(move || processor.trigger(&mut Session::new(has_failure))))
}

fn describe_service<T: LookupService>() -> Descriptor {
    T::describe().provides([crate::LOOKUP_SERVICE])
}

fn start_service<T: LookupService>(context: &Context) -> Result<Work> {
    let mut service = T::start(context)?;
    Ok(Box::new(move || lookup::serve(&mut service)))
}

thread_local! {
    /// The module is not shareable, so an instance serves one component.
    static STARTED: RefCell<Option<Work>> = const { RefCell::new(None) };
}

fn report_panics() {
    std::panic::set_hook(Box::new(system::report_panic));
}

pub fn describe(entries: &[Entry]) {
    report_panics();
    let components: Vec<_> = entries.iter().map(|entry| (entry.describe)()).collect();
    abi::reply(Object::default().with("components", components).json().as_bytes());
}

pub fn validate(entry: &Entry) -> i32 {
    report_panics();
    status((entry.validate)(&Context(())))
}

pub fn start(entry: &Entry) -> i32 {
    report_panics();
    status((entry.start)(&Context(())).map(|work| STARTED.set(Some(work))))
}

pub fn work() -> i32 {
    status(STARTED.with_borrow_mut(|work| work.as_mut().expect("the component has not started")()))
}

fn status(result: Result<()>) -> i32 {
    let Err(error) = result else { return 0 };
    abi::reply(error.message.as_bytes());
    1
}
