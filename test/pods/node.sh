# The first process in the node's namespaces. It makes the node, and runs its arguments there.
set -euo pipefail
[ $$ = 1 ] || { echo 'Start this with test/pods/run.' >&2 && exit 1; }
trap 'exit 1' INT TERM
export PATH=$PATH:$PODS_CACHE/kubernetes/bin NODE_DIR=/run/node NODE_ADDRESS=192.0.2.1
export KUBECONFIG=$NODE_DIR/kubeconfig KUBECACHEDIR=$NODE_DIR/cache TMPDIR=/var/tmp

for dir in /run /var/lib /var/log /var/tmp /var/cache; do mount -t tmpfs tmpfs $dir; done
mkdir -p $NODE_DIR/sysfs
hostname node-1
ip link set lo up
ip link add eth0 type veth peer name eth1
ip address add $NODE_ADDRESS/24 dev eth0
ip link set eth0 up

# A /sys of ordinary folders, into which the checks mount a modelled CPU. What the kubelet reads is real, and read-only.
mount -t sysfs -o ro sysfs $NODE_DIR/sysfs
mount -t tmpfs tmpfs /sys
for dir in block class/net devices/system devices/virtual/net kernel/mm; do
  mount --mkdir --bind -o ro $NODE_DIR/sysfs/$dir /sys/$dir
done
umount --lazy $NODE_DIR/sysfs
mount --mkdir -t tmpfs tmpfs /sys/fs/cgroup
for controllers in $(cut -d: -f2 /proc/self/cgroup); do
  options=${controllers/#name=/none,name=}
  mount --mkdir -t cgroup -o "$options" cgroup "/sys/fs/cgroup/${controllers#name=}"
done

# The kubelet sets these, and no namespace covers them. It gets copies, so that the machine keeps its own.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
  cat /proc/sys/$setting >$NODE_DIR/${setting##*/}
  mount --bind $NODE_DIR/${setting##*/} /proc/sys/$setting
done

keep_logs() { mkdir -p "$PODS_CACHE/logs" && cp /var/log/*.log "$PODS_CACHE/logs"; }
trap keep_logs EXIT
bash test/pods/images.sh
bash test/pods/kubernetes.sh
"$@"
