package ftp

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	mostRenames      = 99
	longestExtension = 16
)

// upload is one FlowFile on its way to a server.
type upload struct {
	*putter
	log             sdk.Context
	file            sdk.FlowFile
	server          *remote
	directory, name string
	metadata        metadata
	first, last     []string // raw commands
	// temporary is the path to upload to before renaming, if any, and staged
	// says that the content is there.
	temporary string
	staged    bool
}

func (p *putter) newUpload(s sdk.Session, file sdk.FlowFile) (*upload, error) {
	values := &evaluator{file: file}
	u := &upload{
		putter:    p,
		log:       s.Context,
		file:      file,
		server:    p.remote(values),
		directory: values.path(remotePath),
		name:      file.Attribute("filename"),
		metadata:  readMetadata(values),
		first:     readCommands(values, p.before),
		last:      readCommands(values, p.after),
	}
	temporary := values.optional(temporaryFilename)
	if temporary == "" && p.hide {
		temporary = hiddenName(file.Attribute("uuid"), u.name)
	}
	if temporary != "" && temporary != u.name {
		u.temporary = join(u.directory, temporary)
		if err := checkName(temporary); err != nil {
			values.fail(temporaryFilename, err.Error())
		}
	}
	return u, cmp.Or(checkName(u.name), values.err)
}

// hiddenName is no other file's name, yet the same when an upload is repeated.
// It keeps the extension, since some servers accept only certain ones.
func hiddenName(uuid, name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && len(name)-dot <= longestExtension {
		return "." + uuid + name[dot:]
	}
	return "." + uuid
}

// resolve uploads the file unless Conflict Resolution says otherwise.
func (u *upload) resolve() (outcome, error) {
	uploaded, target := outcome{relationship: sdk.Success}, join(u.directory, u.name)
	if u.conflict == conflictNone {
		return uploaded, u.deliver(target, true)
	}
	occupant, err := u.deliverIfFree(target)
	if occupant == "" {
		return uploaded, err
	}
	taken := strconv.Quote(target) + " already exists on " + u.server.host
	switch {
	case occupant == kindDirectory:
		return outcome{reject, false, taken + " as a directory"}, nil
	case u.conflict == conflictReplace:
		return uploaded, u.deliver(target, true)
	case u.conflict == conflictIgnore:
		u.log.Info(about(u.file) + " is not uploaded: " + taken)
		return uploaded, nil
	case u.conflict == conflictReject:
		return outcome{reject, false, taken}, nil
	case u.conflict == conflictRename:
		for n := 1; n <= mostRenames; n++ {
			if occupant, err := u.deliverIfFree(join(u.directory, strconv.Itoa(n)+"."+u.name)); occupant == "" {
				return uploaded, err
			}
		}
		return outcome{reject, false, taken + ", as do all 99 numbered names"}, nil
	}
	return outcome{sdk.Failure, true, taken}, nil
}

// deliverIfFree gives the kind of what holds the name, if something does or
// has taken it during the upload.
func (u *upload) deliverIfFree(target string) (occupant string, err error) {
	occupant, _, err = u.server.stat(target)
	if !errors.Is(err, hostabi.NotFound) {
		return occupant, err
	}
	if err = u.deliver(target, false); errors.Is(err, hostabi.Exists) {
		return kindFile, nil
	}
	return "", err
}

func (u *upload) deliver(target string, replace bool) error {
	if u.temporary == "" {
		if err := u.store(target, replace); err != nil {
			return err
		}
	} else {
		if !u.staged {
			if err := u.store(u.temporary, true); err != nil {
				return err
			}
		}
		err := u.server.rename(u.temporary, target, replace)
		if u.staged = err != nil; err != nil {
			return err
		}
	}
	u.file.Note("SEND", u.server.uri(target))
	return u.server.run(u.directory, u.last)
}

func (u *upload) store(path string, replace bool) error {
	if u.create && u.directory != "" {
		if err := u.server.makeDirectory(u.directory); err != nil {
			return err
		}
	}
	err := u.server.store(path, u.file, replace, u.first)
	if errors.Is(err, hostabi.Denied) && u.directory != "" {
		if _, _, missing := u.server.stat(u.directory); errors.Is(missing, hostabi.NotFound) {
			return errors.New(missing.Error() + "; make it, or set " + createDirectory)
		}
	}
	if err != nil {
		return err
	}
	if err := u.metadata.apply(u.server, path); unreachable(err) {
		return err
	} else if err != nil {
		u.log.Warn(about(u.file) + " is uploaded, but " + err.Error())
	}
	return nil
}

// discardTemporary removes content that never got its name. If that fails, the
// FlowFile's next attempt overwrites it.
func (u *upload) discardTemporary() {
	if u.staged {
		_ = u.server.remove(u.temporary)
	}
}
