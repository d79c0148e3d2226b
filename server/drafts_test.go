package server

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
	"github.com/weirflow/weir/runtime/workspace"
)

const uploadFlow = `# Uploads what arrives.
parameters: {folder: inbox}
inputPorts: [{name: in}]
processors:
  - name: upload
    type: PutFTP
    properties: {Hostname: 127.0.0.1, Username: weir, Password: open-sesame, Remote Path: "#{folder}/${site:toUpper()}/${fileSize}"}
    autoTerminate: [success, failure, reject]
connections:
  - {from: in, to: upload}
`

func encoded(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func newDraftRig(t *testing.T) (*rig, *outline.Group) {
	r := newRig(t)
	r.do("PUT", home, `{"grants": {"sockets": ["127.0.0.1:21"]}}`).want(200)
	r.do("PUT", pipe, uploadFlow).want(201)
	read := r.get(pipe + "/draft")
	assert.NotContains(t, read.body, "open-sesame")
	return r, decode[workspace.Draft](read).Flow
}

func TestASavedDraftKeepsCommentsSecretsAndQueues(t *testing.T) {
	r, draft := newDraftRig(t)
	r.send(pipe, "waiting")
	draft.Processors[0].Name = "transfer"
	assert.Empty(t, decode[flow.Review](r.do("POST", pipe+"/draft/review", encoded(draft)).want(200)).Findings)
	r.do("PUT", pipe+"/draft", encoded(draft), "If-Match", `"1"`).want(200, `"revision":2`)
	r.do("PUT", pipe+"/draft", encoded(draft), "If-Match", `"1"`).want(412)

	r.get(pipe).want(200, "# Uploads what arrives.", "name: transfer", flow.Masked)
	assert.Empty(t, r.node(pipe, "upload").Problems)
	assert.EqualValues(t, 1, r.status(pipe).Queued)

	draft.Connections = nil
	r.do("PUT", pipe+"/draft?allowInvalid", encoded(draft)).want(409, "in->upload")
	r.do("PUT", home+"/flows/copy/draft", encoded(draft)).want(422, "Password")
}

func TestInvalidComponentsAreSavedOnlyOnRequest(t *testing.T) {
	r, draft := newDraftRig(t)
	draft.Processors = append(draft.Processors, &outline.Component{Identity: outline.Identity{ID: "later"}, Type: "PutFile"})
	r.do("PUT", pipe+"/draft", encoded(draft)).want(422, "Directory")
	r.do("PUT", pipe+"/draft?allowInvalid", encoded(draft)).want(200, "Directory")
	r.restart()
	r.do("POST", pipe+"/start", nil).want(200)
	assert.Equal(t, engine.StateInvalid, r.node(pipe, "later").State)
	assert.Equal(t, engine.StateIdle, r.node(pipe, "upload").State)

	draft.Connections[0].To = "nowhere"
	r.do("PUT", pipe+"/draft?allowInvalid", encoded(draft)).want(422, "nowhere")
	r.do("PUT", pipe+"/draft", `{"processors": [null], "colour": 1}`).want(400, "colour")
	r.do("PUT", pipe+"/draft", `{"processors": [`+strings.Repeat("{},", 500_000)+`{}]}`).want(400, "limit")
	r.do("PUT", pipe+"/draft", `null`).want(400, "no flow")
}

func TestAPreviewEvaluatesAllButSecrets(t *testing.T) {
	r, draft := newDraftRig(t)
	preview := func(property string) *answer {
		return r.do("POST", pipe+"/draft/preview", encoded(workspace.PreviewRequest{
			Flow: draft, Component: "upload", Property: property, FlowFile: engine.FlowFile{Size: 7, Attributes: map[string]string{"site": "north"}},
		}))
	}
	preview("Remote Path").want(200, `"inbox/NORTH/7"`)
	preview("Password").want(400, "sensitive")

	draft.Processors[0].Properties[3].Value = "${site:repeat(3000000)" + strings.Repeat(":toUpper():toLower()", 400) + "}"
	preview("Remote Path").want(400, "limit")
}

func TestATranslationStoresNothing(t *testing.T) {
	r := newRig(t)
	const definition = `{"flowContents": {"name": "old", "processors": [{"identifier": "a", "name": "tweet", "type": "org.apache.nifi.GetTwitter"}]}}`
	translation := decode[workspace.Translation](r.do("POST", home+"/translations", definition).want(200))
	require.Len(t, translation.Report.UnsupportedTypes, 1)
	assert.Equal(t, "[]\n", r.get(home+"/flows").body)
	r.do("PUT", pipe+"?allowInvalid", translation.Source).want(201)
	r.get(pipe+"/draft").want(200, "GetTwitter")
	r.do("POST", home+"/translations", "<template").want(422)
}

func TestEventsFollowAFlowUntilTheTokenEnds(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	token := decode[workspace.NewToken](r.do("POST", home+"/tokens", `{"role": "viewer"}`).want(201))
	response, err := r.as(token.Token).open("GET", pipe+"/events", nil)
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	nextStatus := func() *engine.Status {
		var event statusEvent
		for event.Status == nil {
			require.True(t, lines.Scan())
			if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
				require.NoError(t, json.Unmarshal([]byte(data), &event))
			}
		}
		return event.Status
	}
	assert.EqualValues(t, 10_000, nextStatus().Connections[0].Limit.Count)
	r.send(pipe, "one")
	assert.EqualValues(t, 1, nextStatus().Queued)

	r.do("DELETE", home+"/tokens/"+token.ID, nil).want(204)
	_, err = io.Copy(io.Discard, response.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestViewersCannotTakeEveryEventStream(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	watch := func(role string, streams int) (status int) {
		client := r.as(decode[workspace.NewToken](r.do("POST", home+"/tokens", `{"role": "`+role+`"}`).want(201)).Token)
		for range streams {
			response, err := client.open("GET", pipe+"/events", nil)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, response.Body.Close()) })
			status = response.StatusCode
		}
		return status
	}
	assert.Equal(t, 200, watch("viewer", streamsPerRole))
	assert.Equal(t, 429, watch("viewer", 1))
	assert.Equal(t, 200, watch("editor", 1))
}

