#!/bin/sh
# Installed as /usr/local/bin/pantrack. Under sudo it becomes the service's user, so that it shares the
# service's bus, config and data, and leaves no file that the service cannot read.
set -eu

if [ "$(id -u)" = 0 ]; then
    exec setpriv --reuid pantrack --regid pantrack --init-groups --no-new-privs /usr/local/bin/pantrack "$@"
fi
if [ "$(id -un)" = pantrack ]; then
    # pantrack adds its own name to each XDG folder.
    export HOME=/var/lib/pantrack XDG_CONFIG_HOME=/etc XDG_STATE_HOME=/var/lib XDG_DATA_HOME=/var/lib
    export MPLCONFIGDIR=/var/cache/pantrack
    umask 027
fi
exec /opt/pantrack/venv/bin/pantrack "$@"
