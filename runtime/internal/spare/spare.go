// Package spare passes large slices from one user to the next, so that a busy
// owner does not allocate them anew and an idle one does not keep them.
package spare

import "sync"

// worthKeeping is the largest capacity that stays with its owner.
const worthKeeping = 1024

// Slices is a pool. Its zero value is ready for use.
type Slices[T any] struct{ pool sync.Pool }

// Append is append, but moves to a spare slice instead of outgrowing a small one.
func (s *Slices[T]) Append(items []T, item T) []T {
	if len(items) == cap(items) && len(items) >= worthKeeping/2 {
		items = s.enlarge(items)
	}
	return append(items, item)
}

func (s *Slices[T]) enlarge(items []T) []T {
	if larger, found := s.pool.Get().(*[]T); found && cap(*larger) > len(items) {
		return append(*larger, items...)
	}
	return append(make([]T, 0, 2*len(items)), items...)
}

// Empty clears a slice that nothing else refers to, and returns what replaces it.
func (s *Slices[T]) Empty(items []T) []T {
	if clear(items); cap(items) <= worthKeeping {
		return items[:0]
	}
	emptied := items[:0]
	s.pool.Put(&emptied)
	return nil
}
