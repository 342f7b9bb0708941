# Builds config/Dockerfile. No registry is asked: its base image and Kubernetes's pause image are stand-ins made here.
set -euo pipefail
exec 3>&1 >/var/log/images.log 2>&1
trap 'tail -n 30 /var/log/images.log >&3' ERR
version=$(node -p 'require("./package.json").version')
# Buildah would leave a lock file in /etc.
export CONTAINERS_CONF=$NODE_DIR/containers.conf
printf '[network]\nnetwork_config_dir = "%s"\n' "$NODE_DIR/buildah-networks" >"$CONTAINERS_CONF"

base=$(buildah from scratch)
root=$(buildah mount "$base")
cp -a "$PODS_CACHE/debian/." "$root"
buildah config --entrypoint '["sleep", "infinity"]' --env PATH=/usr/local/bin:/usr/bin:/bin "$base"
buildah commit --quiet "$base" "docker-archive:$NODE_DIR/pause.tar:localhost/pause:1"

cp -a "$PODS_CACHE"/node/{bin,lib} "$root/usr/local"
buildah config --entrypoint '[]' --env npm_config_offline=true "$base"
buildah commit --quiet --rm "$base" "docker.io/library/$(awk '$1 == "FROM" { print $2; exit }' config/Dockerfile)"

buildah build --pull-never --network host --volume "$PODS_CACHE/npm:/root/.npm" \
  --ulimit "nofile=$(ulimit -Hn)" --ulimit "nproc=$(ulimit -Hu)" --file config/Dockerfile --tag wattmesh .
buildah push --quiet wattmesh "docker-archive:$NODE_DIR/wattmesh.tar:docker.io/library/wattmesh:$version"
