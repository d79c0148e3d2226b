package files

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	// targetKey holds what was tailed last. The other keys of the state are cursors.
	targetKey = "/target"
	// orphanLife is how long a cursor waits for its file, or a copy, to turn up.
	orphanLife = 24 * time.Hour
)

// The answers of files.compare, besides that the content differs.
const holds, endsEarlier = 1, 2

// logFile is a file of the scan.
type logFile struct {
	sourceFile
	// origin is the name of the live file that it is or was. It is empty for a stranger.
	origin string
	// tailed says that Files to Tail names it, and live that it is no rotated file either.
	tailed, live bool
	cursor       *cursor
}

func (f *logFile) bookmark() string {
	if f.cursor == nil {
		return ""
	}
	return f.cursor.bookmark
}

// These are the numbers of the identity. Modified is in Unix nanoseconds.
func (f *logFile) size() int64     { return f.part(1) }
func (f *logFile) modified() int64 { return f.part(2) }
func (f *logFile) created() int64  { return f.part(3) }

func (f *logFile) part(index int) int64 {
	text, rest := "", f.identity
	for range index + 1 {
		text, rest, _ = strings.Cut(rest, "-")
	}
	return number(text)
}

// cursor says how far a file has been read.
type cursor struct {
	// key is the hostabi.FileKey of its file. An orphan's has a slash and a time after that.
	key              string
	origin, bookmark string
	// name is the file's when it was last seen.
	name string
	// readTo is the file's identity when nothing was left to read.
	readTo string
	// shadow marks that of a copy, which was put at the end without reading.
	shadow bool
	// stored is the value that the state has.
	stored string
}

func (c *cursor) offset() int64 {
	offset, _, _ := strings.Cut(c.bookmark, ":")
	return number(offset)
}

func (c *cursor) save(s sdk.Session) error {
	value := pack(c.origin, c.name, c.bookmark, c.readTo, strconv.FormatBool(c.shadow))
	if value == c.stored {
		return nil
	}
	c.stored = value
	return s.SetState(c.key, value)
}

func loadCursors() (cursors []*cursor, err error) {
	err = kit.EachState(func(key, value string) {
		if key != targetKey {
			c, shadow := &cursor{key: key, stored: value}, ""
			unpack(value, &c.origin, &c.name, &c.bookmark, &c.readTo, &shadow)
			c.shadow, cursors = shadow == "true", append(cursors, c)
		}
	})
	return cursors, err
}

// orphan is a cursor that fits no file any more.
type orphan struct {
	*cursor
	// age is zero if this survey has found it so.
	age time.Duration
	// truncated says that its file is still there, with other content.
	truncated bool
}

// placeCursors follows renamed files by their key, and copied ones by their content.
func (v *survey) placeCursors() error {
	cursors, err := loadCursors()
	if err != nil {
		return err
	}
	byKey := v.indexFiles()
	v.findOrigins(cursors)
	var orphans []orphan
	for _, c := range cursors {
		key, since, orphaned := strings.Cut(c.key, "/")
		file := byKey[key]
		if v.first && v.byOrigin[c.origin] == nil { // it is from before Files to Tail was changed
			v.DeleteState(c.key)
			continue
		}
		fits := file != nil && file.cursor == nil
		if fits && c.readTo != file.identity {
			verdict, err := v.compare(file, c.bookmark)
			if errors.Is(err, hostabi.NotFound) {
				return err
			}
			fits = verdict == holds || err != nil // reading it reports the error
		}
		switch {
		case fits:
			v.attach(file, c)
		case c.shadow || c.bookmark == "":
			v.DeleteState(c.key)
		case orphaned:
			orphans = append(orphans, orphan{c, time.Duration(max(v.now-number(since), 1)) * time.Millisecond, file != nil})
		default:
			v.DeleteState(c.key)
			c.key, c.stored = key+"/"+decimal(v.now), ""
			orphans = append(orphans, orphan{c, 0, file != nil})
		}
	}
	if err := v.rehome(orphans); err != nil {
		return err
	}
	for _, file := range v.files {
		if err := v.startOn(file); errors.Is(err, hostabi.NotFound) {
			return err
		} else if err != nil {
			v.Error("cannot tail a file: " + err.Error())
		}
		if file.cursor != nil {
			err = cmp.Or(err, file.cursor.save(v.Session))
		}
	}
	return err
}

// indexFiles keeps one name of a file that has several, a tailed one if it can.
func (v *survey) indexFiles() map[string]*logFile {
	byKey := make(map[string]*logFile, len(v.files))
	for _, file := range v.files {
		if key := hostabi.FileKey(file.identity); byKey[key] == nil || file.tailed && !byKey[key].tailed {
			byKey[key] = file
		}
	}
	v.files = slices.DeleteFunc(v.files, func(f *logFile) bool { return byKey[hostabi.FileKey(f.identity)] != f })
	slices.SortFunc(v.files, oldestFirst)
	return byKey
}

