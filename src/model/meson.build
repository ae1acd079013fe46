sources += files(
  'device.c',
  'settings.c',
  'signature.c',
)
