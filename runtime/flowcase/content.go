package flowcase

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Bytes gives the content. A file is relative to the suite's.
func (s *Suite) Bytes(c Content) ([]byte, error) {
	switch {
	case c.Text != nil:
		return []byte(*c.Text), nil
	case c.Base64 != nil:
		return decodeBase64(*c.Base64)
	case c.File != "":
		return os.ReadFile(s.locate(c.File))
	case c.JSONLines != nil:
		var lines bytes.Buffer
		for _, line := range *c.JSONLines {
			if err := json.Compact(&lines, []byte(line)); err != nil {
				return nil, err
			}
			lines.WriteByte('\n')
		}
		return lines.Bytes(), nil
	}
	return []byte(c.JSON), nil
}

func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
}

func (s *Suite) locate(path string) string { return beside(s.Path, path) }

func beside(file, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// WriteFiles puts fixtures into a directory, and deletes those that are nil.
func (s *Suite) WriteFiles(directory string, files Map[*Fixture], now time.Time) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err := s.writeFixture(root, file.Name, file.Value, now); err != nil {
			return s.mistake(file.Line, "%s: %v", file.Name, err)
		}
	}
	return nil
}

func (s *Suite) writeFixture(root *os.Root, name string, fixture *Fixture, now time.Time) error {
	if fixture == nil {
		return root.RemoveAll(name)
	}
	if strings.HasSuffix(name, "/") && fixture.File == "" {
		return root.MkdirAll(filepath.Clean(name), 0o755)
	}
	if entries, err := os.ReadDir(s.locate(fixture.File)); fixture.File != "" && err == nil {
		err = root.MkdirAll(filepath.Clean(name), 0o755)
		for i := 0; i < len(entries) && err == nil; i++ {
			member := Fixture{Content{File: filepath.Join(fixture.File, entries[i].Name())}, fixture.Modified}
			err = s.writeFixture(root, filepath.Join(name, entries[i].Name()), &member, now)
		}
		return err
	}
	data, err := s.Bytes(fixture.Content)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := root.WriteFile(name, data, 0o644); err != nil {
		return err
	}
	modified := fixture.Modified
	if modified.IsZero() {
		modified = now.Add(-time.Hour)
	}
	return root.Chtimes(name, modified, modified)
}

// ReadFiles gives the regular files below a directory, by their paths with slashes.
func ReadFiles(directory string) (map[string][]byte, error) {
	files, tree := map[string][]byte{}, os.DirFS(directory)
	return files, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = fs.ReadFile(tree, path)
		}
		return err
	})
}
