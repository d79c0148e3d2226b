package main

import (
	"reflect"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

var rustIntegers = map[string]string{"i": "i32", "I": "i64"}

func rustABI(s *source, abi *contract) {
	s.line("\n//! The host's functions and constants, as docs/abi.md describes them.")
	s.line("\n/// The operations of `call` that concern the component itself.\npub mod op {")
	for _, operation := range abi.operations {
		s.line("    pub const %s: &str = %s;", operation.name.upper(), operation.literal)
	}
	s.line("}")
	for _, e := range abi.enums {
		if !e.isText {
			rustEnum(s, e)
		}
	}
	for _, imported := range abi.imports {
		rustImport(s, imported)
	}
}

func rustEnum(s *source, e enum) {
	s.line("\n#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum %s {", e.name.pascal())
	for _, value := range e.values {
		if e.isText {
			s.line("    %s,", value.name.pascal())
		} else {
			s.line("    %s = %s,", value.name.pascal(), value.literal)
		}
	}
	s.line("}\n")
	if e.isText {
		s.line("impl Json for %s {\n    fn json(&self) -> String {\n        match self {", e.name.pascal())
		for _, value := range e.values {
			s.line("            Self::%s => %s.json(),", value.name.pascal(), value.literal)
		}
	} else {
		s.line("impl %s {\n    pub fn from_number(number: i64) -> Option<Self> {\n        match number {", e.name.pascal())
		for _, value := range e.values {
			s.line("            %s => Some(Self::%s),", value.literal, value.name.pascal())
		}
		s.line("            _ => None,")
	}
	s.line("        }\n    }\n}")
}

// rustImport writes a safe function: the host touches only the buffers that it is given.
func rustImport(s *source, imported function) {
	var safe, raw, passed []string
	for _, p := range imported.parameters {
		switch p.kind {
		case 'b':
			safe = append(safe, p.name+": &[u8]")
			raw = append(raw, "_: *const u8, _: usize")
			passed = append(passed, p.name+".as_ptr(), "+p.name+".len()")
		case 'o':
			safe = append(safe, p.name+": &mut [u8]")
			raw = append(raw, "_: *mut u8, _: usize")
			passed = append(passed, p.name+".as_mut_ptr(), "+p.name+".len()")
		default:
			safe = append(safe, p.name+": "+rustIntegers[string(p.kind)])
			raw = append(raw, "_: "+rustIntegers[string(p.kind)])
			passed = append(passed, p.name)
		}
	}
	identifier, result := imported.Name, ""
	if identifier == "yield" {
		identifier = "r#yield"
	}
	if imported.Result != "" {
		result = " -> " + rustIntegers[imported.Result]
	}
	s.line("\npub fn %s(%s)%s {", identifier, strings.Join(safe, ", "), result)
	s.line("    import!(%q fn %s(%s)%s);", hostabi.ImportModule, identifier, strings.Join(raw, ", "), result)
	s.line("    unsafe { %s(%s) }\n}", identifier, strings.Join(passed, ", "))
}

func rustManifest(s *source, abi *contract) {
	s.line("\n//! Builders for the manifest, with the keys that docs/abi.md describes.\n\nuse crate::json::{Json, Object};\n")
	for _, service := range abi.services {
		s.line("pub const %s: &str = %s;", service.name.upper(), service.literal)
	}
	for _, e := range abi.enums {
		if e.isText {
			rustEnum(s, e)
		}
	}
	for _, o := range abi.objects {
		rustBuilder(s, o)
	}
}

func rustBuilder(s *source, o object) {
	builder, first := o.name.pascal(), o.fields[0]
	derived := "Clone, Debug, Default"
	if first.required {
		derived = "Clone, Debug"
	}
	s.line("\n#[derive(%s)]\n#[must_use]\npub struct %s(pub(crate) Object);\n\nimpl %[2]s {", derived, builder)
	if !first.required {
		s.line("    pub fn new() -> Self {\n        Self(Object::default())\n    }")
	}
	for _, f := range o.fields {
		switch typeName := f.typeName.pascal(); {
		case f.required:
			s.line("    pub fn new(name: &str) -> Self {\n        Self(Object::default().with(%q, name))", f.key)
		case f.kind == reflect.Bool:
			s.line("\n    pub fn %s(self) -> Self {\n        Self(self.0.with(%q, true))", f.name.snake(), f.key)
		case f.isList:
			if typeName == "" {
				typeName = "String"
			}
			s.line("\n    pub fn %s(self, list: impl IntoIterator<Item = impl Into<%s>>) -> Self {", f.name.snake(), typeName)
			s.line("        Self(self.0.with(%q, list.into_iter().map(Into::into).collect::<Vec<%s>>()))", f.key, typeName)
		default:
			if typeName == "" {
				typeName = "&str"
			}
			s.line("\n    pub fn %s(self, value: %s) -> Self {\n        Self(self.0.with(%q, value))", f.name.snake(), typeName, f.key)
		}
		s.line("    }")
	}
	s.line("}\n\nimpl Json for %s {\n    fn json(&self) -> String {\n        self.0.json()\n    }\n}", builder)
	if first.required {
		s.line("\nimpl From<&str> for %s {\n    fn from(name: &str) -> Self {\n        Self::new(name)\n    }\n}", builder)
	}
}
