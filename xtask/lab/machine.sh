#!/bin/bash
# The plumbing of a virtual machine. `cargo xtask lab --vm` calls it.
#
#   machine.sh disk  DIR BACKING FORMAT             make the node's disk, on top of another
#   machine.sh boot  DIR NUMBER QEMU_OPTION...      become the node's QEMU
#   machine.sh enter DIR COMMAND...                 run a command in the node
#   machine.sh root  DIR LAYER                      make DIR/bare.raw of Debian and our layer
#
# DIR/base leads to Debian 13. QEMU and ssh are run from there, so the host needs neither.
set -euo pipefail
verb=$1
cd "$2"
shift 2

base=$(readlink base)
libraries=$base/usr/lib/x86_64-linux-gnu
from_base=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries")
on_bridge() {
  read -r switch _ < ../switch
  exec nsenter --net="/proc/$switch/ns/net" "$@"
}

case $verb in
  root)
    mkdir root
    MKE2FS_CONFIG=$base/etc/mke2fs.conf exec unshare --mount sh -ec \
      'mount -t overlay -o "lowerdir=$0" disk root; exec "$@" -q -t ext4 -d root bare.raw 12G' \
      "$1:$base" "${from_base[@]}" "$base/usr/sbin/mke2fs"
    ;;
  disk)
    exec "${from_base[@]}" "$base/usr/bin/qemu-img" create -q -f qcow2 -b "$1" -F "$2" disk.qcow2
    ;;
  boot)
    number=$1 port=port$1 address=$(< address)
    shift
    (on_bridge sh -ec "ip address replace ${address%.*}.1/24 dev br0
      ip link show $port > /dev/null 2>&1 || ip tuntap add $port mode tap
      ip link set $port master br0 up")
    tar -cf own.tar -C upper .
    # With `security=selinux` a scenario can load a policy. The options after it spare the emulator work.
    kernel=(root=/dev/vda rw fsck.mode=skip init=/usr/local/sbin/lab-init console=ttyS0 quiet net.ifnames=0
      security=selinux mitigations=off tsc=reliable clocksource=tsc no_timer_check init_on_alloc=0 nokaslr)
    QEMU_MODULE_DIR=$libraries/qemu on_bridge "${from_base[@]}" "$base/usr/bin/qemu-system-x86_64" \
      -L "$base/usr/share/qemu" -L "$base/usr/share/seabios" -nodefaults -no-user-config -display none \
      -accel tcg,thread=multi,tb-size=1024 -machine pc -cpu Westmere -smp 2 -m 2560 \
      -kernel "$base"/boot/vmlinuz-* -initrd "$base"/boot/initrd.img-* -append "${kernel[*]}" \
      -drive file=disk.qcow2,if=virtio,cache=unsafe -drive file=own.tar,if=virtio,format=raw,readonly=on \
      -netdev "tap,id=net,ifname=$port,script=no,downscript=no" \
      -device "virtio-net-pci,netdev=net,romfile=,mac=52:54:00:00:00:$(printf %02x "$number")" \
      -device virtio-rng-pci -serial file:console.log -monitor unix:monitor,server=on,wait=off "$@"
    ;;
  enter)
    on_bridge "${from_base[@]}" "$base/usr/bin/ssh" -F /dev/null -p 2022 -i "$base/etc/ssh/ssh_host_ed25519_key" \
      -o LogLevel=ERROR -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
      -o KexAlgorithms=curve25519-sha256 -o ConnectTimeout=30 -o ServerAliveInterval=30 \
      -o ControlMaster=auto -o ControlPath=entry -o ControlPersist=40 \
      -o "RequestTTY=$([ -t 0 ] && echo yes || echo no)" "root@$(< address)" "${*@Q}"
    ;;
  *)
    echo "machine.sh: unknown verb $verb" >&2
    exit 2
    ;;
esac
