//go:build !unix

package files

// Here a file's status has neither an inode nor owners.

func (status) inode() uint64 { return 0 }

func (status) owners() (owner, group string) { return "", "" }
