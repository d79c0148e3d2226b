package query

import (
	"reflect"

	"github.com/ncruces/go-sqlite3"
)

// memoryOf gives the slice that is a connection's memory, to follow its length. The library has no
// accessor for it, and builds SQLite without its own statistics.
func memoryOf(connection *sqlite3.Conn) reflect.Value {
	return reflect.ValueOf(connection).Elem().FieldByName("wrp").Elem().FieldByName("Buf")
}

// size is how much memory the engine has taken. It never gives any back.
func (e *engine) size() int {
	if e.connection == nil {
		return 0
	}
	return e.memory.Len()
}

// charge brings the session's account of the engine up to date. Validation has no session.
func (e *engine) charge(size int) {
	if change := size - e.charged; change != 0 && e.job.input != 0 {
		e.charged = size
		e.job.call.Use(change)
	}
}
