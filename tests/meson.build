foreach name : ['descriptor', 'geometry', 'numbers', 'pool', 'scalar', 'words']
  test(
    name,
    executable('test-' + name, 'unit' / name + '.c', dependencies: runtime),
    args: ['--seed', 'R02S00000001000000020000000300000004'],
    protocol: 'tap',
    suite: 'unit',
    timeout: 120,
  )
endforeach

drivers = []
foreach fault : ['CRASHES', 'HAS_NO_DEVICE']
  drivers += shared_module(
    'driver-' + fault.to_lower(),
    'mount/broken_driver.c',
    c_args: '-D' + fault,
    name_prefix: '',
    dependencies: dependency('OpenCL').partial_dependency(compile_args: true, includes: true),
    override_options: ['b_sanitize=none'],
  )
endforeach

foreach name : [
  'buffers',
  'cache',
  'commands',
  'descriptors',
  'faults',
  'launches',
  'lines',
  'memory',
  'mounting',
  'programs',
  'tree',
  'views',
]
  test(
    name,
    find_program('mount/run'),
    args: [meson.project_build_root(), name],
    depends: [xpufs, workers, drivers],
    protocol: 'tap',
    suite: 'mount',
    timeout: 1800,
    is_parallel: false,
  )
endforeach
