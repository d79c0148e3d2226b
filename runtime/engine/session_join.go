package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/store"
)

// join gathers the parents of a FlowFile made from several.
type join struct {
	// parents has their IDs, as runs.
	parents []idRun
	kept    map[string]string
	// disputed has the keys on which two parents disagree.
	disputed map[string]bool
	size     int
	// last is the latest parent that was compared in full, in lastMode.
	last     store.Attributes
	lastMode hostabi.JoinMode
	// pending is set until the child has been given what is kept.
	pending bool
}

type idRun struct{ first, count uint64 }

func (s *session) Join(childHandle, parentHandle hostabi.Handle, mode hostabi.JoinMode) {
	child, parent := s.file(childHandle), s.file(parentHandle)
	if child.input >= 0 || child.parent != 0 || child == parent {
		panic(ruleError("only a FlowFile made with no parent can be joined to parents"))
	}
	if mode != hostabi.JoinCommon && mode != hostabi.JoinUnique {
		panic(broken("%d is not a join mode", mode))
	}
	parent.applyJoin()
	first := child.join == nil
	if first {
		child.join, child.origin = &join{kept: map[string]string{}, disputed: map[string]bool{}}, store.EventJoin
	}
	if first || parent.LineageStart < child.LineageStart || parent.LineageStart == child.LineageStart && parent.Lineage < child.Lineage {
		child.Lineage, child.LineageStart = parent.Lineage, parent.LineageStart
	}
	if child.family != nil {
		child.family.unite(parent.family)
	}
	j := child.join
	before := j.size + 16*len(j.parents)
	j.addParent(parent.ID)
	parent.isParent = true
	j.addAttributes(&parent.Attributes, mode, first)
	child.hasHeritage, j.pending = false, true
	if j.size > s.limits.AttributeBytes {
		panic(ruleError(s.limits.attributesTooLarge()))
	}
	s.use(j.size + 16*len(j.parents) - before)
}

func (j *join) addParent(id uint64) {
	if last := len(j.parents) - 1; last >= 0 && j.parents[last].first+j.parents[last].count == id {
		j.parents[last].count++
		return
	}
	j.parents = append(j.parents, idRun{id, 1})
}

func (j *join) addAttributes(parent *store.Attributes, mode hostabi.JoinMode, first bool) {
	// Fragments of one FlowFile differ in few values, so only those are looked at.
	if !first && mode == j.lastMode && parent.Differences(&j.last, j.dispute) {
		return
	}
	matched := 0
	for key, value := range parent.All() {
		kept, isKept := j.kept[key]
		switch {
		case isKept && value != kept:
			j.dispute(key)
		case isKept:
			matched++
		case (first || mode == hostabi.JoinUnique) && !j.disputed[key]:
			j.kept[strings.Clone(key)] = strings.Clone(value)
			j.size += len(key) + len(value)
			matched++
		}
	}
	if mode == hostabi.JoinCommon && matched < len(j.kept) {
		present := maps.Collect(parent.All())
		for key := range j.kept {
			if _, found := present[key]; !found {
				j.dispute(key)
			}
		}
	}
	parent.CopyTo(&j.last)
	j.lastMode = mode
}

func (j *join) dispute(key string) {
	if kept, isKept := j.kept[key]; isKept {
		delete(j.kept, key)
		j.disputed[strings.Clone(key)] = true
		j.size -= len(kept)
	}
}

// applyJoin gives a FlowFile the attributes of its parents, once they are needed.
func (f *file) applyJoin() {
	if f.join != nil && f.join.pending {
		f.inheritFromParents()
	}
}

func (f *file) inheritFromParents() {
	var attributes store.Attributes
	for _, key := range [...]string{attributeFilename, attributePath} {
		value, _ := f.Attributes.Get(key)
		if kept, agreed := f.join.kept[key]; agreed && key == attributePath {
			value = kept
		}
		attributes.Add(key, value)
	}
	for _, key := range slices.Sorted(maps.Keys(f.join.kept)) {
		if key != attributeFilename && key != attributePath && !slices.Contains(uninherited[:], key) {
			attributes.Add(key, f.join.kept[key])
		}
	}
	f.Attributes, f.buffered, f.join.pending = attributes.Share(), false, false
}
