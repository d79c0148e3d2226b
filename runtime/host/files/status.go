package files

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// status is what is known of a regular file. A time is zero where the file
// system does not keep it.
type status struct {
	fs.FileInfo
	created, accessed time.Time
}

// statusOf completes info for a name in a directory, or for the open file
// itself if the name is empty.
func statusOf(at *os.File, name string, info fs.FileInfo) status {
	created, accessed := extraTimes(at, name)
	return status{info, created, accessed}
}

// identity changes when a file is written to or replaced. The time of creation
// is part of it because inode numbers are reused at once and copies keep times
// of modification. The device is not, as its number may change at a reboot.
func (s status) identity() string {
	return fmt.Sprintf("%d-%d-%d-%d", s.inode(), s.Size(), s.ModTime().UnixNano(), max(s.created.UnixMicro(), 0))
}

// describe appends the facts that files.import answers with.
func (s status) describe(answer hostabi.Fields) hostabi.Fields {
	for _, moment := range []time.Time{s.ModTime(), s.created, s.accessed} {
		if moment.IsZero() {
			answer = answer.Text("")
		} else {
			answer = answer.Text(moment.Format("2006-01-02T15:04:05-0700"))
		}
	}
	owner, group := s.owners()
	return answer.Text(s.Mode().Perm().String()[1:]).Text(owner).Text(group)
}

// accounts is the system's table of users, or of groups.
type accounts struct {
	kind   string
	byID   func(id string) (name string)
	byName func(name string) (id string)
	names  sync.Map // each look-up would otherwise read the whole table
}

var (
	users = &accounts{
		kind:   "user",
		byID:   func(id string) string { return orEmpty(user.LookupId(id)).Username },
		byName: func(name string) string { return orEmpty(user.Lookup(name)).Uid },
	}
	groups = &accounts{
		kind:   "group",
		byID:   func(id string) string { return orEmpty(user.LookupGroupId(id)).Name },
		byName: func(name string) string { return orEmpty(user.LookupGroup(name)).Gid },
	}
)

func orEmpty[T any](found *T, err error) *T {
	if err != nil {
		return new(T)
	}
	return found
}

// nameOf gives the number itself for an account without a name.
func (a *accounts) nameOf(id uint32) string {
	if name, known := a.names.Load(id); known {
		return name.(string)
	}
	name := strconv.FormatUint(uint64(id), 10)
	if found := a.byID(name); found != "" {
		name = found
	}
	a.names.Store(id, name)
	return name
}

// idOf takes a name or a number. For "" it gives unset.
func (a *accounts) idOf(name string) (int, error) {
	if name == "" {
		return unset, nil
	}
	for _, text := range []string{a.byName(name), name} {
		if id, err := strconv.Atoi(text); err == nil && id >= 0 {
			return id, nil
		}
	}
	return 0, host.Errorf(hostabi.Invalid, "there is no %s %q", a.kind, name)
}
