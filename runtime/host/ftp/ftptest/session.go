package ftptest

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path"
	"strconv"
	"strings"
	"time"
)

const timeLayout = "20060102150405"

// Session is one client's control connection.
type Session struct {
	server                  *Server
	wire                    net.Conn
	lines                   *bufio.Reader
	passive                 *net.TCPListener
	user                    string
	secure, loggedIn, muted bool
	directory, renameFrom   string
}

// Reply sends a line as it stands.
func (s *Session) Reply(line string) {
	if !s.muted {
		_, _ = io.WriteString(s.wire, line+"\r\n")
	}
}

// Mute drops every later reply.
func (s *Session) Mute() { s.muted = true }

// HangUp closes the control connection.
func (s *Session) HangUp() { _ = s.wire.Close() }

// Transfer runs move on the data connection and then sends the last reply.
func (s *Session) Transfer(move func(data net.Conn) error, last string) {
	data, err := s.acceptData()
	if err != nil {
		s.Reply("425 " + err.Error())
		return
	}
	if err := errors.Join(move(data), data.Close()); err != nil && strings.HasPrefix(last, "2") {
		last = "426 Failure in the network stream."
	}
	s.Reply(last)
}

// Send is Transfer of a text.
func (s *Session) Send(text, last string) {
	s.Transfer(func(data net.Conn) error {
		_, err := io.WriteString(data, text)
		return err
	}, last)
}

func (s *Session) acceptData() (net.Conn, error) {
	if s.passive == nil {
		return nil, errors.New("use PASV first")
	}
	defer s.closePassive()
	_ = s.passive.SetDeadline(time.Now().Add(10 * time.Second))
	data, err := s.passive.Accept()
	if err != nil {
		return nil, err
	}
	s.Reply("150 Here it comes.")
	if !s.secure {
		return data, nil
	}
	secured := tls.Server(data, s.server.tls)
	if secured.Handshake() != nil || !secured.ConnectionState().DidResume {
		return nil, errors.Join(errors.New("session reuse required"), data.Close())
	}
	return secured, nil
}

// Listen opens a passive port.
func (s *Session) Listen() int {
	s.closePassive()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0
	}
	s.passive = listener
	return portOf(listener)
}

func (s *Session) closePassive() {
	if s.passive != nil {
		_ = s.passive.Close()
		s.passive = nil
	}
}

func (s *Session) speakOver(wire net.Conn, secure bool) {
	if s.secure = secure; secure {
		wire = tls.Server(wire, s.server.tls)
	}
	s.wire, s.lines = wire, bufio.NewReader(wire)
}

func (s *Session) serve(socket net.Conn) {
	defer s.closePassive()
	s.speakOver(socket, s.server.options.Implicit)
	s.Reply("220 Ready.")
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			return
		}
		line = strings.TrimRight(line, "\r\n")
		verb, argument, _ := strings.Cut(line, " ")
		if hook := s.server.note(line); hook != nil && hook(s, verb, argument) {
			continue
		}
		if s.loggedIn {
			s.Obey(verb, argument)
		} else {
			s.logIn(verb, argument)
		}
	}
}

func (s *Session) logIn(verb, argument string) {
	switch {
	case verb == "AUTH" && s.server.tls != nil:
		s.Reply("234 Proceed with negotiation.")
		s.speakOver(s.wire, true)
	case s.server.tls != nil && !s.secure:
		s.Reply("530 Sessions must use encryption.")
	case verb == "USER":
		s.user = argument
		s.Reply("331 Please specify the password.")
	case verb == "PASS" && s.user == User && argument == Password:
		s.loggedIn = true
		s.Reply("230 Login successful.")
	default:
		s.Reply("530 Login incorrect.")
	}
}

