package kit

import "github.com/weirflow/weir/guests/sdk"

// AvroFile describes a container file.
type AvroFile struct {
	Records int64
	// Marker ends each block, and Fingerprint is equal for equal schemas.
	Marker, Fingerprint string
	Codec, Schema       string
	Metadata            map[string]string
}

// OpenAvro checks a container file's blocks, or with decode every record too,
// and makes it the session's open one.
func OpenAvro(file sdk.FlowFile, decode bool) (*AvroFile, error) {
	answer, err := sdk.Call("avro.open", sdk.Arguments().Int(int64(file)).Bool(decode))
	opened := &AvroFile{answer.Int(), answer.Text(), answer.Text(), answer.Text(), answer.Text(), map[string]string{}}
	for answer.More() {
		key := answer.Text()
		opened.Metadata[key] = answer.Text()
	}
	return opened, err
}

// WriteAvroHeader starts a container file like the open one, with its marker.
func WriteAvroHeader(target sdk.FlowFile, withMetadata bool) error {
	_, err := sdk.Call("avro.header", sdk.Arguments().Int(int64(target)).Bool(withMetadata))
	return err
}

// CopyAvro writes the open file's next records in blocks, or bare if there is no marker.
func CopyAvro(target sdk.FlowFile, most int64, marker string) error {
	_, err := sdk.Call("avro.copy", sdk.Arguments().Int(int64(target)).Int(most).Text(marker))
	return err
}
