package server

import "net/http"

// status answers with the flow's status after a command.
func (r *request) status(err error) error {
	if err != nil {
		return err
	}
	if err := r.awaitAnswerTurn(); err != nil {
		return err
	}
	return r.json(http.StatusOK, r.flow.Status())
}

func readStatus(r *request) error     { return r.status(nil) }
func start(r *request) error          { return r.status(r.flow.Start(r.text(target))) }
func stop(r *request) error           { return r.status(r.flow.Stop(r.text(target))) }
func enableService(r *request) error  { return r.status(r.flow.Enable(r.param("service"))) }
func disableService(r *request) error { return r.status(r.flow.Disable(r.param("service"))) }
func runOnce(r *request) error        { return r.status(r.flow.RunOnce(r.context(), r.text(target))) }

func readState(r *request) error {
	state, err := r.flow.State(r.param("component"))
	if state == nil {
		state = map[string]string{}
	}
	return r.result(state, err)
}

func clearState(r *request) error { return r.done(r.flow.ClearState(r.param("component"))) }
