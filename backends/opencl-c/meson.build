opencl_c = declare_dependency(
  sources: files('parameters.c', 'source.c', 'stored_options.c', 'types.c'),
  include_directories: '.',
)
