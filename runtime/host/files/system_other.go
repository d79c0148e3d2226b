//go:build !linux

package files

import (
	"errors"
	"os"
	"time"

	"github.com/weirflow/weir/runtime/host"
)

// These are the portable forms of the functions in system_linux.go.

func extraTimes(*os.File, string) (created, accessed time.Time) { return created, accessed }

func hasWriter(*os.File) bool { return false }

func renameNew(directory *host.Directory, from, to string) error {
	return renameByLink(directory, from, to)
}

func renameAcross(entry, entry, bool) error { return errors.ErrUnsupported }

func startWriteback(*os.File, int64, int64) {}

func uncache(*os.File, int64) {}

func mark(*os.File, string) {}

func isMarked(*os.File, string) bool { return false }
