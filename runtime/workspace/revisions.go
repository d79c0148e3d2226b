package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
)

// A flow's oldest revisions go once it has more than these, though the last
// two always stay.
const (
	keptRevisions     = 100
	keptRevisionBytes = 64 * units.MiB
)

// RevisionInfo describes one saved version of a flow. They count from 1.
type RevisionInfo struct {
	Revision int       `json:"revision"`
	Saved    time.Time `json:"saved"`
	Author   string    `json:"author,omitempty"`
	Size     int64     `json:"size"`
}

// FlowSource is a revision with its text, in which sensitive values are masked.
type FlowSource struct {
	FlowInfo
	Source string `json:"source"`
}

func revisionBytes(revisions []RevisionInfo) (total int64) {
	for _, revision := range revisions {
		total += revision.Size
	}
	return total
}

// addRevision makes source the current revision of next, and notes in
// documents what to store and what to drop.
func (t *Tenant) addRevision(next *storedFlow, source []byte, author string, documents changes) error {
	size, used := int64(len(source)), t.documentBytes()
	if size > smallFlow {
		used = t.engine.Usage().DiskBytes
	}
	if err := t.checkRoom(used, size); err != nil {
		return err
	}
	revision := RevisionInfo{Revision: next.current().Revision + 1, Saved: t.workspace.now(), Author: author, Size: size}
	documents[revisionDocument(next.name, revision.Revision)] = source
	kept := append([]RevisionInfo{revision}, next.Revisions...)
	for len(kept) > keptRevisions || len(kept) > 2 && revisionBytes(kept) > keptRevisionBytes {
		oldest := len(kept) - 1
		documents[revisionDocument(next.name, kept[oldest].Revision)] = nil
		kept = kept[:oldest]
	}
	next.Revisions = kept
	return nil
}

// Revisions lists those that a flow keeps, newest first.
func (t *Tenant) Revisions(name string) ([]RevisionInfo, error) {
	stored, err := t.storedFlow(name)
	if err != nil {
		return nil, err
	}
	return append([]RevisionInfo{}, stored.Revisions...), nil
}

// revision reads a sealed source; number 0 is the current one.
func (t *Tenant) revision(name string, number int) (FlowInfo, []byte, error) {
	stored, err := t.storedFlow(name)
	if err != nil {
		return FlowInfo{}, nil, err
	}
	number = cmp.Or(number, stored.current().Revision)
	index := slices.IndexFunc(stored.Revisions, func(r RevisionInfo) bool { return r.Revision == number })
	if index < 0 {
		return FlowInfo{}, nil, refuse(engine.ErrNotFound, "flow %q has no revision %d", name, number)
	}
	info := t.describe(stored)
	if index > 0 {
		info = FlowInfo{Name: name, RevisionInfo: stored.Revisions[index]}
	}
	source, err := t.read(revisionDocument(name, number))
	return info, source, err
}

// FlowSource reads a revision; number 0 is the current one.
func (t *Tenant) FlowSource(name string, number int) (FlowSource, error) {
	info, source, err := t.revision(name, number)
	if err == nil {
		source, _, err = mask(source)
	}
	if err != nil {
		return FlowSource{}, err
	}
	return FlowSource{FlowInfo: info, Source: string(source)}, nil
}

// Diff compares two revisions in the unified format. A to of 0 is the current
// revision, and a from of 0 the one before to.
func (t *Tenant) Diff(name string, from, to int) ([]byte, error) {
	after, err := t.FlowSource(name, to)
	if err != nil {
		return nil, err
	}
	var before FlowSource
	if from = cmp.Or(from, after.Revision-1); from > 0 {
		if before, err = t.FlowSource(name, from); err != nil {
			return nil, err
		}
	}
	label := func(revision int) string { return fmt.Sprintf("%s@%d", name, revision) }
	return diff.Diff(label(from), []byte(before.Source), label(after.Revision), []byte(after.Source)), nil
}

// RollBack saves an earlier revision, with the secrets it had, as a new one.
func (t *Tenant) RollBack(ctx context.Context, name string, number int, edit Edit) (info FlowInfo, err error) {
	edit.abandon = t.abandonEdit(ctx)
	err = t.change(func() error {
		_, source, err := t.revision(name, number)
		if err == nil {
			info, err = t.putFlow(ctx, name, source, edit)
		}
		return err
	})
	return info, err
}
