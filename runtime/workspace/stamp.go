package workspace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A flow that is read for editing carries its revision as a top-level key, so
// that even a client which knows nothing of ETags cannot overwrite a later one.

var (
	// firstContent matches comments, directives and the document marker, and
	// ends where the root mapping begins.
	firstContent = regexp.MustCompile(`^\x{FEFF}?(?:[ \t]*(?:#.*)?\r?\n|%.*\n|---[ \t]*(?:#.*)?\r?\n)*( *)`)
	braceStamp   = regexp.MustCompile(`^\{"revision": (\d+),`)
)

// Stamped is the source with its revision added.
func (s FlowSource) Stamped() []byte {
	source := []byte(s.Source)
	start, indent := findRoot(source)
	switch root := source[start:]; {
	case bytes.HasPrefix(root, []byte("{")):
		stamp := fmt.Appendf(nil, `"revision": %d,`, s.Revision)
		if bytes.HasPrefix(bytes.TrimSpace(root[1:]), []byte("}")) {
			stamp = stamp[:len(stamp)-1]
		}
		return slices.Insert(source, start+1, stamp...)
	case len(root) == 0 || bytes.ContainsAny(root[:1], "-&!"):
		// A root with a marker, an anchor or a tag before it has only the ETag.
		return source
	case bytes.Contains(root, []byte("\r\n")):
		return slices.Insert(source, start, fmt.Appendf(nil, "revision: %d\r\n%s", s.Revision, indent)...)
	}
	return slices.Insert(source, start, fmt.Appendf(nil, "revision: %d\n%s", s.Revision, indent)...)
}

func findRoot(source []byte) (start int, indent string) {
	match := firstContent.FindSubmatch(source)
	return len(match[0]), string(match[1])
}

// cutRevision removes the top-level revision of a valid flow, wherever the
// client's own encoder has moved it. The number is 0 if there is none.
func cutRevision(source []byte) (rest []byte, number int) {
	start, indent := findRoot(source)
	root := source[start:]
	var from, to int
	var digits []byte
	if match := braceStamp.FindSubmatch(root); match != nil {
		from, to, digits = start+1, start+len(match[0]), match[1]
	} else if json.Valid(root) {
		from, to, digits = findJSONRevision(root)
		from, to = start+from, start+to
	} else {
		// Only keys of the root mapping have exactly its indentation.
		line := regexp.MustCompile(`(?m)^\x{FEFF}?(` + indent + `["']?(?i:revision)["']?[ \t]*:[ \t]+["']?(\d+)["']?[ \t]*(?:#.*)?\r?(?:\n|\z))`)
		if match := line.FindSubmatchIndex(source); match != nil {
			from, to, digits = match[2], match[3], source[match[4]:match[5]]
		}
	}
	number, err := strconv.Atoi(string(digits))
	if err != nil {
		return source, 0
	}
	return slices.Concat(source[:from], source[to:]), number
}

// hasRevision finds one that cutRevision could not read, which must not be ignored.
func hasRevision(source []byte) bool {
	var root map[string]yaml.Node
	return bytes.Contains(bytes.ToLower(source), []byte("revision")) && yaml.Unmarshal(source, &root) == nil &&
		slices.ContainsFunc(slices.Collect(maps.Keys(root)), isRevisionKey)
}

// isRevisionKey ignores what the flow's reader ignores in a key.
func isRevisionKey(key string) bool { return strings.EqualFold(strings.Trim(key, "-_"), "revision") }

// findJSONRevision gives the span of the member with one of its commas.
func findJSONRevision(object []byte) (from, to int, digits []byte) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return 0, 0, nil
	}
	for first := true; ; first = false {
		from = int(decoder.InputOffset())
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return 0, 0, nil
		}
		if name, _ := key.(string); !isRevisionKey(name) {
			continue
		}
		if to = int(decoder.InputOffset()); first {
			to += bytes.IndexByte(object[to:], ',') + 1
		}
		return from, to, bytes.Trim(value, `"`)
	}
}
