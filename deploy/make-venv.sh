#!/bin/sh
# Make a virtual environment with pip in it, without root, even where Debian has left out ensurepip.
# Usage: make-venv.sh PYTHON FOLDER
set -eu
python=$1 venv=$2

fail() {
    echo "Error: $1" >&2
    exit 1
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    fail "$python is not Python 3.11 or newer: name one, as in 'make demo PYTHON=python3.11', or use deploy/install.sh"

if "$python" -c 'import ensurepip' 2>/dev/null; then
    exec "$python" -m venv "$venv"
fi

# Borrow Debian's own pip. apt checks its signature, and with private lists it needs no root.
fix="check the network, or run 'sudo apt install python3-venv'"
command -v apt-get >/dev/null || fail "$python has no ensurepip: install your system's venv package"
echo "This Python has no ensurepip, so pip is fetched with apt. Nothing is installed outside $venv."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(
    cd "$scratch"
    mkdir -p lists/partial
    set -- -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)"
    apt-get "$@" update >/dev/null 2>&1 || true # one dead source need not stop the download
    apt-get "$@" download python3-pip-whl ca-certificates || fail "cannot fetch pip: $fix"
    for package in *.deb; do dpkg-deb --extract "$package" .; done
)

# Debian's pip relies on the system's certificates, which a minimal system lacks. The new pip has its own.
if [ ! -f /etc/ssl/certs/ca-certificates.crt ]; then
    cat "$scratch"/usr/share/ca-certificates/mozilla/*.crt >"$scratch/roots.pem"
    export PIP_CERT="${PIP_CERT:-$scratch/roots.pem}"
fi
"$python" -m venv --without-pip "$venv"
set -- "$scratch"/usr/share/python-wheels/pip-*.whl
"$venv/bin/python" "$1/pip" install --quiet --ignore-installed pip || fail "cannot install pip: $fix"
