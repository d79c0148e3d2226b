package server

import (
	"cmp"
	"io"

	"github.com/weirflow/weir/runtime/engine"
)

type queuePage struct {
	FlowFiles []engine.FlowFile `json:"flowFiles"`
	// Next is the value of `after` for the next page, if there is one.
	Next string `json:"next,omitempty"`
}

type affected struct {
	Count int64 `json:"count"`
}

// onQueue finds the connection's queue, or its quarantine, for a handler.
func onQueue(quarantine bool, handle func(*request, *engine.Queue) error) handler {
	return func(r *request) error {
		queue, err := r.flow.Queue(r.param("connection"), quarantine)
		if err != nil {
			return err
		}
		return handle(r, queue)
	}
}

func listQueue(r *request, queue *engine.Queue) error {
	files, next, err := queue.List(r.text(pageAfter), r.count(pageMax))
	return r.result(queuePage{FlowFiles: append([]engine.FlowFile{}, files...), Next: next}, err)
}

func findQueued(queue *engine.Queue, uuid string) (found engine.FlowFile, err error) {
	err = queue.View(uuid, func(file engine.FlowFile, _ io.Reader) error {
		found = file
		return nil
	})
	return found, err
}

func viewQueued(r *request, queue *engine.Queue) error {
	return r.result(findQueued(queue, r.param("uuid")))
}

// downloadQueued ignores mime.type, with which a sender could have a browser run the content.
func downloadQueued(r *request, queue *engine.Queue) error {
	uuid := r.param("uuid")
	file, err := findQueued(queue, uuid)
	if err != nil {
		return err
	}
	r.attachAs(cmp.Or(file.Attributes["filename"], uuid))
	return r.stream(binaryType, file.Size, &stream{produce: func(w io.Writer) error {
		return queue.View(uuid, func(_ engine.FlowFile, content io.Reader) error {
			_, err := io.Copy(w, content)
			return err
		})
	}})
}

// dropQueued and requeue act on every FlowFile when the route has no uuid.
func dropQueued(r *request, queue *engine.Queue) error {
	count, err := queue.Drop(r.param("uuid"))
	r.note("%d dropped", count)
	return r.result(affected{count}, err)
}

func requeue(r *request, queue *engine.Queue) error {
	count, err := queue.Requeue(r.param("uuid"))
	r.note("%d requeued", count)
	return r.result(affected{count}, err)
}
