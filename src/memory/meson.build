sources += files(
  'buffer.c',
  'copy.c',
  'host_buffer.c',
  'mapping.c',
  'names.c',
  'peer_copy.c',
  'pooled_buffer.c',
  'reader.c',
  'transfer.c',
  'upload.c',
  'view_reader.c',
  'view_writer.c',
)
