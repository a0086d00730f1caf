#!/usr/bin/env bash
# Unpack the system's PgBouncer into the folder $1, unless PATH has one. conda-forge has none, and
# installing the package would need root and start a server.
set -euo pipefail
folder=$1
command -v pgbouncer > /dev/null && exit 0

mkdir -p "$folder/bin" && cd "$folder"
libraries=$(apt-cache depends pgbouncer 2> /dev/null | awk '/Depends: lib(event|c-?ares)/ { print $2 }') || true
# shellcheck disable=SC2086
if ! apt-get download -qq pgbouncer $libraries 2> /dev/null; then
    echo "apt cannot fetch pgbouncer here, so its test cannot run. Run apt-get update, or put it on PATH."
    exit 0
fi
for package in ./*.deb; do
    dpkg-deb --extract "$package" . && rm "$package"
done
cat > bin/pgbouncer << SCRIPT
#!/bin/sh
LD_LIBRARY_PATH="$(echo "$PWD"/usr/lib/*-linux-*)" exec "$PWD/usr/sbin/pgbouncer" "\$@"
SCRIPT
chmod +x bin/pgbouncer
