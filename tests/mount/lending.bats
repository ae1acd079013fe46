#!/usr/bin/env bats
# Lending memory with libxpu.

load suite
load sharing

@test "a kernel changes lent host memory, and nothing around it" {
	needs_exports
	program basic
	with_module <<-'END'
		fd, numbers = memory_file(8192)
		numbers[:] = 1
		with xpufs.lend_file(fd, "buffers/x", "i32", (2, 2), offset=4100):
		    assert Path("buffers/x@shape").read_text() == "i32:2x2\n"
		    assert holders() == [["16", str(os.getpid()), "lent", "x"]]
		    ctl("run basic/add global=4 x 1", "set check on", "run basic/add global=4 x 1")
		    assert stored("buffers/x") == [3] * 4
		    with refused(errno.EBUSY, "attached or lent"):
		        os.truncate("buffers/x", 4)
		    with refused(errno.EBUSY, "only its lender"):
		        xpufs.attach("buffers/x")
		    Path("graphs/g").write_text("fill x i32:0\n")
		    for line in "fill x i64:0", "replay g rounds=x", "replay g 2 while=x@i64":
		        with refused(errno.EINVAL, "not aligned to the value's 8 bytes"):
		            ctl(line)
		    assert stored("buffers/x") == [3] * 4
		    ctl("fill x i32:3")
		    with refused(errno.EPERM):
		        os.ftruncate(fd, 0)
		    Path("queues/q").write_text("run basic/add global=4 x 1\n" * 100)
		assert numbers.tolist() == [1] * 1025 + [103] * 4 + [1] * 1019
		assert not holders() and not os.listdir("buffers")
	END
}

@test "a lent buffer is lost when its lender ends, and a reset leaves the lender its memory" {
	needs_exports
	with_module <<-'END'
		fd, numbers = memory_file(16)
		numbers[:] = 5
		with in_child(lambda: xpufs.lend_file(fd, "buffers/x", "i32", [4])):
		    assert stored("buffers/x") == [5] * 4
		eventually(lambda: not holders())
		with refused(errno.EIO, "the contents of x were lost when their lender ended"):
		    ctl("fill x i32:1")
		worker = Path("log").read_text().split("started worker ")[-1].split()[0]
		eventually(lambda: "memfd:lent" not in Path(f"/proc/{worker}/maps").read_text())

		with xpufs.lend_file(fd, "buffers/x", "i32", [4]), xpufs.lend_file(fd, "buffers/y", "i32", [4]):
		    ctl("free y", "reset")
		    Path("buffers/x@i32").write_text("1 2\n")
		assert stored("buffers/x") == [1, 2] and numbers.tolist() == [5] * 4
	END
}

# bats test_tags=once
@test "what cannot be lent is refused" {
	needs_exports
	mkdir buffers/folder
	with_module <<-'END'
		fd, _ = memory_file(16)
		for text, arguments in {
		    "go past the end": (fd, "buffers/x", "i32", [4], 4),
		    "not aligned": (fd, "buffers/x", "i32", [1], 2),
		    "expected a type": (fd, "buffers/x", "int", [1]),
		    "an empty array": (fd, "buffers/x", "i32", [0]),
		    "at most 32": (fd, "buffers/x", "i32", [1] * 33),
		    "MFD_ALLOW_SEALING": (os.memfd_create("plain"), "buffers/x", "i32", [1]),
		    "a name in buffers/": (fd, "host/x", "i32", [1]),
		    "is a directory": (fd, "buffers/folder", "i32", [1]),
		    "view": (fd, "buffers/x@f32", "i32", [1]),
		}.items():
		    with refused(errno.EINVAL, text):
		        xpufs.lend_file(*arguments)
		with refused(errno.ENOTSUP, "attach a buffer of host/"):
		    xpufs.lend(np.zeros(3), "buffers/x")
		assert os.listdir("buffers") == ["folder"]
	END
}

@test "a kernel changes parts of CuPy's and PyTorch's arrays" {
	only_on cuda
	program basic
	with_module <<-'END'
		import cupy, torch

		for x in cupy.ones(1000, "i4"), torch.ones(1000, dtype=torch.int32, device="cuda"):
		    with xpufs.lend(x[10:14], "buffers/a"), xpufs.lend(x[20:26].reshape(2, 3), "buffers/b"):
		        ctl("run basic/add global=4 a 1", "run basic/add global=6 b 2")
		        assert Path("buffers/b@shape").read_text() == "i32:2x3\n"
		    assert x.tolist() == [1] * 10 + [2] * 4 + [1] * 6 + [3] * 6 + [1] * 974
		    with refused(errno.EINVAL, "not contiguous"):
		        xpufs.lend(x[::2], "buffers/a")
		for name, dtype in dict(bf16=torch.bfloat16, e4m3=torch.float8_e4m3fn, e5m2=torch.float8_e5m2, bool=torch.bool).items():
		    Path(f"buffers/{name}@{name}").write_text("1 0\n")
		    x = torch.from_dlpack(xpufs.attach(f"buffers/{name}"))
		    assert x.dtype == dtype and x.is_cuda and x.float().tolist() == [1, 0]
		with refused(errno.ENOTSUP, "cudaMalloc"):
		    xpufs.lend(x, "buffers/a")
	END
}

@test "a lender of CUDA memory that frees it too early, or is killed, harms no other buffer" {
	only_on cuda
	program basic
	with_module <<-'END'
		def lend_and_free():
		    import cupy

		    cupy.cuda.set_allocator(None)
		    x = cupy.ones(1 << 22, "i4")
		    loan = xpufs.lend(x, "buffers/x")
		    cupy.cuda.runtime.free(x.data.ptr)
		    other = cupy.ones(1 << 22, "i4")
		    ctl("alloc own 16M", "run basic/add global=4194304 x 1")
		    assert int(other.sum()) == 1 << 22
		    return loan

		with in_child(lend_and_free):
		    pass
		eventually(lambda: not holders())
		with refused(errno.EIO, "their lender ended"):
		    stored("buffers/x")
		assert not any(Path("buffers/own").read_bytes())
	END
}
