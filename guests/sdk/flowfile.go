package sdk

import (
	"io"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// FlowFile is a piece of content with attributes. It is valid until it is
// transferred, removed, skipped or held, or its session ends.
type FlowFile hostabi.Handle

func (f FlowFile) handle() hostabi.Handle { return hostabi.Handle(f) }

// Transfer sends the FlowFile to a relationship.
func (f FlowFile) Transfer(relationship string) { host.Transfer(f.handle(), view(relationship)) }

// Requeue puts an input at the back of its own queue, with its changes.
func (f FlowFile) Requeue() { f.Transfer("") }

// Skip leaves an input in its queue, unchanged and in its place.
func (f FlowFile) Skip() { host.Skip(f.handle()) }

// LoopsBy reports whether a relationship leads only to the queue that the input
// came from, so that Skip can spare it the round.
func (f FlowFile) LoopsBy(relationship string) bool {
	fields := mustCall(hostabi.OpLoops, Arguments().Int(int64(f)).Text(relationship))
	return fields.Bool()
}

// Remove drops the FlowFile.
func (f FlowFile) Remove() { host.Remove(f.handle()) }

// Revert undoes this session's changes to an input.
func (f FlowFile) Revert() { host.Revert(f.handle()) }

// Penalize hides the FlowFile from its next consumer for the processor's
// penalty duration. Other FlowFiles pass it.
func (f FlowFile) Penalize() { host.Penalize(f.handle()) }

// PenalizeFor is Penalize for a given time. The flow's retry setting waits at
// least that long too.
func (f FlowFile) PenalizeFor(penalty time.Duration) {
	mustCall(hostabi.OpPenalizeFor, Arguments().Int(int64(f)).Int(millis(penalty)))
}

// Hold puts an unchanged input in a bin; see [Session.Bins].
func (f FlowFile) Hold(bin string, order int64) { host.Hold(f.handle(), view(bin), order) }

// Child makes an empty FlowFile with this one's attributes.
func (f FlowFile) Child() FlowFile { return FlowFile(host.Create(f.handle())) }

// Clone copies the FlowFile, sharing its content.
func (f FlowFile) Clone() FlowFile { return f.Slice(0, hostabi.ToEnd) }

// Slice is Clone for a range of the content.
func (f FlowFile) Slice(offset, length int64) FlowFile {
	return FlowFile(host.Clone(f.handle(), offset, length))
}

// Join adds a parent to a FlowFile from [Session.Create]. Join every parent
// before setting attributes of the child's own.
func (f FlowFile) Join(parent FlowFile, mode hostabi.JoinMode) {
	host.Join(f.handle(), parent.handle(), mode)
}

// Note records a provenance event, such as "SEND" or "RECEIVE".
func (f FlowFile) Note(event, details string) {
	mustCall(hostabi.OpProvenance, Arguments().Int(int64(f)).Text(event).Text(details))
}

// Attribute returns an attribute's value, or "" if there is none.
func (f FlowFile) Attribute(key string) string {
	value, _ := f.AttributeBytes(key)
	return string(value)
}

// AttributeBytes is Attribute without allocation. The bytes are valid until
// the next attribute, property or service request.
func (f FlowFile) AttributeBytes(key string) (value []byte, found bool) {
	length := host.Attribute(f.handle(), view(key), answerBuffer)
	if length < 0 {
		return nil, false
	}
	return orZero(answer(length)), true
}

// Attributes returns a copy of all attributes.
func (f FlowFile) Attributes() map[string]string {
	all := map[string]string{}
	for fields := hostabi.ReadFields(orZero(answer(host.Attributes(f.handle(), answerBuffer)))); fields.More(); {
		key := fields.Text()
		all[key] = fields.Text()
	}
	return all
}

// SetAttribute adds or replaces an attribute. The uuid cannot be changed.
func (f FlowFile) SetAttribute(key, value string) { f.SetAttributeBytes(key, view(value)) }

// SetAttributeBytes is SetAttribute for a value built in a buffer.
func (f FlowFile) SetAttributeBytes(key string, value []byte) {
	host.SetAttribute(f.handle(), view(key), value)
}

// RemoveAttribute removes an attribute other than uuid, filename and path.
func (f FlowFile) RemoveAttribute(key string) { host.RemoveAttribute(f.handle(), view(key)) }

// Property returns a property's value, evaluated against this FlowFile.
func (f FlowFile) Property(name string) Value { return valueOf(f.PropertyBytes(name)) }

// PropertyBytes is Property without allocation; an unset property is
// hostabi.NotFound. The bytes are valid as for AttributeBytes.
func (f FlowFile) PropertyBytes(name string) ([]byte, error) {
	length := host.Property(view(name), f.handle(), answerBuffer)
	if length == int32(hostabi.NotFound) {
		return nil, hostabi.NotFound
	}
	return answer(length)
}

// PropertyWith is Property with extra values, given as alternating keys and
// values, that take precedence over attributes.
func (f FlowFile) PropertyWith(name string, extra ...string) Value {
	return f.evaluate(hostabi.OpPropertyWith, name, extra)
}

// PropertyURL is PropertyWith for a URL. What its expressions give is
// percent-encoded, unless one starts the URL or ends with urlEncode().
func (f FlowFile) PropertyURL(name string, extra ...string) Value {
	return f.evaluate(hostabi.OpPropertyURL, name, extra)
}

// Evaluate is PropertyWith for Expression Language that is not a property's
// whole value.
func (f FlowFile) Evaluate(expression string, extra ...string) Value {
	return f.evaluate(hostabi.OpEvaluate, expression, extra)
}

func (f FlowFile) evaluate(operation, subject string, extra []string) Value {
	arguments := Arguments().Text(subject).Int(int64(f))
	for _, text := range extra {
		arguments = arguments.Text(text)
	}
	fields, err := Call(operation, arguments)
	return valueOf(fields.Bytes(), err)
}

// Size is the length of the content.
func (f FlowFile) Size() int64 { return host.Size(f.handle()) }

// ReadAt implements io.ReaderAt. It does not see writes until they are sealed.
func (f FlowFile) ReadAt(into []byte, offset int64) (int, error) {
	if offset > 0 && offset > f.Size() {
		return 0, io.EOF // the host would end the call
	}
	n := int(host.Read(f.handle(), offset, into))
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// Reader streams the content from its start.
func (f FlowFile) Reader() *Reader { return &Reader{file: f} }

// Write implements io.Writer. What is written replaces the content when the
// FlowFile is sealed, cloned or transferred.
func (f FlowFile) Write(data []byte) (int, error) {
	host.Write(f.handle(), data)
	return len(data), nil
}

// WriteString implements io.StringWriter.
func (f FlowFile) WriteString(text string) (int, error) { return f.Write(view(text)) }

// Append writes a range of another FlowFile's content without copying it
// through the guest. A length of hostabi.ToEnd takes the rest.
func (f FlowFile) Append(source FlowFile, offset, length int64) {
	host.Append(f.handle(), source.handle(), offset, length)
}

// Seal makes what was written the content, so that it can be read back.
func (f FlowFile) Seal() { host.Seal(f.handle()) }

// Reader streams a FlowFile's content.
type Reader struct {
	file   FlowFile
	offset int64
	ended  bool
}

// Read implements io.Reader.
func (r *Reader) Read(into []byte) (int, error) {
	if r.ended {
		return 0, io.EOF
	}
	n := int(host.Read(r.file.handle(), r.offset, into))
	r.offset += int64(n)
	r.ended = n < len(into)
	if n == 0 && r.ended {
		return 0, io.EOF
	}
	return n, nil
}

// WriteTo implements io.WriterTo, which spares io.Copy its allocation.
func (r *Reader) WriteTo(out io.Writer) (written int64, err error) {
	buffer := copyBuffer
	if buffer == nil {
		buffer = make([]byte, 32<<10)
	}
	copyBuffer = nil // out may itself copy a FlowFile
	for !r.ended && err == nil {
		if n, _ := r.Read(buffer); n > 0 {
			n, err = out.Write(buffer[:n])
			written += int64(n)
		}
	}
	copyBuffer = buffer
	return written, err
}

var copyBuffer []byte
