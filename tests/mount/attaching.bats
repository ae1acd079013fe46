#!/usr/bin/env bats
# Attaching buffers with libxpu and its Python module. On CUDA they need CuPy.

load suite
load sharing

@test "a C program attaches host memory on any device, and sends a launch" {
	program basic
	ctl 'alloc host/x i32:4'
	same "$("$XPUFS_BUILD/tests/sharer" host/x ctl 'run basic/add global=4 host/x 10')" 'x i32:4 10 11 12 13'
	ctl 'alloc x 16'
	if [[ $MEMORY == cl_mem ]]; then
		run -1 "$XPUFS_BUILD/tests/sharer" buffers/x ctl ''
		contains "$output" "$DEVICE cannot export cl_mem memory; host/ attaches on every device"
	elif [[ $DEVICE == ze* ]]; then
		run -1 "$XPUFS_BUILD/tests/sharer" buffers/x ctl ''
		contains "$output" 'give yours to xpu_use_level_zero() first'
	fi
}

@test "a client, kernels and files all see the same bytes, and the size stays" {
	needs_exports
	program basic
	with_module <<-'END'
		for top in "buffers", "host":
		    path = Path(top, "x")
		    ctl(f"alloc {path} i32:2x3", f"run basic/add global=6 {path} 1")
		    modified = path.stat().st_mtime_ns
		    x = xpufs.attach(path)
		    assert (x.name, x.type, x.shape, values(x)) == ("x", "i32", (2, 3), [[1] * 3] * 2)
		    assert path.stat().st_mtime_ns == modified
		    assert holders() == [["24", str(os.getpid()), "attached", str(path).removeprefix("buffers/")]]
		    with path.open("r+b", buffering=0) as file:
		        for number in 2, 3:
		            store(x, number)
		            assert os.pread(file.fileno(), 1, 0) == bytes([number])
		        file.write(b"\4")
		    assert values(x)[0] == [4, 3, 3]
		    ctl("set check on", f"run basic/add global=6 {path} 1", "set check off")
		    assert values(x) == [[5, 4, 4], [4, 4, 4]]

		    np.save(same := f"{os.environ['BATS_TEST_TMPDIR']}/same.npy", np.full((2, 3), 7, "i4"))
		    np.save(other := f"{os.environ['BATS_TEST_TMPDIR']}/other.npy", np.zeros(9, "i4"))
		    ctl(f"load {path} {same}")
		    for change in (
		        lambda: os.truncate(path, 8),
		        lambda: os.truncate(path, 1 << 24),
		        lambda: path.write_bytes(b"new"),
		        lambda: os.write(os.open(path, os.O_WRONLY | os.O_APPEND), b"more"),
		        lambda: Path(f"{path}@i32").write_text("1 2\n"),
		        lambda: ctl(f"load {path} {other}"),
		        lambda: ctl(f"fill {path} i32:7", f"load {path} {other} type=i16"),
		    ):
		        with refused(errno.EBUSY, "attached or lent"):
		            change()
		    assert values(x) == [[7] * 3] * 2 and stored(path) == [7] * 6
		    del x, change
		    assert not holders()
		    os.truncate(path, 8)
		    assert stored(path) == [7, 7]
	END
}

@test "a directory attaches in one step, with buffers that are small, empty or grown in pieces" {
	needs_exports
	mkdir -p buffers/w/deep
	random "$TMP/long" 9M
	dd if="$TMP/long" of=buffers/w/deep/long bs=1M status=none
	with_module <<-'END'
		ctl(*(f"alloc w/{i} i32:3\nfill w/{i} i32:{i}" for i in range(40)), "alloc w/none f32:0x2")
		ctl("alloc w/aligned i32:2 align=4M", "fill w/aligned i32:5")
		arrays = xpufs.attach_all("buffers/w")
		assert len(arrays) == len(holders()) == 43
		assert all(values(arrays[str(i)]) == [i] * 3 for i in range(40))
		assert arrays["none"].shape == view(arrays["none"]).shape == (0, 2)
		assert values(arrays["aligned"]) == [5, 5]
		assert view(arrays["deep/long"]).tobytes() == Path(os.environ["BATS_TEST_TMPDIR"], "long").read_bytes()
		del arrays
		os.rename("buffers/w/deep/long", "buffers/long")
		with open("buffers/long", "ab") as file:
		    file.write(b"\7" * (9 << 20))
		assert int(view(xpufs.attach("buffers/long"))[9 << 20 :].sum()) == 7 * (9 << 20)
	END
}

