#!/usr/bin/env bash
# Install or upgrade pantrack and its service on Raspberry Pi OS, JetPack, Debian or Ubuntu.
set -euo pipefail
umask 022

USAGE="Usage: sudo deploy/install.sh [--example NAME] [--python PATH] | --remove

  --example NAME  start /etc/pantrack/config.toml from deploy/examples/NAME.toml
  --python PATH   use this Python 3.11+, and neither the system's nor a downloaded one
  --remove        remove the program and the service, but keep the config and the data

Run it again to upgrade. It never changes an existing config, and never enables the service."

DEPLOY=$(dirname "$(readlink -f "$0")")
PREFIX=/opt/pantrack
CONFIG=/etc/pantrack/config.toml
LAUNCHER=/usr/local/bin/pantrack
UNIT=/etc/systemd/system/pantrack.service
RULES=/etc/udev/rules.d/70-pantrack.rules
SYSTEM_PYTHON=/usr/bin/python3
SUPPLIED_PYTHON=3.12

example="" python="" remove="" draft="" scratch=""

fail() {
    echo "Error: $1" >&2
    exit 1
}

say() { echo "==> $1"; }
systemd_runs() { [[ -d /run/systemd/system ]]; }
new_enough() { "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
# Not with root's rights, because the service's user could have left a link in its own folders.
as_service() { setpriv --reuid pantrack --regid pantrack --init-groups "$@"; }
supplied_python() { compgen -G "$PREFIX/python/cpython-$SUPPLIED_PYTHON.*/bin/python3" | tail -n 1 || true; }
pip_install() { "$1/bin/python" -I -m pip install --quiet --disable-pip-version-check "${@:2}"; }

read_arguments() {
    while (($#)); do
        case $1 in
        --example | --python) [[ ${2-} ]] || fail "$1 needs a value: see --help" ;;&
        --example) example=$DEPLOY/examples/$(basename "$2" .toml).toml && shift ;;
        --python) python=$(command -v "$2" || echo "$2") && python=$(realpath -ms "$python") && shift ;;
        --example=* | --python=*) set -- "" "${1%%=*}" "${1#*=}" "${@:2}" ;;
        --remove) remove=yes ;;
        -h | --help) echo "$USAGE" && exit ;;
        *) fail "unknown argument $1: see --help" ;;
        esac
        shift
    done
    [[ ! $example || -f $example ]] ||
        fail "there is no such example: choose from $(basename -s .toml "$DEPLOY"/examples/*.toml | xargs)"
    [[ ! $python ]] || new_enough "$python" || fail "$python is not Python 3.11 or newer: leave --python out"
    [[ $python != /home/* && $python != /root/* ]] ||
        fail "the service cannot see into home folders: use a Python under /usr or /opt, or leave --python out"
    ((EUID == 0)) || fail "this needs root: run it with sudo"
}

install_system_packages() {
    command -v apt-get >/dev/null || fail "this system has no apt: install with pip, as docs/install.md says"
    [[ $(getconf LONG_BIT) == 64 ]] || fail "this system is 32-bit, which OpenCV has no wheels for: use a 64-bit one"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    local packages=(ca-certificates python3 python3-venv)
    say "Installing system packages"
    "${apt[@]}" update || true # one dead source need not stop the install
    command -v setpriv >/dev/null || packages+=(setpriv)
    [[ ! -f /etc/nv_tegra_release ]] || packages+=(gstreamer1.0-tools)
    # Only Raspberry Pi OS has this. It comes now, because it decides which numpy can be used.
    [[ ! $(apt-cache pkgnames python3-picamera2) ]] || packages+=(python3-picamera2)
    "${apt[@]}" install --no-install-recommends --no-upgrade "${packages[@]}" >/dev/null ||
        fail "apt could not install ${packages[*]}: check the network"
}

# JetPack 5 has Python 3.8, and JetPack 6 has 3.10. uv fetches a self-contained one, checked against its hash.
supply_python() {
    python=$(supplied_python)
    new_enough "$python" && return
    say "The system has $($SYSTEM_PYTHON -V), so fetching Python $SUPPLIED_PYTHON into $PREFIX/python"
    local fix="check the network, or give your own with --python"
    $SYSTEM_PYTHON -m venv "$scratch/uv"
    { pip_install "$scratch/uv" --upgrade pip && pip_install "$scratch/uv" --ignore-requires-python uv; } ||
        fail "cannot install uv, which fetches Python: $fix"
    "$scratch/uv/bin/uv" python install --quiet --no-bin --no-cache --install-dir $PREFIX/python $SUPPLIED_PYTHON ||
        fail "cannot fetch Python: $fix"
    python=$(supplied_python)
}

# Beside the one in use, which therefore survives any failure here.
build_environment() {
    local venv_flags=() pins=() numpy
    [[ $python ]] || { new_enough $SYSTEM_PYTHON && python=$SYSTEM_PYTHON; } || supply_python
    if [[ $python -ef $SYSTEM_PYTHON ]]; then
        # Picamera2 comes only from apt, and works only with the numpy that it was built for.
        venv_flags=(--system-site-packages)
        if numpy=$("$python" -I -c 'import numpy; print(numpy.__version__)' 2>/dev/null); then
            pins=("numpy==$numpy")
        fi
    fi
    say "Installing pantrack on $("$python" -V)${pins[*]:+, keeping ${pins[*]}}; this takes a few minutes"
    draft=$(mktemp -d $PREFIX/venv-XXXXXX)
    chmod 755 "$draft"
    "$python" -I -m venv "${venv_flags[@]}" "$draft"
    pip_install "$draft" --prefer-binary --no-warn-conflicts "$(dirname "$DEPLOY")[plot,servo]" "${pins[@]}" ||
        fail "pip could not install pantrack, so the installed one is unchanged: check the network and the disk"
}

add_user() {
    getent passwd pantrack >/dev/null ||
        useradd --system --user-group --no-create-home --home-dir /var/lib/pantrack --shell /usr/sbin/nologin pantrack
    for group in dialout video i2c; do
        ! getent group $group >/dev/null || usermod --append --groups $group pantrack
    done
    install -d -o pantrack -g pantrack -m 750 /etc/pantrack /var/lib/pantrack /var/cache/pantrack
}

# As the service's user, so that a Python which that user cannot reach is caught as well.
check_environment() {
    as_service "$draft/bin/python" -I -c 'import cv2, scipy.fft, zmq, pantrack.launch' ||
        fail "the new environment does not work, so the installed one is unchanged: see the error above"
    [[ ! -f $CONFIG ]] || as_service "$draft/bin/python" -I -c "if True:
        import pathlib, sys
        from pantrack.config.loading import load
        try: load(pathlib.Path('$CONFIG'))
        except ValueError as error: sys.exit(str(error))" ||
        fail "the new version refuses the config, so the installed one is unchanged: mend it, and run this again"
}

write_config() {
    if [[ -e $CONFIG ]]; then
        [[ ! $example ]] || say "Keeping $CONFIG; the example is $example"
    elif [[ $example ]]; then
        as_service sh -c "umask 027 && cat >$CONFIG" <"$example"
    fi
}

reload_system() {
    if systemd_runs; then systemctl daemon-reload; fi
    if [[ -S /run/udev/control ]]; then
        udevadm control --reload
        udevadm trigger --subsystem-match=tty --subsystem-match=video4linux
    fi
}

switch_over() {
    local was_running="" new=$draft
    if systemd_runs && [[ $(systemctl is-active pantrack) =~ ^activ ]]; then
        was_running=yes
        say "Stopping the service"
        systemctl stop pantrack
    fi
    install -D -m 755 "$DEPLOY/pantrack.sh" $LAUNCHER
    install -D -m 644 "$DEPLOY/pantrack.service" $UNIT
    install -D -m 644 "$DEPLOY/70-pantrack.rules" $RULES
    draft=""
    sync --file-system "$new" # or a power cut could leave the link pointing at empty files
    ln -sfn "$new" $PREFIX/venv
    find $PREFIX -maxdepth 1 -name 'venv-*' ! -path "$new" -exec rm -rf {} +
    reload_system
    say "Installed $($LAUNCHER --version)"
    if [[ $was_running ]]; then
        say "Starting the service"
        systemctl start pantrack || fail "the service did not start again: see why with 'journalctl -u pantrack -n 20'"
    else
        echo "Next:  sudo pantrack doctor                    # lists cameras and ports"
        echo "       sudo pantrack calibrate                 # moves the head; see docs/first-day.md"
        echo "       sudo systemctl enable --now pantrack"
    fi
}

remove_program() {
    if systemd_runs && [[ -f $UNIT ]]; then systemctl stop pantrack; fi
    rm -rf $PREFIX $LAUNCHER $UNIT $RULES /etc/systemd/system/*.wants/pantrack.service /{run,var/cache}/pantrack
    reload_system
    say "Removed. Kept: /etc/pantrack, /var/lib/pantrack and the user pantrack"
}

main() {
    read_arguments "$@"
    cd /
    exec 9>/run/pantrack-install.lock
    flock --nonblock 9 || fail "another install is running: wait for it"
    if [[ $remove ]]; then
        remove_program
        return
    fi
    install_system_packages
    mkdir -p $PREFIX
    scratch=$(mktemp -d $PREFIX/scratch-XXXXXX)
    trap 'rm -rf "$scratch" "$draft"' EXIT
    build_environment
    add_user
    check_environment
    write_config
    switch_over
}

main "$@"
