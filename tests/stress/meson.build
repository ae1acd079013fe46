stress = executable(
  'stress',
  files(
    'client.c',
    'command_steps.c',
    'crowd.c',
    'exercise.c',
    'faults.c',
    'file_steps.c',
    'files.c',
    'footprint.c',
    'main.c',
    'model.c',
    'soak.c',
    'storm.c',
    'view_steps.c',
  ),
  include_directories: '../../src',
  dependencies: [glib, dependency('threads')],
  # The server is under test, and its clients should keep up with it.
  override_options: ['b_sanitize=none'],
)

test(
  'stress',
  find_program('../../tools/stress'),
  args: ['--build', meson.project_build_root()],
  depends: [xpufs, watchdog, workers, stress],
  protocol: 'tap',
  suite: 'stress',
  timeout: 1800,
  is_parallel: false,
)
