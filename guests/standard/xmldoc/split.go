// Package xmldoc has the processors that work on XML documents.
package xmldoc

import (
	"encoding/binary"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// Components lists the package's processors.
func Components() []sdk.Component { return []sdk.Component{evaluateXPath(), splitXML()} }

const splitDepth = "Split Depth"

func splitXML() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "SplitXml", FormerTypes: kit.NiFiClass("SplitXml"),
			Summary: "Makes a document in UTF-8 of each element at one depth. It gets the namespaces that are declared around it, and loses its comments.",
			Properties: []sdk.Property{
				{Name: splitDepth, Kind: hostabi.KindPositive, Default: "1", Description: "1 takes the children of the root element, 2 their children, and so on."},
			},
			Relationships: []sdk.Relationship{
				{Name: kit.Split, Description: "The pieces, in order."},
				{Name: kit.Original, Description: "The FlowFile that was split."},
				{Name: sdk.Failure, Description: "A FlowFile that is not well-formed XML, or has a DOCTYPE."},
			},
			Writes: kit.SplitAttributes(),
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			return kit.Splitter((&splitter{depth: c.Property(splitDepth).Int()}).open), nil
		},
	}
}

// splitter has the host replace the content by its pieces, each ended by a zero
// byte, and slices those. So a document is parsed only once.
type splitter struct {
	depth int64
	file  sdk.FlowFile
	// start is where the next piece begins, and page[read:] has where the next ones end.
	start int64
	page  []byte
	read  int
}

func (s *splitter) open(file sdk.FlowFile) (int64, func(sdk.FlowFile) error, error) {
	answer, err := sdk.Call("xml.split", sdk.Arguments().Int(int64(file)).Int(int64(file)).Int(s.depth))
	count := answer.Int()
	if err == nil {
		file.Seal()
	}
	s.file, s.start, s.read = file, 0, len(s.page)
	return count, s.fill, err
}

func (s *splitter) fill(piece sdk.FlowFile) error {
	const pagePlaces, placeBytes = 4096, 8
	if s.read == len(s.page) {
		answer, err := sdk.Call("text.find", sdk.Arguments().Int(int64(s.file)).Int(s.start).Int(pagePlaces).Text("\x00"))
		if err != nil {
			return err
		}
		s.page, s.read = append(s.page[:0], answer.Bytes()...), 0
	}
	end := int64(binary.LittleEndian.Uint64(s.page[s.read:]))
	piece.Append(s.file, s.start, end-s.start)
	s.start, s.read = end+1, s.read+placeBytes
	return nil
}
