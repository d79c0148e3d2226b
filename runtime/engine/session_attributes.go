package engine

import (
	"strings"
	"unsafe"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/store"
)

// The core attributes. The uuid is not stored, since the ID gives it.
const (
	attributeUUID     = "uuid"
	attributeFilename = "filename"
	attributePath     = "path"
)

// uninherited are the attributes that a child does not get from its parents.
var uninherited = [...]string{"alternate.identifier", "discard.reason"}

// rootPath is what a FlowFile with no parent starts from.
var rootPath = func() store.Attributes {
	var attributes store.Attributes
	attributes.Add(attributePath, "./")
	return attributes.Share()
}()

// view reads guest memory as a string, which must not outlast the host call.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func (s *session) uuid(f *file) string { return s.config.Store.UUID(f.ID).String() }

func (f *file) editAttributes() *store.Attributes {
	f.applyJoin()
	if !f.buffered {
		if f.buffer == nil {
			f.buffer = new([attributeBuffer]byte)
		}
		f.Attributes.Use(f.buffer[:])
		f.buffered = true
	}
	f.attributesChanged, f.hasHeritage = true, false
	return &f.Attributes
}

func (s *session) attribute(f *file, key string) (string, bool) {
	if key == attributeUUID {
		return s.uuid(f), true
	}
	f.applyJoin()
	return f.Attributes.Get(key)
}

func (s *session) eachAttribute(f *file, yield func(key, value string) bool) {
	if f.applyJoin(); yield(attributeUUID, s.uuid(f)) {
		f.Attributes.All()(yield)
	}
}

func (s *session) Attribute(handle hostabi.Handle, key, into []byte) int32 {
	value, found := s.attribute(s.file(handle), view(key))
	if !found {
		return s.refuse(hostabi.NotFound, "there is no such attribute")
	}
	return s.give(value, into)
}

func (s *session) Attributes(handle hostabi.Handle, into []byte) int32 {
	fields := hostabi.Fields(s.scratch[:0])
	s.eachAttribute(s.file(handle), func(key, value string) bool {
		fields = fields.Text(key).Text(value)
		return true
	})
	s.scratch = fields
	return s.give(view(fields), into)
}

func (s *session) SetAttribute(handle hostabi.Handle, key, value []byte) {
	f := s.file(handle)
	if strings.TrimSpace(view(key)) == "" {
		panic(ruleError("an attribute's key must not be blank"))
	}
	if view(key) == attributeUUID {
		return
	}
	if len(key)+len(value) > s.limits.AttributeBytes {
		panic(ruleError(s.limits.attributesTooLarge()))
	}
	f.editAttributes().Set(view(key), view(value))
	s.checkAttributes(f)
}

func (s *session) checkAttributes(f *file) {
	if f.Attributes.Size() > s.limits.AttributeBytes {
		// The size may count replaced values, which this leaves out.
		if f.Attributes = s.heritage(f); f.Attributes.Size() > s.limits.AttributeBytes {
			panic(ruleError(s.limits.attributesTooLarge()))
		}
	}
	s.weigh(f)
}

func (l *Limits) attributesTooLarge() string {
	return "the attributes of one FlowFile must not exceed " + units.FormatSize(int64(l.AttributeBytes))
}

func (s *session) RemoveAttribute(handle hostabi.Handle, key []byte) {
	f := s.file(handle)
	switch name := view(key); name {
	case attributeUUID, attributeFilename, attributePath:
	default:
		if _, found := s.attribute(f, name); found {
			f.editAttributes().Remove(name)
		}
	}
}
