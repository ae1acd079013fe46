sources += files(
  'discovery.c',
  'engine.c',
  'journal.c',
  'pool.c',
  'profile.c',
  'queue.c',
  'scheduler.c',
  'staging.c',
  'storage.c',
  'timeline.c',
  'timeout.c',
  'worker.c',
)
