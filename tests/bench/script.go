//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// script passes the events through one line of JavaScript.
var script = workload{
	name:       "script",
	contenders: []contender{{run: timeScript}},
	goals:      []goal{{figure: "Weir", atLeast: 20_000}},
}

func timeScript(t *trial) error {
	events, err := t.data.eventFile()
	if err != nil {
		return err
	}
	want, err := labelled(events.path)
	if err != nil {
		return err
	}
	// This compiles the interpreter, which only a first start does.
	if err := t.complete(t.weir("validate", t.built("script.yaml"))); err != nil {
		return err
	}
	return t.timeFile("Weir", events.path, t.runFlow("script"), want)
}

// labelled tallies the events as the script should leave them.
func labelled(path string) (want tally, err error) {
	events, err := os.ReadFile(path)
	for line := range bytes.Lines(events) {
		var event struct {
			ID   int
			Site string
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return want, err
		}
		want.add(fmt.Appendf(nil, `%s,"label":"%s-%d"}`, bytes.TrimSuffix(line, []byte("}\n")), strings.ToUpper(event.Site), event.ID))
	}
	return want, err
}
