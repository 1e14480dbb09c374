# Sourced by .ci/run and .ci/full.
set -euo pipefail
cd "$(dirname "$0")/.."
export NO_COLOR=1
shared=$(realpath ../shared)
export SPEC_CORPUS=$shared/corpus/specs

# The files of test/servers that only .ci/full runs. Each server has other tests, which .ci/run has.
long_server_tests=(test/servers/{triage,verify,large-runs}.test.js)

step() {
  printf '\n== [%d s] %s\n' "$SECONDS" "$*"
  "$@"
}

# `npm test` has built the package. This skips the build and the installs that each suite would start with.
suite() {
  step npm run --ignore-scripts "$1" -- "${@:2}"
}

apt_install() {
  command -v "$1" >/dev/null && return
  step apt-get update -qq
  step apt-get install -y -qq --no-install-recommends "$1"
}

# Runs a command in the background, one at a time. `rejoin` prints its output, and fails if it did.
beside() {
  beside_log=$(mktemp)
  "$@" >"$beside_log" 2>&1 &
  beside_id=$!
}

rejoin() {
  local status=0
  [ -n "${beside_id:-}" ] || return 0
  wait "$beside_id" || status=$?
  beside_id=
  cat "$beside_log"
  rm "$beside_log"
  return "$status"
}
trap rejoin EXIT
