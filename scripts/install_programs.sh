#!/usr/bin/env bash
# Install into the folder $1 those of the conda-forge packages named after it whose programs PATH lacks.
set -euo pipefail
folder=$1
shift

has() { command -v "$1" > /dev/null; }

present() {
    case $1 in
        postgresql) has postgres && has initdb && has pg_dump ;;
        seaweedfs) has weed ;;
        docker-compose) has docker-compose || docker compose version &> /dev/null ;;
        kubernetes-client) has kubectl ;;
        *) has "$1" ;;
    esac
}

missing=()
for package in "$@"; do
    present "$package" || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

for client in micromamba mamba conda; do
    if has "$client"; then
        echo "Installing ${missing[*]} into $folder"
        [ -d "$folder/conda-meta" ] && verb=install || verb=create
        exec "$client" "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${missing[@]}"
    fi
done
echo "No conda client is here to install ${missing[*]}, so what needs them cannot run."
echo "Install micromamba, or put those programs on PATH."
