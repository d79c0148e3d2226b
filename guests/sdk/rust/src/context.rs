use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::abi::{self, op};
use crate::error::optional;
use crate::fields::{answer, must_call, text};
use crate::{call, Arguments, Error, Fields, Level, Result};

/// Reaches the component that is being called. A [`Session`](crate::Session) has these methods too.
#[derive(Debug)]
pub struct Context(pub(crate) ());

impl Context {
    /// Gives a property's value, evaluated without a FlowFile.
    pub fn property<'n>(&self, name: &'n str) -> Value<'n> {
        Value::of(name, 0)
    }

    /// Lists the user-named properties, in the flow's order.
    pub fn dynamic_properties(&self) -> Vec<String> {
        must_call(op::DYNAMIC_PROPERTIES, Arguments::new()).entries(Fields::text).collect()
    }

    /// Whether a relationship leads anywhere.
    pub fn is_connected(&self, relationship: &str) -> bool {
        must_call(op::CONNECTED, Arguments::new().with(relationship)).int() != 0
    }

    /// Hides the component's secrets in a text from outside, before it goes into an attribute.
    pub fn mask(&self, text: &str) -> String {
        must_call(op::MASK, Arguments::new().with(text)).text()
    }
}

/// A property's value. Except with [`optional`](Self::optional), it is an error if it is unset.
#[derive(Debug)]
#[must_use]
pub struct Value<'n> {
    name: &'n str,
    text: Result<String>,
}

impl<'n> Value<'n> {
    pub(crate) fn of(name: &'n str, file: i32) -> Self {
        Self { name, text: answer(|into| abi::property(name.as_bytes(), file, into)).map(text) }
    }

    pub fn optional(self) -> Result<Option<String>> {
        optional(self.text)
    }

    pub fn text(self) -> Result<String> {
        self.convert(Ok)
    }

    /// Reads a number, or anything else that can be parsed.
    pub fn parse<T: FromStr<Err: Display>>(self) -> Result<T> {
        self.convert(|text| text.trim().parse().map_err(Error::new))
    }

    /// Reads `true` or `false`, in any letter case.
    pub fn boolean(self) -> Result<bool> {
        self.convert(|text| Ok(text.trim().to_ascii_lowercase().parse()?))
    }

    /// Reads a time such as `30 sec`.
    pub fn duration(self) -> Result<Duration> {
        self.quantity(op::PARSE_DURATION).map(Duration::from_nanos)
    }

    /// Reads a size such as `1 MB`, in bytes.
    pub fn size(self) -> Result<u64> {
        self.quantity(op::PARSE_SIZE)
    }

    fn quantity(self, operation: &str) -> Result<u64> {
        self.convert(|text| Ok(call(operation, Arguments::new().with(text))?.int() as u64))
    }

    fn convert<T>(self, convert: impl FnOnce(String) -> Result<T>) -> Result<T> {
        let name = self.name;
        let text = self.optional()?.ok_or_else(|| Error::new("the property is not set"));
        text.and_then(convert).map_err(|error| error.about(name))
    }
}

/// Writes to the component's log. Warnings and errors become bulletins.
pub fn log(level: Level, message: &str) {
    abi::log(level as i32, message.as_bytes());
}

/// Logs a message as for `format!`. On this target, `println!` goes nowhere.
#[macro_export]
macro_rules! debug {
    ($($message:tt)+) => { $crate::log($crate::Level::Debug, &format!($($message)+)) };
}

/// Is [`debug!`] at the info level.
#[macro_export]
macro_rules! info {
    ($($message:tt)+) => { $crate::log($crate::Level::Info, &format!($($message)+)) };
}

/// Is [`debug!`] at the warning level.
#[macro_export]
macro_rules! warn {
    ($($message:tt)+) => { $crate::log($crate::Level::Warn, &format!($($message)+)) };
}

/// Is [`debug!`] at the error level.
#[macro_export]
macro_rules! error {
    ($($message:tt)+) => { $crate::log($crate::Level::Error, &format!($($message)+)) };
}
