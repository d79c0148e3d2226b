package files

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	// tailBytes bounds a FlowFile, and ends a trigger.
	tailBytes = 8 << 20
	// retryDelay lets a rotation that is under way finish.
	retryDelay = 20 * time.Millisecond
)

// tailer keeps a cursor for every file of a log, the rotated ones too, and
// commits it with the lines that it has passed. tail_cursors.go finds out which
// file each cursor belongs to now, and this file reads on from there.
type tailer struct {
	// target is the file's path or, with a base directory, the pattern.
	target, base         string
	recursive, stopAtNUL bool
	rolling, start       string
	lineStart            string
	heldBytes            int64
	rollover, poll       time.Duration
	maxAge               sdk.Value
}

func startTailer(c sdk.Context) (sdk.Trigger, error) {
	target, base := c.Property(filesToTail), c.Property(baseDirectory)
	if err := cmp.Or(target.Err, base.Err); err != nil {
		return nil, err
	}
	if target.Text == "" || base.IsSet && base.Text == "" {
		return nil, errors.New("the " + filesToTail + " or the " + baseDirectory + " is empty")
	}
	t := &tailer{
		target: target.Text, base: base.Text, recursive: c.Property(recursiveLookup).Bool(), stopAtNUL: c.Property(rereadOnNUL).Bool(),
		rolling: c.Property(rollingPattern).Text, start: c.Property(startPosition).Text,
		lineStart: c.Property(lineStart).Text, heldBytes: c.Property(maxBuffer).Size(),
		rollover: c.Property(rolloverPeriod).Duration(), poll: readPolling(c), maxAge: c.Property(maxTailAge),
	}
	if lookup := c.Property(lookupFrequency); lookup.IsSet {
		t.poll = min(t.poll, max(lookup.Duration(), time.Second))
	}
	return t.trigger, nil
}

// survey is one look at the directory.
type survey struct {
	*tailer
	sdk.Session
	directory string
	// liveName is that of a single file, after links.
	liveName string
	// now is in Unix milliseconds.
	now   int64
	first bool
	files []*logFile
	// byOrigin has the live files.
	byOrigin map[string]*logFile
	// waiting has the origins of which no more may be read this time.
	waiting map[string]bool
	look    nextLook
}

func (t *tailer) trigger(s sdk.Session) error {
	v := &survey{tailer: t, Session: s, now: time.Now().UnixMilli(), look: nextLook{after: t.poll}, waiting: map[string]bool{}}
	err := v.run()
	if errors.Is(err, hostabi.NotFound) { // a file was rotated meanwhile
		s.Rollback(false)
		v.look, err = nextLook{retryDelay, true}, nil
	}
	v.look.ask(s)
	return err
}

func (v *survey) run() error {
	if known, _ := v.State(targetKey); known != pack(v.base, v.target) {
		v.first = true
		if err := v.SetState(targetKey, pack(v.base, v.target)); err != nil {
			return err
		}
	}
	if err := v.findFiles(); errors.Is(err, hostabi.NotFound) {
		v.Warn("there is nothing to tail yet: " + err.Error())
		return nil
	} else if err != nil {
		return err
	}
	if err := v.placeCursors(); err != nil {
		return err
	}
	v.Commit() // a file that moves on while another is read must not undo this
	return v.readAll()
}

// findFiles takes in the whole directory, since a rotation may give any name.
func (v *survey) findFiles() error {
	if v.directory = v.base; v.base == "" {
		v.directory, v.liveName = path.Dir(v.target), path.Base(v.target)
		if resolved, err := (sourceFile{}).status(v.target); err == nil {
			v.directory, v.liveName = resolved.directory, resolved.name
		} else if !errors.Is(err, hostabi.NotFound) {
			return err
		}
	}
	query := hostabi.Fields{}.Text(v.directory).Bool(v.recursive).Bool(true).Text("").Text("").Int(0).Int(noMaximum).Int(0).Int(noMaximum).Int(0).Bool(true)
	if _, err := (scanner{query: query}).scan(v.Session); err != nil {
		return err
	}
	for {
		offered, err := nextFiles(filesPerTrigger)
		if len(offered) == 0 {
			return cmp.Or(err, v.markTailed())
		}
		for _, file := range offered {
			v.files = append(v.files, &logFile{sourceFile: file, tailed: file.name == v.liveName})
		}
	}
}