func TestASecretThatAnAliasSharesSurvivesADraft(t *testing.T) {
	r, _ := newDraftRig(t)
	r.do("PUT", pipe, `inputPorts: [{name: in}]
processors:
  - &first {name: a, type: PutFTP, properties: {Hostname: 127.0.0.1, Username: weir, Password: open-sesame}, autoTerminate: [success, failure, reject]}
  - {<<: *first, name: b}
connections: [{from: in, to: a}, {from: in, to: b}]
`).want(200)
	draft := decode[workspace.Draft](r.get(pipe + "/draft")).Flow
	draft.Processors, draft.Connections = draft.Processors[1:], draft.Connections[1:]
	assert.Empty(t, decode[flow.Review](r.do("POST", pipe+"/draft/review", encoded(draft)).want(200)).Findings)
	r.do("PUT", pipe+"/draft", encoded(draft)).want(200)
	assert.Empty(t, r.node(pipe, "b").Problems)
}

func TestAllowInvalidStoresNoSecretInTheClear(t *testing.T) {
	r, draft := newDraftRig(t)
	draft.Parameters = append(draft.Parameters, outline.Parameter{Name: "password", Value: new(outline.Text("unmarked"))})
	draft.Processors[0].Properties[2].Value = "#{password}"
	r.do("PUT", pipe+"/draft?allowInvalid", encoded(draft)).want(422, "sensitive: true")

	draft.Parameters[1].Sensitive = true
	draft.Processors[0].Properties[3].Value = "#{password}"
	draft.Processors = append(draft.Processors, &outline.Component{
		Identity: outline.Identity{ID: "typo"}, Type: "PutFPT", Properties: outline.Properties{{Name: "Password", Value: "unmarked too"}},
	})
	assert.NotContains(t, r.do("PUT", pipe+"/draft?allowInvalid", encoded(draft)).want(200).body+r.get(pipe).body, "unmarked")
	r.do("POST", pipe+"/draft/preview", encoded(workspace.PreviewRequest{
		Flow: decode[workspace.Draft](r.get(pipe + "/draft")).Flow, Component: "upload", Property: "Remote Path",
	})).want(400)
}
