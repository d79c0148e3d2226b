package sandbox

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// reserve takes address space without memory behind it.
func reserve(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

// commit makes part of a reservation usable. Its pages read as zeros.
func commit(part []byte) error {
	_, err := windows.VirtualAlloc(addressOf(part), uintptr(len(part)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func unreserve(reservation []byte) error {
	return windows.VirtualFree(addressOf(reservation), 0, windows.MEM_RELEASE)
}

func addressOf(region []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(region))) }

// makePrivate leaves the directory with the access rules of its parent, which
// for a user's cache admit no other user.
func makePrivate(string) error { return nil }
