package files

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weirflow/weir/runtime/host"
)

func extraTimes(at *os.File, name string) (created, accessed time.Time) {
	var extra unix.Statx_t
	const wanted = unix.STATX_BTIME | unix.STATX_ATIME
	if unix.Statx(int(at.Fd()), name, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW, wanted, &extra) != nil {
		return created, accessed
	}
	if extra.Mask&unix.STATX_BTIME != 0 {
		created = time.Unix(extra.Btime.Sec, int64(extra.Btime.Nsec))
	}
	if extra.Mask&unix.STATX_ATIME != 0 {
		accessed = time.Unix(extra.Atime.Sec, int64(extra.Atime.Nsec))
	}
	return created, accessed
}

// hasWriter reports whether a process is known to have the file open for
// writing, which is when the kernel refuses a read lease. Network file systems
// refuse leases for other reasons too, so they are not asked.
func hasWriter(file *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
	default:
		return false
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}

// renameNew renames a file unless the new name is taken.
func renameNew(directory *host.Directory, from, to string) error {
	self, err := directory.Open(".")
	if err != nil {
		return err
	}
	defer self.Close()
	err = unix.Renameat2(int(self.Fd()), from, int(self.Fd()), to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) {
		return renameByLink(directory, from, to) // NFS has no such flag
	}
	return err
}

// renameAcross moves a file to another directory. It fails with
// errors.ErrUnsupported where that takes a copy.
func renameAcross(from, to entry, replace bool) error {
	source, err := from.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.Open(".")
	if err != nil {
		return err
	}
	defer target.Close()
	flags := uint(unix.RENAME_NOREPLACE)
	if replace {
		flags = 0
	}
	err = unix.Renameat2(int(source.Fd()), from.name, int(target.Fd()), to.name, flags)
	if errors.Is(err, unix.EXDEV) || errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}

func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

func uncache(file *os.File, length int64) {
	_ = unix.Fadvise(int(file.Fd()), 0, length, unix.FADV_DONTNEED)
}

const tokenAttribute = "user.weir.token"

// mark stores an export's token with the file, where the file system can.
func mark(file *os.File, token string) {
	_ = unix.Fsetxattr(int(file.Fd()), tokenAttribute, []byte(token), 0)
}

func isMarked(file *os.File, token string) bool {
	stored := make([]byte, len(token))
	n, err := unix.Fgetxattr(int(file.Fd()), tokenAttribute, stored)
	return err == nil && n == len(token) && string(stored) == token
}
