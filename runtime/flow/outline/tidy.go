package outline

import "cmp"

// Tidy makes a draft read as a person would write it: without the ids that go
// without saying, and with connections that name their ends where that is unambiguous.
func (g *Group) Tidy() {
	references := g.references()
	for _, c := range g.Connections {
		implied := c.From + "->" + c.To
		if c.Name != "" {
			implied = g.within(c.Name)
		}
		if c.ID == implied {
			c.ID = ""
		}
		c.From, c.To = cmp.Or(references[c.From], c.From), cmp.Or(references[c.To], c.To)
	}
	for _, child := range g.Groups {
		child.Tidy()
		g.dropImpliedID(&child.Identity)
	}
	for _, c := range append(g.Nodes(), g.Services...) {
		g.dropImpliedID(&c.Identity)
	}
}

func (g *Group) dropImpliedID(member *Identity) {
	if member.Name != "" && member.ID == g.within(member.Name) {
		member.ID = ""
	}
}

func (g *Group) within(name string) string {
	if g.ID == "" {
		return name
	}
	return g.ID + "/" + name
}

// references gives, by id, a name that can only mean that node or that port of a child.
func (g *Group) references() map[string]string {
	names, meanings := map[string]string{}, map[string]map[string]bool{}
	add := func(id, name string, others ...string) {
		names[id] = name
		for _, spelling := range append(others, id, name) {
			if meanings[spelling] == nil {
				meanings[spelling] = map[string]bool{}
			}
			meanings[spelling][id] = true
		}
	}
	for _, node := range g.Nodes() {
		add(node.ID, node.Name)
	}
	for _, child := range g.Groups {
		for _, ports := range [][]*Component{child.InputPorts, child.OutputPorts} {
			for _, port := range ports {
				add(port.ID, child.Name+"/"+port.Name, child.ID+"/"+port.ID, child.ID+"/"+port.Name, child.Name+"/"+port.ID)
			}
		}
	}
	for id, name := range names {
		if len(meanings[name]) > 1 {
			delete(names, id)
		}
	}
	return names
}
