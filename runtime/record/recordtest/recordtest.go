// Package recordtest runs record readers and writers in tests, without an engine.
package recordtest

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/record"
)

// Properties are those of a service, by name.
type Properties map[string]string

// Rig is a service and the call that uses it.
type Rig struct {
	*hosttest.Call
	Settings host.Settings

	t       testing.TB
	service host.Service
}

// New configures a service with the properties and the defaults of the others.
func New(t testing.TB, service host.Service, properties Properties) *Rig {
	t.Helper()
	call := hosttest.New(t, host.Access{}, nil)
	t.Cleanup(func() { require.Zero(t, call.Memory, "closed readers and writers give their memory back") })
	settings := host.Settings{Component: call, Values: map[string]string{}, Templates: map[string]*expr.Template{}}
	rest := maps.Clone(properties)
	for _, property := range service.Descriptor.Properties {
		text, isSet := properties[property.Name]
		if delete(rest, property.Name); !isSet {
			text = property.Default
		}
		isMoot := slices.ContainsFunc(property.When, func(c hostabi.Condition) bool {
			value := settings.Values[c.Property]
			return value == "" || c.Values != nil && !slices.Contains(c.Values, cmp.Or(properties[c.Property], value))
		})
		if isMoot || !isSet && text == "" {
			continue
		}
		template, err := expr.Compile(text, expr.Options{Expressions: property.Expressions == hostabi.ScopeFlowFile})
		if require.NoError(t, err); template.IsConstant() {
			settings.Values[property.Name] = template.Prefix()
		} else {
			settings.Templates[property.Name] = template
		}
	}
	require.True(t, len(rest) == 0 || service.Descriptor.Dynamic != nil, "unknown properties: %v", rest)
	settings.Dynamic = slices.Sorted(maps.Keys(rest))
	maps.Copy(settings.Values, rest)
	return &Rig{Call: call, Settings: settings, t: t, service: service}
}

// Enable gives the enabled service.
func (r *Rig) Enable() any {
	r.t.Helper()
	enabled, err := r.service.Enable(r.Settings)
	require.NoError(r.t, err)
	return enabled
}

// Open starts to read content. The reader is closed when the test ends.
func (r *Rig) Open(content string) (record.Reader, error) {
	reader, err := r.Enable().(record.ReaderService).OpenReader(r, r.Add(content), record.ReadOptions{})
	if err == nil {
		r.t.Cleanup(reader.Close)
	}
	return reader, err
}

// Read gives the records of content as JSON, one to a line.
func (r *Rig) Read(content string) (string, error) {
	reader, err := r.Open(content)
	var lines []string
	for err == nil {
		var next *record.Record
		if next, err = reader.Next(); err == nil {
			lines = append(lines, record.Nested(next).Text())
		}
	}
	if err == io.EOF {
		err = nil
	}
	return strings.Join(lines, "\n"), err
}

// Write gives the content for some records.
func (r *Rig) Write(inherited record.SchemaSource, records ...*record.Record) (string, record.Summary, error) {
	file := r.Add("")
	writer, err := r.Enable().(record.WriterService).OpenWriter(r, file, inherited)
	if err != nil {
		return "", record.Summary{}, err
	}
	defer writer.Close()
	for _, next := range records {
		if err := writer.Write(next); err != nil {
			return "", record.Summary{}, err
		}
	}
	summary, err := writer.Finish()
	return r.Written(file), summary, err
}

// Records parses JSON objects, one to a line.
func Records(t testing.TB, lines string) (records []*record.Record) {
	t.Helper()
	for line := range strings.Lines(lines) {
		v, err := record.ParseJSON(line, nil)
		require.NoError(t, err)
		records = append(records, v.Record())
	}
	return records
}

// Discarding is a call that drops what is written, for measuring a writer.
type Discarding struct{ host.Call }

// Writer implements host.Call.
func (Discarding) Writer(hostabi.Handle) io.Writer { return io.Discard }

// Stepper gives a function that hands the next record of a FlowFile to use,
// starting again at the end.
func Stepper(t testing.TB, service record.ReaderService, call host.Call, file hostabi.Handle, use func(*record.Record) error) func() {
	var source record.Reader
	t.Cleanup(func() {
		if source != nil {
			source.Close()
		}
	})
	return func() {
		var next *record.Record
		var err error
		if source == nil {
			source, err = service.OpenReader(call, file, record.ReadOptions{})
			require.NoError(t, err)
		}
		if next, err = source.Next(); err == nil {
			err = use(next)
		}
		if err == io.EOF {
			source.Close()
			source = nil
		} else if err != nil {
			t.Fatal(err)
		}
	}
}
