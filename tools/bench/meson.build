executable('client', 'client.c')
executable('native-opencl', 'native.c', 'native_opencl.c', dependencies: dependency('OpenCL'))
if 'cuda' in backends
  executable('native-cuda', 'native.c', 'native_cuda.c', dependencies: cuda)
endif