@test "nothing of a neighbour or of a freed buffer shows, and a moved buffer's old address is refused" {
	needs_exports
	program basic
	with_module <<-'END'
		def whole_page(array):
		    if array.__dlpack_device__()[0] != CUDA:
		        return ctypes.string_at(array.address, array.nbytes + -array.nbytes % 4096)
		    array.shape = (array.nbytes + -array.nbytes % (2 << 20),)
		    return view(array).tobytes()

		for size in 100, (8 << 20) - 100:
		    ctl(*(f"alloc {name} {size + 100}\nfill {name} u8:255" for name in "abc"), "free b")
		    ctl(f"alloc b {size}")
		    assert not any(whole_page(xpufs.attach("buffers/b")))
		ctl("alloc x 4", "run basic/add global=1 x 1")
		x = xpufs.attach("buffers/x")
		with refused(errno.EINVAL, "attaching has moved x"):
		    ctl("run basic/add global=1 a 1 uses=x")
	END
}

@test "memory outlasts rm, reset and a fault, and counts until it is let go" {
	needs_exports
	program basic
	with_module <<-'END'
		ctl("set memory_limit 40M")
		for end in "free x", "reset", "run basic/wild global=1 x":
		    ctl("alloc x i32:4M", "fill x i32:7")
		    x = xpufs.attach("buffers/x")
		    if "wild" in end:
		        with refused(errno.EIO, "faulted"):
		            ctl(end)
		    else:
		        ctl(end)
		    if end != "free x":
		        with refused(errno.EIO, "were lost"):
		            xpufs.attach("buffers/x")
		        os.truncate("buffers/x", 0)
		    assert holders()[0][3] == ("x (removed)" if end == "free x" else "x")
		    with refused(errno.ENOSPC, "memory_limit"):
		        ctl("alloc y 32M")
		    assert int(view(x)[1:].sum()) == 7 * ((4 << 20) - 1)
		    del x
		    ctl("alloc y 32M", "free y", "trim")
		    assert figure("live") == 0
	END
}

@test "a client that is killed lets go, also while it waits for a kernel" {
	needs_exports
	program basic
	with_module <<-'END'
		ctl("alloc x 16M", "alloc host/y 16")
		with in_child(lambda: [xpufs.attach("buffers/x"), xpufs.attach("host/y")]) as child:
		    ctl("free x", "free host/y")
		    assert [row[1] for row in holders()] == [str(child)] * 2 and figure("live") >= 16 << 20
		eventually(lambda: not holders())
		assert figure("live") == figure("host_live") == 0

		ctl("alloc host/stuck 8", "alloc stuck 8")
		Path("queues/q").write_text("run basic/endless global=1 host/stuck\n")
		if not (child := os.fork()):
		    xpufs.attach("host/stuck")
		    os._exit(0)
		eventually(holders)
		os.kill(child, signal.SIGKILL)
		assert os.waitpid(child, 0)[1] == signal.SIGKILL
		eventually(lambda: not holders())
	END
}

# bats test_tags=each-device
@test "attaching too many buffers fails, and leaves the device its descriptors" {
	needs_exports
	only_on opencl
	(ulimit -n 200 && start_mount "$TMP/own" "device=$DEVICE,memory=$MEMORY")
	cd "$TMP/own/$DEVICE"
	with_module <<-'END'
		ctl(*(f"alloc x{i} i32:1" for i in range(250)))
		with refused(errno.ENOSPC, "too many buffers"):
		    xpufs.attach_all("buffers")
		assert values(xpufs.attach("buffers/x0")) == [0]
	END
	program basic
	launch basic/add global=1 x0 1
	holds x0@i32 1
	cd /
	end_mount "$TMP/own"
}

# bats test_tags=each-device
@test "memory outlasts its context and its mount" {
	needs_exports
	start_mount "$TMP/own" "device=$DEVICE,memory=$MEMORY"
	with_module "$TMP/own" "$DEVICE" "$(server_of "$TMP/own")" <<-'END'
		os.makedirs(context := f"{sys.argv[1]}/{sys.argv[2]}/contexts/c")
		arrays = []
		for directory in context, f"{context}/../..":
		    Path(directory, "buffers/x@i32").write_text("1 2 3\n")
		    Path(directory, "host/x@i32").write_text("1 2 3\n")
		    arrays += [xpufs.attach(f"{directory}/{top}/x") for top in ("buffers", "host")]
		commands = xpufs.Commands(f"{context}/../../ctl")
		fd, _ = memory_file(4)
		if os.environ.get("XPUFS_ZE_GENERATION") != "old":
		    loan = xpufs.lend_file(fd, f"{context}/../../buffers/lent", "i32", [1])
		os.rmdir(context)
		assert not os.system(f"fusermount3 -u {sys.argv[1]}")
		def has_ended():
		    try:
		        return ") Z" in Path(f"/proc/{sys.argv[3]}/stat").read_text()
		    except OSError:
		        return True
		eventually(has_ended)
		assert all(values(array) == [1, 2, 3] for array in arrays)
		with refused(errno.ENOTCONN, "the server has ended"):
		    commands.send("trim")
	END
	has_no_report "$TMP/own"
}

