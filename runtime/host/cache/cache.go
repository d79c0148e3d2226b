// Package cache lets a tenant's components share keys and values through a
// controller service. docs/cache.md describes the operations.
package cache

import (
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

const (
	mostKeyBytes   = 4 << 10
	mostValueBytes = 32 << 20
)

// Client is the value of a service that provides [hostabi.MapCacheClient].
// Each method is one atomic step that a remote store can offer too. An empty
// value is no value, so storing one removes the key.
type Client interface {
	Get(call host.Call, key string) ([]byte, error)
	// Put reports whether another entry was evicted to make room.
	Put(call host.Call, key string, value []byte) (evicted bool, err error)
	// Swap is Put if the key has the expected value. It returns the value it found.
	Swap(call host.Call, key string, expected, value []byte) (found []byte, evicted bool, err error)
	// Watch wakes the caller's component once, when another changes the key.
	Watch(call host.Call, key string) error
}

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{"cache.get": onKey(get), "cache.put": onKey(put), "cache.swap": onKey(swap)}
}

// request is the start of every operation's arguments.
type request struct {
	call   host.Call
	client Client
	key    string
}

func onKey(operation func(request, *hostabi.FieldReader, hostabi.Fields) (hostabi.Fields, error)) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		property, key := arguments.Text(), arguments.Bytes()
		if len(key) > mostKeyBytes {
			return nil, host.Errorf(hostabi.Limit, "a cache key must not exceed %s", units.FormatSize(mostKeyBytes))
		}
		service, err := call.Component().Service(property)
		if err != nil {
			return nil, err
		}
		client, isClient := service.(Client)
		if !isClient {
			return nil, host.Errorf(hostabi.Invalid, "property %.100q does not name a map cache client", property)
		}
		return operation(request{call, client, string(key)}, arguments, answer)
	}
}

func get(r request, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, watch := arguments.Handle(), arguments.Bool()
	err := arguments.Err()
	if err == nil && watch {
		err = r.client.Watch(r.call, r.key) // first, so that no change goes unnoticed
	}
	if err != nil {
		return nil, err
	}
	value, err := r.client.Get(r.call, r.key)
	if err != nil {
		return nil, err
	}
	if answer = answer.Bool(len(value) > 0); target == 0 || len(value) == 0 {
		return answer.Bytes(value), nil
	}
	_, err = r.call.Writer(target).Write(value)
	return answer.Bytes(nil), err
}

func put(r request, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	replace, source, value := arguments.Bool(), arguments.Handle(), arguments.Bytes()
	err := arguments.Err()
	if err != nil {
		return nil, err
	}
	if source != 0 {
		content := r.call.Content(source)
		if content.Size() > mostValueBytes {
			return nil, host.Errorf(hostabi.Limit, "a cache value must not exceed %s", units.FormatSize(mostValueBytes))
		}
		r.call.Use(int(content.Size()))
		defer r.call.Use(-int(content.Size()))
		value = make([]byte, content.Size())
		if _, err := io.ReadFull(content, value); err != nil {
			return nil, err
		}
	}
	var (
		found   []byte
		evicted bool
	)
	if replace {
		evicted, err = r.client.Put(r.call, r.key, value)
	} else {
		found, evicted, err = r.client.Swap(r.call, r.key, nil, value)
	}
	return answer.Bool(len(found) == 0).Bool(evicted), err
}

func swap(r request, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	expected, value := arguments.Bytes(), arguments.Bytes()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	found, evicted, err := r.client.Swap(r.call, r.key, expected, value)
	return answer.Bytes(found).Bool(evicted), err
}
