//go:build unix

package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// reserve takes address space without memory behind it.
func reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// commit makes part of a reservation usable. Its pages read as zeros.
func commit(part []byte) error { return unix.Mprotect(part, unix.PROT_READ|unix.PROT_WRITE) }

func unreserve(reservation []byte) error { return unix.Munmap(reservation) }

// makePrivate makes sure that no other user can put native code in dir.
func makePrivate(dir string) error {
	var status unix.Stat_t
	if err := unix.Stat(dir, &status); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if int(status.Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user, so the code in it cannot be trusted", dir)
	}
	const writableByOthers = 0o022
	if status.Mode&writableByOthers != 0 {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		return os.Mkdir(dir, 0o700)
	}
	return os.Chmod(dir, 0o700)
}
