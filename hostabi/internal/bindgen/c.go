package main

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

var (
	cIntegers   = map[string]string{"i": "int32_t", "I": "int64_t", "": "void"}
	cParameters = map[byte]string{'i': "int32_t @", 'I': "int64_t @", 'b': "const void *@, size_t @_size", 'o': "void *@, size_t @_size"}
)

func cABI(s *source, abi *contract) {
	s.line("\n// The host's functions and constants, as docs/abi.md describes them.\n")
	s.line(`#define WEIR_IMPORT(name) __attribute__((import_module(%q), import_name(name)))`+"\n", hostabi.ImportModule)
	for _, imported := range abi.imports {
		var parameters []string
		for _, p := range imported.parameters {
			parameters = append(parameters, strings.ReplaceAll(cParameters[p.kind], "@", p.name))
		}
		s.line("WEIR_IMPORT(%q) %s weir_host_%[1]s(%[3]s);", imported.Name, cIntegers[imported.Result], cmp.Or(strings.Join(parameters, ", "), "void"))
	}
	s.line("")
	for _, operation := range abi.operations {
		s.line("#define WEIR_OP_%s %s", operation.name.upper(), operation.literal)
	}
	s.line("")
	for _, service := range abi.services {
		s.line("#define WEIR_%s %s", service.name.upper(), service.literal)
	}
	for _, e := range abi.enums {
		opening, form, closing := "\ntypedef enum {\n", "    WEIR_%s = %s,", "} weir_"+e.name.snake()+";\n"
		if e.isText {
			opening, form, closing = "\n", "#define WEIR_%s %s", ""
		}
		s.WriteString(opening)
		for _, value := range e.values {
			s.line(form, slices.Concat(e.prefix, value.name).upper(), value.literal)
		}
		s.WriteString(closing)
	}
}

func cManifest(s *source, abi *contract) {
	s.line("\n// The parts of the manifest, with the keys that docs/abi.md describes.")
	var listed []string
	for _, o := range abi.objects {
		for _, f := range o.fields {
			if element := f.typeName.snake(); f.isList && f.kind == reflect.Struct && !slices.Contains(listed, element) {
				listed = append(listed, element)
				s.line("\ntypedef struct {\n    const struct weir_%s *items;\n    size_t count;\n} weir_%[1]s_list;", element)
				s.line("#define WEIR_%s(...) WEIR_LIST(struct weir_%s, __VA_ARGS__)", strings.ToUpper(plural(element)), element)
			}
		}
		s.line("\nstruct weir_%s {", o.name.snake())
		for _, f := range o.fields {
			s.line("    %s%s;", cType(f), cMember(f))
		}
		s.line("};")
		cWriter(s, o)
	}
}

func plural(noun string) string {
	if stem, found := strings.CutSuffix(noun, "y"); found {
		return stem + "ies"
	}
	return noun + "s"
}

func cMember(f field) string {
	if f.key == "default" {
		return "default_value"
	}
	return f.name.snake()
}

func cType(f field) string {
	switch {
	case f.kind == reflect.Bool:
		return "bool "
	case f.kind == reflect.Struct && f.isList:
		return "weir_" + f.typeName.snake() + "_list "
	case f.kind == reflect.Struct:
		return "const struct weir_" + f.typeName.snake() + " *"
	case f.isList:
		return "weir_strings "
	}
	return "const char *"
}

func cWriter(s *source, o object) {
	s.line("\nstatic inline void weir__json_%s(weir_buffer *out, const struct weir_%[1]s *value) {", o.name.snake())
	s.line(`    weir__json_open(out, "{");`)
	for _, f := range o.fields {
		member := "value->" + cMember(f)
		switch {
		case f.kind == reflect.Bool:
			s.line("    weir__json_flag(out, %q, %s);", f.key, member)
		case f.kind == reflect.Struct && f.isList:
			s.line("    WEIR__JSON_LIST(out, %q, %s, weir__json_%s);", f.key, member, f.typeName.snake())
		case f.kind == reflect.Struct:
			s.line("    if (%s) weir__json_%s(weir__json_key(out, %q), %[1]s);", member, f.typeName.snake(), f.key)
		case f.isList:
			s.line("    WEIR__JSON_LIST(out, %q, %s, weir__json_string);", f.key, member)
		default:
			s.line("    if (%s) weir__json_string(weir__json_key(out, %q), &%[1]s);", member, f.key)
		}
	}
	s.line("    weir_add(out, \"}\");\n}")
}
