package files

import (
	"cmp"
	"io/fs"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// settings are a delivery's permissions, owner and time, parsed.
type settings struct {
	mode     fs.FileMode
	uid, gid int
	modified time.Time
}

func (d *delivery) settings(policy host.Policy) (s settings, err error) {
	if (d.owner != "" || d.group != "") && !policy.Operator {
		return s, host.Errorf(hostabi.Denied, "a tenant may not set a file's owner or group")
	}
	var problems [4]error
	s.mode, problems[0] = host.ParsePermissions(cmp.Or(d.permissions, "666"))
	s.modified, problems[1] = host.ParseFileTime(d.modified)
	s.uid, problems[2] = users.idOf(d.owner)
	s.gid, problems[3] = groups.idOf(d.group)
	return s, cmp.Or(problems[:]...)
}

// directoryMode lets in whoever may read or write the files.
func (s settings) directoryMode() fs.FileMode {
	return s.mode | s.mode&0o044>>2 | s.mode&0o022>>1 | 0o700
}

func (s settings) apply(d *delivery) error {
	var problems [3]error
	if !s.modified.IsZero() {
		problems[0] = d.target.Chtimes(d.temporary, time.Time{}, s.modified)
	}
	if d.permissions != "" {
		problems[1] = d.staged.Chmod(s.mode)
	}
	if s.uid >= 0 || s.gid >= 0 {
		problems[2] = d.staged.Chown(s.uid, s.gid)
	}
	return cmp.Or(problems[:]...)
}

// check lets a guest validate an export's settings before it has a file.
func check(_ host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	d := delivery{permissions: arguments.Text(), modified: arguments.Text()}
	_, err := d.settings(host.Policy{})
	return answer, cmp.Or(arguments.Err(), err)
}