func (v *survey) markTailed() error {
	if v.base == "" {
		return nil
	}
	arguments := sdk.Arguments().Text(v.target)
	for _, file := range v.files {
		arguments = arguments.Text(file.name)
	}
	answer, err := sdk.Call("regex.match", arguments)
	for _, file := range v.files {
		file.tailed = answer.Bool()
	}
	return err
}

// readAll reads each log's rotated files before its live one.
func (v *survey) readAll() error {
	files := slices.DeleteFunc(v.files, func(f *logFile) bool { return f.cursor == nil || f.cursor.shadow || f.cursor.readTo == f.identity })
	slices.SortStableFunc(files, readingOrder)
	var bytes int64
	for _, file := range files {
		if bytes >= tailBytes {
			v.lookSoon(0, true)
			break
		}
		if v.waiting[file.origin] {
			continue
		}
		length, unfinished, err := v.read(file)
		if errors.Is(err, hostabi.NotFound) {
			return err
		}
		if err != nil {
			v.Error("cannot tail a file: " + err.Error())
		}
		bytes, v.waiting[file.origin] = bytes+length, unfinished
	}
	return nil
}

func readingOrder(a, b *logFile) int {
	rank := func(f *logFile) int {
		switch {
		case f.live:
			return 2
		case f.bookmark() == "":
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), oldestFirst(a, b))
}

// oldestFirst puts app.log.2 before app.log.1 where their times are equal.
func oldestFirst(a, b *logFile) int {
	return cmp.Or(cmp.Compare(a.modified(), b.modified()), len(b.name)-len(a.name), strings.Compare(b.name, a.name))
}

func (v *survey) lookSoon(after time.Duration, due bool) {
	v.look = nextLook{min(v.look.after, after), v.look.due || due}
}

// read also reports whether the log's later files must wait for this one.
func (v *survey) read(from *logFile) (length int64, unfinished bool, err error) {
	finished := false
	if !from.live {
		current, err := from.status(v.directory)
		if err != nil {
			return 0, false, err
		}
		quiet := time.Duration(v.now-current.modified) * time.Millisecond
		if unfinished = v.rollover > 0 && quiet.Abs() < v.rollover; unfinished {
			v.lookSoon(v.rollover-quiet, true)
		} else if finished = !current.hasWriter; !finished {
			v.lookSoon(time.Second, false) // closing it is not a change that is reported
		}
	}
	file, c := v.Create(), from.cursor
	answer, err := sdk.Call("files.lines", from.arguments(v.directory).Int(int64(file)).Text(c.bookmark).
		Int(tailBytes).Bool(finished).Bool(v.stopAtNUL).Text(v.lineStart).Int(v.heldBytes))
	start, end, bookmark, more := answer.Int(), answer.Int(), answer.Text(), answer.Bool()
	if err != nil || end == start {
		file.Remove()
	} else {
		v.describe(file, from, start, end)
		file.Transfer(sdk.Success)
	}
	if err != nil {
		return 0, false, err
	}
	switch c.bookmark = bookmark; {
	case more:
		v.lookSoon(0, true)
	case end >= from.size() && !unfinished:
		c.readTo = from.identity
	case v.stopAtNUL:
		v.lookSoon(time.Second, false)
	}
	return end - start, unfinished || more, c.save(v.Session)
}

func (v *survey) describe(file sdk.FlowFile, from *logFile, start, end int64) {
	name, original := path.Base(from.name), v.target
	if extension := path.Ext(name); from.live {
		name = strings.TrimSuffix(name, extension) + "." + decimal(start) + "-" + decimal(end) + extension
	}
	if v.base != "" {
		original = strings.TrimSuffix(v.base, "/") + "/" + from.origin
	}
	file.SetAttribute("filename", name)
	file.SetAttribute("mime.type", "text/plain")
	file.SetAttribute(originalPath, original)
	file.Note("RECEIVE", "file:"+path.Join(v.directory, from.name)+", bytes "+decimal(start)+" to "+decimal(end))
}
