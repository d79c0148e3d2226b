// Command geocoder stands in for Google's reverse geocoding, on loopback.
//
//	geocoder [-mode up|slow|dead] [COMMAND...]
//
// Alone, it serves on port 8089. With a command, it takes a free port, runs the
// command with "--param geocoder=URL" added, and ends with it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/weirflow/weir/examples/internal/geocoding"
)

func main() {
	log.SetFlags(0)
	mode := flag.String("mode", "up", "up answers, slow never does, and dead hangs up")
	flag.Parse()
	err := run(*mode, flag.Args())
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		log.Fatal("geocoder: ", err)
	}
}

func run(mode string, command []string) error {
	handler, known := modes[mode]
	if !known {
		return fmt.Errorf("the mode must be up, slow or dead, not %q", mode)
	}
	address := "127.0.0.1:8089"
	if len(command) > 0 {
		address = "127.0.0.1:0"
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle(geocoding.Route, handler)
	server, url := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}, "http://"+listener.Addr().String()
	log.Printf("The geocoder is %s at %s", mode, url)
	if len(command) == 0 {
		return server.Serve(listener)
	}
	go func() { _ = server.Serve(listener) }() // it ends with the process
	child := exec.CommandContext(context.Background(), command[0], append(command[1:], "--param", "geocoder="+url)...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	return child.Run()
}

var modes = map[string]http.HandlerFunc{
	"up":   geocoding.Answer,
	"slow": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	"dead": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
}
