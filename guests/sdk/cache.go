package sdk

import "github.com/weirflow/weir/hostabi"

// Cache is the name of a property whose Service is hostabi.MapCacheClient. An
// empty value is no value, and changes commit with the session. The bytes that
// it returns are valid until the next attribute, property or service request.
type Cache string

func (c Cache) arguments(key string) hostabi.Fields { return Arguments().Text(string(c)).Text(key) }

// Get returns a key's value.
func (c Cache) Get(key string) ([]byte, error) {
	_, value, err := c.get(key, 0, false)
	return value, err
}

// Watch is Get, and asks for a trigger when another component changes the key.
// That trigger ends all of the component's watches.
func (c Cache) Watch(key string) ([]byte, error) {
	_, value, err := c.get(key, 0, true)
	return value, err
}

// GetInto adds a key's value, if it has one, to a FlowFile's new content.
func (c Cache) GetInto(key string, target FlowFile) (found bool, err error) {
	found, _, err = c.get(key, target, false)
	return found, err
}

func (c Cache) get(key string, target FlowFile, watch bool) (found bool, value []byte, err error) {
	fields, err := Call("cache.get", c.arguments(key).Int(int64(target)).Bool(watch))
	return fields.Bool(), fields.Bytes(), err
}

// Put stores a value.
func (c Cache) Put(key string, value []byte) error {
	_, err := Call("cache.put", c.arguments(key).Bool(true).Int(0).Bytes(value))
	return err
}

// PutContent stores a FlowFile's content. Without replace, a value that is there stays.
func (c Cache) PutContent(key string, source FlowFile, replace bool) (stored bool, err error) {
	fields, err := Call("cache.put", c.arguments(key).Bool(replace).Int(int64(source)).Bytes(nil))
	return fields.Bool(), err
}

// Swap stores a value if the key has the expected one, and returns the value
// that it found. It also reports whether another entry was evicted for it.
func (c Cache) Swap(key string, expected, value []byte) (found []byte, evicted bool, err error) {
	fields, err := Call("cache.swap", c.arguments(key).Bytes(expected).Bytes(value))
	return fields.Bytes(), fields.Bool(), err
}
