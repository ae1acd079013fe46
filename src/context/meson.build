sources += files(
  'context.c',
  'subcontext.c',
)
