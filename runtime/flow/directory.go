package flow

import "fmt"

// directory resolves references: an id first, or else a name.
type directory struct {
	byID, byName map[string][]*part
	members      []*part
	// names has one way to refer to each member.
	names []string
}

func (d *directory) addLocal(p *part) {
	d.add(p, []string{p.spec.localID, p.ID}, []string{p.Name})
}

func (d *directory) add(p *part, ids, names []string) {
	if d.byID == nil {
		d.byID, d.byName = map[string][]*part{}, map[string][]*part{}
	}
	file := func(index map[string][]*part, keys []string) {
		for _, key := range keys {
			if found := index[key]; len(found) == 0 || found[len(found)-1] != p {
				index[key] = append(found, p)
			}
		}
	}
	file(d.byID, ids)
	file(d.byName, names)
	d.members, d.names = append(d.members, p), append(d.names, names[0])
}

// find gives no more candidates than a message would list.
func (d *directory) find(reference string) []*part {
	found := d.byID[reference]
	if found == nil {
		found = d.byName[reference]
	}
	return found[:min(len(found), maxListed)]
}

// isAmbiguous leaves out a clash of ids, which has its own problem.
func isAmbiguous(found []*part) bool { return len(found) > 1 && !found[0].spec.flawed }

func describeAmbiguity(found []*part) string {
	ids := make([]string, len(found))
	for i, p := range found {
		ids[i] = p.ID
	}
	return fmt.Sprintf("more than one is named %s; refer to one by its id: %s", quote(found[0].Name), list(ids, "or"))
}
