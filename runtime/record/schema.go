package record

import (
	"sync"
	"time"
)

// Type is one of Avro's types, logical ones included.
type Type uint8

// The types.
const (
	TypeNull Type = iota
	TypeBoolean
	TypeInt
	TypeLong
	TypeFloat
	TypeDouble
	TypeDecimal
	TypeString
	TypeUUID
	TypeEnum
	TypeBytes
	TypeFixed
	TypeDate
	TypeTime
	TypeTimestamp
	TypeRecord
	TypeMap
	TypeArray
	TypeUnion
)

var typeNames = [...]string{
	"null", "boolean", "int", "long", "float", "double", "decimal", "string", "uuid", "enum", "bytes", "fixed",
	"date", "time", "timestamp", "record", "map", "array", "union",
}

func (t Type) String() string { return typeNames[t] }

// Schema describes a value. It must not change once it is in use, and may then
// be shared. A record's schema may contain itself.
type Schema struct {
	Type Type
	// Name and Namespace are those of a record, an enum or a fixed.
	Name, Namespace string
	Doc             string
	Aliases         []string
	// Fields are a record's.
	Fields []Field
	// Items describes the elements of an array or the values of a map.
	Items *Schema
	// Options are a union's.
	Options []*Schema
	// Symbols are an enum's.
	Symbols []string
	// Size is the length of a fixed, or of the fixed that holds a decimal or a UUID.
	Size int
	// Precision and Scale count a decimal's digits: all, and those after the point.
	Precision, Scale int
	// Unit is what Avro counts a time or a timestamp in; 0 is a millisecond.
	Unit time.Duration
	// Local marks a timestamp that has no time zone.
	Local bool
	// Inferred marks the schema of a whole record that was found from data.
	Inferred bool

	indexOnce sync.Once
	index     map[string]int
}

// Field is one field of a record's schema.
type Field struct {
	Name    string
	Schema  *Schema
	Doc     string
	Aliases []string
	// Default stands in for the field where a record lacks it, if HasDefault.
	Default    Value
	HasDefault bool
}

// FieldIndex finds a field by its name or an alias, or gives -1.
func (s *Schema) FieldIndex(name string) int {
	s.indexOnce.Do(func() {
		s.index = make(map[string]int, len(s.Fields))
		for i, f := range s.Fields {
			for _, alias := range f.Aliases {
				s.index[alias] = i
			}
		}
		for i, f := range s.Fields {
			s.index[f.Name] = i
		}
	})
	if i, found := s.index[name]; found {
		return i
	}
	return -1
}

// Nullable tells whether null is one of the schema's values.
func (s *Schema) Nullable() bool {
	for _, option := range s.Options {
		if option.Type == TypeNull {
			return true
		}
	}
	return s.Type == TypeNull
}

// IsFractional is true of the types of number that are not only whole.
func (s *Schema) IsFractional() bool {
	return s.Type == TypeFloat || s.Type == TypeDouble || s.Type == TypeDecimal && s.Scale > 0
}

// NonNull gives the other option of a union of null and one type, or else s.
func (s *Schema) NonNull() *Schema {
	if len(s.Options) == 2 {
		for i, option := range s.Options {
			if option.Type == TypeNull {
				return s.Options[1-i]
			}
		}
	}
	return s
}

// Optional gives a schema that has the values of s, and null.
func Optional(s *Schema) *Schema {
	if s.Nullable() {
		return s
	}
	options := s.Options
	if s.Type != TypeUnion {
		options = []*Schema{s}
	}
	return &Schema{Type: TypeUnion, Options: append([]*Schema{{Type: TypeNull}}, options...)}
}