# bats test_tags=once
@test "DLPack gives every type, and keeps the buffer attached for as long as it is used" {
	with_module <<-'END'
		types = dict(i8="i1", u16="u2", i64="i8", f16="f2", f32="f4", f64="f8", c64="c8", c128="c16")
		for name, dtype in types.items():
		    ctl(f"alloc host/x {name}:2x3")
		    x = xpufs.attach("host/x")
		    view(x)[...] = expected = np.arange(6).reshape(2, 3)
		    taken = np.from_dlpack(x)
		    assert taken.dtype == view(x).dtype == dtype and taken.ctypes.data == x.address
		    unused = [x.__dlpack__(), x.__dlpack__(max_version=(1, 0))]
		    del x
		    assert (taken == expected).all()
		    del taken
		    assert holders()
		    del unused
		    assert not holders()
		ctl("alloc host/x bool:()", "alloc host/half bf16:2")
		assert values(xpufs.attach("host/x")) is False
		try:
		    np.asarray(xpufs.attach("host/half"))
		    sys.exit("NumPy has no bf16")
		except TypeError as error:
		    assert "bf16" in str(error)
	END
}

# bats test_tags=once
@test "a path that is no buffer is refused, and a link to one is followed" {
	echo 5 >host/x@i32
	ln -s "$PWD/host/x" "$TMP/link"
	with_module "$TMP" <<-'END'
		assert values(xpufs.attach(f"{sys.argv[1]}/link")) == [5]
		for path, code, text in [
		    ("buffers/absent", errno.ENOENT, "buffers/absent"),
		    ("host/x@f32", errno.ENOENT, "there is no buffer 'x@f32'"),
		    ("host", errno.EISDIR, "attach_all"),
		    ("ctl", errno.EINVAL, "expected a path in buffers/"),
		    ("../devices", errno.EINVAL, "inside a device's directory"),
		    (np.__file__, errno.EINVAL, "not in a mount of xpufs"),
		]:
		    with refused(code, text):
		        xpufs.attach(path)
	END
}

maps_nothing_read_only() {
	local worker

	for worker in $(pgrep -P "$(server_of "$MOUNT")"); do
		! grep -qs ' r--s .*memfd' "/proc/$worker/maps" || return
	done
}

@test "cp of exportable memory between contexts goes from device to device" {
	needs_exports
	random "$TMP/data" 5M
	mkdir contexts/other
	ctl 'alloc aligned 1 align=4M'
	for name in grown aligned; do
		dd if="$TMP/data" of=buffers/$name bs=1M conv=notrunc status=none
		truncate -s 6M buffers/$name
	done
	truncate -s 6M "$TMP/data"
	# Except on CUDA, only this makes them exportable.
	with_module <<<'xpufs.attach_all("buffers")'
	echo 'set profile on' >contexts/other/ctl
	ctl 'alloc neighbour 40' 'alloc small i32:3' 'fill small i32:7'
	[[ $MEMORY != cuda ]] || { cp buffers/small contexts/other/buffers && cmp {,contexts/other/}buffers/small; }
	cp buffers/{grown,aligned} contexts/other/buffers
	contains "$(<contexts/other/profile)" copy
	run ! grep upload contexts/other/profile
	cmp "$TMP/data" contexts/other/buffers/grown
	cmp "$TMP/data" contexts/other/buffers/aligned

	# A mapping that is kept follows its source.
	ctl 'fill grown u8:1'
	cp buffers/grown contexts/other/buffers
	cmp {,contexts/other/}buffers/grown
	cat "$TMP/data" >>buffers/grown
	cp buffers/grown contexts/other/buffers
	cmp {,contexts/other/}buffers/grown

	# It outlasts neither side.
	for end in 'rmdir contexts/other' 'ctl reset'; do
		cp buffers/aligned contexts/other/buffers
		cmp "$TMP/data" contexts/other/buffers/aligned
		$end
		mkdir -p contexts/other
	done
	[[ $MEMORY == cuda || $DEVICE == ze* ]] || eventually maps_nothing_read_only
}
