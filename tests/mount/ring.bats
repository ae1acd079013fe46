#!/usr/bin/env bats
# Commands through libxpu's ring, and the socket behind it.
# bats file_tags=once

load suite
load sharing

# The server's abstract address, without its first NUL.
socket_name() {
	local inodes

	inodes=$(readlink "/proc/$(server_of "$MOUNT")"/fd/* | sed -n 's/^socket:\[\(.*\)\]$/\1/p')
	grep -wF "$inodes" /proc/net/unix | sed -n 's/.* @\(xpu-.*\)/\1/p' | sort -u
}

@test "the ring takes the lines of ctl, a queue and a kernel, with their errors" {
	program basic
	touch queues/q graphs/g
	with_module <<-'END'
		commands = xpufs.Commands("ctl")
		commands.send("alloc x i32:2\r\n# a comment\nfill x i32:1")
		commands.send("")
		kernel = xpufs.Commands("programs/basic/kernels/add")
		for _ in range(300):
		    kernel.send("global=2 x 1")
		xpufs.Commands("queues/q").send("run basic/add global=2 x 1\n" * 100)
		assert stored("buffers/x") == [401] * 2

		for lines in "fill x i32:2\nfill absent i32:1\nfill x i32:3\n", "nonsense\n", "x" * 200000 + "\n":
		    try:
		        ctl(lines)
		    except OSError as error:
		        code, text = error.errno, Path("error").read_text().strip()
		    with refused(errno.EINVAL):
		        ctl("alloc")
		    with refused(code, text), xpufs.Commands("ctl") as fresh:
		        fresh.send(lines)
		    assert Path("error").read_text().strip() == text and stored("buffers/x") == [2] * 2
		with refused(errno.E2BIG, "at most"):
		    commands.send("\n" * (1 + (1 << 20)))
		with refused(errno.ENOENT):
		    commands.send("free absent")
		commands.send("fill x i32:4")
		assert stored("buffers/x") == [4] * 2
		for path in "buffers/x", "buffers/x@i32", "graphs/g", "programs/basic/image":
		    with refused(errno.EINVAL, "expected ctl"):
		        xpufs.Commands(path)
		assert stored("buffers/x") == [4] * 2
	END
}

@test "an idle ring lets the server sleep, and a signal does not run a line twice" {
	program basic
	ctl 'alloc x i32:1' 'run basic/add global=1 x 0'
	with_module "$(server_of "$MOUNT")" "$(latest_worker)" <<-'END'
		server, worker = map(int, sys.argv[1:])
		commands = xpufs.Commands("ctl")
		commands.send("run basic/add global=1 x 1")
		eventually(lambda: ") S" in Path(f"/proc/{server}/stat").read_text())

		def resume_at_third(*_, signals=[]):
		    signals.append(1)
		    if len(signals) == 3:
		        os.kill(worker, signal.SIGCONT)

		os.kill(worker, signal.SIGSTOP)
		signal.signal(signal.SIGALRM, resume_at_third)
		signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
		commands.send("run basic/add global=1 x 1")
		eventually(lambda: resume_at_third.__kwdefaults__["signals"][2:])
		signal.setitimer(signal.ITIMER_REAL, 0)
		assert stored("buffers/x") == [2]
	END
}

@test "bad packets and a ring of nonsense end only their own connection" {
	with_module "$(socket_name)" <<-'END'
		import fcntl, socket, struct

		GET_TICKET, REQUEST_SIZE, RING, GO_ON = 0x8030C702, 632, 2, 3

		def ask(packet):
		    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
		    connection.connect(f"\0{sys.argv[1]}")
		    connection.send(packet)
		    return connection, *socket.recv_fds(connection, 8192, 1)[:2]

		def request(kind, file=0):
		    return struct.pack("IQ", kind, file).ljust(REQUEST_SIZE, b"\xff")

		file = os.open("ctl", os.O_WRONLY)
		_, handle = struct.unpack("40sQ", fcntl.ioctl(file, GET_TICKET, bytes(48)))
		assert ask(b"short")[1] == b""
		assert b"no longer open" in ask(request(RING, handle + 8))[1]
		assert b"no such request" in ask(request(99, handle))[1]

		connection, _, (fd,) = ask(request(RING, handle))
		with refused(errno.EPERM):
		    os.ftruncate(fd, 0)
		ring = mmap.mmap(fd, 0)
		words = np.frombuffer(ring, "u4")
		for count, size, text in (7, 0xFFFFFFFF, b"holds at most"), (3, 100, b"NUL bytes"):
		    words[1], words[0] = size, count
		    connection.send(request(GO_ON))
		    eventually(lambda: words[16] == count)
		    assert text in ring[:2048]
		xpufs.Commands("ctl").send("alloc x 4")
	END
}

@test "another user gets no answer from the socket" {
	((EUID == 0)) || skip "it takes root to be another user"
	ask='import socket, sys
connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
connection.connect("\0" + sys.argv[1])
try:
    connection.send(bytes(632))
    print(len(connection.recv(8192)) > 0)
except ConnectionError:
    print(False)'
	name=$(socket_name)
	cd /
	same "$(/usr/bin/python3 -c "$ask" "$name")" True
	same "$(setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/python3 -c "$ask" "$name")" False
}
