package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/runtime/workspace"
)

func listFlows(r *request) error     { return r.result(r.tenant.Flows(), nil) }
func listRevisions(r *request) error { return r.result(r.tenant.Revisions(r.param("flow"))) }

func putFlow(r *request) error {
	change, err := r.edit()
	if err := cmp.Or(err, r.tenant.CheckFlowQuota(r.param("flow"))); err != nil {
		return err
	}
	return r.withUpload("the flow", r.server.workspace.FlowBytes(), func(source []byte) error {
		// What GET gave as JSON can be sent back too. No flow has a "source" of its own.
		var read workspace.FlowSource
		if json.Unmarshal(source, &read) == nil && read.Source != "" {
			source = []byte(read.Source)
			if read.Revision > 0 && len(change.Expect.Revisions) == 0 {
				change.Expect.Revisions = []int{read.Revision}
			}
		}
		info, created, err := r.tenant.PutFlow(r.context(), r.param("flow"), source, change)
		return r.saved(info, created, change, err)
	})
}

// saved answers with the outcome of a change to a flow.
func (r *request) saved(info workspace.FlowInfo, created bool, change workspace.Edit, err error) error {
	if err == nil && !change.DryRun {
		r.tagRevision(info.Revision)
	}
	return r.stored(info, created && !change.DryRun, err)
}

func rollBack(r *request) error {
	change, err := r.edit()
	if err != nil {
		return err
	}
	number, err := r.revision()
	if err != nil {
		return err
	}
	if err := r.awaitUploadTurn(); err != nil {
		return err
	}
	info, err := r.tenant.RollBack(r.context(), r.param("flow"), number, change)
	return r.saved(info, false, change, err)
}

func deleteFlow(r *request) error {
	change, err := r.edit()
	if err != nil {
		return err
	}
	return r.done(r.tenant.DeleteFlow(r.param("flow"), change))
}

func readFlow(r *request) error {
	return r.source(0)
}

func readRevision(r *request) error {
	number, err := r.revision()
	if err != nil {
		return err
	}
	return r.source(number)
}

// source answers with a revision's document itself, unless the client prefers JSON.
// Revision 0 is the current one.
func (r *request) source(revision int) error {
	read, err := r.tenant.FlowSource(r.param("flow"), revision)
	if err != nil {
		return err
	}
	document := read.Stamped()
	r.tagRevision(read.Revision)
	r.c.Vary(fiber.HeaderAccept)
	switch {
	case r.c.Accepts(yamlType, jsonType) == jsonType:
		return r.result(read, nil)
	case json.Valid(document):
		return r.bytes(jsonType, document)
	}
	return r.bytes(yamlType, document)
}

func diffRevisions(r *request) error {
	difference, err := r.tenant.Diff(r.param("flow"), r.count(diffFrom), r.count(diffTo))
	if err != nil {
		return err
	}
	return r.bytes(textType, difference)
}

func (r *request) revision() (int, error) {
	number, err := strconv.Atoi(r.param("revision"))
	if err != nil || number < 1 {
		return 0, refuse(http.StatusBadRequest, "%q is not the number of a revision", r.param("revision"))
	}
	return number, nil
}

func (r *request) tagRevision(revision int) {
	r.note("revision %d", revision)
	r.c.Set(fiber.HeaderETag, strconv.Quote(strconv.Itoa(revision)))
}

// edit reads the query and the preconditions of a change to a flow.
func (r *request) edit() (workspace.Edit, error) {
	change := workspace.Edit{Force: r.flag(force), DryRun: r.flag(dryRun), AllowInvalid: r.flag(allowInvalid), Author: r.token.Label()}
	var err error
	if change.Expect.Absent, err = r.onlyCreates(); err != nil {
		return change, err
	}
	tags := r.c.Get(fiber.HeaderIfMatch)
	if change.Expect.Exists = tags != ""; tags == "" || tags == "*" {
		return change, nil
	}
	for tag := range strings.SplitSeq(tags, ",") {
		// A proxy that compresses makes tags weak, and a shell eats their quotes.
		number, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		if err != nil {
			return change, refuse(http.StatusPreconditionFailed, `If-Match: %s is not a revision's ETag, such as "3"`, tag)
		}
		change.Expect.Revisions = append(change.Expect.Revisions, number)
	}
	return change, nil
}
