package flow

import (
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi/units"
)

// MaxFileBytes is the size of the largest flow file.
const MaxFileBytes = 32 * units.MiB

const (
	maxDepth = 1000
	// maxEntries bounds the syntax tree, since two bytes of text can make an
	// entry of 400.
	maxEntries = 500_000
	// Files over largeFileBytes are parsed one at a time.
	largeFileBytes = 256 * units.KiB
	// MaxMembers bounds components, connections, groups, labels and contexts together.
	MaxMembers = 100_000
	// Aliases may add freeAliased values, and aliasRatio for each one written out.
	freeAliased = 100_000
	aliasRatio  = 20
)

var parsingLargeFile sync.Mutex

// checkDensity counts whatever could start an entry, before any is built.
func checkDensity(text string) *Problem {
	entries := 0
	blank := true // nothing but white space so far on this line
	for i, letter := range text {
		switch letter {
		case '\n', '\r', '\u0085', '\u2028', '\u2029':
			blank = true
		case ' ', '\t':
		default:
			opensBlock := (letter == '-' || letter == '?') && strings.HasPrefix(text[i+1:], " ")
			if blank && letter != '#' || opensBlock || letter == ',' || letter == '[' || letter == '{' {
				entries++
			}
			blank = false
		}
	}
	if entries > maxEntries {
		return problemAt(0, "the flow file has more than the limit of %d lines, commas and brackets", maxEntries)
	}
	return nil
}

func tooDeep(line int) *Problem {
	return problemAt(line, "the flow is nested deeper than the limit of %d levels", maxDepth)
}

// extent is the size of a node with its aliases written out.
type extent struct{ values, bytes, depth int }

// treeCheck measures a tree in one pass, without expanding it.
type treeCheck struct {
	anchored         map[*yaml.Node]extent
	written, aliased int
}

func checkTree(root *yaml.Node) *Problem {
	_, problem := (&treeCheck{anchored: map[*yaml.Node]extent{}}).measure(root, 0)
	return problem
}

func (t *treeCheck) measure(node *yaml.Node, depth int) (extent, *Problem) {
	t.written++
	if node.Kind == yaml.AliasNode {
		return t.measureAlias(node, depth)
	}
	size := extent{values: 1, bytes: len(node.Value)}
	if node.Kind != yaml.ScalarNode {
		if size.depth = 1; depth >= maxDepth {
			return size, tooDeep(node.Line)
		}
	}
	for _, child := range node.Content {
		part, problem := t.measure(child, depth+1)
		if problem != nil {
			return size, problem
		}
		size = extent{size.values + part.values, size.bytes + part.bytes, max(size.depth, part.depth+1)}
		if size.bytes > 2*MaxFileBytes {
			return size, aliasBomb(child.Line)
		}
	}
	if node.Anchor != "" {
		t.anchored[node] = size
	}
	return size, nil
}

func (t *treeCheck) measureAlias(node *yaml.Node, depth int) (extent, *Problem) {
	size, finished := t.anchored[node.Alias]
	t.aliased += size.values
	switch {
	case !finished:
		return size, problemAt(node.Line, "this alias is inside the value that it refers to")
	case depth+size.depth > maxDepth:
		return size, tooDeep(node.Line)
	case t.aliased > min(freeAliased+aliasRatio*t.written, maxEntries):
		return size, aliasBomb(node.Line)
	}
	return size, nil
}

func aliasBomb(line int) *Problem {
	return problemAt(line, "YAML aliases expand the flow past the limit; write out more of it, or use parameters")
}
