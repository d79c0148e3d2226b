package record

import (
	"strings"
	"unsafe"

	"github.com/weirflow/weir/runtime/internal/tab"
)

// Arena hands out records, lists and text that all go stale at its Reset, and
// then uses their memory again. The zero Arena is ready to use. A nil one
// allocates from the heap.
type Arena struct {
	// Tab, if set, is charged as the arena grows.
	Tab *tab.Tab

	records []*Record
	used    int
	text    []byte
	size    int
	// held is the memory that it has, and outgrown the part in earlier text buffers.
	held, outgrown int
	// named counts the bytes of the names that schemas gave its records. They are
	// shared, but each is spelt out when a record is written.
	named, mostNamed int
}

const (
	fieldBytes  = int(unsafe.Sizeof(field{}))
	recordBytes = int(unsafe.Sizeof(Record{}) + 2*unsafe.Sizeof(&Record{}))
)

func (a *Arena) charge(bytes int) {
	if a != nil {
		a.held += bytes
		a.Tab.Add(bytes)
	}
}

func (a *Arena) name(bytes int) {
	if a != nil {
		a.named += bytes
		a.Tab.Reach(&a.mostNamed, a.named)
	}
}

// Held is about how much memory the arena has, which a Reset mostly keeps.
func (a *Arena) Held() int { return a.held }

// keptFields is the most room that a record keeps when it is used again, so
// that wide records at different places do not add up.
const keptFields = 1024

// Record gives an empty record.
func (a *Arena) Record() *Record {
	if a == nil {
		return &Record{}
	} else if a.used == len(a.records) {
		a.charge(recordBytes)
		a.records = append(a.records, &Record{arena: a})
		if a.used == 0 { // a reader of one small record would spend its time growing this
			a.records[0].grow(8)
		}
	}
	r := a.records[a.used]
	a.used++
	r.Reset()
	return r
}

// List gives an empty list.
func (a *Arena) List() *List { return (*List)(a.Record()) }

// Keep copies text.
func (a *Arena) Keep(text string) string {
	if a == nil {
		return strings.Clone(text)
	}
	if len(text) > cap(a.text)-len(a.text) {
		const mostSpare = 8 << 20
		room := max(min(2*cap(a.text), mostSpare), len(text), 256)
		a.charge(room)
		a.outgrown, a.text = a.outgrown+cap(a.text), make([]byte, 0, room)
	}
	start := len(a.text)
	a.text = append(a.text, text...)
	a.size += len(text)
	return View(a.text[start:])
}

// Size is how many bytes of text were kept since the last Reset.
func (a *Arena) Size() int { return a.size }

// Reset makes stale all that the arena handed out.
func (a *Arena) Reset() {
	// The first few are left whole: they are the top levels of every record.
	for i := 4; i < a.used; i++ {
		if r := a.records[i]; cap(r.fields) > keptFields {
			a.charge(-cap(r.fields) * fieldBytes)
			r.fields = nil
		}
	}
	if a.outgrown > 0 {
		a.charge(-a.outgrown)
	}
	a.used, a.text, a.size, a.outgrown, a.named = 0, a.text[:0], 0, 0, 0
}
