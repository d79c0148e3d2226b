package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/flow/outline"
)

// Revise changes a flow file so that its Draft is that of edited. What the two
// have in common stays as its author wrote it, with its comments; only aliases
// are written out. An empty source stands for a flow that is new.
func Revise(source, edited []byte, options Options) ([]byte, error) {
	r := reviser{identities: map[*yaml.Node]string{}}
	wanted, after, err := r.trees(edited, options)
	if err != nil {
		return nil, err
	}
	document := after
	if len(source) > 0 {
		_, before, err := r.trees(source, options)
		if err != nil {
			return nil, err
		}
		if document, err = editableTree(source); err != nil {
			return nil, err
		}
		r.revisePart(document.Content[0], before, after)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(document), encoder.Close()); err != nil {
		return nil, err
	}
	// An edit can change what a loose spelling elsewhere refers to. The meaning then goes before the comments.
	if _, got, err := explicitTree(out.Bytes(), options); err != nil || !sameTree(wanted, got, nil) {
		return edited, nil //nolint:nilerr // edited is sound
	}
	return out.Bytes(), nil
}

// reviser applies to a file the difference between two drafts.
type reviser struct {
	// identities tells which parts of the two are the same, since tidy ones may leave out their ids.
	identities map[*yaml.Node]string
}

// trees gives a file's draft with every id, and as a person would write it.
func (r reviser) trees(source []byte, options Options) (explicit, tidy *yaml.Node, err error) {
	draft, explicit, err := explicitTree(source, options)
	if err != nil {
		return nil, nil, err
	}
	draft.Tidy()
	if tidy, err = treeOf(draft); err == nil {
		r.identify(tidy, explicit)
	}
	return explicit, tidy, err
}

func explicitTree(source []byte, options Options) (*outline.Group, *yaml.Node, error) {
	draft, problems := Draft(source, options)
	if draft == nil {
		return nil, nil, problems
	}
	tree, err := treeOf(draft)
	return draft, tree, err
}

func treeOf(draft *outline.Group) (*yaml.Node, error) {
	text, err := draft.YAML(MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return ReadYAML(text)
}

func (r reviser) identify(tidy, explicit *yaml.Node) {
	for key, list := range pairs(tidy) {
		if !listsParts(key.Value) {
			continue
		}
		for i, twin := range valueOf(explicit, key.Value).Content {
			known := cmp.Or(valueOf(twin, "id"), valueOf(twin, "name"), &yaml.Node{Value: strconv.Itoa(i)})
			r.identities[list.Content[i]] = known.Value
			r.identify(list.Content[i], twin)
		}
	}
}

// revisePart changes the keys of a group, a component or the like that differ between before and after.
func (r reviser) revisePart(written, before, after *yaml.Node) {
	for key := range pairs(before) {
		if at := indexOf(written, key.Value); at >= 0 && valueOf(after, key.Value) == nil {
			written.Content = slices.Delete(written.Content, at, at+2)
		}
	}
	// A component without a name takes it, and so its id, from its type.
	was, is := valueOf(before, "type"), valueOf(after, "type")
	needsName := was != nil && is != nil && was.Value != is.Value && indexOf(written, "name") < 0
	next := 0
	for key, wanted := range pairs(after) {
		former, at := valueOf(before, key.Value), indexOf(written, key.Value)
		switch {
		case former != nil && sameTree(former, wanted, nil) && (key.Value != "name" || !needsName):
		case at < 0:
			// A comment above the first key is about the whole part.
			at = max(next, min(2, len(written.Content)))
			written.Content = slices.Insert(written.Content, at, key, wanted)
		case former != nil && listsParts(key.Value):
			r.reviseList(written.Content[at+1], former, wanted)
		case former != nil && listsNames(key.Value):
			reviseNames(written.Content[at+1], former, wanted)
		default:
			written.Content[at+1] = withCommentsOf(written.Content[at+1], wanted)
		}
		next = max(next, at+2)
	}
}

func (r reviser) reviseList(written, before, after *yaml.Node) {
	parts := slices.DeleteFunc(written.Content, isNull)
	positions := make(map[string]int, len(parts))
	for i, part := range before.Content {
		positions[r.identities[part]] = i
	}
	written.Content = nil
	for _, wanted := range after.Content {
		if i, existed := positions[r.identities[wanted]]; existed {
			r.revisePart(parts[i], before.Content[i], wanted)
			wanted = parts[i]
		}
		written.Content = append(written.Content, wanted)
	}
}

// reviseNames is for properties and parameters, whose names are exact and whose order counts.
func reviseNames(written, before, after *yaml.Node) {
	existing, former := byName(written), byName(before)
	written.Content = nil
	for name, wanted := range pairs(after) {
		if entry, exists := existing[name.Value]; exists {
			name, wanted = entry[0], withCommentsOf(entry[1], wanted)
			if was := former[name.Value][1]; was != nil && sameTree(was, wanted, nil) {
				wanted = entry[1]
			}
		}
		written.Content = append(written.Content, name, wanted)
	}
}

func byName(mapping *yaml.Node) map[string][2]*yaml.Node {
	entries := map[string][2]*yaml.Node{}
	for name, value := range pairs(mapping) {
		entries[name.Value] = [2]*yaml.Node{name, value}
	}
	return entries
}

func withCommentsOf(former, node *yaml.Node) *yaml.Node {
	node.HeadComment, node.FootComment = former.HeadComment, former.FootComment
	if node.Kind == yaml.ScalarNode || node.Style == yaml.FlowStyle {
		node.LineComment = former.LineComment
	}
	return node
}

// editableTree gives the document of a valid flow file, in which no node is shared.
func editableTree(source []byte) (*yaml.Node, error) {
	text, root, problem := readTree(source)
	if problem != nil {
		return nil, Problems{*problem}
	} else if json.Valid([]byte(text)) {
		return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{writtenOut(root, true)}}, nil
	}
	documents, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	return writtenOut(documents[0], false), nil
}

