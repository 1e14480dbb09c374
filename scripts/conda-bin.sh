#!/usr/bin/env bash
# Installs programs from conda-forge, once, and prints the folder that holds them.
#   conda-bin.sh gitea=1.25.5 git
set -euo pipefail
# Not under $HOME, which a server that drops root could not read.
prefix=${TMPDIR:-/tmp}/toolmint-conda-$(id -u)/$(echo "$*" | tr -c 'a-z0-9.\n' -)
mkdir -p "$(dirname "$prefix")"
# Two test files may ask for the same programs at once.
exec 9>"$prefix.lock"
if command -v flock >/dev/null; then flock 9; fi
if [ ! -f "$prefix/installed" ]; then
  command -v micromamba >/dev/null || { echo "micromamba is needed to install $*" >&2; exit 1; }
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/installed"
fi
echo "$prefix/bin"
