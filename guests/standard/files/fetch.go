package files

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	fileToFetch   = "File to Fetch"
	completion    = "Completion Strategy"
	moveDirectory = "Move Destination Directory"
	moveConflict  = "Move Conflict Strategy"
	missingLevel  = "File not Found Log Level"
	deniedLevel   = "Permission Denied Log Level"

	leaveFile, moveFile, deleteFile                  = "None", "Move File", "Delete File"
	renameMoved, replaceOld, keepOld, failOnConflict = "Rename", "Replace File", "Keep Existing", "Fail"

	notFound, permissionDenied = "not.found", "permission.denied"
)

func fetchFile() sdk.Processor {
	whenMoving := kit.When(completion, moveFile)
	return sdk.Processor{Start: startFetcher, Descriptor: sdk.Descriptor{
		Type: "FetchFile", FormerTypes: kit.NiFiClass("FetchFile"),
		Summary: "Replaces each FlowFile's content with a local file, which it can then move or delete.",
		Needs:   []hostabi.Need{hostabi.NeedFiles}, TriggerAtStart: true,
		Properties: []sdk.Property{
			{
				Name: fileToFetch, Default: "${absolute.path}/${filename}", Kind: hostabi.KindFile, Expressions: hostabi.ScopeFlowFile,
				Description: "The file's path. One that starts with an expression may lead into the directories of the sources that feed this processor.",
			},
			{
				Name: completion, Default: leaveFile, Allowed: []string{leaveFile, moveFile, deleteFile},
				Description: "What to do with the file once the FlowFile is on disk, unless the file has changed.",
			},
			{
				Name: moveDirectory, Required: true, Kind: hostabi.KindDirectory, Expressions: hostabi.ScopeFlowFile, When: whenMoving,
				Description: "Where to move the file. It is made if it is missing.",
			},
			{
				Name: moveConflict, Default: renameMoved, Allowed: []string{renameMoved, replaceOld, keepOld, failOnConflict}, When: whenMoving,
				Description: "What to do if the name is taken there. Rename adds the FlowFile's uuid to it, and Keep Existing deletes the fetched file.",
			},
			{
				Name: missingLevel, FormerNames: []string{"Log level when file not found"}, Default: "ERROR", Allowed: kit.LogLevels,
				Description: "The level at which a missing file is logged.",
			},
			{
				Name: deniedLevel, FormerNames: []string{"Log level when permission denied"}, Default: "ERROR", Allowed: kit.LogLevels,
				Description: "The level at which a forbidden file is logged.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "The content is the whole file."},
			{Name: notFound, Description: "There is no such file. The FlowFile is penalized."},
			{Name: permissionDenied, Description: "The file's permissions or the grants forbid it. The FlowFile is penalized."},
			{Name: sdk.Failure, Description: "Anything else, such as a file that cannot be moved, or one that changes as it is read, which brings a penalty."},
		},
	}}
}

// fetcher commits what is to be done with a file together with its FlowFile, as
// an entry of state under the FlowFile's uuid. So a crash cannot leave it undone.
type fetcher struct {
	completion, conflict, missingLevel, deniedLevel string
	// ownSourceClimbs and ownMoveClimbs count the ".." that the flow itself writes in each path.
	ownSourceClimbs, ownMoveClimbs int
}

// errClimbs keeps attributes from leading one path into what is granted for the other.
var errClimbs = errors.New(`an attribute puts ".." into the path`)

func climbs(path string) (count int) {
	for element := range strings.SplitSeq(path, "/") {
		if element == ".." {
			count++
		}
	}
	return count
}

func startFetcher(c sdk.Context) (sdk.Trigger, error) {
	f := fetcher{
		completion: c.Property(completion).Text, conflict: c.Property(moveConflict).Text,
		missingLevel: c.Property(missingLevel).Text, deniedLevel: c.Property(deniedLevel).Text,
		ownSourceClimbs: climbs(c.Property(fileToFetch).Text), ownMoveClimbs: climbs(c.Property(moveDirectory).Text),
	}
	return f.trigger, nil
}

// fetched is a file that is to be moved to a destination or, without one, deleted.
type fetched struct{ path, identity, destination, conflict string }

func (f fetcher) trigger(s sdk.Session) error {
	const sessionBytes = 1 << 20 // so that large files need room in the store only one at a time
	var unfinished []string
	names, bytes := map[string]bool{}, int64(0)
	for bytes < sessionBytes {
		file, ok := s.Get()
		if !ok {
			break
		}
		source := file.Property(fileToFetch)
		if f.completion != leaveFile {
			// What becomes of this file may depend on the earlier one being gone.
			name := path.Base(source.Text)
			if names[name] {
				file.Skip()
				break
			}
			names[name] = true
		}
		done, size, relationship, err := f.fetch(file, source)
		if err != nil {
			f.refuse(file, relationship, err)
			continue
		}
		if bytes += size; f.completion != leaveFile {
			unfinished = append(unfinished, file.Attribute("uuid"), pack(done.path, done.identity, done.destination, done.conflict))
		}
		file.Transfer(sdk.Success)
	}
	for i := 0; i < len(unfinished); i += 2 {
		if err := s.SetState(unfinished[i], unfinished[i+1]); err != nil {
			return err
		}
	}
	s.Commit() // the host changes no file before this is on disk
	return kit.EachState(func(uuid, value string) {
		var file fetched
		unpack(value, &file.path, &file.identity, &file.destination, &file.conflict)
		if err := file.complete(uuid); err != nil && !errors.Is(err, hostabi.NotFound) { // which means gone or changed
			s.Warn(strconv.Quote(file.path) + " was fetched but stays where it is: " + err.Error())
		}
		s.DeleteState(uuid)
	})
}

func (f fetcher) fetch(file sdk.FlowFile, source sdk.Value) (done fetched, size int64, relationship string, err error) {
	if source.Err != nil {
		return done, 0, sdk.Failure, kit.About(fileToFetch, source.Err)
	}
	if climbs(source.Text) > f.ownSourceClimbs {
		return done, 0, permissionDenied, kit.About(strconv.Quote(source.Text), errClimbs)
	}
	current, err := sourceFile{}.status(source.Text)
	switch {
	case errors.Is(err, hostabi.NotFound):
		return done, 0, notFound, err
	case errors.Is(err, hostabi.Denied):
		return done, 0, permissionDenied, err
	case err != nil:
		return done, 0, sdk.Failure, err
	}
	done = fetched{path: source.Text, identity: current.identity, conflict: f.conflict}
	if f.completion == moveFile {
		if done.destination, err = f.destination(file, path.Base(source.Text)); err != nil {
			return done, 0, sdk.Failure, immovable{kit.About(moveDirectory, err)}
		}
	}
	if _, err = sdk.Call("files.import", sdk.Arguments().Int(int64(file)).Text(source.Text).Text("").Text(current.identity).Bool(false)); err != nil {
		file.Revert()
		return done, 0, sdk.Failure, err
	}
	file.Note("FETCH", "file:"+path.Join(current.directory, current.name))
	return done, current.size, sdk.Success, nil
}

// immovable is why a file could not be moved, which waiting does not help.
type immovable struct{ error }

// destination refuses a move that is bound to fail, while the FlowFile can still say so.
func (f fetcher) destination(file sdk.FlowFile, name string) (string, error) {
	directory := file.Property(moveDirectory)
	if directory.Err != nil {
		return "", directory.Err
	}
	if strings.TrimSpace(directory.Text) == "" {
		return "", errors.New("it is empty")
	}
	if climbs(directory.Text) > f.ownMoveClimbs {
		return "", errClimbs
	}
	_, err := sdk.Call("files.identity", sdk.Arguments().Text(directory.Text).Text(name))
	if err == nil && f.conflict == failOnConflict {
		return "", errors.New("it already has a file named " + strconv.Quote(name))
	}
	if errors.Is(err, hostabi.NotFound) {
		err = nil
	}
	return directory.Text, err
}

func (f fetcher) refuse(file sdk.FlowFile, relationship string, err error) {
	level := "ERROR"
	switch relationship {
	case notFound:
		level = f.missingLevel
	case permissionDenied:
		level = f.deniedLevel
	}
	kit.LogAt(level, "FlowFile "+file.Attribute("uuid")+" goes to "+relationship+": "+err.Error())
	file.Note("ROUTE", relationship)
	if !errors.As(err, new(immovable)) {
		file.Penalize()
	}
	file.Transfer(relationship)
}

func (f fetched) complete(uuid string) error {
	source, name := sourceFile{identity: f.identity}, path.Base(f.path)
	move := func(name string) error {
		_, err := sdk.Call("files.move", source.arguments(f.path).Text(f.destination).Text(name).Bool(f.conflict == replaceOld))
		return err
	}
	if f.destination != "" {
		switch err := move(name); {
		case !errors.Is(err, hostabi.Exists) || f.conflict == failOnConflict:
			return err
		case f.conflict == renameMoved:
			extension := path.Ext(name)
			return move(strings.TrimSuffix(name, extension) + "-" + uuid + extension)
		case f.conflict != keepOld:
			return err
		}
	}
	_, err := sdk.Call("files.remove", source.arguments(f.path))
	return err
}
