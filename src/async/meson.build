sources += files(
  'child.c',
  'loop.c',
  'parallel.c',
  'subprocess.c',
  'task.c',
)
