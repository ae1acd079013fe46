sources += files(
  'charconv.cpp',
  'entry.c',
  'error.c',
  'memfd.c',
  'numbers.c',
  'outside.c',
  'scalar.c',
  'scalar_type.c',
  'words.c',
)
