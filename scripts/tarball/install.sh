#!/bin/sh
# Installs the folder that this script is in. It needs no network, and starts nothing.
#   ./install.sh [PREFIX]    by default /usr/local
set -eu
fail() {
  echo "install.sh: $1" >&2
  exit 1
}
case ${1-} in -*) fail 'usage: install.sh [PREFIX]' ;; esac
here=$(cd "$(dirname "$0")" && pwd)

command -v node >/dev/null || fail 'node is not on the path. Install Node 20.19 or later.'
node -e 'const [a, b] = process.versions.node.split("."); process.exit(a > 20 || (a == 20 && b >= 19) ? 0 : 1)' ||
  fail "Node $(node --version) is too old. Install 20.19 or later."
(cd "$here" && node -e 'require("level")') || fail "LevelDB does not load on this $(uname -sm). Install with npm, which compiles it."

prefix=${1-/usr/local}
mkdir -p "$prefix/bin" "$prefix/lib/wattmesh" "$prefix/lib/systemd/system" && [ -w "$prefix/bin" ] ||
  fail "$prefix cannot be written. Run as root, or name another prefix."
prefix=$(cd "$prefix" && pwd)

# A running agent loads code from its own folder, so that folder is never changed.
target=$(mktemp -d "$prefix/lib/wattmesh/$(node "$here/dist/wattmesh.js" --version)-XXXXXX")
cp -R "$here/." "$target"
chmod -R u=rwX,go=rX "$target"
ln -sfn "$(basename "$target")" "$prefix/lib/wattmesh/current"
ln -sf ../lib/wattmesh/current/dist/wattmesh.js "$prefix/bin/wattmesh"
ln -sf ../lib/wattmesh/current/dist/guardian.sh "$prefix/bin/wattmesh-guardian"
cp "$target/config/wattmesh.service" "$prefix/lib/systemd/system/"

echo "Installed $prefix/bin/wattmesh, from $target."
echo 'On a new host: wattmesh init && systemctl enable --now wattmesh'
echo 'To upgrade:    systemctl daemon-reload && systemctl restart wattmesh'
