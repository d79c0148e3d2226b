package xmldoc

import (
	"github.com/antchfx/xpath"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// search meters the library, which does nothing long without moving a cursor or
// reading a value.
type search struct {
	*tree
	call   host.Call
	memory *tab.Tab
	work   int
	// operands is the most values that the path can hold at once.
	operands int
	// copies counts the cursors, of which the library may keep one for each node.
	copies, peakCopies, peakValues int
	// inHost tells the host's panics, which end the call, from the library's.
	inHost bool
}

const workPerCheckpoint = 1 << 14

func (s *search) spend(work int) {
	if s.work += work; s.work >= workPerCheckpoint {
		const cursorBytes = 48
		s.work, s.inHost = 0, true
		s.call.Checkpoint()
		s.memory.Reach(&s.peakCopies, cursorBytes*min(s.copies, int(s.count))/2)
		s.inHost = false
	}
}

// cursor implements xpath.NodeNavigator.
type cursor struct {
	*search
	at uint32
}

func (c *cursor) NodeType() xpath.NodeType { return c.name(c.at).kind }
func (c *cursor) LocalName() string        { return c.name(c.at).local }
func (c *cursor) Prefix() string           { return c.name(c.at).prefix }
func (c *cursor) NamespaceURL() string     { return c.name(c.at).uri }
func (c *cursor) Identity() uint64         { return uint64(c.at) }
func (c *cursor) MoveToRoot()              { c.at = 0 }

func (c *cursor) Value() string {
	const bytesPerWork = 16
	value := c.value(c.at)
	c.spend(1 + len(value)/bytesPerWork)
	c.inHost = true
	c.memory.Reach(&c.peakValues, c.operands*len(value))
	c.inHost = false
	return value
}

func (c *cursor) Copy() xpath.NodeNavigator {
	c.copies++
	c.spend(1)
	return new(*c)
}

func (c *cursor) moveIf(can bool, to uint32) bool {
	if c.spend(1); can {
		c.at = to
	}
	return can
}

func (c *cursor) MoveTo(other xpath.NodeNavigator) bool { return c.moveIf(true, other.(*cursor).at) }

func (c *cursor) MoveToParent() bool { return c.moveIf(c.at > 0, c.node(c.at).parent) }

func (c *cursor) MoveToNextAttribute() bool {
	if !c.isAttribute(c.at) && c.NodeType() != xpath.ElementNode {
		return false
	}
	next := c.at + 1
	for ; c.name(next).kind == declarationNode; next++ {
		c.spend(1)
	}
	return c.moveIf(c.name(next).kind == xpath.AttributeNode, next)
}

func (c *cursor) child(parent uint32) uint32 {
	child := c.firstChild(parent)
	c.spend(int(child - parent))
	return child
}

func (c *cursor) MoveToChild() bool {
	child := c.child(c.at)
	return c.moveIf(child < c.node(c.at).end, child)
}

func (c *cursor) hasSiblings() bool { return c.at > 0 && !c.isAttribute(c.at) }

func (c *cursor) MoveToFirst() bool {
	first := c.child(c.node(c.at).parent)
	return c.moveIf(c.hasSiblings() && first != c.at, first)
}

func (c *cursor) MoveToNext() bool {
	here := c.node(c.at)
	return c.moveIf(c.hasSiblings() && here.end < c.node(here.parent).end, here.end)
}

func (c *cursor) MoveToPrevious() bool {
	if !c.hasSiblings() {
		return false
	}
	parent, previous := c.node(c.at).parent, c.at-1
	for previous != parent && c.node(previous).parent != parent {
		previous = c.node(previous).parent
		c.spend(1)
	}
	return c.moveIf(previous != parent && !c.isAttribute(previous), previous)
}
