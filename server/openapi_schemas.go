package server

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
	"github.com/weirflow/weir/runtime/nifi"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

var textSchema = object{"type": "string"}

// enumerations has the values of each type of constants. A test compares them with the source.
var enumerations = []any{
	[]engine.NodeState{
		engine.StateWorking, engine.StateIdle, engine.StateStopped, engine.StateDisabled, engine.StateInvalid,
		engine.StateYielded, engine.StatePenalized, engine.StateBackPressured, engine.StateHeld,
	},
	[]engine.ServiceState{engine.ServiceDisabled, engine.ServiceEnabling, engine.ServiceEnabled, engine.ServiceInvalid},
	[]engine.Outcome{engine.OutcomeSame, engine.OutcomeDifferent, engine.OutcomeCrashes, engine.OutcomeFixed, engine.OutcomeStillCrashes, engine.OutcomeUnsure},
	[]engine.DifferenceKind{engine.DiffersInRouting, engine.DiffersInAttribute, engine.DiffersInContent, engine.DiffersInPenalty, engine.DiffersInState},
	[]flow.NodeKind{flow.Processor, flow.InputPort, flow.OutputPort, flow.Funnel},
	[]hostabi.Input{hostabi.InputRequired, hostabi.InputAllowed, hostabi.InputForbidden},
	[]hostabi.Need{hostabi.NeedFiles, hostabi.NeedSockets, hostabi.NeedHTTP, hostabi.NeedListen},
	[]hostabi.Scope{hostabi.ScopeEnvironment, hostabi.ScopeFlowFile},
	[]hostabi.Kind{
		hostabi.KindInteger, hostabi.KindCount, hostabi.KindPositive, hostabi.KindBoolean, hostabi.KindDuration, hostabi.KindSize,
		hostabi.KindRegex, hostabi.KindCharset, hostabi.KindDirectory, hostabi.KindFile, hostabi.KindResource, hostabi.KindLog,
		hostabi.KindHost, hostabi.KindAddress, hostabi.KindPort, hostabi.KindURL, hostabi.KindBrokers, hostabi.KindDatabase,
	},
	[]nifi.Format{nifi.Template, nifi.TemplateJSON, nifi.Definition, nifi.Snapshot, nifi.FlowJSON, nifi.FlowXML, nifi.MiNiFiYAML, nifi.MiNiFiJSON},
	[]sandbox.TrapKind{sandbox.TrapPanic, sandbox.TrapTimeLimit, sandbox.TrapMemoryLimit, sandbox.TrapStackOverflow, sandbox.TrapFault, sandbox.TrapExit},
	append(workspace.TenantRoles(), workspace.RoleOperator),
}

// schemas collects the JSON Schema of each struct and enumeration.
type schemas struct {
	byName map[string]object
	types  map[string]reflect.Type
	// texts has the named string types that are no enumeration.
	texts  map[reflect.Type]bool
	faults []string
}

func newSchemas() *schemas {
	return &schemas{byName: map[string]object{}, types: map[string]reflect.Type{}, texts: map[reflect.Type]bool{}}
}

func (named *schemas) content(media bodies) object {
	content := object{}
	for mediaType, value := range media {
		described := object{}
		switch _, isSource := value.(workspace.FlowSource); {
		case isSource:
			file := object{"type": "object", "additionalProperties": true, "description": "A flow file that is JSON, unless Accept prefers JSON to YAML."}
			described["schema"] = object{"anyOf": []object{named.of(reflect.TypeOf(value)), file}}
		case mediaType == eventStreamType:
			described["schema"], described["x-event-data"] = textSchema, named.of(reflect.TypeOf(value))
		case value != nil:
			described["schema"] = named.of(reflect.TypeOf(value))
		case mediaType == textType, mediaType == yamlType:
			described["schema"] = textSchema
		default: // bytes have no type in JSON Schema
			described["schema"] = object{"format": "binary"}
		}
		content[mediaType] = described
	}
	return content
}

// of describes a type as [request.json] writes it, with no nil list or map.
func (named *schemas) of(t reflect.Type) object {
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
	case t.Implements(reflect.TypeFor[json.Marshaler]()), t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		named.faults = append(named.faults, fmt.Sprintf("%v encodes itself, and needs a case in schemas.of", t))
	case kind == reflect.Struct:
		return named.reference(t, func() object { return named.describeStruct(t) })
	case kind == reflect.Slice:
		return object{"type": "array", "items": named.of(t.Elem())}
	case kind == reflect.Map:
		schema := object{"type": "object", "additionalProperties": named.of(t.Elem())}
		if keys := named.of(t.Key()); keys["$ref"] != nil {
			schema["propertyNames"] = keys
		}
		return schema
	case kind == reflect.String:
		return named.describeText(t)
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Zero(t).CanFloat():
		return object{"type": "number"}
	case reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint():
		return object{"type": "integer", "format": "int64"}
	}
	return object{}
}

func (named *schemas) describeText(t reflect.Type) object {
	for _, values := range enumerations {
		if reflect.TypeOf(values).Elem() == t {
			return named.reference(t, func() object { return object{"type": "string", "enum": values} })
		}
	}
	if t.PkgPath() != "" {
		named.texts[t] = true
	}
	return textSchema
}

func (named *schemas) reference(t reflect.Type, describe func() object) object {
	name := schemaName(t)
	if known := named.types[name]; known == nil {
		named.types[name] = t // first, in case it refers to itself
		named.byName[name] = describe()
	} else if known != t {
		named.faults = append(named.faults, fmt.Sprintf("%v and %v are both named %s; tell them apart in schemaName", known, t, name))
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

func (named *schemas) describeStruct(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, optional := jsonName(field)
		if name == "" {
			continue
		}
		schema := named.of(field.Type)
		switch values := field.Tag.Get("enum"); {
		case values != "":
			schema = object{"type": "string", "enum": strings.Split(values, ",")}
		case t == reflect.TypeFor[workspace.PreviewRequest]() && field.Type.Kind() == reflect.Struct:
			schema = named.describeStruct(field.Type) // a made-up FlowFile has any of the fields
			delete(schema, "required")
		case !optional && field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() != reflect.Struct:
			// A pointer to a struct only spares a copy, but one to a value tells "none" from zero.
			schema = object{"anyOf": []object{schema, {"type": "null"}}}
		}
		if properties[name] = schema; !optional {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

// jsonName is "" for a field that is not written as one of its own.
func jsonName(field reflect.StructField) (name string, optional bool) {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case name == "-", !field.IsExported():
		return "", true
	case name == "" && !field.Anonymous:
		name = field.Name
	}
	return name, strings.Contains(options, "omit")
}
