// Package syntax reads structured settings for guests, so that a module with
// such a property needs no parser of its own.
package syntax

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{"yaml.parse": parseYAML, "expression.check": checkExpression}
}

// Parsing cannot be interrupted, so its input is kept small.
const (
	maxTextBytes = 1 << 20
	maxDepth     = 100
)

// The kinds of node in an answer.
const (
	kindText = iota
	kindList
	kindMap
)

func readText(arguments *hostabi.FieldReader) ([]byte, error) {
	text := arguments.Bytes()
	if len(text) > maxTextBytes {
		return nil, host.Errorf(hostabi.Limit, "the text is longer than the limit of %d bytes", maxTextBytes)
	}
	return text, arguments.Err()
}

func parseYAML(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	text, err := readText(arguments)
	if err != nil {
		return nil, err
	}
	memory := treeBytes(text)
	call.Use(memory)
	defer call.Use(-memory)
	var document yaml.Node
	text = bytes.Clone(text)
	call.Detach(func() { err = yaml.Unmarshal(text, &document) })
	if err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	if len(document.Content) == 0 {
		return answer, nil
	}
	return appendNode(answer, document.Content[0], 0)
}

// treeBytes bounds the memory of a text's tree by the marks that can start a node.
func treeBytes(text []byte) int {
	const bytesPerMark = 400
	total := 2 * len(text)
	for _, mark := range []byte(",:-?[{") {
		total += bytesPerMark * bytes.Count(text, []byte{mark})
	}
	return total
}

func appendNode(answer hostabi.Fields, node *yaml.Node, depth int) (_ hostabi.Fields, err error) {
	switch {
	case depth > maxDepth:
		return nil, host.Errorf(hostabi.Limit, "line %d: nested more than %d levels deep", node.Line, maxDepth)
	case node.Kind == yaml.AliasNode:
		return nil, host.Errorf(hostabi.Invalid, "line %d: an alias is not allowed; put text that starts with * in quotes", node.Line)
	case node.Kind == yaml.ScalarNode:
		return answer.Int(kindText).Int(int64(node.Line)).Text(node.Value), nil
	case node.Kind == yaml.SequenceNode:
		answer = answer.Int(kindList)
	default:
		answer = answer.Int(kindMap)
	}
	answer = answer.Int(int64(node.Line)).Int(int64(len(node.Content)))
	for _, child := range node.Content {
		if answer, err = appendNode(answer, child, depth+1); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

func checkExpression(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	text, err := readText(arguments)
	if err != nil {
		return nil, err
	}
	if _, err := expr.Compile(string(text), expr.Options{Expressions: true, Checkpoint: call.Checkpoint}); err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	return answer, nil
}
