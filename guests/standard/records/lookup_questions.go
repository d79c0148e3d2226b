package records

import (
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// cacheBytes bounds the cache whatever its size in answers.
const cacheBytes = 16 << 20

// questions gathers the lookups of a batch, and spares the service those that
// the cache answers.
type questions struct {
	// coordinates is a buffer to build the next question in.
	coordinates hostabi.Fields
	request     hostabi.Fields
	answers     []sdk.Found
	replies     []sdk.Found

	cacheSize, cachedBytes int
	cache                  map[string]sdk.Found
	// sources has for each answer its index in the request, or -1 if it is known.
	sources []int
	// asked finds coordinates in the request.
	asked map[string]int
}

func (q *questions) add(coordinates hostabi.Fields) {
	if q.coordinates = coordinates; q.cacheSize == 0 {
		q.request = q.request.Bytes(coordinates)
		return
	}
	answer, known := q.cache[string(coordinates)]
	source := -1
	if !known {
		if q.asked == nil {
			q.asked, q.cache = map[string]int{}, map[string]sdk.Found{}
		}
		if source, known = q.asked[string(coordinates)]; !known {
			source = len(q.asked)
			q.asked[string(coordinates)], q.request = source, q.request.Bytes(coordinates)
		}
	}
	q.answers, q.sources = append(q.answers, answer), append(q.sources, source)
}

// ask gives an answer for each question. They are valid until the next is added.
func (q *questions) ask(file sdk.FlowFile) (_ []sdk.Found, err error) {
	q.replies, err = file.LookupEncoded(q.replies[:0], lookupService, q.request)
	if q.request = q.request[:0]; err != nil || q.cacheSize == 0 {
		return q.replies, err
	}
	answers := q.answers
	for i, source := range q.sources {
		if source >= 0 {
			answers[i] = q.replies[source]
		}
	}
	for coordinates, source := range q.asked {
		answer := q.replies[source]
		if size := len(coordinates) + len(answer.Value) + 64; len(q.cache) < q.cacheSize && q.cachedBytes+size <= cacheBytes {
			answer.Value = strings.Clone(answer.Value)
			q.cache[coordinates], q.cachedBytes = answer, q.cachedBytes+size
		}
	}
	clear(q.asked)
	q.answers, q.sources = answers[:0], q.sources[:0]
	return answers, nil
}

// forget ends a FlowFile, whose attributes may have shaped the answers.
func (q *questions) forget() {
	*q = questions{cacheSize: q.cacheSize, coordinates: q.coordinates, request: q.request[:0], replies: q.replies[:0]}
}
