package serialize

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	jsonList     = "Attributes List"
	jsonHandling = "JSON Handling Strategy"
	prettyPrint  = "Pretty Print"

	escaped = "ESCAPED"
	nested  = "NESTED"

	jsonAttribute = "JSONAttributes"
)

func attributesToJSON() sdk.Processor {
	pretty := kit.Flag(prettyPrint, false, "Puts each member on an indented line.")
	pretty.When = kit.When(destination, toContent)
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "AttributesToJSON", FormerTypes: kit.NiFiClass("AttributesToJSON"),
			Summary: "Writes attributes as a JSON object: those that are listed, in that order, and then others by name.",
			Properties: []sdk.Property{
				{Name: jsonList, Description: "The names to write, with commas between. Without a list or a regular expression, all are written."},
				{
					Name: namePattern, FormerNames: []string{"attributes-to-json-regex"}, Kind: hostabi.KindRegex, Expressions: hostabi.ScopeEnvironment,
					Description: "Adds the attributes whose whole name matches.",
				},
				{Name: destination, Default: toAttribute, Allowed: []string{toAttribute, toContent}, Description: "Where the JSON goes."},
				kit.Flag(includeCore, true, "Whether all attributes include "+strings.Join(coreAttributes, ", ")+". A list or a regular expression overrides it."),
				kit.Flag(nullValue, false, "Writes null instead of an empty string for a listed attribute that is missing."),
				{
					Name: jsonHandling, Default: escaped, Allowed: []string{escaped, nested},
					Description: "With NESTED, a value in curly or square brackets is written as JSON instead of as a string.",
				},
				pretty,
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "A FlowFile with the JSON."},
				{Name: sdk.Failure, Description: "A FlowFile with a nested value that is not valid JSON."},
			},
			Writes: []sdk.Attribute{
				{Name: jsonAttribute, Description: "The JSON, unless it is the content."},
				{Name: mimeType, Description: "application/json, if it is the content."},
			},
		},
		Start: startJSON,
	}
}

type jsonWriter struct {
	listed  []string
	pattern string
	// takesAll is false even if an expression gives an empty pattern.
	takesAll                             bool
	core, nulls, nests, pretty, replaces bool
}

func startJSON(c sdk.Context) (sdk.Trigger, error) {
	pattern := c.Property(namePattern)
	w := &jsonWriter{
		pattern: pattern.Text, core: c.Property(includeCore).Bool(), nulls: c.Property(nullValue).Bool(),
		nests: c.Property(jsonHandling).Text == nested, replaces: c.Property(destination).Text == toContent,
	}
	w.pretty = w.replaces && c.Property(prettyPrint).Bool()
	for name := range strings.SplitSeq(c.Property(jsonList).Text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			w.listed = appendNew(w.listed, name)
		}
	}
	w.takesAll = w.listed == nil && !pattern.IsSet
	return sdk.Each(w.write), pattern.Err
}

func (w *jsonWriter) names(file sdk.FlowFile) ([]string, error) {
	if !w.takesAll && w.pattern == "" {
		return w.listed, nil
	}
	others, err := unlisted(file.Attributes(), w.listed, w.pattern)
	if w.takesAll && !w.core {
		others = slices.DeleteFunc(others, isCore)
	}
	return slices.Concat(w.listed, others), err
}

func (w *jsonWriter) write(_ sdk.Session, file sdk.FlowFile) (string, error) {
	names, err := w.names(file)
	if err != nil {
		return "", err
	}
	var target sdk.FlowFile
	if w.replaces {
		target = file
	}
	arguments := sdk.Arguments().Int(int64(target)).Bool(w.pretty)
	for _, name := range names {
		value, found := file.AttributeBytes(name)
		kind := hostabi.JSONString
		if !found && w.nulls {
			kind = hostabi.JSONNull
		} else if w.nests && looksNested(string(value)) {
			kind = hostabi.JSONObject
		}
		arguments = arguments.Text(name).Int(int64(kind)).Bytes(value)
	}
	answer, err := sdk.Call("json.object", arguments)
	if w.replaces {
		file.SetAttribute(mimeType, "application/json")
	} else {
		file.SetAttributeBytes(jsonAttribute, answer.Bytes())
	}
	return sdk.Success, err
}

func looksNested(value string) bool {
	if value = strings.Trim(value, " \t\r\n"); len(value) < 2 {
		return false
	}
	first, last := value[0], value[len(value)-1]
	return first == '{' && last == '}' || first == '[' && last == ']'
}
