# Starting and ending a server, as a daemon. What its sanitizers report goes to MOUNTPOINT.report.*.

export G_DEBUG=fatal-criticals G_SLICE=always-malloc

# start_mount MOUNTPOINT [OPTION,...]
start_mount() {
	mkdir -p "$1"
	ASAN_OPTIONS=${ASAN_OPTIONS-}:log_path=$1.report:handle_abort=1 \
		UBSAN_OPTIONS=log_path=$1.report:halt_on_error=1:abort_on_error=1 \
		"$XPUFS_BUILD/xpufs" -o "cache=$XPUFS_TEST_CACHE,${2-}" "$1" 3>&-
}

server_of() {
	pgrep -f "^$XPUFS_BUILD/xpufs .* $1\$"
}

# Waits up to a minute, or PATIENCE seconds, for a command to succeed.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-60}))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.02
	done
}

has_ended() {
	local stat=''

	[[ $1 =~ ^[0-9]+$ ]] || return
	read -r stat 2>/dev/null <"/proc/$1/stat" || true
	[[ ${stat##*) } != [RSDT]* ]]
}

unmount() {
	if ((EUID == 0)); then
		umount -l "$1"
	else
		fusermount3 -uz "$1"
	fi
}

# Fails, and prints the report, if a sanitizer made one.
has_no_report() {
	local report

	report=$(grep -hsv 'fully support makecontext' "$1".report.*) || true
	[[ -z $report ]] || echo "$report" >&2
	[[ -z $report ]]
}

# Fails if the server had died, does not end, or was reported on.
end_mount() {
	local server

	server=$(server_of "$1") || true
	unmount "$1"
	if [[ -n $server ]] && ! eventually has_ended "$server"; then
		kill -KILL "$server"
		return 1
	fi
	has_no_report "$1" && [[ -n $server ]]
}
