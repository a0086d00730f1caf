#!/bin/sh
# `api` or `predict ...` are lncsift's. Nextflow and other workflow engines hand the image a shell instead.
case "${1-}" in
    /* | bash | sh | lncsift) exec "$@" ;;
    *) exec lncsift "$@" ;;
esac
