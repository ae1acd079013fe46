cc.has_header('clblast_c.h', required: true)
cc.has_header('vkFFT.h', required: true)

backends += {
  'opencl': declare_dependency(
    sources: files(
      'backend.c',
      'build.c',
      'device.c',
      'fft.c',
      'launch.c',
      'memory.c',
      'native.c',
      'nvidia.c',
      'product.c',
      'routines.c',
      'signatures.c',
      'status.c',
      'stopwatch.c',
      'sub_buffers.c',
      'texture.c',
    ),
    dependencies: [dependency('OpenCL'), opencl_c],
  ),
}

test(
  'nvidia',
  executable(
    'test-nvidia',
    files('../../tests/unit/nvidia.c', 'nvidia.c'),
    dependencies: common,
  ),
  protocol: 'tap',
  suite: 'unit',
)
