package jsonschema

import (
	"errors"
	"strings"
	"sync"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/resource"
	"github.com/weirflow/weir/runtime/record"
)

const (
	// location is only a name: nothing is ever loaded from it or from beside it.
	location = "weir:///schema"
	// mostSchemaValues bounds compilation, which takes quadratic time.
	mostSchemaValues = 30_000
)

var drafts = map[string]*library.Draft{
	"DRAFT_4": library.Draft4, "DRAFT_6": library.Draft6, "DRAFT_7": library.Draft7,
	"DRAFT_2019_09": library.Draft2019, "DRAFT_2020_12": library.Draft2020,
}

// schema is shared by tasks. Each borrows a compiled form, since the library's
// hooks cannot be told whom they serve.
type schema struct {
	text  string
	draft *library.Draft
	idle  sync.Pool
}

// newSchema takes a nil call outside a guest's.
func newSchema(call host.Call, text, version string) (*schema, error) {
	s := &schema{text: text, draft: drafts[version]}
	if s.draft == nil {
		return nil, invalid("%s is not a draft of JSON Schema", record.Quote(version))
	} else if len(text) > resource.MaxBytes {
		return nil, resource.ErrTooLarge
	}
	v, err := s.borrow(call)
	if err != nil {
		return nil, err
	}
	s.giveBack(v)
	return s, nil
}

// weight estimates the memory of a compiled form.
func (s *schema) weight() int {
	const perByte = 64
	return perByte * len(s.text)
}

func (s *schema) borrow(call host.Call) (*validator, error) {
	if v, _ := s.idle.Get().(*validator); v != nil {
		v.serve(call)
		return v, nil
	}
	v := &validator{}
	v.serve(call)
	v.tab.Add(s.weight())
	defer v.tab.Close()
	return v, v.compile(s)
}

func (s *schema) giveBack(v *validator) {
	v.serve(nil)
	s.idle.Put(v)
}

// noLoader replaces the library's loader, which reads files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func (v *validator) compile(s *schema) (err error) {
	defer catch(&err)
	parsed, err := record.ParseCommentedJSON(s.text, nil)
	if err != nil {
		return err
	}
	document := v.convert(parsed)
	if v.values > mostSchemaValues {
		return host.Errorf(hostabi.Limit, "the schema has more values than the limit of %d", mostSchemaValues)
	}
	var parts []*library.Schema
	compiler := library.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.DefaultDraft(s.draft)
	compiler.UseRegexpEngine(v.compilePattern)
	// A vocabulary is the only way to meet every part of a schema.
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&library.Vocabulary{URL: "weir:///meter", Compile: func(c *library.CompilerContext, _ map[string]any) (library.SchemaExt, error) {
		v.checkpoint()
		parts = append(parts, c.Enqueue(nil))
		return nil, nil //nolint:nilnil // it adds no keyword
	}})
	if err = compiler.AddResource(location, document); err == nil {
		v.root, err = compiler.Compile(location)
	}
	if err != nil {
		return explain(err)
	}
	for _, part := range parts {
		v.meter(part)
	}
	v.negation = &library.Schema{Not: v.root, DraftVersion: v.root.DraftVersion}
	return nil
}

func explain(err error) error {
	if outside, ok := errors.AsType[*library.LoadURLError](err); ok {
		return invalid("the schema refers to %q, but nothing is loaded from outside it; put that schema under $defs", strings.TrimPrefix(outside.URL, "weir:///"))
	} else if wrong, ok := errors.AsType[*library.SchemaValidationError](err); ok {
		return invalid("it is not a schema of its draft: %s", listMistakes(wrong.Err))
	}
	return invalid("%s", strings.NewReplacer(location, "", "\n", " ").Replace(err.Error()))
}

// pattern is a regular expression in Java's dialect, as in NiFi.
type pattern struct {
	*javaregex.Regexp
	validator *validator
}

func (v *validator) compilePattern(text string) (library.Regexp, error) {
	v.checkpoint()
	compiled, err := javaregex.Compile(text)
	return &pattern{compiled, v}, err
}

func (p *pattern) MatchString(text string) bool {
	p.validator.spend(1 + len(text))
	found, err := p.Contains(text, p.validator.call)
	if err != nil {
		stop("%v", err)
	}
	return found
}
