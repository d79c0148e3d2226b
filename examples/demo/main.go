// Command demo is what `make run` starts: a Weir server that runs some of the
// examples, beside stand-ins on loopback for the services that they call. It
// expects the weir binary and the examples' modules in its own directory.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/examples/internal/geocoding"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func main() {
	log.SetFlags(0)
	listen := flag.String("listen", "127.0.0.1:8080", "the server's address")
	data := flag.String("data", "weir-data/server", "the server's data directory")
	flag.Parse()
	if err := run(*listen, *data); err != nil {
		log.Fatal("demo: ", err)
	}
}

func run(listen, data string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	variables, stopStandIns, err := startStandIns()
	if err != nil {
		return err
	}
	defer stopStandIns()

	// The terminal sends Ctrl-C to the server itself, which takes a second signal for impatience.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	d := demo{bin: filepath.Dir(self), data: data}
	server := exec.CommandContext(ctx, filepath.Join(d.bin, "weir"), "serve", "--listen", listen, "--data", data, "--sign-in-link", "--log-level", "error")
	server.Env, server.Stderr = append(os.Environ(), variables...), os.Stderr
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	output, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	if err = d.relay(ctx, output); err != nil {
		stop()
	}
	if ended := server.Wait(); !errors.Is(ended, context.Canceled) {
		return errors.Join(err, ended)
	}
	return err
}

// relay passes the server's output on, and holds the sign-in link back until there is something to see.
func (d demo) relay(ctx context.Context, output io.Reader) error {
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		line := lines.Text()
		if url, _, isLink := strings.Cut(line[strings.LastIndex(line, " ")+1:], "/#link="); isLink {
			if err := d.install(ctx, url); err != nil {
				return err
			}
			fmt.Print(d.tour(url))
		}
		fmt.Println(line)
	}
	return lines.Err()
}

// startStandIns gives the environment variables that say where they listen.
func startStandIns() (variables []string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc(geocoding.Route, geocoding.Answer)
	go func() { _ = (&http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}).Serve(listener) }() // it ends with the process

	uploads, err := os.MkdirTemp("", "weir-demo-")
	if err != nil {
		return nil, nil, err
	}
	// The taken name is what gets a FlowFile penalized.
	if err := os.WriteFile(filepath.Join(uploads, "report.txt"), nil, 0o600); err != nil {
		return nil, nil, err
	}
	ftp, stopFTP, err := ftptest.Serve(ftptest.Home{Dir: uploads}, ftptest.Options{})
	if err != nil {
		return nil, nil, err
	}
	return []string{geocoderVariable + "=http://" + listener.Addr().String(), ftpPortVariable + "=" + strconv.Itoa(ftp.Port)}, func() {
		stopFTP()
		_ = os.RemoveAll(uploads)
	}, nil
}
