// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.

//! The host's functions and constants, as docs/abi.md describes them.

/// The operations of `call` that concern the component itself.
pub mod op {
    pub const ID: &str = "context.id";
    pub const DYNAMIC_PROPERTIES: &str = "context.dynamic";
    pub const CONNECTED: &str = "context.connected";
    pub const LOOPS: &str = "context.loops";
    pub const HAS_ROOM: &str = "context.room";
    pub const STARTED: &str = "context.started";
    pub const DRAINING: &str = "context.draining";
    pub const COUNTER_ADD: &str = "counter.add";
    pub const PROVENANCE: &str = "provenance.note";
    pub const STATE_GET: &str = "state.get";
    pub const STATE_SET: &str = "state.set";
    pub const STATE_DELETE: &str = "state.delete";
    pub const STATE_LIST: &str = "state.list";
    pub const BINS: &str = "bins.list";
    pub const BIN_NOTE: &str = "bins.note";
    pub const EVALUATE: &str = "expression.eval";
    pub const PROPERTY_WITH: &str = "property.with";
    pub const LOOKUP: &str = "service.lookup";
    pub const LOOKUP_FOR: &str = "service.lookup_for";
    pub const LOOKUP_KEYS: &str = "service.keys";
    pub const IS_SOURCE: &str = "context.source";
    pub const SENSITIVE: &str = "property.sensitive";
    pub const MASK: &str = "property.mask";
    pub const CONSTANT: &str = "property.constant";
    pub const PROPERTY_URL: &str = "property.url";
    pub const PENALIZE_FOR: &str = "penalty.set";
    pub const YIELD_FOR: &str = "yield.set";
    pub const PARSE_DURATION: &str = "parse.duration";
    pub const PARSE_SIZE: &str = "parse.size";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinMode {
    Common = 0,
    Unique = 1,
}

impl JoinMode {
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            0 => Some(Self::Common),
            1 => Some(Self::Unique),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Trace = 0,
    Debug = 1,
    Info = 2,
    Warn = 3,
    Error = 4,
}

impl Level {
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            0 => Some(Self::Trace),
            1 => Some(Self::Debug),
            2 => Some(Self::Info),
            3 => Some(Self::Warn),
            4 => Some(Self::Error),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    NotFound = -1,
    Invalid = -2,
    Denied = -3,
    Exists = -4,
    Unavailable = -5,
    Limit = -6,
    Failed = -7,
}

impl Code {
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            -1 => Some(Self::NotFound),
            -2 => Some(Self::Invalid),
            -3 => Some(Self::Denied),
            -4 => Some(Self::Exists),
            -5 => Some(Self::Unavailable),
            -6 => Some(Self::Limit),
            -7 => Some(Self::Failed),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonKind {
    Missing = 0,
    Null = 1,
    Boolean = 2,
    Number = 3,
    String = 4,
    Array = 5,
    Object = 6,
}

impl JsonKind {
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            0 => Some(Self::Missing),
            1 => Some(Self::Null),
            2 => Some(Self::Boolean),
            3 => Some(Self::Number),
            4 => Some(Self::String),
            5 => Some(Self::Array),
            6 => Some(Self::Object),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlattenMode {
    All = 0,
    KeepArrays = 1,
    KeepScalarArrays = 2,
    Dotted = 3,
}

impl FlattenMode {
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            0 => Some(Self::All),
            1 => Some(Self::KeepArrays),
            2 => Some(Self::KeepScalarArrays),
            3 => Some(Self::Dotted),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Missing = 0,
    Text = 1,
    Json = 2,
}

impl ValueKind {
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            0 => Some(Self::Missing),
            1 => Some(Self::Text),
            2 => Some(Self::Json),
            _ => None,
        }
    }
}

pub fn get(batch: i32) -> i32 {
    import!("weir_v1" fn get(_: i32) -> i32);
    unsafe { get(batch) }
}

pub fn skip(file: i32) {
    import!("weir_v1" fn skip(_: i32));
    unsafe { skip(file) }
}

pub fn create(parent: i32) -> i32 {
    import!("weir_v1" fn create(_: i32) -> i32);
    unsafe { create(parent) }
}

pub fn clone(file: i32, offset: i64, length: i64) -> i32 {
    import!("weir_v1" fn clone(_: i32, _: i64, _: i64) -> i32);
    unsafe { clone(file, offset, length) }
}

pub fn join(child: i32, parent: i32, mode: i32) {
    import!("weir_v1" fn join(_: i32, _: i32, _: i32));
    unsafe { join(child, parent, mode) }
}

pub fn remove(file: i32) {
    import!("weir_v1" fn remove(_: i32));
    unsafe { remove(file) }
}

pub fn revert(file: i32) {
    import!("weir_v1" fn revert(_: i32));
    unsafe { revert(file) }
}

pub fn transfer(file: i32, relationship: &[u8]) {
    import!("weir_v1" fn transfer(_: i32, _: *const u8, _: usize));
    unsafe { transfer(file, relationship.as_ptr(), relationship.len()) }
}

pub fn penalize(file: i32) {
    import!("weir_v1" fn penalize(_: i32));
    unsafe { penalize(file) }
}

pub fn r#yield() {
    import!("weir_v1" fn r#yield());
    unsafe { r#yield() }
}

pub fn commit() {
    import!("weir_v1" fn commit());
    unsafe { commit() }
}

pub fn rollback(penalize: i32) {
    import!("weir_v1" fn rollback(_: i32));
    unsafe { rollback(penalize) }
}

pub fn hold(file: i32, bin: &[u8], order: i64) {
    import!("weir_v1" fn hold(_: i32, _: *const u8, _: usize, _: i64));
    unsafe { hold(file, bin.as_ptr(), bin.len(), order) }
}

pub fn take_held(bin: &[u8]) -> i32 {
    import!("weir_v1" fn take_held(_: *const u8, _: usize) -> i32);
    unsafe { take_held(bin.as_ptr(), bin.len()) }
}

pub fn wake_after(millis: i64, pending: i32) {
    import!("weir_v1" fn wake_after(_: i64, _: i32));
    unsafe { wake_after(millis, pending) }
}

pub fn size(file: i32) -> i64 {
    import!("weir_v1" fn size(_: i32) -> i64);
    unsafe { size(file) }
}

pub fn read(file: i32, offset: i64, into: &mut [u8]) -> i32 {
    import!("weir_v1" fn read(_: i32, _: i64, _: *mut u8, _: usize) -> i32);
    unsafe { read(file, offset, into.as_mut_ptr(), into.len()) }
}

pub fn write(file: i32, data: &[u8]) {
    import!("weir_v1" fn write(_: i32, _: *const u8, _: usize));
    unsafe { write(file, data.as_ptr(), data.len()) }
}

pub fn append(file: i32, source: i32, offset: i64, length: i64) {
    import!("weir_v1" fn append(_: i32, _: i32, _: i64, _: i64));
    unsafe { append(file, source, offset, length) }
}

pub fn seal(file: i32) {
    import!("weir_v1" fn seal(_: i32));
    unsafe { seal(file) }
}

pub fn attribute(file: i32, key: &[u8], into: &mut [u8]) -> i32 {
    import!("weir_v1" fn attribute(_: i32, _: *const u8, _: usize, _: *mut u8, _: usize) -> i32);
    unsafe { attribute(file, key.as_ptr(), key.len(), into.as_mut_ptr(), into.len()) }
}

pub fn attributes(file: i32, into: &mut [u8]) -> i32 {
    import!("weir_v1" fn attributes(_: i32, _: *mut u8, _: usize) -> i32);
    unsafe { attributes(file, into.as_mut_ptr(), into.len()) }
}

pub fn set_attribute(file: i32, key: &[u8], value: &[u8]) {
    import!("weir_v1" fn set_attribute(_: i32, _: *const u8, _: usize, _: *const u8, _: usize));
    unsafe { set_attribute(file, key.as_ptr(), key.len(), value.as_ptr(), value.len()) }
}

pub fn remove_attribute(file: i32, key: &[u8]) {
    import!("weir_v1" fn remove_attribute(_: i32, _: *const u8, _: usize));
    unsafe { remove_attribute(file, key.as_ptr(), key.len()) }
}

pub fn property(name: &[u8], file: i32, into: &mut [u8]) -> i32 {
    import!("weir_v1" fn property(_: *const u8, _: usize, _: i32, _: *mut u8, _: usize) -> i32);
    unsafe { property(name.as_ptr(), name.len(), file, into.as_mut_ptr(), into.len()) }
}

pub fn log(level: i32, message: &[u8]) {
    import!("weir_v1" fn log(_: i32, _: *const u8, _: usize));
    unsafe { log(level, message.as_ptr(), message.len()) }
}

pub fn call(operation: &[u8], arguments: &[u8], into: &mut [u8]) -> i32 {
    import!("weir_v1" fn call(_: *const u8, _: usize, _: *const u8, _: usize, _: *mut u8, _: usize) -> i32);
    unsafe { call(operation.as_ptr(), operation.len(), arguments.as_ptr(), arguments.len(), into.as_mut_ptr(), into.len()) }
}

pub fn result(into: &mut [u8]) -> i32 {
    import!("weir_v1" fn result(_: *mut u8, _: usize) -> i32);
    unsafe { result(into.as_mut_ptr(), into.len()) }
}

pub fn reply(data: &[u8]) {
    import!("weir_v1" fn reply(_: *const u8, _: usize));
    unsafe { reply(data.as_ptr(), data.len()) }
}
