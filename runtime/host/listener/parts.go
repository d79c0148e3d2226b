package listener

import (
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/host"
)

const (
	mostFormParts, mostPackages = 1000, 100_000
	// These keep a part well within the limit on a FlowFile's attributes.
	mostPartHeaderBytes, mostPackageAttributeBytes = 8 << 10, 1 << 20
	mostPackageAttributes                          = 1000
)

// partReader moves to the next part, and appends what describes it to fields. It
// fails with io.EOF itself at the end.
type partReader func(fields hostabi.Fields) (hostabi.Fields, io.Reader, error)

// parts is the body that a session is taking apart.
type parts struct {
	next   partReader
	buffer [smallBytes]byte
}

type partsKey struct{}

func (*parts) Close() error { return nil }

func partsOf(call host.Call) *parts {
	return call.Local(partsKey{}, func() io.Closer { return &parts{} }).(*parts)
}

// openParts reads everything once, so that a guest makes all FlowFiles of a request or none.
func openParts(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, contentType := arguments.Handle(), arguments.Text()
	mediaType, parameters, _ := mime.ParseMediaType(contentType) // the reader reports a missing boundary
	var open func() partReader
	var most int64
	switch mediaType {
	case "multipart/form-data":
		open, most = func() partReader { return formParts(call.Content(file), parameters["boundary"]) }, mostFormParts
	case flowfilev3.MediaType:
		open, most = func() partReader { return packages(call.Content(file)) }, mostPackages
	default:
		return nil, host.Errorf(hostabi.Invalid, "the type %.100q has no parts", contentType)
	}
	var scratch hostabi.Fields
	for count, next := int64(0), open(); count <= most; count++ {
		var err error
		if scratch, _, err = next(scratch[:0]); err == io.EOF { // a wrapped EOF is a form that was cut
			partsOf(call).next = open()
			return answer.Int(count), nil
		} else if errors.Is(err, flowfilev3.ErrTooLarge) || errors.Is(err, hostabi.Limit) {
			return nil, host.Errorf(hostabi.Limit, "%v", err)
		} else if err != nil {
			return nil, host.Errorf(hostabi.Invalid, "the body is not valid %s: %.200s", mediaType, err.Error())
		}
	}
	return nil, host.Errorf(hostabi.Limit, "the body has more than %d parts", most)
}

func nextPart(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	p, target := partsOf(call), arguments.Handle()
	if p.next == nil {
		return nil, host.Errorf(hostabi.NotFound, "no body is being taken apart")
	}
	answer, content, err := p.next(answer)
	if err != nil {
		return nil, host.Errorf(hostabi.NotFound, "there are no more parts")
	}
	_, err = io.CopyBuffer(call.Writer(target), content, p.buffer[:])
	return answer, err
}

func formParts(content io.Reader, boundary string) partReader {
	form := multipart.NewReader(content, boundary)
	return func(fields hostabi.Fields) (hostabi.Fields, io.Reader, error) {
		part, err := form.NextRawPart()
		if err != nil {
			return fields, nil, err
		}
		var header hostabi.Fields
		for _, name := range slices.Sorted(maps.Keys(part.Header)) {
			header = header.Text(name).Bytes(asText([]byte(part.Header.Get(name))))
		}
		if len(header) > mostPartHeaderBytes {
			return fields, nil, host.Errorf(hostabi.Limit, "the headers of a part are larger than 8 KiB")
		}
		return fields.Bytes(asText([]byte(part.FormName()))).Bytes(asText([]byte(part.FileName()))).Bytes(header), part, nil
	}
}

func packages(content io.Reader) partReader {
	stream := flowfilev3.NewReader(content, mostPackageAttributeBytes)
	return func(fields hostabi.Fields) (hostabi.Fields, io.Reader, error) {
		attributes, _, err := stream.Next()
		if len(attributes) > mostPackageAttributes {
			err = host.Errorf(hostabi.Limit, "a FlowFile has more than %d attributes", mostPackageAttributes)
		}
		var pairs hostabi.Fields
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			pairs = pairs.Text(name).Text(attributes[name])
		}
		return fields.Text("").Text("").Bytes(pairs), stream, err
	}
}
