package avro

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/record"
)

// legalName gives the nearest name that Avro for Java reads.
func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
	if first, _ := utf8.DecodeRuneInString(name); name == "" || unicode.IsDigit(first) {
		return "_" + name
	}
	return name
}

func legalNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	parts := strings.Split(namespace, ".")
	for i, part := range parts {
		parts[i] = legalName(part)
	}
	return strings.Join(parts, ".")
}

// checkStrictly finds what ParseSchema allows and Avro forbids.
func checkStrictly(s *record.Schema, seen map[*record.Schema]bool) error {
	if s == nil || seen[s] {
		return nil
	}
	seen[s] = true
	names := slices.Clone(s.Symbols)
	if s.Name != "" {
		names = append(names, strings.Split(fullName(s.Namespace, s.Name), ".")...)
	}
	for _, field := range s.Fields {
		names = append(names, field.Name)
		if field.HasDefault && field.Default.IsNull() && !field.Schema.Nullable() {
			return record.Within(field.Name, invalid("its default is null, which its type does not allow"))
		} else if err := checkStrictly(field.Schema, seen); err != nil {
			return record.Within(field.Name, err)
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return name != legalName(name) }); i >= 0 {
		return invalid("the name %s must have only letters, digits and underscores, and no digit first", record.Quote(names[i]))
	}
	for i, option := range s.Options {
		if slices.ContainsFunc(s.Options[:i], func(earlier *record.Schema) bool { return clashes(earlier, option) }) {
			return invalid("a union has the type %s twice", baseType(option))
		} else if err := checkStrictly(option, seen); err != nil {
			return err
		}
	}
	return checkStrictly(s.Items, seen)
}
