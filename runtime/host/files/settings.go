package files

import (
	"cmp"
	"io/fs"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// unset leaves a setting as the system would have it, as it does for chown.
const unset = -1

// settings are what an exported file is given besides its content.
type settings struct {
	mode int64
	// modified is in Unix milliseconds.
	modified     int64
	owner, group string
}

// fileMode is what the file is created with, before the umask.
func (s settings) fileMode() fs.FileMode {
	if s.mode == unset {
		return 0o666
	}
	return fs.FileMode(s.mode) & fs.ModePerm
}

// directoryMode lets in whoever may read or write the files.
func (s settings) directoryMode() fs.FileMode {
	mode := s.fileMode()
	return mode | mode&0o044>>2 | mode&0o022>>1 | 0o700
}

func (s settings) allowedBy(policy host.Policy) error {
	if (s.owner != "" || s.group != "") && !policy.Operator {
		return host.Errorf(hostabi.Denied, "a tenant may not set a file's owner or group")
	}
	if s.fileMode()&0o400 == 0 && !policy.Operator { // the tenant could no longer be exported
		return host.Errorf(hostabi.Denied, "a tenant may not make a file that its owner cannot read")
	}
	return nil
}

func (d *delivery) applySettings() error {
	uid, userErr := users.idOf(d.owner)
	gid, groupErr := groups.idOf(d.group)
	err := cmp.Or(userErr, groupErr)
	if err == nil && d.modified != unset {
		err = d.target.Chtimes(d.temporary, time.Time{}, time.UnixMilli(d.modified))
	}
	if err == nil && d.mode != unset {
		err = d.staged.Chmod(d.fileMode())
	}
	if err == nil && (uid != unset || gid != unset) {
		err = d.staged.Chown(uid, gid)
	}
	return err
}
