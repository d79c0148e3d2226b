//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// lookup adds its device's owner to each event, from a table in a Go guest.
var lookup = workload{
	name:       "lookup",
	contenders: []contender{{run: timeLookup}},
	goals:      []goal{{figure: "Weir", atLeast: 200_000}},
}

func timeLookup(t *trial) error {
	events, err := t.data.eventFile()
	if err != nil {
		return err
	}
	flow, err := os.ReadFile(filepath.Join(t.root, "tests/bench/flows/lookup.yaml"))
	if err != nil {
		return err
	}
	owners := map[string]string{}
	for i := range devices {
		device, owner := fmt.Sprintf("sensor-%04d", i), fmt.Sprint("customer-", devices-i)
		owners[device], flow = owner, fmt.Appendf(flow, "      %s: %s\n", device, owner)
	}
	if err := os.WriteFile(t.built("lookup.yaml"), flow, 0o600); err != nil {
		return err
	}
	lines, err := os.ReadFile(events.path)
	if err != nil {
		return err
	}
	var want tally
	for line := range bytes.Lines(lines) {
		_, rest, _ := bytes.Cut(line, []byte(`"device":"`))
		device, _, _ := bytes.Cut(rest, []byte(`"`))
		want.add(fmt.Appendf(nil, `%s,"owner":%q}`, bytes.TrimSuffix(line, []byte("}\n")), owners[string(device)]))
	}
	return t.timeFile("Weir", events.path, t.runFlow("lookup"), want)
}
