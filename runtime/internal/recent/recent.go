// Package recent remembers what was lately compiled from text that changes at run time.
package recent

import (
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Cache returns compile with a memory of its last results. Errors and texts longer than
// maxBytes are not remembered. compile gets its own copy of the text, so it may keep it.
func Cache[T any](entries, maxBytes int, compile func(string) (T, error)) func(string) (T, error) {
	cache, err := lru.New[string, T](entries)
	if err != nil {
		panic(err) // only for a size below 1
	}
	return func(text string) (T, error) {
		if compiled, ok := cache.Get(text); ok {
			return compiled, nil
		}
		text = strings.Clone(text)
		compiled, err := compile(text)
		if err == nil && len(text) <= maxBytes {
			cache.Add(text, compiled)
		}
		return compiled, err
	}
}
