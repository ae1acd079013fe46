#!/usr/bin/env bats
# How long the contexts of xpu run stay, and the command `expire` that limits it.

# bats file_tags=once

load xpu

contexts_are() {
	[[ $(contexts | xargs) == "$1" ]]
}

workers_are() {
	(($(pgrep -cf -P "$(server_of "$MOUNT")" ' serve ') == $1))
}

has_program() {
	grep -qs built "$MOUNT/$DEVICE/contexts/$1/programs/xpu/status"
}

# Starts three calls, which hold xpu-0 to xpu-2 while they wait for their inputs.
start_burst() {
	calls=()
	for n in 0 1 2; do
		[[ -p input$n ]] || mkfifo "input$n"
		# The alarm ends a call that a failed test has left waiting.
		perl -e 'alarm 300; exec @ARGV' xpu run saxpy.cl 2 "in:input$n" "out:result$n.txt" 3>&- &
		calls+=($!)
		eventually has_program "xpu-$n"
	done
}

# finish_call NUMBER...
finish_call() {
	for n; do
		seq 2 >"input$n"
		wait "${calls[n]}"
		same "$(xargs <"result$n.txt")" '2 4'
	done
}

@test "a second burst finds the workers of the first, and then all but one end" {
	start_burst
	finish_call 0 1 2
	workers=$(pgrep -f -P "$(server_of "$MOUNT")" ' serve ')
	start_burst
	finish_call 0 1 2
	same "$(pgrep -f -P "$(server_of "$MOUNT")" ' serve ')" "$workers"
	eventually contexts_are xpu-0
	eventually workers_are 1
}

@test "they end also when a call was killed, but not while one is in use" {
	start_burst
	finish_call 0 1 2
	start_burst
	kill -KILL "${calls[2]}"
	eventually contexts_are 'xpu-0 xpu-1'
	gives '1 2 3 4' xpu run saxpy.cl 1 in:x.txt out:-
	# That call's context became idle later than xpu-1 did, so the time of xpu-1 is up too.
	eventually contexts_are 'xpu-0 xpu-1'
	finish_call 0 1
	eventually contexts_are xpu-0
	eventually workers_are 1
}

@test "expire removes a context, unless owner or a later expire comes first" {
	cd "$MOUNT/$DEVICE"
	mkdir contexts/{owned,ownerless,later,plain}
	printf 'expire 2\nowner %s\n' $$ >"$TMP/owned"
	printf 'expire 2\nowner none\n' >"$TMP/ownerless"
	printf 'expire 2\nexpire 100000\n' >"$TMP/later"
	printf 'owner %s\nexpire 2\n' $$ >"$TMP/plain"
	for name in owned ownerless later plain; do
		cat "$TMP/$name" >"contexts/$name/ctl"
	done
	eventually test ! -e contexts/plain
	same "$(contexts | xargs)" 'later owned ownerless'
	refused EINVAL 'mkdir contexts/NAME' ctl 'expire 1'
	refused EINVAL 'a number of seconds' ctl 'expire 0'
}
