//! As much of writing JSON as the manifest needs.

/// Gives text as a JSON string, with its quotes.
pub fn quote_json(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\0'..='\x1f' => quoted += &format!("\\u{:04x}", character as u32),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

pub(crate) trait Json {
    fn json(&self) -> String;
}

impl Json for &str {
    fn json(&self) -> String {
        quote_json(self)
    }
}

impl Json for String {
    fn json(&self) -> String {
        quote_json(self)
    }
}

impl Json for bool {
    fn json(&self) -> String {
        self.to_string()
    }
}

impl<T: Json> Json for Vec<T> {
    fn json(&self) -> String {
        format!("[{}]", self.iter().map(Json::json).collect::<Vec<_>>().join(","))
    }
}

/// Keys, each with its value as JSON.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object(Vec<(&'static str, String)>);

impl Object {
    pub fn with(mut self, key: &'static str, value: impl Json) -> Self {
        self.0.retain(|member| member.0 != key);
        self.0.push((key, value.json()));
        self
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|member| member.0 == key).map(|member| member.1.as_str())
    }
}

impl Json for Object {
    fn json(&self) -> String {
        let members: Vec<_> = self.0.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect();
        format!("{{{}}}", members.join(","))
    }
}
