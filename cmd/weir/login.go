package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
)

const loginTimeout = 10 * time.Minute

func newLoginCommand() *cobra.Command {
	r := newRemote("login", "Sign in to a tenant through the server's OIDC provider")
	var port int
	r.Flags().Var(number(&port, "any"), "port", "the loopback port to which the browser returns")
	r.runWith(noToken, func(c call) error {
		path, err := r.sessionFile()
		if err != nil {
			return err
		}
		terms, err := c.client.LoginTerms(c.ctx)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if err != nil {
			return err
		}
		state, verifier := rand.Text(), oauth2.GenerateVerifier()
		config := oauth2.Config{
			ClientID: terms.ClientID, Scopes: terms.Scopes, Endpoint: oauth2.Endpoint{AuthURL: terms.AuthorizationURL},
			RedirectURL: "http://" + listener.Addr().String() + "/callback",
		}
		terminal.Printf(c.prose(), "Open this in a browser on this machine: %s", config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)))
		code, err := awaitCode(c.ctx, listener, state)
		if err != nil {
			return err
		}
		session, err := c.client.LogIn(c.ctx, code, verifier, config.RedirectURL)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return c.confirmWith(session.TokenInfo, os.WriteFile(path, []byte(session.Token), 0o600),
			"%s is signed in to %s as %s until %s", session.Name, session.Tenant, session.Role, terminal.Time(session.Expires))
	})
	return r.Command
}

// awaitCode serves the page that the provider sends the browser back to.
func awaitCode(ctx context.Context, listener net.Listener, state string) (string, error) {
	answers := make(chan url.Values, 1)
	page := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that weir is waiting for.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(returnPage)))
		fmt.Fprint(w, returnPage)
		_ = http.NewResponseController(w).Flush() // the answer below closes the server
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = page.Serve(listener) }()
	defer page.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("nobody signed in within %v", loginTimeout))
	defer cancel()
	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			return "", fmt.Errorf("the provider refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return answer.Get("code"), nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

const returnPage = "You can close this page and return to the terminal.\n"

func newLogoutCommand() *cobra.Command {
	r := newRemote("logout", "End the session that `weir login` began")
	r.runWith(func(string) (string, error) {
		if token := r.session(); token != "" {
			return token, nil
		}
		return "", fmt.Errorf("there is no session for tenant %q at %s", r.tenant, r.server)
	}, func(c call) error {
		err := c.client.LogOut(c.ctx)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
			err = nil // it has already ended
		}
		path, _ := r.sessionFile() // it was just read
		return c.confirm(errors.Join(err, os.Remove(path)), "Signed out of %s", r.tenant)
	})
	return r.Command
}

// sessionFile differs for each server and tenant, so a session goes to no other.
func (r *remote) sessionFile() (string, error) {
	directory, err := os.UserConfigDir()
	name := sha256.Sum256([]byte(strings.TrimRight(r.server, "/") + " " + r.tenant))
	return filepath.Join(directory, "weir", "sessions", fmt.Sprintf("%.16x", name)), err
}

// session is the saved token, or "".
func (r *remote) session() string {
	path, err := r.sessionFile()
	if err != nil {
		return ""
	}
	token, _ := os.ReadFile(path)
	return string(token)
}
