#!/bin/sh
# usage: boot.sh DIR SYS PROC CHECKOUT
# Becomes systemd, as process 1 of new namespaces. It knows only the units in DIR/units, and its /sys is SYS, a modelled one.
set -eu
dir=$1 sys=$2 proc=$3 checkout=$4
[ $$ = 1 ] || { echo 'boot.sh needs PID, mount and cgroup namespaces of its own' >&2; exit 2; }

# Nothing that systemd sets up may reach the machine.
mount --bind -o ro /proc/sys /proc/sys
mkdir -p "$sys/fs/cgroup" "$dir/dev" "$dir/layers"
for place in /run /var/lib /var/log /var/tmp "$dir/dev" "$dir/layers"; do mount -t tmpfs -o mode=755 tmpfs "$place"; done
mkdir "$dir/layers/upper" "$dir/layers/work"
mount -t overlay -o "lowerdir=/etc,upperdir=$dir/layers/upper,workdir=$dir/layers/work" overlay /etc
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr "$dir/dev"
mount --bind "$dir/dev" /dev
mkdir /dev/pts
mount -t devpts -o newinstance devpts /dev/pts
ln -s pts/ptmx /dev/ptmx
ln -s /run/output/console /dev/console
touch "$dir/output/console"
mount --bind "$sys" /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup

# The unit has a /tmp of its own, so what it needs from there gets another place.
mkdir -p /etc/wattmesh /run/modelled-proc /run/wattmesh /run/output /run/bin
mount --bind "$dir/etc" /etc/wattmesh
mount --bind "$proc" /run/modelled-proc
mount --bind "$checkout" /run/wattmesh
ln -s /run/wattmesh/dist/wattmesh.js /run/bin/wattmesh
cp -r "$dir/units" /run/units
mount --bind "$dir/output" /run/output
mount -t tmpfs tmpfs /tmp

exec env -i container=other SYSTEMD_UNIT_PATH=/run/units /lib/systemd/systemd --unit=basic.target --log-target=console
