// Package resource reads the properties that hold a document or the path of a
// file with it, and keeps what is compiled from them.
package resource

import (
	"fmt"
	"io"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// MaxBytes bounds a document.
const MaxBytes = 1 << 20

// ErrTooLarge is for a document above [MaxBytes].
var ErrTooLarge = host.Errorf(hostabi.Limit, "it is larger than the limit of %d MiB", MaxBytes>>20)

// Read gives the document that a value is or names.
func Read(access *host.Access, value string) (string, error) {
	if path, isPath := flow.ResourcePath(value); isPath {
		if strings.Contains(path, "://") {
			return "", host.Errorf(hostabi.Invalid, "a URL is not fetched; give the text itself, or the path of a file")
		}
		file, err := access.OpenFile(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		text, err := io.ReadAll(io.LimitReader(record.Decode(io.NewSectionReader(file, 0, 4*MaxBytes), nil), MaxBytes+1))
		if err != nil {
			return "", host.FileError(path, err)
		}
		value = string(text)
	}
	if len(value) > MaxBytes {
		return "", ErrTooLarge
	}
	return value, nil
}

// Value gives a property of the caller's that needs no FlowFile, or "" if it is unset.
func Value(call host.Call, property string) (string, error) {
	if template := call.Component().Template(property); template != nil {
		return call.Evaluate(template, 0)
	}
	return "", nil
}

// About names the property that an error concerns. Nil stays nil.
func About(property string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("property %q: %w", property, err)
}

type weighed[V any] struct {
	value V
	bytes int64
}

// cache is a component's. Its type is its key there.
type cache[K comparable, V any] struct{ recent *lru.Cache[K, weighed[V]] }

func (cache[K, V]) Close() error { return nil }

// Cached gives what compile made for a key, if that is among the last few of
// the component's. Compile also estimates the memory of its result, which counts
// toward the tenant's quota. What finds no room there is compiled each time.
func Cached[K comparable, V any](call host.Call, few int, key K, compile func() (_ V, bytes int, _ error)) (value V, err error) {
	component := call.Component()
	opened, err := component.Resource(cache[K, V]{}, func() (io.Closer, error) {
		recent, err := lru.NewWithEvict(max(few, 1), func(_ K, old weighed[V]) { component.Keep(-old.bytes) })
		return cache[K, V]{recent}, err
	})
	if err != nil {
		return value, err
	}
	recent := opened.(cache[K, V]).recent
	if entry, found := recent.Get(key); found {
		return entry.value, nil
	}
	call.Checkpoint()
	value, bytes, err := compile()
	const entryBytes = 512
	if entry := (weighed[V]{value, int64(bytes + entryBytes)}); err == nil && component.Keep(entry.bytes) {
		if raced, _ := recent.ContainsOrAdd(key, entry); raced {
			component.Keep(-entry.bytes)
		}
	}
	return value, err
}