func (v *survey) compare(file *logFile, bookmark string) (int64, error) {
	answer, err := sdk.Call("files.compare", file.arguments(v.directory).Text(bookmark))
	return answer.Int(), err
}

func (v *survey) attach(file *logFile, c *cursor) {
	if key := hostabi.FileKey(file.identity); key != c.key {
		v.DeleteState(c.key)
		c.key, c.stored = key, ""
	}
	if file.live {
		c.origin, c.shadow = file.name, false
	}
	file.cursor, file.origin, c.name = c, c.origin, file.name
}

// rehome gives each orphan to a copy of its file, or keeps it for one that is still to be seen.
func (v *survey) rehome(orphans []orphan) error {
	// The cursor that has come furthest is the hardest to fit by chance.
	slices.SortFunc(orphans, func(a, b orphan) int { return cmp.Or(cmp.Compare(a.age, b.age), cmp.Compare(b.offset(), a.offset())) })
	for _, o := range orphans {
		wasLive := o.name == o.origin
		found, err := false, error(nil)
		if o.age == 0 || wasLive {
			found, err = v.findCopy(o)
		}
		switch {
		case err != nil:
			return err
		case found:
		case o.age > orphanLife:
			v.DeleteState(o.key)
		default:
			if o.age == 0 && wasLive {
				v.awaitCopy(o)
			}
			if err := o.save(v.Session); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitCopy holds the log back for one more look, as the copy may be newer than the scan.
func (v *survey) awaitCopy(o orphan) {
	v.waiting[o.origin] = true
	v.lookSoon(retryDelay, true)
	if live := v.byOrigin[o.origin]; live != nil {
		v.Warn(strconv.Quote(o.origin) + " was replaced or truncated, and no rotated file has its earlier content; lines that were added to that since the last look cannot be read")
	}
}

func (v *survey) findCopy(o orphan) (found bool, _ error) {
	// Lines that were added between a copy and the truncation may have been read, so the copy can end earlier.
	mayEndEarlier := o.truncated && o.name == o.origin && o.age < time.Minute
	var best *logFile
	bestRank := 0
	for _, file := range v.files {
		if file.origin != o.origin || file.cursor != nil && !file.cursor.shadow || file.live && o.age > 0 {
			continue
		}
		verdict, err := v.compare(file, o.bookmark)
		if errors.Is(err, hostabi.NotFound) {
			return false, err
		}
		rank := 0
		switch {
		case verdict == holds && !file.live:
			rank = 3
		case verdict == endsEarlier && !file.live && mayEndEarlier:
			rank = 2
		case verdict == holds: // it was saved anew, as editors and rsync do
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = file, rank
		}
	}
	if best == nil {
		return false, nil
	}
	v.attach(best, o.cursor)
	if o.readTo = ""; bestRank == 2 {
		return true, v.moveToEnd(best, o.cursor)
	}
	return true, nil
}

func (v *survey) moveToEnd(file *logFile, c *cursor) error {
	answer, err := sdk.Call("files.bookmark", file.arguments(v.directory))
	if err == nil {
		c.bookmark, c.readTo = answer.Text(), file.identity
	}
	return err
}

// startOn gives a cursor to a log's file that has none.
func (v *survey) startOn(file *logFile) error {
	known := file.cursor
	if file.origin == "" || known != nil && (!known.shadow || known.readTo == file.identity) || !file.live && file.size() == 0 {
		return nil
	}
	c := &cursor{key: hostabi.FileKey(file.identity), origin: file.origin, name: file.name}
	if known == nil && v.first && (v.start == currentTime || v.start == beginningOfFile && !file.tailed) {
		err := v.moveToEnd(file, c)
		if err == nil {
			file.cursor = c
		}
		return err
	}
	if age := time.Duration(v.now-file.modified()/1e6) * time.Millisecond; file.tailed && v.maxAge.IsSet && age >= v.maxAge.Duration() {
		return nil
	}
	// Until a copied file is truncated, its lines come from the file itself.
	if live := v.byOrigin[file.origin]; !file.live && live != nil && file.created() >= live.created() {
		end := *c
		isCopy, err := v.isCopyOf(live, file, &end)
		if isCopy && live.bookmark() != "" {
			end.shadow, file.cursor = true, &end
		}
		if isCopy || err != nil {
			return err
		}
	}
	if known != nil {
		c, known.shadow = known, false
	}
	file.cursor = c
	return nil
}

func (v *survey) isCopyOf(live, file *logFile, end *cursor) (bool, error) {
	if err := v.moveToEnd(file, end); err != nil {
		return false, err
	}
	if verdict, err := v.compare(live, end.bookmark); verdict == holds || err != nil {
		return err == nil, err
	}
	verdict, err := v.compare(live, live.bookmark())
	if err == nil && verdict != holds { // it has just been truncated
		err = hostabi.NotFound
	}
	return false, err
}
