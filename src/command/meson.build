sources += files(
  'geometry.c',
  'graph.c',
  'guards.c',
  'launch.c',
  'named_queue.c',
  'recording.c',
  'runner.c',
  'script.c',
  'teams.c',
  'verbs.c',
)
