package server

import (
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/flow/outline"
	"github.com/weirflow/weir/runtime/workspace"
)

type object = map[string]any

func describeAPI(r *request) error { return r.result(OpenAPI(r.server.options.Version), nil) }

// OpenAPI describes the routes in OpenAPI 3.1.
func OpenAPI(version string) map[string]any {
	routes, named, paths := routes(), schemas{}, map[string]object{}
	for i := range routes {
		route := &routes[i]
		if paths[route.path] == nil {
			paths[route.path] = object{}
		}
		paths[route.path][strings.ToLower(route.method)] = route.describe(named)
	}
	return object{
		"openapi": "3.1.0",
		"info":    object{"title": "Weir", "version": version, "license": object{"name": "Apache-2.0", "identifier": "Apache-2.0"}},
		"paths":   paths,
		"components": object{
			"schemas":         named,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func (route *route) describe(named schemas) object {
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(route.path, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range route.query {
		parameters = append(parameters, p.describe("query"))
	}
	for _, p := range route.headers {
		parameters = append(parameters, p.describe("header"))
	}

	statuses := route.statuses
	if statuses == nil && route.gives != nil {
		statuses = []int{http.StatusOK}
	} else if statuses == nil {
		statuses = []int{http.StatusNoContent}
	}
	responses := object{"default": object{"description": "An RFC 9457 problem", "content": named.content(bodies{problemType: problem{}})}}
	for _, status := range statuses {
		response := object{"description": http.StatusText(status)}
		if status != http.StatusNoContent {
			response["content"] = named.content(route.gives)
		}
		responses[strconv.Itoa(status)] = response
	}

	operation := object{"operationId": route.id, "summary": route.summary, "parameters": parameters, "responses": responses}
	if route.takes != nil {
		operation["requestBody"] = object{"content": named.content(route.takes)}
	}
	if !route.permission.open {
		operation["security"] = []object{{"token": []string{}}}
		operation["x-roles"] = route.permission.roles
	}
	return operation
}

func (p *parameter) describe(in string) object {
	schema := object{"type": p.kind}
	switch p.kind {
	case kindCount:
		schema["minimum"], schema["maximum"] = p.least, p.most
		if p.fallback > 0 {
			schema["default"] = p.fallback
		}
	case kindDuration:
		schema = object{"type": "string", "default": time.Duration(p.fallback).String()}
	case kindText, kindFlag:
	}
	return object{"name": p.name, "in": in, "description": p.description, "schema": schema}
}

// schemas collects the JSON Schema of each struct, by name.
type schemas map[string]object

func (named schemas) content(media bodies) object {
	content := object{}
	for mediaType, value := range media {
		content[mediaType] = object{}
		if value != nil {
			content[mediaType] = object{"schema": named.of(reflect.TypeOf(value))}
		}
	}
	return content
}

// of describes a type as encoding/json writes it.
func (named schemas) of(t reflect.Type) object {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[[]byte]():
		return object{"type": "string", "contentEncoding": "base64"}
	case t == reflect.TypeFor[workspace.Size]():
		return object{"type": []string{"integer", "string"}, "description": `Bytes. A request may also give text such as "1 GiB".`}
	case t == reflect.TypeFor[workspace.PublicKey]():
		return object{"type": "string", "description": "An ed25519 public key in PEM form, with or without the marker lines."}
	case kind == reflect.Pointer:
		return named.of(t.Elem())
	case kind == reflect.Struct:
		return named.reference(t)
	case kind == reflect.Slice:
		return object{"type": "array", "items": named.of(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": named.of(t.Elem())}
	case kind == reflect.String:
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Zero(t).CanFloat():
		return object{"type": "number"}
	case reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint():
		return object{"type": "integer"}
	}
	return object{}
}

func (named schemas) reference(t reflect.Type) object {
	name := schemaName(t)
	if named[name] == nil {
		schema := object{"type": "object"}
		named[name] = schema // first, in case it refers to itself
		properties, required := object{}, []string{}
		named.addFields(t, properties, &required)
		schema["properties"], schema["required"] = properties, required
	}
	return object{"$ref": "#/components/schemas/" + name}
}

// schemaName tells apart the types of different packages that have one name.
func schemaName(t reflect.Type) string {
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	switch {
	case t == reflect.TypeFor[problem]():
		return "ProblemDetails"
	case t.PkgPath() == reflect.TypeFor[outline.Group]().PkgPath():
		return "Draft" + name
	}
	return name
}

func (named schemas) addFields(t reflect.Type, properties object, required *[]string) {
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			named.addFields(field.Type, properties, required)
		case name != "" && name != "-":
			if properties[name] = named.of(field.Type); !strings.Contains(options, "omit") {
				*required = append(*required, name)
			}
		}
	}
}
