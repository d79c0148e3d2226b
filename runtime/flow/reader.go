package flow

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const commentedParameter = `YAML reads #{…} as a comment unless the value is in quotes; write "#{name}"`

// value is a piece of text from the file, exactly as it was typed.
type value struct {
	// key is what messages call the value.
	key, text string
	line      int
	// node is nil if the value is absent.
	node *yaml.Node
	// unreadable marks an absent value whose problem has been reported.
	unreadable bool
}

func (v value) isSet() bool { return v.node != nil }

// entry is a member of a mapping or a list, with any alias followed.
type entry struct {
	key  string
	line int
	// node is nil if the member is absent or null.
	node       *yaml.Node
	unreadable bool
	// spelledNull is set for "null" and "~", which a user may have meant as text.
	spelledNull bool
	// commented is set if "#" and more text stand directly where the value would.
	commented bool
}

// shape lists the keys of one kind of mapping.
type shape struct {
	noun   string
	keys   []string
	folded map[string]string
}

func newShape(noun, keys string) *shape {
	s := &shape{noun: noun, keys: strings.Fields(keys), folded: map[string]string{}}
	for _, key := range s.keys {
		s.folded[fold(key)] = key
	}
	return s
}

// synonyms maps words from NiFi and its neighbours to the keys meant.
var synonyms = map[string]string{
	"source": "from", "destination": "to", "target": "to", "description": "comments",
	"controllerservices": "services", "processgroups": "groups", "config": "properties",
	"autoterminatedrelationships": "autoTerminate", "selectedrelationships": "relationships",
	"retriedrelationships": "relationships", "retrycount": "count", "backoffmechanism": "backoff",
	"maxbackoffperiod": "maxBackoff", "flowfileexpiration": "expiration", "expression": "cron",
	"interval": "period", "zone": "timeZone", "secret": "sensitive", "params": "parameters",
	"concurrentlyrunnabletasks": "maxTasks", "penalizationduration": "penaltyDuration",
	"scheduling": "schedule", "runschedule": "schedule", "schedule": "runSchedule",
}

// reader takes a syntax tree apart, and reports what has the wrong shape.
type reader struct {
	report
	document *Document
	// ids has the components and groups, which share one set of ids.
	ids     map[string]*identity
	members int
	// lostValues has the lines whose value, if it seems empty, is a parameter that
	// YAML took for a comment.
	lostValues map[int]bool
}

// findLostValues looks for "#{" after a dash or alone on a line, where the parser
// does not tie the comment to the value that it stands for.
func findLostValues(text string) map[int]bool {
	lines, place := map[int]bool{}, newCursor(text)
	for {
		next := strings.Index(text[place.offset:], "#{")
		if next < 0 {
			return lines
		}
		before := strings.TrimRight(text[:place.toOffset(place.offset+next).offset], " \t")
		if strings.HasSuffix(before, "-") {
			lines[place.line] = true
		} else if strings.HasSuffix(before, "\n") {
			lines[place.line-1] = true
		}
		place.step()
	}
}

func (r *reader) member(key string, line int, node *yaml.Node, comment string) entry {
	e := entry{key: key, line: line}
	isPlain := node.Kind == yaml.ScalarNode && node.Style == 0
	if isPlain && strings.HasPrefix(comment+node.LineComment, "#{") || isNull(node) && r.lostValues[line] {
		return r.unreadable(e, commentedParameter)
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case node.Style&yaml.TaggedStyle != 0 && !strings.Contains(plainTags, node.Tag+" "):
		return r.unreadable(e, "YAML reads a value that starts with ! as a tag; put the value in quotes")
	case isNull(node) && node.Anchor != "":
		return r.unreadable(e, "YAML reads a value that starts with & as an anchor; put the value in quotes")
	case isNull(node):
		text, isComment := strings.CutPrefix(comment+node.LineComment, "#")
		e.spelledNull = node.Value != ""
		e.commented = !e.spelledNull && isComment && text != "" && text[0] != ' '
	default:
		e.node = node
	}
	return e
}

// plainTags change nothing about how a value is read.
const plainTags = "!!str !!int !!float !!bool !!null !!map !!seq "

func (r *reader) unreadable(e entry, message string) entry {
	r.reject(e.line, "", "%s: %s", clip(e.key), message)
	e.node, e.unreadable = nil, true
	return e
}

// entries lists a mapping's members, then those merged in with "<<". It reports
// whether there was a mapping to read, or nothing at all.
func (r *reader) entries(e entry, example string) ([]entry, bool) {
	if e.node == nil {
		return nil, !e.unreadable
	} else if e.node.Kind != yaml.MappingNode {
		r.reject(e.line, "", "%s must be keys with values, such as %s", e.key, example)
		return nil, false
	}
	return r.appendEntries(make([]entry, 0, len(e.node.Content)/2), e.node, map[string]bool{}), true
}

