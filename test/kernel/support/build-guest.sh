#!/usr/bin/env bash
# usage: build-guest.sh DIR
# Writes DIR/vmlinuz, and DIR/root.cpio: the guest's whole file system, which it keeps in memory.
set -euo pipefail
shopt -s inherit_errexit
out=$(realpath "$1")
cd "$(dirname "$0")/../../.."
root=$out/root
series=${KERNEL_SERIES-}
kernel=$PWD/.cache/kernel/${series:-default}

dependencies() { apt-cache depends "$1" | awk -v wanted="$2" '$1 == "Depends:" && $2 ~ wanted { print $2 }'; }

# Unpacked and not installed, which leaves this machine's own boot alone.
fetch_kernel() (
  rm -rf "$kernel" && mkdir -p "$kernel" && cd "$kernel"
  apt-get -qq update
  headers=$(dependencies "linux-headers-${series:+$series-}amd64" '^linux-headers')
  mapfile -t parts < <(dependencies "$headers" '^linux-(headers|kbuild)')
  apt-get -qq -o APT::Sandbox::User=root download "${headers/headers/image}" "$headers" "${parts[@]}"
  for package in *.deb; do dpkg --extract "$package" . && rm "$package"; done
  sed -i "s|/usr/src/|$kernel&|" "usr/src/$headers/Makefile"
  touch complete
)

# With the libraries that it needs, if any: BusyBox may be a static build.
copy_program() {
  install -D "$1" "$root$2"
  { ldd "$1" 2>/dev/null | grep -o '/[^ ]*' || true; } | xargs --no-run-if-empty cp --dereference --parents --no-clobber -t "$root"
}

[ -e "$kernel/complete" ] || fetch_kernel
cp "$kernel"/boot/vmlinuz-* "$out/vmlinuz"

cp -r test/kernel/guest "$root"
mkdir -p "$root"/{dev,proc,sys,run,tmp,root,modules,opt,var/{lib,log,tmp},usr/{bin,lib/systemd/system,lib64}}
for folder in bin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
for name in bash busybox journalctl node systemctl; do copy_program "$(command -v $name)" "/usr/bin/$name"; done
for name in systemd systemd-journald; do copy_program /lib/systemd/$name /usr/lib/systemd/$name; done
for name in $(busybox --list); do [ -e "$root/usr/bin/$name" ] || ln -s busybox "$root/usr/bin/$name"; done
cp /lib/systemd/system/systemd-journald{.service,.socket,-dev-log.socket} "$root/usr/lib/systemd/system"
cp /etc/os-release "$root/etc"

cp -r test/kernel/board "$out"
make --silent --jobs 2 -C "$kernel"/usr/src/linux-headers-*-amd64 M="$out/board" CONFIG_DEBUG_INFO_BTF_MODULES= modules
cp "$out"/board/*.ko "$root/modules"
find "$kernel" -name 'intel_rapl_common.ko*' -exec xz --decompress --force --stdout {} + >"$root/modules/intel_rapl_common.ko"

npm run --silent tarball "$out" >/dev/null
tar -xzf "$out"/wattmesh-*.tar.gz --strip-components 1 -C "$root/opt"
install -d "$root/etc/wattmesh"
for name in secret token; do node dist/wattmesh.js keygen "$root/etc/wattmesh/$name" >/dev/null; done

(cd "$root" && find . | busybox cpio -o -H newc -R 0:0) >"$out/root.cpio"
