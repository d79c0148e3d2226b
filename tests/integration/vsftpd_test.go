//go:build integration

// Package integration runs Weir against real servers, which it starts on loopback.
package integration

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

const vsftpdPath = "/usr/sbin/vsftpd"

// As the launching user, vsftpd needs neither root nor an account. The list of
// e-mail addresses gives the anonymous user a real password.
const vsftpdConfiguration = `listen=NO
run_as_launching_user=YES
seccomp_sandbox=NO
isolate=NO
isolate_network=NO
anonymous_enable=YES
anon_root=%[1]s
secure_email_list_enable=YES
email_password_file=%[2]s/passwords
delay_failed_login=0
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
anon_world_readable_only=NO
ascii_upload_enable=YES
ascii_download_enable=YES
port_enable=NO
`

const vsftpdTLS = `ssl_enable=YES
allow_anon_ssl=YES
force_anon_logins_ssl=YES
force_anon_data_ssl=YES
require_ssl_reuse=YES
strict_ssl_read_eof=YES
rsa_cert_file=%[2]s/certificate.pem
rsa_private_key_file=%[2]s/key.pem
`

// vsftpd is Debian's server.
type vsftpd struct {
	ftptest.Home
	*inetd
	tlsMode, authority string
}

// startVsftpd takes a value of TLS Mode, and further lines of configuration.
func startVsftpd(t *testing.T, tlsMode, settings string) *vsftpd {
	t.Helper()
	server, private := &vsftpd{Home: ftptest.NewHome(t), tlsMode: tlsMode}, ftptest.NewHome(t)
	configuration := vsftpdConfiguration
	if tlsMode != "None" {
		certificate := ftptest.NewCertificate(t, ftptest.Host)
		private.Write("certificate.pem", certificate.PEM)
		private.Write("key.pem", certificate.KeyPEM)
		server.authority, configuration = certificate.AuthorityPEM, configuration+vsftpdTLS
	}
	if tlsMode == "Implicit" {
		configuration += "implicit_ssl=YES\n"
	}
	private.Write("passwords", ftptest.Password+"\n")
	private.Write("vsftpd.conf", fmt.Sprintf(configuration, server.Dir, private.Dir)+settings)
	server.inetd = startInetd(t, vsftpdPath, private.Path("vsftpd.conf"))
	return server
}

// busyWith reports whether a transfer is under way, by the lock that vsftpd holds on the file.
func (v *vsftpd) busyWith(name string) bool {
	file, err := os.Open(v.Path(name))
	if err != nil {
		return false
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}

// login gives the properties that reach the server, for a YAML flow mapping.
func (v *vsftpd) login() string {
	properties := fmt.Sprintf("Hostname: %s, Port: %d, Username: anonymous, Password: %s, TLS Mode: %s", ftptest.Host, v.port, ftptest.Password, v.tlsMode)
	if v.authority != "" {
		properties += fmt.Sprintf(", Trusted Certificates: %q", v.authority)
	}
	return properties
}