func (r *reader) appendEntries(entries []entry, mapping *yaml.Node, taken map[string]bool) []entry {
	var merged []entry
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, node, line := mapping.Content[i], mapping.Content[i+1], mapping.Content[i].Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.reject(line, "", "a key must be text; put a value that starts with { or [ in quotes")
		case i > 0 && isNull(node) && continues(mapping.Content[i-1], key):
			// It is not quoted, since it may be part of a secret.
			r.reject(line, "", "a comma inside {…} ends a value; put the value in quotes")
		case key.Tag == "!!merge":
			merged = append(merged, r.items(r.member(key.Value, line, node, ""))...)
		case repeated:
			r.reject(line, "", "%s is given twice; it is also on line %d", quote(key.Value), first)
		default:
			if lines[key.Value] = line; !taken[key.Value] {
				taken[key.Value] = true
				entries = append(entries, r.member(key.Value, line, node, key.LineComment))
			}
		}
	}
	for _, source := range merged {
		if source.node.Kind != yaml.MappingNode {
			r.reject(source.line, "", "<< must be followed by an alias of keys with values")
			continue
		}
		entries = r.appendEntries(entries, source.node, taken)
	}
	return entries
}

// continues reports whether only a comma parts a key from the plain value before it.
func continues(value, key *yaml.Node) bool {
	return value.Kind == yaml.ScalarNode && value.Style == 0 && key.Line == value.Line &&
		key.Column == value.Column+utf8.RuneCountInString(value.Value)+1
}

// fields holds a mapping's members under their proper keys.
type fields map[string]entry

// fields reads a mapping of a known shape. A misspelt key is reported and then
// read as the key meant, so that its absence causes no further problems.
func (r *reader) fields(e entry, s *shape) (fields, bool) {
	entries, ok := r.entries(e, "{"+s.keys[0]+": …}")
	found := make(fields, len(entries))
	var unknown []entry
	for _, member := range entries {
		key, known := s.folded[fold(member.key)]
		if first, repeated := found[key]; repeated {
			r.reject(member.line, "", "%s is given twice; it is also on line %d", quote(key), first.line)
		} else if known {
			member.key = key
			found[key] = member
		} else if !strings.HasPrefix(member.key, "x-") {
			unknown = append(unknown, member)
		}
	}
	for _, member := range unknown {
		meant := s.folded[fold(synonyms[fold(member.key)])]
		if meant == "" {
			meant = r.nearest(member.key, s.keys)
		}
		if _, given := found[meant]; given && member.node == nil {
			meant = ""
		} else if !given && meant != "" {
			found[meant] = entry{key: meant, line: member.line, node: member.node}
		}
		r.reject(member.line, "", "%s has no key %s%s", s.noun, quote(member.key), advice(meant, s.keys))
	}
	return found, ok
}

// items lists a sequence without its empty members. Anything else counts as a
// list of one.
func (r *reader) items(e entry) []entry {
	if e.node == nil {
		return nil
	} else if e.node.Kind != yaml.SequenceNode {
		return []entry{e}
	}
	items := make([]entry, 0, len(e.node.Content))
	for _, node := range e.node.Content {
		if item := r.member(e.key, node.Line, node, ""); item.node != nil {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) value(e entry) value {
	if e.node != nil && e.node.Kind != yaml.ScalarNode {
		e = r.unreadable(e, "the value must be one piece of text; put it in quotes if it starts with { or [")
	}
	v := value{key: e.key, line: e.line, node: e.node, unreadable: e.unreadable}
	if v.isSet() {
		v.text = e.node.Value
	}
	return v
}

func (r *reader) values(e entry) []value {
	var values []value
	before := len(r.problems)
	for _, item := range r.items(e) {
		values = append(values, r.value(item))
	}
	if e.unreadable || len(r.problems) > before {
		values = append(values, value{key: e.key, line: e.line, unreadable: true})
	}
	return values
}

// each reads a list of mappings, and reports whether all of it could be read.
func (r *reader) each(e entry, s *shape, read func(line int, found fields)) bool {
	if e.node != nil && e.node.Kind != yaml.SequenceNode {
		r.reject(e.line, "", `%s must be a list; start each entry with "- "`, e.key)
		return false
	}
	whole, items := !e.unreadable, r.items(e)
	if r.members += len(items); r.members > MaxMembers {
		r.giveUp(e.line, "the flow has more than the limit of %d components, connections, groups and labels", MaxMembers)
	}
	for _, item := range items {
		if r.exhausted {
			return false
		}
		item.key = "each entry of " + e.key
		if found, ok := r.fields(item, s); ok {
			read(item.line, found)
		} else {
			whole = false
		}
	}
	return whole
}
