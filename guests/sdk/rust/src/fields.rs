//! Field lists, in which operations take their arguments and give their answers.

use std::time::Duration;

use crate::{abi, Code, Error, Result};

/// The field list for a [`call`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Arguments(pub(crate) Vec<u8>);

impl Arguments {
    pub fn new() -> Self {
        Self(Vec::with_capacity(64))
    }

    /// Adds text, bytes or another list.
    pub fn with(mut self, field: impl AsRef<[u8]>) -> Self {
        let field = field.as_ref();
        self.0.extend((field.len() as u32).to_le_bytes());
        self.0.extend(field);
        self
    }

    /// Adds a number, a handle or a boolean.
    pub fn int(self, field: impl Into<i64>) -> Self {
        self.with(field.into().to_le_bytes())
    }
}

impl AsRef<[u8]> for Arguments {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// An answer of the host. Reading past its end, or text as a number, panics.
#[derive(Clone, Debug)]
pub struct Fields {
    encoded: Vec<u8>,
    at: usize,
}

impl Fields {
    pub(crate) fn new(encoded: Vec<u8>) -> Self {
        Self { encoded, at: 0 }
    }

    /// Whether another field follows.
    pub fn more(&self) -> bool {
        self.at < self.encoded.len()
    }

    pub fn bytes(&mut self) -> &[u8] {
        let (length, rest) = self.encoded[self.at..].split_first_chunk().expect("the answer has no more fields");
        let field = &rest[..u32::from_le_bytes(*length) as usize];
        self.at += length.len() + field.len();
        field
    }

    pub fn text(&mut self) -> String {
        text(self.bytes().to_vec())
    }

    pub fn int(&mut self) -> i64 {
        i64::from_le_bytes(self.bytes().try_into().expect("the field is not a number"))
    }

    pub fn list(&mut self) -> Fields {
        Fields::new(self.bytes().to_vec())
    }

    /// Reads the rest as entries, each of which `entry` takes the fields of.
    pub fn entries<T>(mut self, mut entry: impl FnMut(&mut Self) -> T) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.more().then(|| entry(&mut self)))
    }

    /// Reads the rest as alternating keys and values.
    pub fn pairs(self) -> impl Iterator<Item = (String, String)> {
        self.entries(|fields| (fields.text(), fields.text()))
    }
}

/// Runs any operation of docs/abi.md or docs/services.md.
pub fn call(operation: &str, arguments: Arguments) -> Result<Fields> {
    answer(|into| abi::call(operation.as_bytes(), &arguments.0, into)).map(Fields::new)
}

/// Is [`call`] for operations that fail only when they are misused.
pub(crate) fn must_call(operation: &str, arguments: Arguments) -> Fields {
    call(operation, arguments).unwrap_or_else(|error| panic!("{operation}: {error}"))
}

/// Completes a call of a function that answers into a buffer.
pub(crate) fn answer(ask: impl FnOnce(&mut [u8]) -> i32) -> Result<Vec<u8>> {
    let mut short = [0; 128];
    let length = ask(&mut short);
    let Ok(length) = usize::try_from(length) else {
        let code = Code::from_number(length.into()).unwrap_or(Code::Failed);
        return Err(Error { code, message: text(result()) });
    };
    Ok(fetch(&short, length))
}

/// Gives the last error's message, or the request of a lookup.
pub(crate) fn result() -> Vec<u8> {
    let mut short = [0; 128];
    let length = abi::result(&mut short);
    fetch(&short, length.max(0) as usize)
}

fn fetch(short: &[u8], length: usize) -> Vec<u8> {
    if let Some(whole) = short.get(..length) {
        return whole.to_vec();
    }
    let mut long = vec![0; length];
    abi::result(&mut long);
    long
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Rounds up, so that no wait ends just before its time.
pub(crate) fn millis(time: Duration) -> i64 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(i64::MAX)
}
