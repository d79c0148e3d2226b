package kit

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// PackageType is the media type of NiFi's FlowFile v3 packages.
const PackageType = "application/flowfile-v3"

// Package adds a FlowFile's attributes and content to a stream of such packages.
func Package(stream, file sdk.FlowFile) { pack(stream, file, "NiFiFF3") }

// PackageV2 writes the version before, which has no mark at the start.
func PackageV2(stream, file sdk.FlowFile) { pack(stream, file, "") }

func pack(stream, file sdk.FlowFile, magic string) {
	attributes := file.Attributes()
	head := appendLength(append(make([]byte, 0, 512), magic...), len(attributes))
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		head = append(appendLength(head, len(key)), key...)
		head = append(appendLength(head, len(attributes[key])), attributes[key]...)
	}
	_, _ = stream.Write(binary.BigEndian.AppendUint64(head, uint64(file.Size())))
	stream.Append(file, 0, hostabi.ToEnd)
}

func appendLength(head []byte, length int) []byte {
	if length < math.MaxUint16 {
		return binary.BigEndian.AppendUint16(head, uint16(length))
	}
	return binary.BigEndian.AppendUint32(append(head, 0xff, 0xff), uint32(length))
}
