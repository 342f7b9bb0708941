#!/bin/sh
# usage: boot.sh DIR SYS PROC CHECKOUT
# Becomes systemd, as process 1 of new namespaces. It knows only the units in DIR/units, and its /sys is SYS, a modelled one.
set -eu
dir=$1 sys=$2 proc=$3 checkout=$4
[ $$ = 1 ] || { echo 'boot.sh needs PID, mount and cgroup namespaces of its own' >&2; exit 2; }

# The unit has a /tmp of its own, so all that it needs gets a place in a new /run.
run=$dir/run
mkdir -p "$run" "$sys/fs/cgroup"
mount -t tmpfs -o mode=755 tmpfs "$run"
(cd "$run" && mkdir bin dev modelled-proc output upper checkout work)
mount --bind "$proc" "$run/modelled-proc"
mount --bind "$checkout" "$run/checkout"
mount --bind "$dir/output" "$run/output"
ln -s /run/checkout/dist/wattmesh.js "$run/bin/wattmesh"
cp -r "$dir/units" "$run/units"
touch "$run/output/console"

# Nothing that systemd sets up may reach the machine.
mount --bind -o ro /proc/sys /proc/sys
mount -t overlay -o "lowerdir=/etc,upperdir=$run/upper,workdir=$run/work" overlay /etc
mkdir -p /etc/wattmesh
mount --bind "$dir/etc" /etc/wattmesh
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr "$run/dev"
mount --bind "$run/dev" /dev
mkdir /dev/pts
mount -t devpts -o newinstance devpts /dev/pts
ln -s pts/ptmx /dev/ptmx
ln -s /run/output/console /dev/console
mount --bind "$sys" /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --rbind "$run" /run
for place in /tmp /var/lib /var/log /var/tmp; do mount -t tmpfs tmpfs "$place"; done

exec env -i container=other SYSTEMD_UNIT_PATH=/run/units /lib/systemd/systemd --unit=basic.target --log-target=console
