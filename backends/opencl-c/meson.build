opencl_c = declare_dependency(
  sources: files('parameters.c', 'source.c', 'types.c'),
  include_directories: '.',
)
