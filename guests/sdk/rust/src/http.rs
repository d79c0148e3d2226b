//! Outbound HTTP. The component needs an `http` grant for the host and port.

use std::time::Duration;

use crate::fields::millis;
use crate::{abi, call, Arguments, Error, FlowFile, Result};

/// Starts a GET request.
pub fn get(url: &str) -> Request<'static> {
    Request::new("GET", url)
}

/// Starts a POST request.
pub fn post(url: &str) -> Request<'static> {
    Request::new("POST", url)
}

/// Percent-encodes text for a path segment or a query value.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            escaped.push(byte.into());
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    escaped
}

#[derive(Clone, Debug)]
#[must_use = "nothing happens until send()"]
pub struct Request<'a> {
    method: String,
    url: String,
    headers: Arguments,
    body: &'a [u8],
    options: Arguments,
    target: Option<i32>,
}

impl<'a> Request<'a> {
    pub fn new(method: &str, url: &str) -> Self {
        let url = url.split('#').next().unwrap_or_default().into();
        Self {
            method: method.into(),
            url,
            headers: Arguments::new(),
            body: &[],
            options: Arguments::new(),
            target: None,
        }
    }

    /// Escapes a name and a value, and adds them to the URL.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let separator = if self.url.contains('?') { '&' } else { '?' };
        self.url += &format!("{separator}{}={}", escape(name), escape(value));
        self
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { headers: self.headers.with(name).with(value), ..self }
    }

    pub fn body(self, body: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { body: body.as_ref(), ..self }
    }

    /// Streams a FlowFile's content as the body.
    pub fn source(self, file: &'a FlowFile) -> Self {
        self.option("source", file.handle())
    }

    /// Streams the reply's body to a FlowFile, as its new content. After an error it may
    /// hold a part, so revert or remove it.
    pub fn target(self, file: &'a FlowFile) -> Self {
        let request = self.option("target", file.handle()).option("partial", true).option("most", 0);
        Self { target: Some(file.handle()), ..request }
    }

    /// Limits connecting, and each pause in sending and receiving.
    pub fn timeout(self, timeout: Duration) -> Self {
        let names = ["connectTimeout", "writeTimeout", "readTimeout"];
        names.iter().fold(self, |request, name| request.option(name, millis(timeout)))
    }

    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        self.text_option("user", user).text_option("password", password)
    }

    /// Sets a number or a boolean of docs/http.md, such as `redirects`.
    pub fn option(self, name: &str, value: impl Into<i64>) -> Self {
        Self { options: self.options.with(name).int(value), ..self }
    }

    /// Sets a text of docs/http.md, such as `tls`.
    pub fn text_option(self, name: &str, value: &str) -> Self {
        Self { options: self.options.with(name).with(value), ..self }
    }

    /// Waits for the reply, of any status. An error means that no whole one came.
    pub fn send(self) -> Result<Response> {
        let mut arguments = Arguments::new().with(self.method).with(self.url).with(self.headers).with(self.body);
        arguments.0.extend(self.options.0);
        let mut reply = call("http.request", arguments)?;
        if let Some(target) = self.target {
            abi::write(target, &[]); // an empty body also replaces the content
            abi::seal(target);
        }
        Ok(Response {
            status: reply.int() as u16,
            status_text: reply.text(),
            url: reply.text(),
            headers: reply.list().pairs().collect(),
            body: reply.bytes().to_vec(),
            peer: reply.text(),
            retry_after: reply.int().try_into().ok().map(Duration::from_millis),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    /// The one that answered, after any redirects.
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// At most 16 MiB, and empty if the request had a target.
    pub body: Vec<u8>,
    /// The subject of the server's certificate.
    pub peer: String,
    /// The wait that the server asked for.
    pub retry_after: Option<Duration>,
}

impl Response {
    /// Whether the status is from 200 to 299.
    pub fn is_success(&self) -> bool {
        self.status / 100 == 2
    }

    /// Gives the first value of a name in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0.eq_ignore_ascii_case(name)).map(|header| header.1.as_str())
    }

    pub fn text(&self) -> Result<&str> {
        std::str::from_utf8(&self.body).map_err(|error| Error::new(format!("the reply is not UTF-8: {error}")))
    }
}
