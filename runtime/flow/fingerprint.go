package flow

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// fingerprint hashes what decides a component's behaviour. Names, comments and
// positions are left out, and so is the order of lists in which it means nothing.
func (p *part) fingerprint() string {
	hash := sha256.New()
	write := func(values ...any) { _, _ = fmt.Fprintf(hash, "%#v\n", values) }
	unordered := func(names []string) []string { return slices.Sorted(slices.Values(names)) }

	write(p.ID, p.Group.ID, p.Disabled, p.Problems.Invalid(), p.BulletinLevel)
	write(unordered(p.Grants.Files), unordered(p.Grants.Sockets), unordered(p.Grants.HTTP), unordered(p.Grants.Listen), unordered(p.Grants.Credentials))
	if p.info != nil {
		write(p.Type.Descriptor.Type, p.Type.Digest, p.Type.BuiltIn)
	}
	for _, property := range p.Properties {
		write(property.Name, property.Value.Source(), property.Value.IsConstant(), property.Sensitive)
		if property.Service != nil {
			write(property.Service.Fingerprint)
		}
	}
	if node := p.node; node != nil {
		retry := node.Retry
		write(node.Kind, node.Schedule.Period, p.timing, node.ConcurrentTasks, node.Penalty, node.Yield)
		write(unordered(retry.Relationships), retry.Count, retry.YieldProcessor, retry.MaxBackoff)
		write(p.Group.PenalizeNoCompletion, p.wiring.input != 0)
		for _, name := range node.Relationships {
			r := p.wiring.relationships.exact[name]
			write(name, r.connected, r.terminated)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
