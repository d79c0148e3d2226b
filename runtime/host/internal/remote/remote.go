package remote

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"
)

// Within is context.WithTimeout, for which a timeout of zero is none.
func Within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// Replace is for a server that will not rename onto a file. The old file is
// moved aside, not deleted, until the new one has taken its place.
func Replace(from, to string, move func(from, to string) error, remove func(string) error) error {
	aside := path.Join(path.Dir(to), fmt.Sprintf(".replaced-%d", time.Now().UnixNano()))
	if err := move(to, aside); err != nil {
		return err
	}
	if err := move(from, to); err != nil {
		return errors.Join(err, move(aside, to))
	}
	_ = remove(aside) // the replacement is in place whatever becomes of this
	return nil
}
