#!/usr/bin/env bash
# Install from conda-forge, into the folder $1, whichever of the servers PATH lacks.
set -euo pipefail

has() { command -v "$1" > /dev/null; }

missing=()
{ has postgres && has initdb; } || missing+=(postgresql)
has redis-server || missing+=(redis-server)
has minio || has weed || missing+=("${S3_SERVER:-seaweedfs}")
[ ${#missing[@]} -gt 0 ] || exit 0

for client in micromamba mamba conda; do
    if has "$client"; then
        echo "Installing ${missing[*]} into $1"
        [ -d "$1/conda-meta" ] && verb=install || verb=create
        exec "$client" "$verb" --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${missing[@]}"
    fi
done
echo "No conda client is here to install ${missing[*]}, so what needs real servers cannot run."
echo "Install micromamba, or put those programs on PATH."
