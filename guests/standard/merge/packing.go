package merge

import (
	"errors"
	"math"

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
}

func newPacker(c sdk.Context) *packer {
	p := &packer{
		bundler:  newBundler(c),
		minCount: c.Property(minEntries).Int(), maxCount: c.Property(maxEntries).Int(),
		minBytes: c.Property(minGroupSize).Size(), maxBytes: math.MaxInt64,
		correlates: c.Property(correlation).IsSet, insertion: c.Property(insertionStrategy).Text,
	}
	if most := c.Property(maxGroupSize); most.IsSet {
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
	group, err := p.groupOf(file)
	if err != nil {
		return err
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
	switch {
	case signal == lastInBin || signal == isolated:
		p.evict(b, open, reasonSignal)
	case open.count >= p.maxCount:
		p.evict(b, open, reasonMaxEntries)
	case open.bytes >= p.maxBytes:
		p.evict(b, open, reasonMaxBytes)
	}
	return nil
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
	case input != inputWaiting && open.count >= p.minCount && open.bytes >= p.minBytes:
		p.evict(b, open, reasonMinimums)
	case input == inputEnded:
		p.evict(b, open, reasonEndOfInput)
	}
}

func (*packer) prepare(*bins) {}

func (p *packer) evict(b *bins, open *bin, reason string) { p.bundle(b.close(open), reason) }