// writtenOut copies a tree without its aliases and merges. With restyle, text loses the quotes that it does not need.
func writtenOut(node *yaml.Node, restyle bool) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return withCommentsOf(node, writtenOut(node.Alias, restyle))
	}
	out := *node
	out.Anchor, out.Content = "", nil
	// The library does not write every block back as it read it.
	if node.Kind == yaml.ScalarNode && !isNull(node) && (restyle || strings.Contains(node.Value, "\n")) {
		return withCommentsOf(node, outline.Text(node.Value).Node())
	}
	for _, child := range node.Content {
		out.Content = append(out.Content, writtenOut(child, restyle))
	}
	if node.Kind == yaml.MappingNode {
		resolveMerges(&out)
	}
	return &out
}

func resolveMerges(mapping *yaml.Node) {
	var own, merged []*yaml.Node
	for key, value := range pairs(mapping) {
		switch {
		case key.Tag != "!!merge":
			own = append(own, key, value)
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	mapping.Content = own
	for _, source := range merged {
		taken := byName(mapping)
		for key, value := range pairs(source) {
			if _, overridden := taken[key.Value]; !overridden {
				mapping.Content = append(mapping.Content, key, value)
			}
		}
	}
}

func listsParts(key string) bool {
	return slices.Contains([]string{"parameterContexts", "services", "inputPorts", "outputPorts", "funnels", "processors", "connections", "labels", "groups"}, key)
}

func listsNames(key string) bool { return key == "properties" || key == "parameters" }

// pairs yields the keys and values of a mapping, and nothing for any other node.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content) && yield(node.Content[i], node.Content[i+1]); {
			i += 2
		}
	}
}

// indexOf finds a key under any of its spellings, or gives -1.
func indexOf(mapping *yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if written := mapping.Content[i].Value; written == key || fold(written) == fold(key) {
			return i
		}
	}
	return -1
}

// valueOf is for trees that Weir wrote, in which keys are exact.
func valueOf(mapping *yaml.Node, wanted string) *yaml.Node {
	for key, value := range pairs(mapping) {
		if key.Value == wanted {
			return value
		}
	}
	return nil
}
