client = executable('scale', '../../docs/examples/clients/scale.c')

# Compiled for the warnings and the linter.
static_library(
  'ram',
  '../../docs/examples/ram.c',
  dependencies: worker_loop.partial_dependency(compile_args: true, includes: true),
)

test(
  'manual',
  find_program('../mount/run'),
  args: [meson.project_build_root(), '../manual'],
  depends: [xpufs, watchdog, xpu, workers, man_pages, client],
  protocol: 'tap',
  suite: 'manual',
  timeout: 3600,
  # Its builds of the package take long, so it starts before the other suites that share the cores.
  priority: -1,
)
