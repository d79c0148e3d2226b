package sdk

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/weirflow/weir/hostabi"
)

// Found is the result of one lookup. The zero value is a miss.
type Found struct {
	Kind  hostabi.ValueKind
	Value string
}

// Text is a hit with a plain value.
func Text(value string) Found { return Found{hostabi.ValueText, value} }

// JSON is a hit with a record, an array or a typed value.
func JSON(value string) Found { return Found{hostabi.ValueJSON, value} }

// Lookup answers one set of coordinates, which has all of the descriptor's
// RequiredKeys. The map is reused for the next lookup; its strings may be kept.
// An error fails the caller's request.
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

// These are reused, so that a batch of lookups allocates once.
var (
	lookupCoordinates = map[string]string{}
	lookupReply       hostabi.Fields
)

// batchNumber counts the batches that this instance has begun.
var batchNumber int64

// Batch changes with each batch of lookups, so that a service can do something
// once for all of them, such as checking that its data is fresh.
func (Context) Batch() int64 { return batchNumber }

func answerLookups(lookup Lookup) error {
	batchNumber++
	// The copy is never written to, so coordinates can be parts of it.
	batch := hostabi.ReadFields(view(string(orZero(answer(host.Result(answerBuffer))))))
	reply := lookupReply[:0]
	for batch.More() {
		loadCoordinates(batch.Bytes())
		found, err := lookup(Context{}, lookupCoordinates)
		if err != nil {
			return err
		}
		reply = reply.Int(int64(found.Kind)).Text(found.Value)
	}
	lookupReply = reply
	host.Reply(reply)
	return nil
}

func loadCoordinates(encoded []byte) {
	// Clearing a map is slow in the sandbox, and one key mostly replaces itself.
	pairs := hostabi.ReadFields(encoded)
	if key, value := pairs.Bytes(), pairs.Bytes(); len(encoded) > 0 && !pairs.More() {
		if lookupCoordinates[constant(key)] = constant(value); len(lookupCoordinates) == 1 {
			return
		}
	}
	clear(lookupCoordinates)
	for pairs = hostabi.ReadFields(encoded); pairs.More(); {
		key := constant(pairs.Bytes())
		lookupCoordinates[key] = constant(pairs.Bytes())
	}
}

// constant makes a string of bytes that will never change.
func constant(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Lookup asks the service that a property refers to, for each set of
// coordinates, in one crossing.
func (Context) Lookup(property string, batch ...map[string]string) ([]Found, error) {
	return ask(hostabi.OpLookup, Arguments().Text(property), batch)
}

// Lookup is [Context.Lookup] for this FlowFile: the service's expressions also
// see its attributes.
func (f FlowFile) Lookup(property string, batch ...map[string]string) ([]Found, error) {
	return ask(hostabi.OpLookupFor, Arguments().Text(property).Int(int64(f)), batch)
}

func ask(operation string, arguments hostabi.Fields, batch []map[string]string) ([]Found, error) {
	var pairs hostabi.Fields
	var keys []string
	for _, coordinates := range batch {
		pairs, keys = pairs[:0], keys[:0]
		for key := range coordinates {
			keys = append(keys, key)
		}
		slices.Sort(keys) // the cache tells lookups apart by their bytes
		for _, key := range keys {
			pairs = pairs.Text(key).Text(coordinates[key])
		}
		arguments = arguments.Bytes(pairs)
	}
	fields, err := Call(operation, arguments)
	results := make([]Found, 0, len(batch))
	for fields.More() {
		results = append(results, Found{hostabi.ValueKind(fields.Int()), fields.Text()})
	}
	return results, err
}

// LookupKeys lists the coordinates that the service of a property requires.
// During validation it lacks those that a script names only when it starts.
func (Context) LookupKeys(property string) []string {
	var keys []string
	for fields := orZero(Call(hostabi.OpLookupKeys, Arguments().Text(property))); fields.More(); {
		keys = append(keys, fields.Text())
	}
	return keys
}
