# Downloads all that the node needs, since it has no network.
set -euo pipefail
.ci/apt-install buildah containerd containernetworking-plugins debootstrap iproute2 openssl runc
mkdir -p "$PODS_CACHE"

# Runs a command that fills a folder, unless it has done so before.
once() {
  local dir=$PODS_CACHE/$1
  shift
  [ ! -e "$dir.done" ] || return 0
  rm -rf --one-file-system "$dir"
  "$@" "$dir" >"$dir.log" 2>&1 || { tail "$dir.log" >&2 && exit 1; }
  touch "$dir.done"
}
conda() { micromamba create --yes --channel conda-forge "$@"; }
once kubernetes conda kubernetes-{server,node,client}=1.34 etcd --prefix
once node conda nodejs=24 --prefix
once debian unshare --mount debootstrap --variant=minbase bookworm

# The Dockerfile's `npm ci` is served from this cache.
mkdir -p "$PODS_CACHE/install"
cp package.json package-lock.json "$PODS_CACHE/install"
cd "$PODS_CACHE/install"
PATH=$PODS_CACHE/node/bin:$PATH npm ci --cache ../npm --prefer-offline --ignore-scripts --no-audit --loglevel error >/dev/null
rm -r "$PODS_CACHE/install"
