//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// convert turns the events, as CSV, into JSON lines.
var convert = workload{
	name: "convert",
	contenders: []contender{
		{run: convertWeir},
		{run: convertPeer("Bento by row", "convert"), peer: true},
		{run: convertPeer("Bento in batches", "convert-batches"), peer: true},
	},
	goals: []goal{{figure: "Weir", over: "Bento by row", atLeast: 5}, {figure: "Weir", over: "Bento in batches", atLeast: 2}},
}

// csvFile has the same events as the eventFile.
type csvFile struct {
	path string
	// asText is the events as the peer writes them, with sorted keys and no numbers.
	asText tally
}

func (d *data) csvFile() (*csvFile, error) {
	if d.csv != nil {
		return d.csv, nil
	}
	events, err := d.eventFile()
	if err != nil {
		return nil, err
	}
	lines, err := os.ReadFile(events.path)
	if err != nil {
		return nil, err
	}
	file := &csvFile{path: filepath.Join(d.directory, "events.csv")}
	err = generate(file.path, func(out io.Writer) error {
		rows := []byte("id,time,device,site,level,value,note\n")
		for line := range bytes.Lines(lines) {
			var e struct {
				ID, Value                       json.Number
				Time, Device, Site, Level, Note string
			}
			if err := json.Unmarshal(line, &e); err != nil {
				return err
			}
			file.asText.add(fmt.Appendf(nil, `{"device":%q,"id":%q,"level":%q,"note":%q,"site":%q,"time":%q,"value":%q}`,
				e.Device, e.ID, e.Level, e.Note, e.Site, e.Time, e.Value))
			// Quotes keep the spaces at the ends of a note.
			rows = fmt.Appendf(rows, "%s,%s,%s,%s,%s,%s,%q\n", e.ID, e.Time, e.Device, e.Site, e.Level, e.Value, e.Note)
		}
		_, err := out.Write(rows)
		return err
	})
	if err == nil {
		d.csv = file
	}
	return file, err
}

func convertWeir(t *trial) error {
	file, err := t.data.csvFile()
	if err != nil {
		return err
	}
	return t.timeFile("Weir", file.path, t.runFlow("convert"), t.data.events.plain)
}

func convertPeer(name, config string) func(*trial) error {
	return func(t *trial) error {
		file, err := t.data.csvFile()
		if err != nil {
			return err
		}
		return t.timeFile(name, file.path, t.bento(config), file.asText)
	}
}

// timeFile times a command that makes the wanted lines in out/ from in/events.
func (t *trial) timeFile(name, input string, command *exec.Cmd, want tally) error {
	if err := offer(input, t.path("in/events")); err != nil {
		return err
	}
	began := time.Now()
	if err := t.complete(command); err != nil {
		return err
	}
	t.record(name, perSecond(want.count, began), "/s")
	return want.checkLines(t.path("out"))
}
