# shellcheck shell=sh disable=SC2034,SC2154  # The script's end sets $mode and reads $failed.
# Each step takes its action if $mode is "apply", and then succeeds only if it is in effect.
PATH=$PATH:/usr/sbin:/sbin
notes=/run/jitterlab-export
failed=0

applying() { [ "$mode" = apply ]; }

step() {
	setting=$1
	shift
	if "$@"; then
		printf 'ok       %s\n' "$setting"
	else
		printf 'NOT SET  %s (%s)\n' "$setting" "$*"
		failed=1
	fi
}

optional() { "$@" 2>/dev/null || true; }
absent() { [ ! -e "$1" ]; }
booted_with() { tr ' ' '\n' </proc/cmdline | grep -qxF -- "$1"; }
is_rt() { uname -v | grep -q 'PREEMPT[_ ]RT'; }
kernel() { if [ "$1" = rt ]; then is_rt; else ! is_rt; fi; }

# As the value in force in "always [madvise] never", and with a switch as a digit.
shown() {
	tr -s '\t ' '  ' | sed -e 's/.*\[\([^ ]*\)\].*/\1/' -e 's/^Y$/1/' -e 's/^N$/0/' -e 's/ $//'
}

put() {
	[ -e "$1" ] || return
	! applying || printf '%s\n' "$2" >"$1"
	[ "$(shown <"$1")" = "$(printf '%s\n' "$2" | shown)" ]
}

mask() {
	! applying || printf '%s\n' "$2" >"$1"
	[ "$(sed 's/^[0,]*//' "$1")" = "$(echo "$2" | sed 's/^[0,]*//')" ]
}

stopped() {
	if applying && [ "$(systemctl show -p LoadState --value "$1")" = loaded ]; then
		systemctl stop "$1" && systemctl --quiet mask --runtime "$1"
	fi
	! systemctl --quiet is-active "$1"
}

unit_cpus() {
	! applying || systemctl set-property --runtime "$1" "AllowedCPUs=$2"
	if [ -d "/sys/fs/cgroup/$1" ]; then
		[ "$(cat "/sys/fs/cgroup/$1/cpuset.cpus.effective")" = "$2" ]
	else
		grep -qsx "AllowedCPUs=$2" /run/systemd/*/"$1.d/50-AllowedCPUs.conf"
	fi
}

cgroup() {
	! applying || mkdir -p "$1"
	put "$1/cpuset.cpus" "$2"
}

await_card() {
	tries=0
	while applying && [ ! -e "/sys/class/net/$1" ] && [ $((tries += 1)) -le 30 ]; do sleep 1; done
	! applying || ip link set dev "$1" up
	[ -e "/sys/class/net/$1" ]
}

# ethtool lists a ring's or a channel's most first, and the present value after "Current".
card_shows() {
	ethtool "$2" "$1" | sed '/^Pre-set/,/^Current/d' | grep -qE "^[[:space:]]*$3([[:space:]]|$)"
}

card() {
	card_shows "$@" || { applying && ethtool "$4" "$1" "$5" "$6" && card_shows "$@"; }
}

has_queues() { test "$(find "/sys/class/net/$1/queues" -name 'tx-*' | wc -l)" "$2" "$3"; }

queues() {
	if applying && ! has_queues "$@"; then
		ethtool -L "$1" combined "$3" || ethtool -L "$1" rx "$3" tx "$3"
	fi
	has_queues "$@"
}

qdiscs_shown() {
	tc qdisc show dev "$1" | sed -e 's/refcnt [0-9]*//' -e 's/^[[:space:]]*base-time.*//' |
		tr -s '\t ' '  ' | sed 's/^ \(clockid [^ ]*\) .*/\1/' | sort -u
}

qdiscs() {
	device=$1
	shift
	if applying; then
		rm -f "$notes/qdisc.$device"
		tc qdisc del dev "$device" root 2>/dev/null
		for arguments; do
			# shellcheck disable=SC2086  # They are tc's words.
			tc qdisc replace dev "$device" $arguments || return
		done
		qdiscs_shown "$device" >"$notes/shown.$device"
		{
			echo "$*"
			cat "/sys/class/net/$device/carrier_changes"
			tc qdisc show dev "$device"
		} >"$notes/qdisc.$device"
	fi
	[ "$(head -n 1 "$notes/qdisc.$device")" = "$*" ] || return
	[ "$(qdiscs_shown "$device")" = "$(cat "$notes/shown.$device")" ] || return
	# A link flap stops the schedule of a taprio that the card does not run.
	! echo "$*" | grep -q 'taprio.*CLOCK_TAI' ||
		[ "$(sed -n 2p "$notes/qdisc.$device")" = "$(cat "/sys/class/net/$device/carrier_changes")" ]
}

