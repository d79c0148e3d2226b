package expr

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/runtime/expr/jsonpath"
	"github.com/weirflow/weir/runtime/internal/javatext"
)

var jsonPaths = cached(jsonpath.Compile)

func jsonFunctions() map[string]function {
	return map[string]function{
		"isJson": test(kindText, nil, func(_ *frame, _ *call, v value) bool {
			document, err := jsonpath.Parse(javatext.Trim(v.text))
			return err == nil && !document.IsScalar()
		}),
		"jsonPath": onJSON(readJSON),
		"jsonPathDelete": editJSON(func(f *frame, _ *call, path *jsonpath.Path, document *jsonpath.Value) error {
			return path.Delete(document, f.scope)
		}),
		"jsonPathSet": editJSON(func(f *frame, c *call, path *jsonpath.Path, document *jsonpath.Value) error {
			return path.Set(document, c.jsonArgument(f, 1), f.scope)
		}, kindAny),
		"jsonPathAdd": editJSON(func(f *frame, c *call, path *jsonpath.Path, document *jsonpath.Value) error {
			return path.Add(document, c.jsonArgument(f, 1), f.scope)
		}, kindAny),
		// The key comes before the value, as in the example of NiFi's guide and unlike its list.
		// NiFi always puts a string.
		"jsonPathPut": editJSON(func(f *frame, c *call, path *jsonpath.Path, document *jsonpath.Value) error {
			return path.Put(document, c.required(f, 1).text, c.jsonArgument(f, 2), f.scope)
		}, kindText, kindText),
	}
}

func onJSON(apply func(*frame, *call, *jsonpath.Path, *jsonpath.Value) (string, error), more ...kind) function {
	parameters := append(takes(kindText), more...)
	return function{subject: kindText, parameters: parameters, result: kindText, seesNull: true, build: func(c *call) step {
		path := jsonPaths.argument(c, 0)
		return func(f *frame, v value) value {
			if strings.TrimSpace(v.text) == "" {
				c.fail("the subject is empty, not JSON")
			}
			document, err := jsonpath.Parse(v.text)
			c.check(err)
			result, err := apply(f, c, path.required(f), document)
			switch {
			case errors.Is(err, jsonpath.ErrNotFound), errors.Is(err, jsonpath.ErrWrongType):
				return text("")
			case errors.Is(err, jsonpath.ErrTooLarge):
				err = errTooLarge
			}
			c.check(err)
			return text(result)
		}
	}}
}

func readJSON(f *frame, _ *call, path *jsonpath.Path, document *jsonpath.Value) (string, error) {
	found, err := path.Read(document, f.scope)
	if err != nil {
		return "", err
	}
	return found.Text(MaxResultBytes, f.scope)
}

func editJSON(change func(*frame, *call, *jsonpath.Path, *jsonpath.Value) error, more ...kind) function {
	return onJSON(func(f *frame, c *call, path *jsonpath.Path, document *jsonpath.Value) (string, error) {
		if err := change(f, c, path, document); err != nil && !errors.Is(err, jsonpath.ErrNotFound) {
			return "", err
		}
		edited, err := document.AppendJSON(nil, MaxResultBytes, f.scope)
		return string(edited), err
	}, more...)
}

// jsonArgument keeps numbers, booleans and null as they are, and makes a string of the rest.
func (c *call) jsonArgument(f *frame, i int) *jsonpath.Value {
	v := c.argument(f, i)
	written := f.textOf(v)
	if v.isNull() {
		written = "null"
	}
	if v.kind != kindText {
		if scalar, err := jsonpath.Parse(written); err == nil {
			return scalar
		}
	}
	return jsonpath.String(written)
}
