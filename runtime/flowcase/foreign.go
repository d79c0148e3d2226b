package flowcase

import (
	"maps"
	"net/http"
	"slices"
)

// Judge compares an outcome that did not come from a Runner, such as another
// engine's, with what an action expects. #{dir} stands for the directory.
func (s *Suite) Judge(wanted Action, got *Outcome, directory string) ([]Mismatch, error) {
	relationships := &harness{watched: map[string]string{}, strict: slices.Sorted(maps.Keys(got.Outputs))}
	for _, expected := range wanted.Expect {
		relationships.watched[expected.Name] = expected.Name
	}
	t := &trial{suite: s, result: new(Result), directory: directory, harness: relationships}
	err := (&judge{trial: t, Step: Step{Action: wanted}, got: got}).compare()
	return t.result.Mismatches, err
}

// Mocks answers HTTP requests as in a case, for a program that is not run by a Runner.
type Mocks struct {
	suite   *Suite
	network network
}

// NewMocks gives a set that answers nothing yet.
func (s *Suite) NewMocks() *Mocks { return &Mocks{s, network{recorder: new(recorder)}} }

// Add puts mocks before those that there are.
func (m *Mocks) Add(mocks []Mock) error { return m.network.add(m.suite, mocks) }

// RoundTrip implements [http.RoundTripper].
func (m *Mocks) RoundTrip(request *http.Request) (*http.Response, error) {
	return m.network.RoundTrip(request)
}

// TakeRequests gives those that were made since it was last called.
func (m *Mocks) TakeRequests() []Request {
	var outcome Outcome
	m.network.recorder.moveTo(&outcome)
	return outcome.Requests
}