// Obey carries out a command as if there were no hook.
func (s *Session) Obey(verb, argument string) {
	switch verb {
	case "TYPE", "OPTS", "PBSZ", "PROT", "NOOP", "QUIT":
		s.Reply("200 Fine.")
	case "FEAT":
		if s.server.options.Modern {
			s.Reply("211-Features:\r\n MLST type*;size*;modify*;\r\n MFMT\r\n UTF8\r\n211 End")
		} else {
			s.Reply("211-Features:\r\n MDTM\r\n SIZE\r\n211 End")
		}
	case "PWD":
		s.Reply(`257 "` + strings.ReplaceAll(s.directory, `"`, `""`) + `" is the current directory`)
	case "EPSV":
		s.Reply(fmt.Sprintf("229 Entering Extended Passive Mode (|||%d|)", s.Listen()))
	case "PASV":
		port := s.Listen()
		s.Reply(fmt.Sprintf("227 Entering Passive Mode (127,0,0,1,%d,%d).", port>>8, port&0xff))
	default:
		if err := s.touchFiles(verb, argument); errors.Is(err, errors.ErrUnsupported) {
			s.Reply("500 Unknown command.")
		} else if err != nil {
			s.Reply("550 Operation failed.")
		}
	}
}

// local turns a client's path into a name under the root.
func (s *Session) local(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(s.directory, name)
	}
	return path.Join(".", path.Clean(name))
}

func (s *Session) touchFiles(verb, argument string) error {
	root, name := s.server.root, s.local(argument)
	switch verb {
	case "CWD", "SIZE", "MDTM", "RNFR":
		return s.inspect(verb, name)
	case "LIST", "MLSD":
		return s.list(verb, argument == "-a")
	case "RETR":
		content, err := root.ReadFile(name)
		if err == nil {
			s.Send(string(content), "226 Transfer complete.")
		}
		return err
	case "STOR":
		file, err := root.Create(name)
		if err != nil {
			return err
		}
		s.Transfer(func(data net.Conn) error {
			_, err := io.Copy(file, data)
			return err
		}, "226 Transfer complete.")
		return file.Close()
	case "RNTO":
		return s.confirm(root.Rename(s.renameFrom, name))
	case "DELE":
		return s.confirm(root.Remove(name))
	case "MKD":
		return s.confirm(root.Mkdir(name, 0o750))
	case "MFMT":
		text, name, _ := strings.Cut(argument, " ")
		modified, err := time.Parse(timeLayout, text)
		return s.confirm(errors.Join(err, root.Chtimes(s.local(name), modified, modified)))
	case "SITE":
		text, name, _ := strings.Cut(strings.TrimPrefix(argument, "CHMOD "), " ")
		if mode, err := strconv.ParseUint(text, 8, 9); err == nil {
			return s.confirm(root.Chmod(s.local(name), fs.FileMode(mode)))
		}
	}
	return errors.ErrUnsupported
}

func (s *Session) confirm(err error) error {
	if err == nil {
		s.Reply("250 Done.")
	}
	return err
}

func (s *Session) inspect(verb, name string) error {
	info, err := s.server.root.Stat(name)
	switch {
	case err != nil:
		return err
	case verb == "RNFR":
		s.renameFrom = name
		s.Reply("350 Ready for RNTO.")
	case info.IsDir() != (verb == "CWD"):
		return fs.ErrInvalid
	case verb == "CWD":
		s.directory, err = s.server.realPath(name)
		return s.confirm(err)
	case verb == "SIZE":
		s.Reply(fmt.Sprintf("213 %d", info.Size()))
	default:
		s.Reply("213 " + info.ModTime().UTC().Format(timeLayout))
	}
	return nil
}

func (s *Session) list(verb string, hidden bool) error {
	entries, err := fs.ReadDir(s.server.root.FS(), s.local("."))
	if err != nil {
		return err
	}
	var listing strings.Builder
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue
		}
		letter, kind, target := "-", "file", ""
		if info.IsDir() {
			letter, kind = "d", "dir"
		} else if info.Mode()&fs.ModeSymlink != 0 {
			letter, kind, target = "l", "OS.unix=symlink", " -> elsewhere"
		}
		if modified := info.ModTime().UTC(); verb == "MLSD" {
			fmt.Fprintf(&listing, "type=%s;size=%d;modify=%s;UNIX.mode=%04o;UNIX.owner=ann;UNIX.group=staff; %s\r\n",
				kind, info.Size(), modified.Format(timeLayout), info.Mode().Perm(), info.Name())
		} else if hidden || !strings.HasPrefix(info.Name(), ".") {
			fmt.Fprintf(&listing, "%s%s    1 ann      staff    %8d %s %s%s\r\n",
				letter, info.Mode().Perm().String()[1:], info.Size(), modified.Format("Jan 02 15:04"), info.Name(), target)
		}
	}
	s.Send(listing.String(), "226 Directory send OK.")
	return nil
}
