package jsondoc

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	destination  = "Destination"
	pathNotFound = "Path Not Found Behavior"

	toContent   = "flowfile-content"
	toAttribute = "flowfile-attribute"

	returnAuto   = "auto-detect"
	returnJSON   = "json"
	returnScalar = "scalar"

	missingWarn   = "warn"
	missingIgnore = "ignore"
	missingSkip   = "skip"

	matched   = "matched"
	unmatched = "unmatched"
)

func evaluateJSONPath() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "EvaluateJsonPath", FormerTypes: kit.NiFiClass("EvaluateJsonPath"),
			Summary: "Puts what JSONPaths select into attributes, or in place of the content. A string loses its quotes.",
			Properties: withReadingProperties(
				sdk.Property{
					Name: destination, Default: toContent, Allowed: []string{toContent, toAttribute},
					Description: "Where the results go. The content takes exactly one path.",
				},
				sdk.Property{
					Name: returnType, Default: returnAuto, Allowed: []string{returnAuto, returnJSON, returnScalar},
					Description: "With scalar, a path that gives an array or an object fails the FlowFile. The default is scalar for attributes and json for content.",
				},
				sdk.Property{
					Name: pathNotFound, Default: missingIgnore, Allowed: []string{missingWarn, missingIgnore, missingSkip},
					When:        kit.When(destination, toAttribute),
					Description: "A path that leads nowhere gives an empty attribute, with or without a warning. With skip, the attribute is not set.",
				},
			),
			Dynamic: &sdk.Dynamic{Description: "The name of an attribute, and the JSONPath of its value."},
			Relationships: []sdk.Relationship{
				{Name: matched, Description: "A FlowFile with its results."},
				{Name: unmatched, Description: "A FlowFile whose content was to be replaced, but lacks the path."},
				{Name: sdk.Failure, Description: "A FlowFile that is not JSON, or whose result is not of the Return Type."},
			},
		},
		Validate: validateEvaluate,
		Start:    startEvaluate,
	}
}

func validateEvaluate(c sdk.Context) error {
	var problems []error
	names := c.DynamicProperties()
	if c.Property(destination).Text == toContent && len(names) != 1 {
		problems = append(problems, errors.New("the "+destination+" "+toContent+" needs exactly one JSONPath; use "+toAttribute+" for several"))
	}
	for _, name := range names {
		if strings.TrimSpace(name) == "" {
			problems = append(problems, errors.New("a JSONPath has no name"))
		}
		problems = append(problems, checkPath(c, name))
	}
	return errors.Join(problems...)
}

type evaluator struct {
	reading
	names, paths []string
	// encodedPaths ends every request.
	encodedPaths             hostabi.Fields
	scalarsOnly              bool
	warnMissing, skipMissing bool
}

func startEvaluate(c sdk.Context) (sdk.Trigger, error) {
	attributes, returns, missing := c.Property(destination).Text == toAttribute, c.Property(returnType).Text, c.Property(pathNotFound).Text
	e := &evaluator{
		reading: readingOf(c), names: c.DynamicProperties(),
		scalarsOnly: returns == returnScalar || returns == returnAuto && attributes,
		warnMissing: missing == missingWarn, skipMissing: missing == missingSkip,
	}
	for _, name := range e.names {
		path := c.Property(name).Text
		e.paths, e.encodedPaths = append(e.paths, path), e.encodedPaths.Text(path)
	}
	if attributes {
		return sdk.Each(e.setAttributes), nil
	}
	return sdk.Each(e.replaceContent), nil
}

func (e *evaluator) ask(file, target sdk.FlowFile) (hostabi.FieldReader, error) {
	arguments := sdk.Arguments().Int(int64(file)).Int(e.maxString).Bool(e.scalarsOnly).Int(int64(target))
	return sdk.Call("json.select", append(arguments, e.encodedPaths...))
}

func (e *evaluator) check(path int, kind hostabi.JSONKind) error {
	if e.scalarsOnly && kind >= hostabi.JSONArray {
		return errors.New(e.paths[path] + " gives " + describe(kind) + ", not a scalar; to take it, set the " + returnType + " to " + returnJSON)
	}
	return nil
}

func (e *evaluator) setAttributes(s sdk.Session, file sdk.FlowFile) (string, error) {
	answer, err := e.ask(file, 0)
	if err != nil {
		return "", err
	}
	var missing []string
	for i, name := range e.names {
		kind, text := hostabi.JSONKind(answer.Int()), answer.Bytes()
		if err := e.check(i, kind); err != nil {
			return "", err
		}
		if kind == hostabi.JSONNull {
			file.SetAttribute(name, e.null)
		} else if kind != hostabi.JSONMissing || !e.skipMissing {
			file.SetAttributeBytes(name, text)
		}
		if kind == hostabi.JSONMissing && e.warnMissing {
			missing = append(missing, e.paths[i]+" for the attribute "+name)
		}
	}
	if missing != nil {
		s.Warn("FlowFile " + file.Attribute("uuid") + " lacks " + strings.Join(missing, ", and "))
	}
	return matched, nil
}

func (e *evaluator) replaceContent(_ sdk.Session, file sdk.FlowFile) (string, error) {
	answer, err := e.ask(file, file)
	kind := hostabi.JSONKind(answer.Int())
	switch {
	case err != nil:
		return "", err
	case kind == hostabi.JSONMissing:
		return unmatched, nil
	case kind == hostabi.JSONNull:
		_, err = file.WriteString(e.null)
		return matched, err
	}
	return matched, e.check(0, kind)
}
