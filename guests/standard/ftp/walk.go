package ftp

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	searchRecursively = "Search Recursively"
	followLinks       = "Follow Symbolic Links"
	fileFilter        = "File Filter Regex"
	pathFilter        = "Path Filter Regex"
	ignoreDotted      = "Ignore Dotted Files"

	mostEntries = 100_000
	mostDepth   = 100
)

func walkProperties() []sdk.Property {
	return []sdk.Property{
		{Name: remotePath, Description: "The directory to look in, from the login directory.", Default: ".", Expressions: hostabi.ScopeEnvironment},
		kit.Flag(searchRecursively, false, "Whether to look in subdirectories too."),
		kit.Flag(followLinks, false, "Whether links count as the files or directories they lead to.", "follow-symlink"),
		{Name: fileFilter, Description: "Only files whose whole name matches.", Kind: hostabi.KindRegex},
		{Name: pathFilter, Description: "Only files in Remote Path itself, or in subdirectories whose whole path below it matches.", Kind: hostabi.KindRegex},
		kit.Flag(ignoreDotted, true, "Whether to pass over files and directories whose name starts with a dot."),
	}
}

// selection says which of a server's files a source wants.
type selection struct {
	recurse, follow, hidden  bool
	filePattern, pathPattern string
}

func readSelection(c sdk.Context) selection {
	return selection{
		recurse:     c.Property(searchRecursively).Bool(),
		follow:      c.Property(followLinks).Bool(),
		hidden:      !c.Property(ignoreDotted).Bool(),
		filePattern: c.Property(fileFilter).Text,
		pathPattern: c.Property(pathFilter).Text,
	}
}

// folder is a directory at or below Remote Path.
type folder struct {
	// path starts as Remote Path does, absolute as the server names that
	// directory, and below from there.
	path, absolute, below string
}

func (f *folder) child(name string) *folder {
	return &folder{join(f.path, name), join(f.absolute, name), join(f.below, name)}
}

// found is a file in a listing.
type found struct {
	line   line
	folder *folder
	// listedTime and position give the order.
	listedTime int64
	position   int
}

// sweeper collects garbage every few thousand files. Left alone, Go would let a
// large listing's memory double, and the host would drop the instance.
type sweeper struct{ files int }

func (s *sweeper) step() {
	if s.files++; s.files%8192 == 0 {
		runtime.GC()
	}
}

// walk is one pass over Remote Path.
type walk struct {
	selection
	sweeper
	server *remote
	// files are those that pass the filters; present has the hash of every file's key.
	files   []found
	present []uint64
	entries int
	visited map[string]bool
	// linked waits for the end, so that a directory that is reached both
	// directly and by a link is always found under the same path.
	linked []*folder
	// unknown has the absolute paths at and below which nothing could be seen.
	unknown  []string
	problems []string
}

// run fails if the server or Remote Path does. Other trouble goes to problems.
func (w *walk) run(path string) error {
	w.visited = map[string]bool{}
	err := w.visit(&folder{path: path})
	for i := 0; err == nil && i < len(w.linked); i++ {
		err = w.descend(w.linked[i])
	}
	return err
}

func (w *walk) visit(here *folder) error {
	resolved, lines, err := w.server.list(here.path, w.hidden)
	if err != nil || w.visited[resolved] {
		return err
	}
	if w.visited[resolved] = true; here.below == "" {
		here.absolute = resolved
	}
	if w.entries += len(lines); w.entries > mostEntries {
		return &hostabi.Error{Code: hostabi.Limit, Message: "there are more than " + strconv.Itoa(mostEntries) + " files and directories"}
	}
	wanted := here.below == "" || w.matches(w.pathPattern, here.below)
	w.files, w.present = slices.Grow(w.files, len(lines)), slices.Grow(w.present, len(lines))
	for i := 0; err == nil && i < len(lines); i++ {
		w.step()
		err = w.classify(lines[i], here, wanted)
	}
	return err
}

func (w *walk) classify(l line, here *folder, wanted bool) error {
	switch e := l.entry(); {
	case e.kind == kindUnreadable:
		w.problems = append(w.problems, "the entry "+e.name+" of "+strconv.Quote(here.path)+" is in an unknown form or character set")
	case !w.hidden && strings.HasPrefix(e.name, "."):
	case e.kind == kindFile:
		w.present = append(w.present, hashKey(here.key(e.name)))
		if wanted && w.matches(w.filePattern, e.name) {
			w.files = append(w.files, found{l, here, e.listed.modified, len(w.files)})
		}
	case e.kind == kindDirectory && w.recurse:
		return w.descend(here.child(e.name))
	case e.kind == kindLink && w.follow:
		var err error
		target := here.child(e.name)
		if e.kind, e.listed, err = w.server.stat(target.path); err != nil {
			return w.passOver(target, err)
		}
		if e.kind == kindFile {
			return w.classify(e.line(), here, wanted)
		}
		if w.recurse {
			w.linked = append(w.linked, target)
		}
	}
	return nil
}

func (w *walk) descend(into *folder) error {
	if strings.Count(into.below, "/") >= mostDepth {
		return w.passOver(into, errors.New("it is more than "+strconv.Itoa(mostDepth)+" directories deep"))
	}
	return w.passOver(into, w.visit(into))
}

// passOver notes a place that cannot be read, and gives back an error that ends the walk.
func (w *walk) passOver(place *folder, err error) error {
	if err == nil || unreachable(err) || errors.Is(err, hostabi.Limit) {
		return err
	}
	w.unknown = append(w.unknown, place.absolute)
	w.problems = append(w.problems, failure("read", place.path, err))
	return nil
}

func (w *walk) matches(pattern, text string) bool {
	if pattern == "" {
		return true
	}
	matched, err := kit.Matching(pattern, []string{text}, true)
	if err != nil {
		w.problems = append(w.problems, failure("filter", text, err))
	}
	return len(matched) > 0
}
