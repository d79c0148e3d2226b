package server

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowfilev3"
)

const (
	jsonLeaseLimit     = 16 * units.MiB
	leaseHeader        = "Weir-Lease"
	leaseExpiresHeader = "Weir-Lease-Expires"
	leaseCountHeader   = "Weir-Lease-Count"
)

type leaseTerms struct {
	Lease   string    `json:"lease"`
	Expires time.Time `json:"expires"`
}

// lease is the shape that writeJSONLease streams.
type lease struct {
	leaseTerms
	FlowFiles []leasedFlowFile `json:"flowFiles"`
}

type leasedFlowFile struct {
	UUID       string            `json:"uuid"`
	Size       int64             `json:"size"`
	Attributes map[string]string `json:"attributes"`
	Content    []byte            `json:"content"`
}

func takeLease(r *request) error {
	options := engine.LeaseOptions{Max: r.count(leaseMax), Duration: r.duration(leaseDuration), Wait: r.duration(leaseWait)}
	contentType, write := flowfilev3.MediaType, writePackages
	if r.c.Accepts(jsonType, flowfilev3.MediaType) != flowfilev3.MediaType {
		contentType, write, options.MaxBytes = jsonType, writeJSONLease, jsonLeaseLimit
	}
	flow, port := r.flow, r.param("port")
	taken, clientLeft, err := r.awaitLease(port, options)
	switch {
	case errors.Is(err, engine.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, `the next FlowFile is larger than the %s that JSON may carry; ask for it with "Accept: %s"`,
			units.FormatSize(jsonLeaseLimit), flowfilev3.MediaType)
	case errors.Is(err, context.Canceled):
		return r.done(nil)
	case err != nil || taken == nil:
		return r.done(err)
	}
	// A lease that cannot be released has already lapsed, to the same effect.
	release := func() { _ = flow.Release(port, taken.ID) }
	if clientLeft {
		release()
		return r.done(nil)
	}
	if err := r.authenticate(); err != nil { // the token may have ended during the wait
		release()
		return err
	}
	meter := r.tenant.Meter()
	r.c.Set(leaseHeader, taken.ID)
	r.c.Set(leaseExpiresHeader, taken.Expires.UTC().Format(time.RFC3339Nano))
	r.c.Set(leaseCountHeader, strconv.Itoa(taken.Count))
	return r.stream(contentType, unknownLength, &stream{
		abandoned: release,
		produce: func(w io.Writer) error {
			err := write(w, taken)
			if err == nil {
				meter.FlowFilesOut.Add(int64(taken.Count))
				meter.BytesOut.Add(taken.Bytes)
			}
			return err
		},
	})
}

// awaitLease waits only while the client does, and the server is not shutting down.
func (r *request) awaitLease(port string, options engine.LeaseOptions) (taken *engine.Lease, clientLeft bool, err error) {
	ctx, cancel := context.WithCancel(r.server.accepting)
	defer cancel()
	if options.Wait > 0 {
		stop := r.body.connection.watchForHangUp(cancel)
		defer func() {
			var sentMore bool
			if clientLeft, sentMore = stop(); clientLeft || sentMore {
				r.closeConnection()
			}
		}()
	}
	taken, err = r.flow.Lease(ctx, port, options)
	return taken, false, err
}

func writePackages(w io.Writer, taken *engine.Lease) error {
	return taken.Each(func(file engine.FlowFile, content io.Reader) error {
		return flowfilev3.Write(w, file.Attributes, file.Size, content)
	})
}

func writeJSONLease(w io.Writer, taken *engine.Lease) error {
	if err := writeOpenJSON(w, "", lease{leaseTerms{taken.ID, taken.Expires.UTC()}, []leasedFlowFile{}}, `]}`); err != nil {
		return err
	}
	separator, buffer := "", make([]byte, 24*units.KiB)
	err := taken.Each(func(file engine.FlowFile, content io.Reader) error {
		if err := writeOpenJSON(w, separator, leasedFlowFile{file.UUID, file.Size, file.Attributes, []byte{}}, `"}`); err != nil {
			return err
		}
		separator = ","
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		if _, err := io.CopyBuffer(encoder, content, buffer); err != nil {
			return err
		}
		if err := encoder.Close(); err != nil {
			return err
		}
		_, err := io.WriteString(w, `"}`)
		return err
	})
	if err == nil {
		_, err = io.WriteString(w, "]}\n")
	}
	return err
}

// writeOpenJSON writes a value whose last member is empty, up to that member's
// end, so that the caller can stream into it.
func writeOpenJSON(w io.Writer, separator string, value any, end string) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = io.WriteString(w, separator)
	}
	if err == nil {
		_, err = w.Write(encoded[:len(encoded)-len(end)])
	}
	return err
}

func acknowledgeLease(r *request) error {
	return r.done(r.flow.Acknowledge(r.param("port"), r.param("lease")))
}

func releaseLease(r *request) error {
	return r.done(r.flow.Release(r.param("port"), r.param("lease")))
}

func extendLease(r *request) error {
	expires, err := r.flow.Extend(r.param("port"), r.param("lease"), r.duration(leaseDuration))
	return r.result(leaseTerms{r.param("lease"), expires.UTC()}, err)
}
