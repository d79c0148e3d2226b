package cache

import (
	"bytes"
	"errors"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	description = "FlowFile Description"
	ageOff      = "Age Off Duration"
	remember    = "Cache The Entry Identifier"

	duplicate           = "duplicate"
	nonDuplicate        = "non-duplicate"
	originalDescription = "original.flowfile.description"

	// An entry is as in NiFi: its time in Unix milliseconds, big-endian, and the description.
	timeBytes = 8
)

func detectDuplicate() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "DetectDuplicate", FormerTypes: kit.NiFiClass("DetectDuplicate"),
			Summary: "Tells the first FlowFile with a key from those that repeat it, by a map cache.",
			Properties: []sdk.Property{
				{Name: entryID, Default: "${hash.value}", Expressions: hostabi.ScopeFlowFile, Description: "The key, which duplicates have in common."},
				{Name: description, Expressions: hostabi.ScopeFlowFile, Exposed: true, Description: "Text about the first FlowFile, which its duplicates get."},
				{Name: ageOff, Kind: hostabi.KindDuration, Description: "How long after the first FlowFile its key counts as new again."},
				serviceProperty(),
				kit.Flag(remember, true, "Stores new keys. Otherwise it only checks, and leaves storing them to a later processor."),
			},
			Relationships: []sdk.Relationship{
				{Name: duplicate, Description: "The key is in the cache."},
				{Name: nonDuplicate, Description: "The key is new."},
				{Name: sdk.Failure, Description: "The key is empty or too long. The FlowFile is penalized."},
			},
			Writes: []sdk.Attribute{{Name: originalDescription, Description: "On a duplicate, the description of the first FlowFile."}},
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			d := &detector{remembers: c.Property(remember).Bool(), lifetime: -1}
			if age := c.Property(ageOff); age.IsSet {
				d.lifetime = age.Duration().Milliseconds()
			}
			return d.trigger, nil
		},
	}
}

type detector struct {
	remembers bool
	// lifetime is in milliseconds, or below zero for ever.
	lifetime int64
	entry    []byte
}

func (d *detector) trigger(s sdk.Session) error {
	var repeated, fresh int64
	now := time.Now().UnixMilli()
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		relationship := nonDuplicate
		original, err := d.check(file, now)
		if err == nil && len(original) > 0 {
			file.SetAttributeBytes(originalDescription, original[min(timeBytes, len(original)):])
			relationship = duplicate
			repeated++
		} else if err == nil {
			fresh++
		}
		if err := settle(s, file, relationship, err); err != nil {
			return err
		}
	}
	if repeated > 0 {
		s.Count("Duplicates Detected", repeated)
	}
	if fresh > 0 {
		s.Count("Non-Duplicate Files Processed", fresh)
	}
	return nil
}

// check returns the entry of an earlier FlowFile with the same key, if there is one.
func (d *detector) check(file sdk.FlowFile, now int64) (original []byte, err error) {
	key, keyErr := keyOf(file, entryID)
	text, err := kit.Text(file, description)
	if keyErr != nil || err != nil {
		return nil, errors.Join(keyErr, err)
	}
	if d.entry = d.entry[:0]; d.remembers {
		for shift := 8 * (timeBytes - 1); shift >= 0; shift -= 8 {
			d.entry = append(d.entry, byte(now>>shift))
		}
		d.entry = append(d.entry, text...)
		original, _, err = cache.Swap(key, nil, d.entry)
	} else {
		original, err = cache.Get(key)
	}
	for err == nil && d.isStale(original, now) {
		stale := bytes.Clone(original)
		if original, _, err = cache.Swap(key, stale, d.entry); bytes.Equal(original, stale) {
			return nil, err
		}
		if err == nil && len(original) == 0 { // somebody has removed it
			original, _, err = cache.Swap(key, nil, d.entry)
		}
	}
	return original, err
}

func (d *detector) isStale(entry []byte, now int64) bool {
	if d.lifetime < 0 || len(entry) < timeBytes {
		return false
	}
	var stored int64
	for _, b := range entry[:timeBytes] {
		stored = stored<<8 | int64(b)
	}
	return now-d.lifetime >= stored
}
