// Package freeform writes records as lines of text, from a template.
package freeform

import (
	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const textProperty = "Text"

// Writer is the service FreeFormTextRecordSetWriter.
func Writer() host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "FreeFormTextRecordSetWriter", FormerTypes: []string{"org.apache.nifi.text.FreeFormTextRecordSetWriter"},
		Summary:  "Writes a line of your own text for each record.",
		Provides: []string{record.WriterInterface},
		Properties: []hostabi.Property{
			{
				Name: textProperty, Required: true, Expressions: hostabi.ScopeFlowFile,
				Description: "The line. Its expressions see the record's fields, and behind those the FlowFile's attributes.",
			},
			record.CharsetProperty("The encoding."),
		},
	}, func(settings host.Settings) (any, error) {
		charset, err := record.Charset(settings)
		s := &service{settings.Templates[textProperty], charset}
		if s.template == nil {
			s.template = expr.Constant(settings.Values[textProperty])
		}
		return s, err
	})
}

type service struct {
	template *expr.Template
	charset  encoding.Encoding
}

func (s *service) OpenWriter(call host.Call, file hostabi.Handle, _ record.SchemaSource) (record.Writer, error) {
	w := &writer{Output: record.NewOutput(call, file), template: s.template, call: call, file: file}
	w.Encode(s.charset)
	return w, nil
}

type writer struct {
	*record.Output
	template *expr.Template
	call     host.Call
	file     hostabi.Handle
	values   hostabi.Fields
	scratch  []byte
}

func (w *writer) Write(r *record.Record) (err error) {
	w.values = w.values[:0]
	for name, v := range r.All() {
		if !v.IsNull() {
			w.scratch = v.AppendText(w.scratch[:0])
			w.values = w.values.Text(name).Bytes(w.scratch)
		}
	}
	if w.Buffer, err = w.call.EvaluateWith(w.Buffer, w.template, w.file, w.values); err != nil {
		return err
	}
	w.Buffer = append(w.Buffer, '\n')
	return w.EndRecord()
}

func (w *writer) Finish() (record.Summary, error) {
	return record.Summary{Count: w.Count, MIMEType: "text/plain"}, w.End()
}
