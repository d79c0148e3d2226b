package server

import (
	"reflect"
	"sync"
)

// withoutNulls copies a value, with an empty list or map for each nil one, which
// encoding/json would write as null.
func withoutNulls(value any) any {
	if value == nil {
		return nil
	}
	return filledCopy(reflect.ValueOf(value)).Interface()
}

func filledCopy(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	fillNils(own)
	return own
}

// fillNils changes v itself, and replaces what v points to, since others may share that.
func fillNils(v reflect.Value) {
	switch t, kind := v.Type(), v.Kind(); {
	case kind == reflect.Struct:
		for _, field := range nestedFields(t) {
			if value := v.Field(field.index); !field.optional || !value.IsZero() {
				fillNils(value)
			}
		}
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(filledCopy(v.Elem()).Addr())
	case kind == reflect.Slice && (v.IsNil() || nests(t.Elem())):
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		for i := range v.Len() {
			fillNils(v.Index(i))
		}
	case kind == reflect.Map && (v.IsNil() || nests(t.Elem())):
		own := reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			own.SetMapIndex(key, filledCopy(value))
		}
		v.Set(own)
	}
}

func nests(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Struct || kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map
}

type nestedField struct {
	index    int
	optional bool
}

var nestedFieldsByType sync.Map

// nestedFields lists the fields of a struct that are written and may hold a list or a map.
func nestedFields(t reflect.Type) (fields []nestedField) {
	if known, found := nestedFieldsByType.Load(t); found {
		fields, _ = known.([]nestedField)
		return fields
	}
	for field := range t.Fields() {
		if name, optional := jsonName(field); nests(field.Type) && (name != "" || field.Anonymous && field.Type.Kind() == reflect.Struct) {
			fields = append(fields, nestedField{field.Index[0], optional})
		}
	}
	nestedFieldsByType.Store(t, fields)
	return fields
}
