#!/bin/sh
# Installs the servers that the integration tests start, on Debian or Ubuntu.
set -eu

[ -x /usr/sbin/vsftpd ] && exit 0

as_root() {
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends vsftpd

# The package sets up a system service on port 21, which the tests do not use.
as_root invoke-rc.d vsftpd stop
as_root update-rc.d vsftpd disable
