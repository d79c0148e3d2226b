//go:build unix

// Package databases starts Debian's PostgreSQL and MariaDB on loopback, for tests and benchmarks.
package databases

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

// Each server has this user, who may do anything, and a database of the same name.
const (
	User     = "postgres"
	Password = "open-sesame"
)

// Server is a database server with a directory of its own.
type Server struct {
	// URL is for JDBC, and Address is the host and port.
	URL, Address string
	directory    string
	owner        *syscall.Credential
	arguments    []string
	answers      func() error
	process      *exec.Cmd
}

// newServer gives the directory to nobody if the caller is root, as whom neither server runs.
func newServer(scheme string, files map[string]string) (s *Server, port string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	defer listener.Close()
	s = &Server{Address: listener.Addr().String()}
	s.URL = "jdbc:" + scheme + "://" + s.Address + "/" + User
	if s.directory, err = os.MkdirTemp("", "weir-"+scheme); err != nil {
		return nil, "", err
	}
	paths := []string{s.directory}
	for name, content := range files {
		paths, err = append(paths, s.path(name)), errors.Join(err, os.WriteFile(s.path(name), []byte(content), 0o600))
	}
	if nobody, unknown := user.Lookup("nobody"); os.Getuid() == 0 && unknown == nil {
		id, _ := strconv.ParseUint(nobody.Uid, 10, 32)
		s.owner = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		for _, path := range paths {
			err = errors.Join(err, os.Chown(path, int(id), int(id)))
		}
	}
	_, port, _ = net.SplitHostPort(s.Address)
	return s, port, err
}

func (s *Server) path(name string) string { return filepath.Join(s.directory, name) }

func (s *Server) command(arguments ...string) *exec.Cmd {
	command := exec.Command(arguments[0], arguments[1:]...) //nolint:gosec // the programs are fixed
	command.Dir, command.SysProcAttr = s.directory, &syscall.SysProcAttr{Credential: s.owner, Setpgid: true}
	return command
}

func (s *Server) begin(setUp ...string) (*Server, error) {
	output, err := s.command(setUp...).CombinedOutput()
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w\n%s(tests/integration/install.sh installs the servers)", setUp[0], err, output)
	}
	return s, nil
}

// PostgreSQL starts a server. It offers TLS if it is given a certificate and its key.
func PostgreSQL(certificate, key string) (*Server, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(found) == 0 {
		return nil, errors.New("PostgreSQL is missing; run tests/integration/install.sh")
	}
	s, port, err := newServer("postgresql", map[string]string{"password": Password, "certificate": certificate, "key": key})
	if err != nil {
		return nil, err
	}
	s.arguments = []string{found[0], "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "timezone=Asia/Tokyo", "-c", "datestyle=German", "-c", "dynamic_shared_memory_type=mmap"}
	if certificate != "" {
		s.arguments = append(s.arguments, "-l", "-c", "ssl_cert_file="+s.path("certificate"), "-c", "ssl_key_file="+s.path("key"))
	}
	s.answers = func() error {
		connection, err := pgconn.Connect(context.Background(), s.PostgresURL())
		if err == nil {
			err = connection.Close(context.Background())
		}
		return err
	}
	return s.begin(filepath.Join(filepath.Dir(found[0]), "initdb"), "-D", "data", "-U", User, "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
}

// PostgresURL is the address in pgx's form.
func (s *Server) PostgresURL() string {
	return "postgres://" + User + ":" + Password + "@" + s.Address + "/" + User + "?sslmode=disable"
}

// MariaDB starts a server, with TLS as for PostgreSQL.
func MariaDB(certificate, key string) (*Server, error) {
	setUp := fmt.Sprintf("CREATE DATABASE IF NOT EXISTS %[1]s CHARACTER SET utf8mb4;\nGRANT ALL ON *.* TO %[1]s IDENTIFIED BY '%[2]s';\n", User, Password)
	s, port, err := newServer("mariadb", map[string]string{"setup.sql": setUp, "certificate": certificate, "key": key})
	if err != nil {
		return nil, err
	}
	common := []string{"--no-defaults", "--datadir=" + s.path("data"), "--innodb-log-file-size=16M", "--skip-name-resolve"}
	s.arguments = append(append([]string{"/usr/sbin/mariadbd"}, common...), "--bind-address=127.0.0.1", "--port="+port,
		"--socket="+s.path("socket"), "--init-file="+s.path("setup.sql"), "--default-time-zone=+09:00", "--sql-mode=NO_BACKSLASH_ESCAPES")
	if certificate != "" {
		s.arguments = append(s.arguments, "--ssl-cert="+s.path("certificate"), "--ssl-key="+s.path("key"))
	}
	s.answers = func() error {
		connection, err := mysql.MySQLDriver{}.Open(s.MySQLName())
		if err == nil {
			err = connection.Close()
		}
		return err
	}
	return s.begin(append(append([]string{"mariadb-install-db"}, common...), "--skip-test-db")...)
}

// MySQLName is the address in the MySQL driver's form.
func (s *Server) MySQLName() string { return User + ":" + Password + "@tcp(" + s.Address + ")/" + User }

// Start returns once the server answers.
func (s *Server) Start() (err error) {
	process := s.command(s.arguments...)
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if err = s.answers(); err == nil {
			return nil
		}
	}
	return err
}

// Kill ends the server at once, without a checkpoint.
func (s *Server) Kill() {
	if s.process == nil {
		return
	}
	signal := syscall.SIGKILL
	if filepath.Base(s.arguments[0]) == "postgres" {
		signal = syscall.SIGQUIT // its children are in groups of their own, and this takes them along
	}
	_ = s.process.Process.Signal(signal)
	_ = s.process.Wait()
	s.process = nil
}

// Close kills the server and deletes its data.
func (s *Server) Close() {
	s.Kill()
	_ = os.RemoveAll(s.directory)
}
