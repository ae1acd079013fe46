wanted = get_option('cuda')
toolkit = get_option('toolkit')
headers = import('fs').is_dir(toolkit / 'include') ? ['-isystem' + toolkit / 'include'] : []

# The worker loads the libraries itself, so the headers are all that it needs here.
if cc.has_header('cuda.h', args: headers, required: wanted) and cc.has_header('nvrtc.h', args: headers, required: wanted)
  cuda = declare_dependency(compile_args: headers)
  has_routines = cc.check_header('cublasLt.h', args: headers) and cc.check_header('cufftXt.h', args: headers)
  cuda_routines = declare_dependency(
    sources: has_routines ? files('fft.c', 'product.c') : [],
    compile_args: '-DHAS_ROUTINES=@0@'.format(has_routines.to_int()),
  )
  backends += {
    'cuda': declare_dependency(
      sources: files(
        'assistant.c',
        'backend.c',
        'build.c',
        'debug_records.c',
        'device.c',
        'graph.c',
        'grid.c',
        'launch.c',
        'limits.c',
        'link.c',
        'linkers.c',
        'loop.c',
        'memory.c',
        'nvcc.c',
        'nvrtc.c',
        'precompiled.c',
        'ptx_debug.c',
        'source.c',
        'stand_ins.c',
        'texture.c',
        'toolkit.c',
      ),
      compile_args: '-DCONFIGURED_TOOLKIT="@0@"'.format(toolkit),
      dependencies: [cuda, cuda_routines, dependency('libdw')],
    ),
  }
endif
