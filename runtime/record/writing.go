package record

import (
	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// NewService makes a service whose Enable needs no other service, and so also
// validates its properties.
func NewService(descriptor hostabi.Descriptor, enable func(host.Settings) (any, error)) host.Service {
	return host.Service{Descriptor: descriptor, Enable: enable, Validate: func(settings host.Settings) error {
		_, err := enable(settings)
		return err
	}}
}

// CharacterSet is the property that names the encoding of text.
const CharacterSet = "Character Set"

// CharsetProperty declares [CharacterSet].
func CharsetProperty(description string, formerNames ...string) hostabi.Property {
	return hostabi.Property{Name: CharacterSet, FormerNames: formerNames, Default: "UTF-8", Kind: hostabi.KindCharset, Description: description}
}

// Charset reads [CharacterSet].
func Charset(settings host.Settings) (encoding.Encoding, error) {
	charset, known := flow.FindCharset(settings.Values[CharacterSet])
	if !known {
		return nil, invalid("property %q is not a known character set", CharacterSet)
	}
	return charset, nil
}

// NullsProperty declares the property that [NullsOf] reads.
func NullsProperty(formerName string) hostabi.Property {
	return hostabi.Property{
		Name: suppressNulls, FormerNames: []string{formerName}, Default: "never-suppress",
		Allowed:     []string{"never-suppress", "always-suppress", "suppress-missing"},
		Description: "Which nulls to leave out: none, all, or those of fields that a schema has and the record lacked.",
	}
}

const suppressNulls = "Suppress Null Values"

// NullsOf reads the property of [NullsProperty].
func NullsOf(settings host.Settings) Nulls {
	return map[string]Nulls{"suppress-missing": OmitMissing, "always-suppress": OmitNulls}[settings.Values[suppressNulls]]
}

// Writing is what writers of text share: the buffer, fitting records to a
// declared schema, and the attributes that pass the schema on.
type Writing struct {
	*Output
	// Declared is the writer's own schema, or nil.
	Declared *Schema

	access    *Access
	inherited SchemaSource
	inference *Inference
	arena     Arena
}

// NewWriting opens a FlowFile for a writer.
func (a *Access) NewWriting(call host.Call, file hostabi.Handle, inherited SchemaSource) (*Writing, error) {
	declared, err := a.Declared(call, file)
	if err != nil {
		return nil, err
	}
	w := &Writing{Declared: declared, access: a, inherited: inherited}
	if declared == nil && a.NeedsSchema() {
		base, err := w.Expected()
		if err != nil {
			return nil, err
		}
		w.inference = &Inference{}
		w.inference.Extend(base)
	}
	w.Output = NewOutput(call, file)
	if w.arena.Tab = &w.Tab; w.inference != nil {
		w.inference.Tab = &w.Tab
	}
	return w, nil
}

// Expected gives the declared schema, or else the inherited one, or nil.
func (w *Writing) Expected() (*Schema, error) {
	if w.Declared != nil || w.inherited == nil {
		return w.Declared, nil
	}
	return w.inherited()
}

// Fit gives the record to write for r. It is stale after the next Fit.
func (w *Writing) Fit(r *Record) (*Record, error) {
	if w.Declared != nil {
		w.arena.Reset()
		return Coercion{Formats: w.access.Formats, Arena: &w.arena}.Record(r, w.Declared)
	} else if w.inference != nil {
		return r, w.inference.Add(r)
	}
	return r, nil
}

// Summary describes what was written.
func (w *Writing) Summary(mimeType string) (Summary, error) {
	attributes, err := w.access.Attributes(w.call, w.file, func() (*Schema, error) {
		if w.Declared != nil {
			return w.Declared, nil
		}
		return w.inference.Schema(), nil
	})
	return Summary{Count: w.Count, MIMEType: mimeType, Attributes: attributes}, err
}
