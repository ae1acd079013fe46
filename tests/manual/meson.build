client = executable('scale', '../../docs/examples/clients/scale.c')

# Compiled for the warnings and the linter.
static_library(
  'ram',
  '../../docs/examples/ram.c',
  dependencies: worker_loop.partial_dependency(compile_args: true, includes: true),
)

shared = {
  'depends': [xpufs, watchdog, xpu, workers, man_pages, client],
  'protocol': 'tap',
  'suite': 'manual',
  'timeout': 1800,
  'is_parallel': false,
}

# On every device.
foreach name : ['examples', 'remote']
  test(
    name,
    find_program('../mount/run'),
    args: [meson.project_build_root(), '../manual' / name],
    kwargs: shared,
  )
endforeach

# Once.
foreach name : ['help', 'installing', 'pages']
  test(
    name,
    find_program('env'),
    args: ['bats', '--tap', files(name + '.bats')],
    env: {'XPUFS_BUILD': meson.project_build_root()},
    kwargs: shared,
  )
endforeach
