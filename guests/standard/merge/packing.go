package merge

import (
	"errors"
	"math"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// packer fills one bin for each group, so bundles keep the order of arrival.
type packer struct {
	*bundler
	minCount, maxCount int64
	minBytes, maxBytes int64
	correlates         bool
	// insertion is "" unless there is a termination check.
	insertion string
	// attribute is the latest name of the correlation attribute.
	attribute string
	// survey is set if the counts are of records. It gives those of a FlowFile,
	// and a fingerprint that only FlowFiles of the same kind share.
	survey func(sdk.Session, sdk.FlowFile) (records, fingerprint int64, err error)
	// key is a buffer for a fingerprint and a group.
	key []byte
}

// bounds names the properties that say when a bin is full.
type bounds struct{ minCount, maxCount, minBytes, maxBytes string }

var contentBounds = bounds{minEntries, maxEntries, minGroupSize, maxGroupSize}

func newPacker(c sdk.Context, b *bundler, names bounds) *packer {
	p := &packer{
		bundler:  b,
		minCount: c.Property(names.minCount).Int(), maxCount: c.Property(names.maxCount).Int(),
		minBytes: c.Property(names.minBytes).Size(), maxBytes: math.MaxInt64,
		correlates: c.Property(correlation).IsSet, insertion: c.Property(insertionStrategy).Text,
	}
	if most := c.Property(names.maxBytes); most.IsSet {
		p.maxBytes = most.Size()
	}
	return p
}

func (p *packer) place(b *bins, file sdk.FlowFile) error {
	var signal string
	if p.insertion != "" {
		check := file.Property(terminationCheck)
		if check.Err != nil {
			return check.Err
		}
		if check.Bool() {
			signal = p.insertion
		}
	}
	var records, fingerprint int64
	if p.survey != nil {
		var err error
		if records, fingerprint, err = p.survey(b.s, file); err != nil {
			return err
		}
	}
	group, err := p.groupOf(file)
	if err != nil {
		return err
	}
	if p.survey != nil {
		p.key = append(append(strconv.AppendUint(p.key[:0], uint64(fingerprint), 32), ' '), group...)
		group = p.key
	}
	open, size := b.of(group), file.Size()
	switch {
	case open.count == 0:
	case signal == firstInNewBin || signal == isolated:
		p.evict(b, open, reasonSignal)
	case size > p.maxBytes-open.bytes:
		p.evict(b, open, reasonMaxBytes)
	}
	open.add(entry{file: file}, size)
	open.records += records
	switch {
	case signal == lastInBin || signal == isolated:
		p.evict(b, open, reasonSignal)
	case p.counted(open) >= p.maxCount && (p.survey == nil || open.bytes >= p.minBytes):
		p.evict(b, open, reasonMaxEntries)
	case open.bytes >= p.maxBytes:
		p.evict(b, open, reasonMaxBytes)
	}
	return nil
}

func (p *packer) counted(open *bin) int64 {
	if p.survey != nil {
		return open.records
	}
	return open.count
}

// groupOf gives bytes that are valid until the next request to the host.
func (p *packer) groupOf(file sdk.FlowFile) ([]byte, error) {
	if !p.correlates {
		return nil, nil
	}
	name, err := kit.Text(file, correlation)
	if err != nil {
		return nil, err
	}
	if p.attribute != string(name) {
		p.attribute = string(name)
	}
	group, _ := file.AttributeBytes(p.attribute)
	if len(group) > maxGroupBytes {
		return nil, errors.New("its " + p.attribute + " is longer than " + number(maxGroupBytes) + " bytes")
	}
	return group, nil
}

func (p *packer) review(b *bins, open *bin, input inputState) {
	switch {
	case input != inputWaiting && p.counted(open) >= p.minCount && open.bytes >= p.minBytes:
		p.evict(b, open, reasonMinimums)
	case input == inputEnded:
		p.evict(b, open, reasonEndOfInput)
	}
}

func (*packer) prepare(*bins) {}

func (p *packer) evict(b *bins, open *bin, reason string) { p.bundle(b.close(open), reason) }