steering_shown() { if [ "$2" = table ]; then ethtool -x "$1"; else ethtool -n "$1"; fi; }

steer() {
	device=$1
	shift
	if applying && [ ! -e "$notes/steer.$device" ]; then
		way=filters
		for rule; do
			# shellcheck disable=SC2086  # They are ethtool's words.
			ethtool -N "$device" $rule >/dev/null || way=table
		done
		[ $way = filters ] || ethtool -X "$device" equal 1 || return
		{ echo "$*" && echo $way && steering_shown "$device" $way; } >"$notes/steer.$device"
	fi
	way=$(sed -n 2p "$notes/steer.$device") &&
		[ "$(steering_shown "$device" "$way")" = "$(sed 1,2d "$notes/steer.$device")" ]
}

# Kernel threads are the children of process 2.
threads() { pgrep -P 2 -x "$1"; }

priority() {
	pids=$(threads "$1") || return
	for pid in $pids; do
		! applying || chrt -f -p "$2" "$pid"
		[ "$(sed 's/.*) //' "/proc/$pid/stat" | cut -d ' ' -f 38,39)" = "$2 1" ] || return
	done
}

thread_cpu() {
	pids=$(threads "$1") || return
	for pid in $pids; do
		! applying || taskset -cp "$2" "$pid" >/dev/null
		grep -qx "Cpus_allowed_list:.$2" "/proc/$pid/status" || return
	done
}

irqs() { grep -E '^ *[0-9]+:' /proc/interrupts | grep -E "$@" | cut -d : -f 1; }
named() { echo "[ ,]($1)(,|\$)"; }

# As "CPU=COUNT" for each CPU.
counts() {
	awk -v irq="$1:" 'NR == 1 { n = split($0, cpus) }
		$1 == irq { for (i = 1; i <= n; i++) printf "%s=%s ", substr(cpus[i], 4), $(i + 1) }' \
		/proc/interrupts
}

# x86 moves an interrupt only when it next fires, so its counts are noted: they must not grow elsewhere.
affinity() {
	note=$notes/irq.$1
	if applying && (echo "$2" >"/proc/irq/$1/smp_affinity_list") 2>/dev/null; then
		printf '%s\n%s\n' "$2" "$(counts "$1")" >"$note"
	elif applying; then
		printf '%s\nrefused\n' "$2" >"$note"
	fi
	[ "$(cat "/proc/irq/$1/smp_affinity_list")" = "$2" ] || return
	[ -e "$note" ] || return 0
	echo "$(sed 1d "$note") | $(counts "$1")" | awk -v list="$2" '{
		for (r = split(list, spans, ","); r; r--) {
			last = split(spans[r], ends, "-")
			for (cpu = ends[1] + 0; cpu <= ends[last] + 0; cpu++) allowed[cpu]
		}
		for (i = 1; i <= NF; i++) {
			if ($i == "|") later = 1
			else if (split($i, pair, "=") == 2 && !((pair[1] + 0) in allowed))
				strays += later ? pair[2] : -pair[2]
		}
		exit strays > 5
	}'
}

other_irqs() {
	for irq in $(irqs -v "$(named "${2:-no such name}")"); do
		affinity "$irq" "$1" || grep -qsx refused "$notes/irq.$irq" || return
	done
}

irq_cpu() {
	found=$(irqs "$(named "$1")")
	for irq in $found; do
		affinity "$irq" "$2" || return
		! threads "irq/$irq-.*" >/dev/null || thread_cpu "irq/$irq-.*" "$2" || return
	done
	[ -n "$found" ]
}

irq_priority() {
	found=$(irqs "$(named "$1")")
	for irq in $found; do priority "irq/$irq-.*" "$2" || return; done
	[ -n "$found" ]
}
