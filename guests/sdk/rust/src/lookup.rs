use std::collections::BTreeMap;

use crate::abi::{self, op, ValueKind};
use crate::fields::result;
use crate::{call, Arguments, Context, Fields, FlowFile, LookupService, Result};

/// The keys and values that a lookup service is asked about.
pub type Coordinates = BTreeMap<String, String>;

/// What a lookup found, or a new value for a field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    Text(String),
    /// A record, an array or a typed value.
    Json(String),
}

impl Found {
    pub fn as_str(&self) -> &str {
        let (Self::Text(value) | Self::Json(value)) = self;
        value
    }

    /// Adds its kind and its value.
    pub(crate) fn add_to(&self, fields: Arguments) -> Arguments {
        let kind = if matches!(self, Self::Text(_)) { ValueKind::Text } else { ValueKind::Json };
        fields.int(kind as i64).with(self.as_str())
    }
}

impl Context {
    /// Asks the lookup service that a property names.
    pub fn lookup(&self, property: &str, coordinates: &[(&str, &str)]) -> Result<Option<Found>> {
        Ok(self.lookup_all(property, [coordinates])?.remove(0))
    }

    /// Makes many lookups in one call of the service.
    pub fn lookup_all<'c>(
        &self,
        property: &str,
        batch: impl IntoIterator<Item = impl AsRef<[(&'c str, &'c str)]>>,
    ) -> Result<Vec<Option<Found>>> {
        ask(op::LOOKUP, Arguments::new().with(property), batch)
    }
}

impl FlowFile<'_> {
    /// Is [`Context::lookup`] with this FlowFile's attributes for the service's expressions.
    pub fn lookup(&self, property: &str, coordinates: &[(&str, &str)]) -> Result<Option<Found>> {
        Ok(self.lookup_all(property, [coordinates])?.remove(0))
    }

    /// Makes many lookups in one call of the service.
    pub fn lookup_all<'c>(
        &self,
        property: &str,
        batch: impl IntoIterator<Item = impl AsRef<[(&'c str, &'c str)]>>,
    ) -> Result<Vec<Option<Found>>> {
        ask(op::LOOKUP_FOR, Arguments::new().with(property).int(self.handle()), batch)
    }
}

fn ask<'c>(
    operation: &str,
    mut arguments: Arguments,
    batch: impl IntoIterator<Item = impl AsRef<[(&'c str, &'c str)]>>,
) -> Result<Vec<Option<Found>>> {
    for coordinates in batch {
        let pairs = coordinates.as_ref().iter().fold(Arguments::new(), |all, (key, value)| all.with(key).with(value));
        arguments = arguments.with(pairs);
    }
    let results =
        call(operation, arguments)?.entries(|found| match (ValueKind::from_number(found.int()), found.text()) {
            (Some(ValueKind::Text), value) => Some(Found::Text(value)),
            (Some(ValueKind::Json), value) => Some(Found::Json(value)),
            _ => None,
        });
    Ok(results.collect())
}

/// Answers the batch that the host has for the service.
pub(crate) fn serve(service: &mut impl LookupService) -> Result<()> {
    let mut reply = Arguments::new();
    for request in Fields::new(result()).entries(Fields::list) {
        reply = match service.lookup(&Context(()), &request.pairs().collect())? {
            Some(found) => found.add_to(reply),
            None => reply.int(ValueKind::Missing as i64).with(""),
        };
    }
    abi::reply(reply.as_ref());
    Ok(())
}
