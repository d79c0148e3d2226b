package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/runtime/engine"
)

// The port "live" is read between the kills, and "kept" only after the last.
const twoOutputs = `
defaultBackPressure: {count: 0, size: 0 B}
inputPorts: [{name: in}]
outputPorts: [{name: live}, {name: kept}]
processors:
  - {name: upper, type: Upper, module: upper, concurrentTasks: 2}
  - {name: tag, type: UpdateAttribute, properties: {seen: "yes"}}
connections:
  - {from: in, to: upper}
  - {from: upper, relationships: [success], to: tag}
  - {from: tag, relationships: [success], to: live}
  - {from: tag, relationships: [success], to: kept}
`

// ledger records what senders were told and what receivers got, by content.
type ledger struct {
	mutex        sync.Mutex
	acknowledged []string
	// unsure has the posts that a kill left without an answer.
	unsure []string
}

func (l *ledger) count() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.acknowledged)
}

// post sends a body, with its first word as the idempotency key, and reports
// whether the server is still there.
func (l *ledger) post(t *testing.T, flow client.Flow, body string) bool {
	key, _, _ := strings.Cut(body, " ")
	if strings.HasPrefix(key, "plain") {
		key = ""
	}
	err := flow.Send(t.Context(), "in", key, nil, strings.NewReader(body))
	assert.NotErrorAs(t, err, new(*client.Error), "only a kill may fail a post")
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case err == nil:
		l.acknowledged = append(l.acknowledged, body)
	case key != "":
		l.unsure = append(l.unsure, body)
	}
	return err == nil
}

// collect leases from a port until it is empty or gone, and notes each content's UUIDs.
func collect(t *testing.T, flow client.Flow, port string, wait time.Duration, uuids map[string][]string) {
	for {
		lease, err := flow.Lease(t.Context(), port, 50, wait)
		if err != nil || lease == nil {
			return
		}
		for _, file := range lease.FlowFiles {
			uuids[string(file.Content)] = append(uuids[string(file.Content)], file.Attributes["uuid"])
		}
		if flow.Acknowledge(t.Context(), port, lease.ID) != nil {
			return
		}
	}
}

func TestKillsUnderLoadLoseAndDoubleNothing(t *testing.T) {
	const kills, senders = 8, 8
	sh, random := newShell(t), rand.New(rand.NewPCG(1, 2))
	s := sh.serve()
	s.upload("upper", upperModule(t))
	s.run("load", twoOutputs)

	var posts ledger
	live, kept := map[string][]string{}, map[string][]string{}
	for round := range kills {
		flow, goal := s.Flow("load"), posts.count()+1+random.IntN(600)
		var clients sync.WaitGroup
		for sender := range senders {
			// Half of the senders use idempotency keys, and the last sends bodies too large to be stored inline.
			kind, padding := []string{"plain", "keyed"}[sender%2], strings.Repeat("x", sender/(senders-1)*200_000)
			clients.Go(func() {
				for i, alive := 0, true; alive; i++ {
					alive = posts.post(t, flow, fmt.Sprintf("%s-%d-%d-%d %s", kind, round, sender, i, padding))
				}
			})
		}
		clients.Go(func() { collect(t, flow, "live", patience, live) })
		require.Eventually(t, func() bool { return posts.count() >= goal }, patience, time.Millisecond)
		s.Kill()
		clients.Wait()

		s = sh.serve()
		repeats := posts.unsure
		posts.unsure = nil
		for _, body := range repeats {
			require.True(t, posts.post(t, s.Flow("load"), body))
		}
	}

	s.await("load", func(status engine.Status) bool {
		return status.Connections[0].Queued.Count+status.Connections[1].Queued.Count == 0
	})
	collect(t, s.Flow("load"), "live", time.Second, live)
	collect(t, s.Flow("load"), "kept", time.Second, kept)
	for _, body := range posts.acknowledged {
		require.NotEmpty(t, kept[strings.ToUpper(body)], "%.30s was lost", body)
		require.NotEmpty(t, live[strings.ToUpper(body)], "%.30s was lost", body)
	}
	for content, uuids := range kept {
		require.Len(t, uuids, 1, "%.30s was doubled", content)
	}
	for content, uuids := range live {
		for _, uuid := range uuids {
			require.Equal(t, uuids[0], uuid, "%.30s was leased again under another UUID", content)
		}
	}
	assert.Equal(t, len(kept), len(live), "a FlowFile reached only one of its two connections")
}
