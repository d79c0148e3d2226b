package hostabi

import "strings"

// FileKey is the part of a file's identity that writing to it and renaming it
// leave alone: its inode number and its time of creation.
func FileKey(identity string) string {
	inode, _, _ := strings.Cut(identity, "-")
	return inode + "-" + identity[strings.LastIndexByte(identity, '-')+1:]
}
