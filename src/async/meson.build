sources += files(
  'background.c',
  'child.c',
  'folders.c',
  'loop.c',
  'parallel.c',
  'stalls.c',
  'subprocess.c',
  'task.c',
)
