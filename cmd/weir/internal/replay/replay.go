// Package replay writes a quarantined FlowFile as a folder with a test case.
package replay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowcase"
)

const (
	caseFile    = "replay" + flowcase.Suffix
	contentFile = "content"
)

// copiedName keeps a server from making the folder a project that `weir test`
// would build, as with a Cargo.toml.
var copiedName = regexp.MustCompile(`^files/\d+-[^/\\]*$`)

// Source is a FlowFile and what surrounded it.
type Source struct {
	engine.Replay
	Content io.Reader
	// Modules has, by digest, the paths of those that the case is to refer to.
	Modules map[string]string
	// OpenModule gives any other, which is copied beside the case.
	OpenModule func(engine.ReplayComponent) (io.ReadCloser, error)
}

// Reason says why the FlowFile was quarantined.
func (s *Source) Reason() string {
	if s.FlowFile.Quarantine == nil {
		return ""
	}
	return s.FlowFile.Quarantine.Reason
}

// UseModule puts a path in place of the processor's module or, for a built-in, of its first service's.
func (s *Source) UseModule(path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	for _, component := range append([]engine.ReplayComponent{s.Processor}, s.Services...) {
		if component.Digest != "" {
			modules := map[string]string{}
			maps.Copy(modules, s.Modules)
			modules[component.Digest], s.Modules = path, modules
			return nil
		}
	}
	return fmt.Errorf("%s and its services are built in, so there is no module to replace", s.Processor.Name)
}

// Write makes a new folder, which only its owner can read, and returns the
// path of the case file. After a failure it leaves nothing.
func (s *Source) Write(directory string) (path string, err error) {
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(directory)), 0o777); err != nil {
		return "", err
	}
	if err := os.Mkdir(directory, 0o700); errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("%s exists already; remove it, or give another with --output", directory)
	} else if err != nil {
		return "", err
	}
	// The names come from a server, and a root keeps them inside.
	root, err := os.OpenRoot(directory)
	if err == nil {
		w := writer{Source: s, root: root, written: map[string]string{}}
		err = errors.Join(w.write(), root.Close())
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(directory))
	}
	return filepath.Join(directory, caseFile), nil
}

type writer struct {
	*Source
	root *os.Root
	// written has the file of each module that was copied, by digest.
	written map[string]string
}

func (w *writer) write() (err error) {
	attributes := maps.Clone(w.FlowFile.Attributes)
	delete(attributes, "uuid")
	input := flowcase.Input{Content: flowcase.Content{File: contentFile}, Attributes: flowcase.MapOf(attributes)}
	suite := flowcase.Suite{
		Type:  w.Processor.Type,
		Setup: flowcase.Setup{Parameters: flowcase.MapOf(w.Parameters), State: flowcase.MapOf(w.State), Clock: w.FlowFile.LastQueueDate.UTC()},
		Cases: []flowcase.Case{{Name: "handles FlowFile " + w.FlowFile.UUID, Action: flowcase.Action{Input: []flowcase.Input{input}}}},
	}
	if suite.Module, err = w.module(w.Processor); err != nil {
		return err
	}
	for _, property := range w.Processor.Properties {
		suite.Properties = append(suite.Properties, flowcase.Named[*string]{Name: property.Name, Value: &property.Value})
	}
	for _, service := range w.Services {
		node, err := w.service(service)
		if err != nil {
			return err
		}
		suite.Services = append(suite.Services, node)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Files)) {
		if !copiedName.MatchString(name) {
			return fmt.Errorf("the server sent a file named %q, which has no place in a replay", name)
		}
		stored := name
		if flowcase.IsCaseFile(name) {
			stored += ".txt"
		}
		if err := w.save(stored, bytes.NewReader(w.Files[name])); err != nil {
			return err
		}
		suite.Files = append(suite.Files, flowcase.Named[*flowcase.Fixture]{Name: name, Value: &flowcase.Fixture{Content: flowcase.Content{File: stored}}})
	}
	text, err := suite.Marshal()
	if err != nil {
		return err
	}
	return errors.Join(w.save(contentFile, w.Content), w.save(caseFile, io.MultiReader(strings.NewReader(w.header()), bytes.NewReader(text))))
}

func (w *writer) header() string {
	lines := strings.Split("This FlowFile was quarantined for: "+w.Reason(), "\n")
	lines = append(append(lines, w.Omissions...), "Once that is fixed, add the output that you want to the case, under expect.")
	var text strings.Builder
	for _, line := range lines {
		// YAML has more line breaks than one, and refuses control characters even in a comment.
		text.WriteString("# " + strings.Map(func(r rune) rune {
			if strconv.IsPrint(r) {
				return r
			}
			return ' '
		}, line) + "\n")
	}
	return text.String()
}

func (w *writer) service(service engine.ReplayComponent) (*yaml.Node, error) {
	add := func(mapping *yaml.Node, key string, value *yaml.Node) {
		mapping.Content = append(mapping.Content, quoted(key), value)
	}
	node, properties := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	add(node, "name", quoted(service.Name))
	add(node, "type", quoted(service.Type))
	module, err := w.module(service)
	if module != "" {
		add(node, "module", quoted(module))
	}
	for _, property := range service.Properties {
		add(properties, property.Name, quoted(property.Value))
	}
	add(node, "properties", properties)
	return node, err
}

// quoted leaves plain words plain, and writes any other text so that it reads back.
func quoted(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// module gives a component's path from the case, or "" if it is built in.
func (w *writer) module(component engine.ReplayComponent) (string, error) {
	if component.Digest == "" || w.written[component.Digest] != "" {
		return w.written[component.Digest], nil
	}
	if path, known := w.Modules[component.Digest]; known {
		from, fromErr := filepath.Abs(w.root.Name())
		to, toErr := filepath.Abs(path)
		relative, err := filepath.Rel(from, to)
		return filepath.ToSlash(relative), errors.Join(fromErr, toErr, err)
	}
	wasm, err := w.OpenModule(component)
	if err != nil {
		return "", fmt.Errorf("fetching the module of %s: %w", component.Name, err)
	}
	defer wasm.Close()
	name := component.Module + ".wasm"
	for slices.Contains(slices.Collect(maps.Values(w.written)), name) { // another version of it
		name = "_" + name
	}
	w.written[component.Digest] = name
	return name, w.save(name, wasm)
}

func (w *writer) save(name string, content io.Reader) error {
	if err := w.root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
