// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.

//! Builders for the manifest, with the keys that docs/abi.md describes.

use crate::json::{Json, Object};

pub const DATABASE_SERVICE: &str = "DBCPService";
pub const LOOKUP_SERVICE: &str = "LookupService";
pub const SSL_CONTEXT_SERVICE: &str = "SSLContextService";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Required,
    Allowed,
    Forbidden,
}

impl Json for Input {
    fn json(&self) -> String {
        match self {
            Self::Required => "required".json(),
            Self::Allowed => "allowed".json(),
            Self::Forbidden => "forbidden".json(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Files,
    Sockets,
    Http,
    Listen,
}

impl Json for Need {
    fn json(&self) -> String {
        match self {
            Self::Files => "files".json(),
            Self::Sockets => "sockets".json(),
            Self::Http => "http".json(),
            Self::Listen => "listen".json(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Count,
    Positive,
    Boolean,
    Duration,
    Size,
    Regex,
    Charset,
    Directory,
    File,
    Resource,
    Log,
    Host,
    Address,
    Brokers,
    Port,
    Database,
    Url,
}

impl Json for Kind {
    fn json(&self) -> String {
        match self {
            Self::Integer => "integer".json(),
            Self::Count => "count".json(),
            Self::Positive => "positive".json(),
            Self::Boolean => "boolean".json(),
            Self::Duration => "duration".json(),
            Self::Size => "size".json(),
            Self::Regex => "regex".json(),
            Self::Charset => "charset".json(),
            Self::Directory => "directory".json(),
            Self::File => "file".json(),
            Self::Resource => "resource".json(),
            Self::Log => "log".json(),
            Self::Host => "host".json(),
            Self::Address => "address".json(),
            Self::Brokers => "brokers".json(),
            Self::Port => "port".json(),
            Self::Database => "database".json(),
            Self::Url => "url".json(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Environment,
    FlowFile,
}

impl Json for Scope {
    fn json(&self) -> String {
        match self {
            Self::Environment => "environment".json(),
            Self::FlowFile => "flowfile".json(),
        }
    }
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Condition(pub(crate) Object);

impl Condition {
    pub fn new(name: &str) -> Self {
        Self(Object::default().with("property", name))
    }

    pub fn values(self, list: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.with("values", list.into_iter().map(Into::into).collect::<Vec<String>>()))
    }
}

impl Json for Condition {
    fn json(&self) -> String {
        self.0.json()
    }
}

impl From<&str> for Condition {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Property(pub(crate) Object);

impl Property {
    pub fn new(name: &str) -> Self {
        Self(Object::default().with("name", name))
    }

    pub fn former_names(self, list: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.with("formerNames", list.into_iter().map(Into::into).collect::<Vec<String>>()))
    }

    pub fn description(self, value: &str) -> Self {
        Self(self.0.with("description", value))
    }

    pub fn default(self, value: &str) -> Self {
        Self(self.0.with("default", value))
    }

    pub fn required(self) -> Self {
        Self(self.0.with("required", true))
    }

    pub fn sensitive(self) -> Self {
        Self(self.0.with("sensitive", true))
    }

    pub fn kind(self, value: Kind) -> Self {
        Self(self.0.with("kind", value))
    }

    pub fn allowed(self, list: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.with("allowed", list.into_iter().map(Into::into).collect::<Vec<String>>()))
    }

    pub fn expressions(self, value: Scope) -> Self {
        Self(self.0.with("expressions", value))
    }

    pub fn exposed(self) -> Self {
        Self(self.0.with("exposed", true))
    }

    pub fn service(self, value: &str) -> Self {
        Self(self.0.with("service", value))
    }

    pub fn when(self, list: impl IntoIterator<Item = impl Into<Condition>>) -> Self {
        Self(self.0.with("when", list.into_iter().map(Into::into).collect::<Vec<Condition>>()))
    }

    pub fn kind_when(self, list: impl IntoIterator<Item = impl Into<Condition>>) -> Self {
        Self(self.0.with("kindWhen", list.into_iter().map(Into::into).collect::<Vec<Condition>>()))
    }

    pub fn nifi_default(self, value: &str) -> Self {
        Self(self.0.with("nifiDefault", value))
    }

    pub fn extension(self) -> Self {
        Self(self.0.with("extension", true))
    }
}

impl Json for Property {
    fn json(&self) -> String {
        self.0.json()
    }
}

impl From<&str> for Property {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Dynamic(pub(crate) Object);

impl Dynamic {
    pub fn new() -> Self {
        Self(Object::default())
    }

    pub fn description(self, value: &str) -> Self {
        Self(self.0.with("description", value))
    }

    pub fn kind(self, value: Kind) -> Self {
        Self(self.0.with("kind", value))
    }

    pub fn expressions(self, value: Scope) -> Self {
        Self(self.0.with("expressions", value))
    }

    pub fn exposed(self) -> Self {
        Self(self.0.with("exposed", true))
    }

    pub fn routes(self) -> Self {
        Self(self.0.with("routes", true))
    }

    pub fn routes_when(self, list: impl IntoIterator<Item = impl Into<Condition>>) -> Self {
        Self(self.0.with("routesWhen", list.into_iter().map(Into::into).collect::<Vec<Condition>>()))
    }
}

impl Json for Dynamic {
    fn json(&self) -> String {
        self.0.json()
    }
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Relationship(pub(crate) Object);

impl Relationship {
    pub fn new(name: &str) -> Self {
        Self(Object::default().with("name", name))
    }

    pub fn description(self, value: &str) -> Self {
        Self(self.0.with("description", value))
    }

    pub fn when(self, list: impl IntoIterator<Item = impl Into<Condition>>) -> Self {
        Self(self.0.with("when", list.into_iter().map(Into::into).collect::<Vec<Condition>>()))
    }
}

impl Json for Relationship {
    fn json(&self) -> String {
        self.0.json()
    }
}

impl From<&str> for Relationship {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Attribute(pub(crate) Object);

impl Attribute {
    pub fn new(name: &str) -> Self {
        Self(Object::default().with("name", name))
    }

    pub fn description(self, value: &str) -> Self {
        Self(self.0.with("description", value))
    }
}

impl Json for Attribute {
    fn json(&self) -> String {
        self.0.json()
    }
}

impl From<&str> for Attribute {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Descriptor(pub(crate) Object);

impl Descriptor {
    pub fn new(name: &str) -> Self {
        Self(Object::default().with("type", name))
    }

    pub fn former_types(self, list: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.with("formerTypes", list.into_iter().map(Into::into).collect::<Vec<String>>()))
    }

    pub fn summary(self, value: &str) -> Self {
        Self(self.0.with("summary", value))
    }

    pub fn provides(self, list: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.with("provides", list.into_iter().map(Into::into).collect::<Vec<String>>()))
    }

    pub fn input(self, value: Input) -> Self {
        Self(self.0.with("input", value))
    }

    pub fn properties(self, list: impl IntoIterator<Item = impl Into<Property>>) -> Self {
        Self(self.0.with("properties", list.into_iter().map(Into::into).collect::<Vec<Property>>()))
    }

    pub fn dynamic(self, value: Dynamic) -> Self {
        Self(self.0.with("dynamic", value))
    }

    pub fn relationships(self, list: impl IntoIterator<Item = impl Into<Relationship>>) -> Self {
        Self(self.0.with("relationships", list.into_iter().map(Into::into).collect::<Vec<Relationship>>()))
    }

    pub fn writes(self, list: impl IntoIterator<Item = impl Into<Attribute>>) -> Self {
        Self(self.0.with("writes", list.into_iter().map(Into::into).collect::<Vec<Attribute>>()))
    }

    pub fn needs(self, list: impl IntoIterator<Item = impl Into<Need>>) -> Self {
        Self(self.0.with("needs", list.into_iter().map(Into::into).collect::<Vec<Need>>()))
    }

    pub fn required_keys(self, list: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.with("requiredKeys", list.into_iter().map(Into::into).collect::<Vec<String>>()))
    }

    pub fn period(self, value: &str) -> Self {
        Self(self.0.with("period", value))
    }

    pub fn serial(self) -> Self {
        Self(self.0.with("serial", true))
    }

    pub fn generator(self) -> Self {
        Self(self.0.with("generator", true))
    }

    pub fn any_destination(self) -> Self {
        Self(self.0.with("anyDestination", true))
    }

    pub fn any_destination_when(self, list: impl IntoIterator<Item = impl Into<Condition>>) -> Self {
        Self(self.0.with("anyDestinationWhen", list.into_iter().map(Into::into).collect::<Vec<Condition>>()))
    }

    pub fn numbered(self, value: &str) -> Self {
        Self(self.0.with("numbered", value))
    }

    pub fn trigger_at_start(self) -> Self {
        Self(self.0.with("triggerAtStart", true))
    }
}

impl Json for Descriptor {
    fn json(&self) -> String {
        self.0.json()
    }
}

impl From<&str> for Descriptor {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}
