#!/usr/bin/env bats
# Job control of a program that waits for a kernel.
# bats file_tags=once

load suite

# Runs Python with `reader`, an md5sum in a process group of its own that waits to read `stuck`.
with_waiting_reader() {
	program basic
	start_endless queues/q
	python3 -c 'import os, pathlib, signal, subprocess, sys, time
def prepare():
    os.setpgid(0, 0)
    for number in signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN:
        signal.signal(number, signal.SIG_DFL)
reader = subprocess.Popen(["md5sum", "buffers/stuck"], preexec_fn=prepare, stderr=subprocess.PIPE)
def send(number):
    reader.send_signal(number)
    time.sleep(0.3)  # The server looks at a signal after 50 ms. Less time would only test less.
def stop_while_waiting(number):
    send(number)
    while "stopped" in pathlib.Path(f"/proc/{reader.pid}/status").read_text():
        send(signal.SIGCONT)
        send(number)
exec(sys.argv[1])' "$1"
}

@test "a stop and a continue do not interrupt a read" {
	with_waiting_reader 'for stop in signal.SIGTSTP, signal.SIGSTOP, signal.SIGTTIN:
    stop_while_waiting(stop)
    send(signal.SIGCONT)
pathlib.Path("ctl").write_text("reset\n")
said = reader.communicate()[1]
assert b"Input/output error" in said, said'
}

@test "Ctrl-C ends a reader whose stop is pending" {
	with_waiting_reader 'stop_while_waiting(signal.SIGTSTP)
send(signal.SIGINT)
assert reader.wait(60) == -signal.SIGINT'
}

@test "kill ends a reader whose stop is pending" {
	with_waiting_reader 'stop_while_waiting(signal.SIGTSTP)
send(signal.SIGTERM)
assert reader.wait(60) == -signal.SIGTERM'
}
