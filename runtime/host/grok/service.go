package grok

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/resource"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/grok"
)

const (
	patternsProperty    = "Grok Patterns"
	expressionsProperty = "Grok Expressions"
	noMatchProperty     = "No Match Behavior"

	fromExpressions = "string-fields-from-grok-expression"

	appendLine = "append-to-previous-message"
	skipLine   = "skip-line"
	rawLine    = "raw-line"

	traceField = "stackTrace"
	rawField   = "_raw"

	mostExpressions = 100
)

// Reader is the service GrokReader.
func Reader(schemas record.SchemaSyntax) host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "GrokReader", FormerTypes: []string{"org.apache.nifi.grok.GrokReader"},
		Summary:  "Reads logs as records, by Grok expressions. Each also has the fields stackTrace and _raw.",
		Provides: []string{record.ReaderInterface},
		Properties: append(record.AccessProperties(fromExpressions),
			hostabi.Property{
				Name: patternsProperty, FormerNames: []string{"Grok Pattern File"}, Kind: hostabi.KindResource, Expressions: hostabi.ScopeEnvironment,
				Description: "Patterns of your own, each a line with a name and a regular expression, or the path of a file with them.",
			},
			hostabi.Property{
				Name: expressionsProperty, FormerNames: []string{"Grok Expression"}, Required: true, Kind: hostabi.KindResource,
				Description: "An expression on each line, or the path of a file with them. The first that matches a line is used.",
			},
			hostabi.Property{
				Name: noMatchProperty, FormerNames: []string{"no-match-behavior"}, Default: appendLine, Allowed: []string{appendLine, skipLine, rawLine},
				Description: "Whether a line that none matches is added to the last field of the record before, is dropped, or is a record with only _raw.",
			},
		),
	}, func(settings host.Settings) (any, error) { return newService(settings, schemas) })
}

type service struct {
	access      *record.Access
	expressions []*grok.Expression
	noMatch     string
	// schema has the fields that the expressions name, as text.
	schema *record.Schema
}

func newService(settings host.Settings, schemas record.SchemaSyntax) (*service, error) {
	access, err := record.NewAccess(settings, schemas)
	if err != nil {
		return nil, err
	}
	definitions, err := resource.Read(settings.Access(), settings.Values[patternsProperty])
	if err != nil {
		return nil, resource.About(patternsProperty, err)
	}
	lines, err := resource.Read(settings.Access(), settings.Values[expressionsProperty])
	s := &service{access: access, noMatch: settings.Values[noMatchProperty]}
	if err == nil {
		err = s.compile(lines, definitions)
	}
	return s, resource.About(expressionsProperty, err)
}

func (s *service) compile(lines, definitions string) error {
	var names []string
	for i, line := range strings.Split(lines, "\n") {
		if line = strings.TrimSuffix(line, "\r"); strings.TrimSpace(line) == "" {
			continue
		} else if len(s.expressions) == mostExpressions {
			return fmt.Errorf("there are more expressions than the limit of %d", mostExpressions)
		}
		expression, err := grok.Compile(line, definitions, grok.Outermost)
		if err == nil {
			names = append(names, expression.Names()...)
			// A declared schema may pick any pattern, and one without fields must still match.
			if s.access.Strategy != fromExpressions || len(expression.Names()) == 0 {
				expression, err = grok.Compile(line, definitions, grok.Everything)
			}
		}
		if err != nil {
			return fmt.Errorf("expression %d: %w", i+1, err)
		}
		s.expressions = append(s.expressions, expression)
	}
	if len(s.expressions) == 0 {
		return invalid("there is no expression")
	}
	s.schema = &record.Schema{Type: record.TypeRecord, Name: "nifiRecord", Namespace: "org.apache.nifi"}
	text, seen := record.Optional(&record.Schema{Type: record.TypeString}), map[string]bool{}
	for _, name := range slices.Concat(names, []string{traceField, rawField}) {
		if !seen[name] {
			seen[name], s.schema.Fields = true, append(s.schema.Fields, record.Field{Name: name, Schema: text})
		}
	}
	return nil
}

// Access implements record.TextService.
func (s *service) Access() *record.Access { return s.access }

// IsTyped implements record.TextService.
func (*service) IsTyped() bool { return false }

func (s *service) OpenReader(call host.Call, file hostabi.Handle, options record.ReadOptions) (record.Reader, error) {
	declared, err := s.access.Declared(call, file)
	if err != nil {
		return nil, err
	}
	r := &reader{service: s, call: call, schema: s.schema, in: record.NewInput(call, record.Decode(call.Content(file), nil))}
	if declared != nil {
		r.schema, r.converts = declared, !options.Unchecked
	}
	r.arenas[0].Tab, r.arenas[1].Tab = &r.in.Tab, &r.in.Tab
	return r, nil
}
