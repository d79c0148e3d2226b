package main

import (
	"cmp"
	"reflect"
	"strings"
)

var typeScriptParameters = map[byte]string{'i': "number", 'I': "number", 'b': "Data", 'o': "Uint8Array"}

func typeScriptABI(s *source, abi *contract) {
	s.line("\n/** Fills a buffer parameter. A string goes as UTF-8. */\nexport type Data = string | Uint8Array;")
	s.line("\n/** The host's functions, as glue.wat offers them. */\nexport interface Imports {")
	for _, imported := range abi.imports {
		var parameters []string
		for _, p := range imported.parameters {
			if p.name == "arguments" { // a reserved word
				p.name = "fields"
			}
			parameters = append(parameters, p.name+": "+typeScriptParameters[p.kind])
		}
		result := "number"
		if imported.Result == "" {
			result = "void"
		}
		s.line("  %s(%s): %s;", imported.Name, strings.Join(parameters, ", "), result)
	}
	s.line("}")
	typeScriptConstants(s, "Op", abi.operations)
	typeScriptConstants(s, "Service", abi.services)
	for _, e := range abi.enums {
		if !e.isText {
			typeScriptConstants(s, e.name.pascal(), e.values)
		}
	}
}

func typeScriptConstants(s *source, group string, values []constant) {
	s.line("\nexport const %s = {", group)
	for _, value := range values {
		s.line("  %s: %s,", value.name.camel(), value.literal)
	}
	s.line("} as const;")
}

func typeScriptManifest(s *source, abi *contract) {
	s.line("\n// The parts of the manifest, with the keys that docs/abi.md describes.\n")
	for _, e := range abi.enums {
		if e.isText {
			var literals []string
			for _, value := range e.values {
				literals = append(literals, value.literal)
			}
			s.line("export type %s = %s;", e.name.pascal(), strings.Join(literals, " | "))
		}
	}
	for _, o := range abi.objects {
		s.line("\nexport interface %s {", o.name.pascal())
		for _, f := range o.fields {
			key, typeName := f.key, cmp.Or(f.typeName.pascal(), "string")
			if !f.required {
				key += "?"
			}
			if f.kind == reflect.Bool {
				typeName = "boolean"
			}
			if f.isList {
				typeName += "[]"
			}
			s.line("  %s: %s;", key, typeName)
		}
		s.line("}")
	}
}
