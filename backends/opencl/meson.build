backends += {
  'opencl': declare_dependency(
    sources: files(
      'backend.c',
      'build.c',
      'device.c',
      'launch.c',
      'memory.c',
      'signatures.c',
      'status.c',
      'stopwatch.c',
    ),
    dependencies: [dependency('OpenCL'), opencl_c],
  ),
}
