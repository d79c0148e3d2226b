#!/bin/sh
# Installs the servers and toolchains that the integration tests lack, on Debian or Ubuntu.
set -eu

as_root() {
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

if [ ! -x /usr/sbin/vsftpd ]; then
	install_packages vsftpd
	# The package sets up a system service on port 21, which the tests do not use.
	as_root invoke-rc.d vsftpd stop
	as_root update-rc.d vsftpd disable
fi

if [ ! -x /usr/sbin/mosquitto ]; then
	install_packages mosquitto
	# The tests start brokers of their own.
	as_root invoke-rc.d mosquitto stop || true
	as_root update-rc.d mosquitto disable
fi

# Maven fetches Kafka's broker.
if ! command -v mvn >/dev/null || ! command -v java >/dev/null; then
	install_packages maven default-jre-headless
fi

if ! ls /usr/lib/postgresql/*/bin/postgres >/dev/null 2>&1 || [ ! -x /usr/sbin/mariadbd ]; then
	# The core package has MariaDB's server without a system service.
	install_packages postgresql mariadb-server-core mariadb-client-core
	as_root invoke-rc.d postgresql stop || true
	as_root update-rc.d postgresql disable
fi

if [ ! -x /usr/sbin/sshd ]; then
	install_packages openssh-server
	# Likewise on port 22.
	as_root invoke-rc.d ssh stop || true
	as_root update-rc.d ssh disable
fi
# Its service makes this, and run by root it insists on it.
[ -d /run/sshd ] || as_root mkdir /run/sshd

if ! command -v clang >/dev/null || ! command -v wasm-ld >/dev/null; then
	install_packages clang lld
fi

# The Makefile puts this first on the PATH.
own_rust=${XDG_CACHE_HOME:-$HOME/.cache}/weir-ci/rust
PATH=$own_rust/bin:$PATH
target=wasm32-unknown-unknown

has_rust() {
	[ -d "$(rustc --print target-libdir --target $target)" ] && cargo clippy --version && cargo fmt --version
} >/dev/null 2>&1

if ! has_rust && command -v rustup >/dev/null; then
	{ rustup target add $target && rustup component add clippy rustfmt; } || echo 'rustup has failed; trying conda-forge.' >&2
fi
if ! has_rust && command -v micromamba >/dev/null; then
	micromamba create --quiet --yes --prefix "$own_rust" --channel conda-forge rust rust-std-$target
fi
if ! has_rust; then
	echo "The tests need Rust with the target $target, clippy and rustfmt. Install rustup or micromamba, and try again." >&2
	exit 1
fi
