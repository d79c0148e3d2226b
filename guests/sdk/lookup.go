package sdk

import (
	"bytes"
	"errors"

	"github.com/weirflow/weir/hostabi"
)

// Found is the result of one lookup. The zero value is a miss.
type Found struct {
	Kind  hostabi.ValueKind
	Value string
}

// Text is a hit with a plain value.
func Text(value string) Found { return Found{hostabi.ValueText, value} }

// Lookup answers one set of coordinates. An error fails the caller's request.
type Lookup func(c Context, coordinates map[string]string) (Found, error)

// LookupService is a controller service that processors share. Its fields work
// as those of [Processor] do.
type LookupService struct {
	Descriptor
	Lookup   Lookup
	Start    func(Context) (Lookup, error)
	Validate func(Context) error
}

func (l LookupService) describe() Descriptor {
	descriptor := l.Descriptor
	descriptor.Provides = append([]string{hostabi.LookupService}, l.Provides...)
	return descriptor
}

func (l LookupService) validate(c Context) error {
	if l.Lookup == nil && l.Start == nil {
		return errors.New("the service has neither Lookup nor Start")
	}
	if l.Validate == nil {
		return nil
	}
	return l.Validate(c)
}

func (l LookupService) start(c Context) (running, error) {
	if l.Start == nil {
		return running{lookup: l.Lookup}, nil
	}
	lookup, err := l.Start(c)
	return running{lookup: lookup}, err
}

func answerLookups(lookup Lookup) error {
	// The lookup function may reuse the answer buffer.
	batch := hostabi.ReadFields(bytes.Clone(orZero(answer(host.Result(answerBuffer)))))
	var reply hostabi.Fields
	for batch.More() {
		coordinates := map[string]string{}
		for pairs := hostabi.ReadFields(batch.Bytes()); pairs.More(); {
			key := pairs.Text()
			coordinates[key] = pairs.Text()
		}
		found, err := lookup(Context{}, coordinates)
		if err != nil {
			return err
		}
		reply = reply.Int(int64(found.Kind)).Text(found.Value)
	}
	host.Reply(reply)
	return nil
}

// Lookup asks the service that a property refers to, for each set of
// coordinates, in one crossing.
func (Context) Lookup(property string, batch ...map[string]string) ([]Found, error) {
	arguments := Arguments().Text(property)
	var pairs hostabi.Fields
	for _, coordinates := range batch {
		pairs = pairs[:0]
		for key, value := range coordinates {
			pairs = pairs.Text(key).Text(value)
		}
		arguments = arguments.Bytes(pairs)
	}
	fields, err := Call(hostabi.OpLookup, arguments)
	results := make([]Found, 0, len(batch))
	for fields.More() {
		results = append(results, Found{hostabi.ValueKind(fields.Int()), fields.Text()})
	}
	return results, err
}
