package workspace

import (
	"archive/zip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/host"
)

// Export writes what the tenant has, but for its secrets, as the ZIP archive
// that docs/tenants.md describes. Its flows are paused meanwhile, since a
// FlowFile that moved could be missed.
func (t *Tenant) Export(out io.Writer) error {
	defer t.engine.Pause()()
	e := exporter{Tenant: t, archive: zip.NewWriter(out), began: t.workspace.now()}
	for _, part := range []func() error{e.addRecords, e.addAudit, e.addModules, e.addFlows, e.addQueues, e.addFiles} {
		if err := part(); err != nil {
			return err
		}
	}
	return e.archive.Close()
}

type exporter struct {
	*Tenant
	archive *zip.Writer
	began   time.Time
}

// create does not compress, which would be work that no quota bounds. A
// backslash is escaped, since some unpackers would take it for a separator.
func (e exporter) create(name string, modified time.Time) (io.Writer, error) {
	header := &zip.FileHeader{Name: strings.ReplaceAll(name, `\`, "%5C"), Method: zip.Store, Modified: modified}
	header.SetMode(0o600)
	return e.archive.CreateHeader(header)
}

func (e exporter) add(name string, data []byte) error {
	file, err := e.create(name, e.began)
	if err == nil {
		_, err = file.Write(data)
	}
	return err
}

func (e exporter) addRecords() error {
	usage, usageErr := e.Usage()
	modules, modulesErr := e.Modules()
	if err := errors.Join(usageErr, modulesErr); err != nil {
		return err
	}
	records := map[string]any{
		"tenant": e.Info(), "usage": usage, "tokens": e.Tokens(), "members": e.Members(),
		"credentials": e.Credentials(), "signing": e.Signing(), "modules": modules, "flows": e.Flows(),
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		data, err := json.MarshalIndent(records[name], "", "  ")
		if err == nil {
			err = e.add(name+".json", append(data, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addAudit writes the list in pages, since a busy week's log is large.
func (e exporter) addAudit() error {
	file, err := e.create("audit.json", e.began)
	if err != nil {
		return err
	}
	text, separator := []byte("["), "\n"
	for after := int64(0); ; text = text[:0] {
		entries, err := e.audit.Entries(after, auditPage)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			encoded, _ := json.Marshal(entry) // it was just decoded
			text, separator, after = append(append(text, separator...), encoded...), ",\n", entry.Number
		}
		last := len(entries) < auditPage
		if last {
			text = append(text, "\n]\n"...)
		}
		if _, err := file.Write(text); err != nil || last {
			return err
		}
	}
}

func (e exporter) addModules() error {
	all := e.currentModules()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, version := range all[name].Versions {
			path := "modules/" + name + "/" + strings.TrimPrefix(version.Digest, digestAlgorithm) + ".wasm"
			wasm, err := e.read(wasmFolder + version.Digest)
			if err == nil {
				err = e.add(path, wasm)
			}
			if err == nil && len(version.Signature) > 0 {
				err = e.add(path+".sig", []byte(base64.StdEncoding.EncodeToString(version.Signature)+"\n"))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e exporter) addFlows() error {
	for _, stored := range e.storedFlows() {
		for i, revision := range stored.Revisions {
			path := fmt.Sprintf("flows/%s/revisions/%d.yaml", stored.name, revision.Revision)
			if i == 0 {
				path = "flows/" + stored.name + "/flow.yaml"
			}
			source, err := e.read(revisionDocument(stored.name, revision.Revision))
			if err == nil {
				source, _, err = mask(source)
			}
			if err == nil {
				err = e.add(path, source)
			}
			if err != nil {
				return err
			}
		}
		if err := e.addState(stored.name); err != nil {
			return err
		}
	}
	return nil
}

func (e exporter) addState(flow string) error {
	var lines *json.Encoder
	return e.engine.EachState(flow, func(component, key, value string) error {
		if lines == nil {
			file, err := e.create("flows/"+flow+"/state.jsonl", e.began)
			if err != nil {
				return err
			}
			lines = json.NewEncoder(file)
		}
		line := map[string]any{"component": component, "key": key, "value": value}
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			line["key"], line["value"], line["base64"] = []byte(key), []byte(value), true
		}
		return lines.Encode(line)
	})
}

func (e exporter) addQueues() error {
	var current engine.Place
	var packages io.Writer
	return e.engine.EachQueued(func(place engine.Place, file engine.FlowFile, content io.Reader) (err error) {
		if place != current {
			folder := "queues"
			if current = place; place.Quarantined {
				folder = "quarantine"
			}
			name := fmt.Sprintf("flows/%s/%s/%s.flowfile-v3", place.Flow, folder, url.QueryEscape(place.Connection))
			if packages, err = e.create(name, e.began); err != nil {
				return err
			}
		}
		return flowfilev3.Write(packages, file.Attributes, file.Size, content)
	})
}

// addFiles takes the regular files of the private directory, and follows no link.
func (e exporter) addFiles() error {
	access := host.Access{Policy: e.policy(), Grants: flow.Grants{Files: []string{"."}}}
	home, err := access.OpenDirectory(".")
	if err != nil {
		return err
	}
	defer home.Close()
	return e.addDirectory(home, ".")
}

// addDirectory does without fs.WalkDir, which refuses names that are not UTF-8.
func (e exporter) addDirectory(home *host.Directory, path string) error {
	directory, err := home.Open(path)
	if err != nil {
		return err
	}
	entries, err := directory.ReadDir(-1)
	if err := errors.Join(err, directory.Close()); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		switch name := strings.TrimPrefix(path+"/"+entry.Name(), "./"); {
		case home.Forbids(name):
		case entry.IsDir():
			err = e.addDirectory(home, name)
		case entry.Type().IsRegular():
			err = e.addFile(home, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e exporter) addFile(home *host.Directory, name string) error {
	file, info, err := home.OpenRegular(name)
	if err != nil {
		return err
	}
	defer file.Close()
	copied, err := e.create("files/"+name, info.ModTime())
	if err == nil {
		_, err = io.Copy(copied, file)
	}
	return err
}
