package host

// Disk counts files toward a tenant's disk quota, each by its [Footprint].
type Disk interface {
	// Reserve comes before a write, and ends the guest's call if there is no room.
	Reserve(bytes int64)
	// Settle gives back what was reserved, and says by how much the files have
	// in fact grown or shrunk.
	Settle(reserved, growth int64)
}

// Footprint is what a file or a directory of that size counts for: whole
// blocks, and at least one, so that empty files cannot use up the file system.
func Footprint(size int64) int64 {
	const block = 4096
	return max((size+block-1)/block, 1) * block
}

// uncounted is the Disk of every place but a tenant's home.
type uncounted struct{}

func (uncounted) Reserve(int64)       {}
func (uncounted) Settle(int64, int64) {}

func (a *Access) diskAt(resolved string) Disk {
	if a.Disk != nil && !a.Policy.Operator && a.Policy.Home != "" {
		if home, err := a.Policy.realPath("."); err == nil && contains(home, resolved) {
			return a.Disk
		}
	}
	return uncounted{}
}
