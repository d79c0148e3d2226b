package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/tests/agreement"
)

const flowSuffix = ".example.yaml"

// example is a case file with one case, or a flow file.
type example struct {
	// path is the file that it comes from, and subject the type that names the file.
	path, subject string
	// rank is a case's place in its file.
	rank int
	text string
}

func (e *example) isFlow() bool { return strings.HasSuffix(e.path, flowSuffix) }

func (e *example) markdown(typeName string) string {
	use := fmt.Sprintf("Save this [case](../testing.md) as `%s%s`, and run `weir test`.", typeName, flowcase.Suffix)
	if e.isFlow() {
		use = "Save this [flow](../flows.md) as `flow.yaml`, and run `weir run flow.yaml`. `--param NAME=VALUE` sets a parameter."
	}
	return "\n## Example\n\n" + use + "\n\n```yaml\n" + e.text + "```\n"
}

// examples has the candidates, each list with the best first.
type examples struct{ flows, cases []*example }

// find follows the order in docs/development.md.
func (all *examples) find(typeName string) *example {
	mention := regexp.MustCompile(`\btype: ` + typeName + `\b`)
	uses := func(e *example) bool { return mention.MatchString(e.text) }
	isOwn := func(e *example) bool { return e.subject == typeName }
	return cmp.Or(first(all.flows, isOwn), first(all.cases, isOwn), first(all.cases, uses), first(all.flows, uses))
}

func first(list []*example, fits func(*example) bool) *example {
	if at := slices.IndexFunc(list, fits); at >= 0 {
		return list[at]
	}
	return nil
}

func loadExamples(root string) (*examples, error) {
	all := &examples{}
	for _, dir := range []string{"guests", "runtime", "tests"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), all.addFlow); err != nil {
			return nil, err
		}
	}
	paths, err := flowcase.Find(filepath.Join(root, "tests/agreement/cases"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := all.addCases(path); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(all.cases, func(a, b *example) int { return cmp.Or(a.rank-b.rank, len(a.text)-len(b.text)) })
	return all, nil
}

func (all *examples) addFlow(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if entry.Name() == "node_modules" {
		return fs.SkipDir
	}
	subject, isExample := strings.CutSuffix(entry.Name(), flowSuffix)
	if !isExample {
		return nil
	}
	text, err := os.ReadFile(path)
	all.flows = append(all.flows, &example{path: path, subject: subject, text: string(text)})
	return err
}

func (all *examples) addCases(path string) error {
	subject := strings.TrimSuffix(filepath.Base(path), flowcase.Suffix)
	// The cases of a type that needs a flow can only show it failing.
	if first(all.flows, func(e *example) bool { return e.subject == subject }) != nil {
		return nil
	}
	suite, err := flowcase.Load(path)
	if err != nil {
		return err
	}
	for rank, c := range suite.Cases {
		if agreement.IsDeliberate(c) || c.ExpectInvalid != nil {
			continue
		}
		text, err := alone(suite, c)
		if err != nil {
			return err
		}
		all.cases = append(all.cases, &example{path: path, subject: subject, rank: rank, text: text})
	}
	return nil
}

// alone writes a case as a file of its own, with all of its setup at the top.
func alone(suite *flowcase.Suite, c flowcase.Case) (string, error) {
	setup := suite.Resolve(c).Setup
	if suite.Clock.IsZero() {
		setup.Clock = c.Clock
	}
	c.Setup = flowcase.Setup{}
	text, err := (&flowcase.Suite{Type: suite.Type, Setup: setup, Cases: []flowcase.Case{c}}).Marshal()
	if err != nil {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return "", err
	}
	fold(document.Content[0])
	var folded strings.Builder
	encoder := yaml.NewEncoder(&folded)
	encoder.SetIndent(2)
	err = cmp.Or(encoder.Encode(&document), encoder.Close())
	return folded.String(), err
}

// foldedWidth is the most characters of a collection that goes on one line.
const foldedWidth = 72

// fold puts each short collection on one line, and gives the node's width there.
func fold(node *yaml.Node) (width int) {
	if node.Kind == yaml.ScalarNode {
		if strings.Count(node.Value, "\n") > 1 {
			return foldedWidth
		}
		return len(node.Value)
	}
	for _, child := range node.Content {
		width += fold(child) + len(", ")
	}
	node.Style = 0
	if width <= foldedWidth {
		node.Style = yaml.FlowStyle
	}
	return width
}
