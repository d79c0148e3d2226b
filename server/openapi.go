package server

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/runtime/workspace"
)

type object = map[string]any

const apiDescription = "Every GET also answers HEAD. A query parameter or a field of JSON that is not described is refused, " +
	"unless the operation says otherwise. `x-roles` lists the roles that may make a request."

// subject is a tag. A route has the first one whose keys include a segment of its path.
type subject struct {
	name, description string
	keys              []string
}

var subjects = []subject{
	{"Ports", "Send FlowFiles to a flow, and take them from it.", []string{"ports"}},
	{"Queues", "Browse and change queues and quarantines.", []string{"connections"}},
	{"Provenance", "What happened to FlowFiles.", []string{"provenance"}},
	{"Control", "Start, stop and watch a flow.", []string{"status", "events", "start", "stop", "run-once", "services", "state", "logs"}},
	{"Flows", "Flow files, their drafts and their revisions.", []string{"flows", "translations"}},
	{"Modules", "Uploaded modules, and the built-in components.", []string{"modules", "components"}},
	{"Access", "Tokens, sign-in, credentials and signing keys.", []string{"tokens", "members", "credentials", "signing", "login", "whoami"}},
	{"Tenants", "Quotas, grants, usage and audit logs.", []string{"tenants", "usage", "audit"}},
	{"Server", "Health, metrics and this description.", nil},
}

func (route *route) tag() string {
	segments := strings.Split(route.path, "/")
	for _, s := range subjects {
		if slices.ContainsFunc(s.keys, func(key string) bool { return slices.Contains(segments, key) }) {
			return s.name
		}
	}
	return subjects[len(subjects)-1].name
}

var pathParameters = map[string]string{
	"event":      "The `id` of one of the FlowFile's events.",
	"tenant":     "The tenant's name.",
	"flow":       "The flow's name.",
	"revision":   "The number of a revision, from 1.",
	"port":       "The name of a port of the root group.",
	"lease":      "The id that the lease came with.",
	"connection": "The connection's id, as the flow's status has it.",
	"component":  "The id or path of a processor or a service.",
	"service":    "The id or path of a controller service.",
	"uuid":       "The FlowFile's uuid.",
	"module":     "The module's name. Where one version is meant, `name@digest`.",
	"token":      "The token's id, not its value.",
	"credential": "The credential's name.",
}

func describeAPI(r *request) error { return r.result(OpenAPI(r.server.options.Version), nil) }

// OpenAPI describes the routes in OpenAPI 3.1.
func OpenAPI(version string) map[string]any {
	document, _ := describeRoutes(routes(), version) // a test sees to it that there are no faults
	return document
}

// describeRoutes also lists what it could not describe truly.
func describeRoutes(routes []route, version string) (document object, faults []string) {
	named, paths, tags := newSchemas(), map[string]object{}, []object{}
	for i := range routes {
		route := &routes[i]
		if paths[route.path] == nil {
			paths[route.path] = object{}
		}
		paths[route.path][strings.ToLower(route.method)] = route.describe(named)
	}
	for _, s := range subjects {
		tags = append(tags, object{"name": s.name, "description": s.description})
	}
	refusal := object{
		"description": "An RFC 9457 problem",
		"content":     named.content(bodies{problemType: problem{}}),
		"headers": object{
			fiber.HeaderRetryAfter:      header("With 429, 503 and 507: the seconds to wait before another try.", false),
			fiber.HeaderWWWAuthenticate: header("With 401.", false),
		},
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title": "Weir", "version": version, "description": apiDescription,
			"license": object{"name": "Apache-2.0", "identifier": "Apache-2.0"},
		},
		"servers": []object{{"url": "/"}},
		"tags":    tags,
		"paths":   paths,
		"components": object{
			"schemas":         named.byName,
			"responses":       object{"Refusal": refusal},
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}, named.faults
}

func (route *route) describe(named *schemas) object {
	operation := object{
		"operationId": route.id, "summary": route.summary, "tags": []string{route.tag()},
		"parameters": route.describeParameters(named), "responses": route.describeResponses(named), "security": []object{},
	}
	if route.takes != nil {
		operation["requestBody"] = object{"required": !route.bodyIsOptional, "content": named.content(route.takes)}
	}
	if !route.permission.open {
		operation["security"] = []object{{"token": []string{}}}
		operation["x-roles"] = route.permission.roles
	}
	return operation
}

func (route *route) describeParameters(named *schemas) []object {
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(route.path, -1) {
		name := match[1]
		if pathParameters[name] == "" {
			named.faults = append(named.faults, fmt.Sprintf("pathParameters lacks %q", name))
		}
		parameters = append(parameters, object{"name": name, "in": "path", "required": true, "description": pathParameters[name], "schema": textSchema})
	}
	for _, p := range route.query {
		parameters = append(parameters, p.describe("query"))
	}
	if route.queryIsAttributes {
		parameters = append(parameters, object{
			"name": "attributes", "in": "query", "style": "form", "explode": true, "description": "Each query parameter becomes an attribute.",
			"schema": object{"type": "object", "additionalProperties": textSchema},
		})
	}
	for _, p := range route.headers {
		parameters = append(parameters, p.describe("header"))
	}
	return parameters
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
		schema = object{
			"type": "string", "default": time.Duration(p.fallback).String(),
			"description": fmt.Sprintf("A time such as `30s`, from %v to %v.", time.Duration(p.least), time.Duration(p.most)),
		}
	case kindText, kindFlag:
	}
	return object{"name": p.name, "in": in, "description": p.description, "schema": schema}
}

func (route *route) describeResponses(named *schemas) object {
	statuses := route.statuses
	if statuses == nil && route.gives != nil {
		statuses = []int{http.StatusOK}
	} else if statuses == nil {
		statuses = []int{http.StatusNoContent}
	}
	responses := object{"default": object{"$ref": "#/components/responses/Refusal"}}
	for _, status := range statuses {
		response := object{"description": http.StatusText(status)}
		if status != http.StatusNoContent {
			response["content"] = named.content(route.gives)
			if headers := route.gives.headers(); headers != nil {
				response["headers"] = headers
			}
		}
		responses[strconv.Itoa(status)] = response
	}
	return responses
}

// headers describes those that come with a kind of answer.
func (media bodies) headers() object {
	switch media[jsonType].(type) {
	case workspace.FlowInfo:
		return object{fiber.HeaderETag: header("The new revision in quotes, for If-Match. A dry run has none.", false)}
	case workspace.FlowSource, workspace.Draft:
		return object{fiber.HeaderETag: header("The revision in quotes, for If-Match.", true)}
	case lease:
		return object{
			leaseHeader:        header("The lease's id.", true),
			leaseExpiresHeader: header("When it lapses, in RFC 3339 form.", true),
			leaseCountHeader:   header("How many FlowFiles it has.", true),
		}
	}
	for _, download := range []string{binaryType, wasmType, zipType} {
		if _, gives := media[download]; gives {
			return object{fiber.HeaderContentDisposition: header("`attachment`, with a file name.", true)}
		}
	}
	return nil
}

func header(description string, always bool) object {
	return object{"description": description, "required": always, "schema": textSchema}
}
