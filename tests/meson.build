foreach name : [
  'arrays',
  'cuda',
  'descriptor',
  'dimensions',
  'document',
  'expressions',
  'folders',
  'geometry',
  'images',
  'media',
  'members',
  'launches',
  'numbers',
  'outside',
  'pool',
  'scalar',
  'scheduler',
  'tables',
  'tasks',
  'textures',
  'words',
]
  test(
    name,
    executable(
      'test-' + name,
      'unit' / name + '.c',
      name == 'scheduler' ? 'unit/fake_worker.c' : [],
      dependencies: runtime,
    ),
    env: {'G_TEST_SRCDIR': meson.current_source_dir()},
    args: ['--seed', 'R02S00000001000000020000000300000004'],
    protocol: 'tap',
    suite: 'unit',
    timeout: 120,
  )
endforeach

subdir('fuzz')

helpers = [executable('mapper', 'mount/mapper.c', override_options: ['b_sanitize=none'])]
helpers += executable(
  'sharer',
  'mount/sharer.c',
  dependencies: libxpu_dependency,
  override_options: ['b_sanitize=none'],
)
helpers += [libxpu, python_link]
helpers += shared_module(
  'failing-memory',
  'mount/failing_memory.c',
  name_prefix: '',
  dependencies: common.partial_dependency(compile_args: true, includes: true),
  override_options: ['b_sanitize=none'],
)
helpers += shared_module(
  'no-virtual-memory',
  'mount/no_virtual_memory.c',
  name_prefix: '',
  override_options: ['b_sanitize=none'],
)
# Meson has every test search this directory for libraries, so it must not be called libcuda here.
helpers += shared_module(
  'full-cuda-device',
  'mount/full_cuda_device.c',
  name_prefix: '',
  override_options: ['b_sanitize=none'],
)
foreach fault : ['CANNOT_BE_KILLED', 'CRASHES', 'HANGS', 'HAS_NO_DEVICE', 'IS_SLOW']
  helpers += shared_module(
    'driver-' + fault.to_lower(),
    'mount/broken_driver.c',
    c_args: '-D' + fault,
    name_prefix: '',
    dependencies: dependency('OpenCL').partial_dependency(compile_args: true, includes: true),
    override_options: ['b_sanitize=none'],
  )
endforeach

helpers += shared_module('hot-gpu', 'mount/hot_gpu.c', name_prefix: '', override_options: ['b_sanitize=none'])

# The runner finds the files, and keeps every core busy. The suites below share the cores after it.
test(
  'mount',
  find_program('mount/run'),
  args: [meson.project_build_root()],
  depends: [xpufs, watchdog, xpu, workers, helpers],
  protocol: 'tap',
  suite: 'mount',
  timeout: 3600,
  is_parallel: false,
)

subdir('level-zero')
subdir('stress')
subdir('manual')
