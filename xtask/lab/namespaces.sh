#!/bin/bash
# The namespace and mount plumbing of a lab node. `cargo xtask lab` calls it.
#
#   namespaces.sh boot  DIR LOWER_LAYERS ADDRESS SWITCH_PID    become the node's systemd
#   namespaces.sh enter DIR COMMAND...                         run a command in the node
#
# DIR holds the node's disk (upper/, var/), its list of cgroups and its pid file.
set -euo pipefail
verb=$1 dir=$2
shift 2

# What a node may not do to the kernel that it shares. This prevents accidents; it is no security boundary.
dropped=-sys_time,-sys_module,-sys_rawio,-syslog,-wake_alarm,-audit_control,-audit_read,-mac_admin,-mac_override
confined=(setpriv --bounding-set "$dropped"
  env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8)

# From outside the node's cgroups, /proc/self/cgroup would show "/.." paths.
join_cgroups() {
  while read -r group; do
    if [ -d "$group/init.scope" ]; then group=$group/init.scope; fi
    echo $$ > "$group/cgroup.procs"
  done < "$dir/cgroups"
}

# The veth pair is made from inside, so the host never has either end.
plug_in() {
  local address=$1 switch=/proc/$2/ns/net port=port${1##*.}
  ip link set lo up
  nsenter --net="$switch" ip link delete "$port" 2> /dev/null || true # left from the last boot
  ip link add eth0 type veth peer name "$port" netns "$switch"
  nsenter --net="$switch" ip link set "$port" master br0 up
  ip address add "$address/24" dev eth0
  ip link set eth0 up
}

mount_dev() {
  mount -t tmpfs -o mode=755 tmpfs dev
  mkdir dev/pts dev/shm
  cp -a /dev/{null,zero,full,random,urandom,tty} dev/
  mount -t devpts -o newinstance,ptmxmode=0666,mode=620,gid=5 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
  mknod dev/kmsg c 1 3 # the kubelet must open it; this is a null device, not the host's kernel log
  touch dev/console "$dir/console.log"
  mount --bind "$dir/console.log" dev/console
}

# Only net/ is per namespace, so the rest of /proc/sys is read-only, and plain files
# hold the global values that the kubelet insists on.
mount_proc() {
  mount -t proc proc proc
  mount --bind proc/sys proc/sys
  mount --bind proc/sys/net proc/sys/net
  mount -o remount,bind,ro "$PWD/proc/sys"
  mkdir run/fake
  for setting in sys/vm/overcommit_memory=1 sys/vm/panic_on_oom=0 sys/kernel/panic=10 sys/kernel/panic_on_oops=1 \
    sys/kernel/keys/root_maxkeys=1000000 sys/kernel/keys/root_maxbytes=25000000 \
    "sys/kernel/random/boot_id=$(< /proc/sys/kernel/random/uuid)" "cmdline=root=/dev/vda ro" sysrq-trigger=; do
    local file=${setting%%=*}
    [ -e "proc/$file" ] || continue
    echo "${setting#*=}" > "run/fake/${file##*/}"
    mount --bind "run/fake/${file##*/}" "proc/$file"
  done
}

mount_sys() {
  mount -t sysfs -o ro sysfs sys
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
  while read -r group; do
    local hierarchy=${group#/sys/fs/cgroup/}
    hierarchy=${hierarchy%%/*}
    mkdir "sys/fs/cgroup/$hierarchy"
    case $hierarchy in
      unified) mount -t cgroup2 cgroup2 sys/fs/cgroup/unified ;;
      systemd) mount -t cgroup -o none,name=systemd cgroup sys/fs/cgroup/systemd ;;
      *) mount -t cgroup -o "$hierarchy" cgroup "sys/fs/cgroup/$hierarchy" ;;
    esac
  done < "$dir/cgroups"
  mount -o remount,ro "$PWD/sys/fs/cgroup" # or systemd would mount further controllers, kernel-wide
}

case $verb in
  boot)
    join_cgroups
    exec unshare --mount --pid --uts --ipc --net --cgroup --fork bash "$0" init "$dir" "$@"
    ;;
  init) # process 1 of the new namespaces; /proc is still the host's
    read -r -a stat < /proc/self/stat
    echo "${stat[0]} ${stat[21]}" > "$dir/pid"
    plug_in "$2" "$3"
    mount -t overlay overlay -o "lowerdir=$1,upperdir=$dir/upper,workdir=$dir/work" "$dir/root"
    cd "$dir/root"
    mount --bind "$dir/var" var # an overlay cannot be the upper layer of the containers' overlays
    mount -t tmpfs -o mode=755 tmpfs run
    mount_dev
    mount_proc
    mount_sys
    mkdir -p .old
    pivot_root . .old
    cd /
    hash -r
    umount -l /.old
    rmdir /.old
    mount --make-rshared /
    exec "${confined[@]}" container=lab /lib/systemd/systemd
    ;;
  enter)
    read -r pid _ < "$dir/pid"
    join_cgroups
    exec nsenter -t "$pid" -m -p -u -i -n -C -r -w "${confined[@]}" "$@"
    ;;
  *)
    echo "namespaces.sh: unknown verb $verb" >&2
    exit 2
    ;;
esac
