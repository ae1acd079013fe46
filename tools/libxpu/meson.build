libxpu_drivers = []
if 'cuda' in backends
  libxpu_drivers += declare_dependency(sources: 'cuda.c', dependencies: cuda)
endif
if 'level-zero' in backends
  libxpu_drivers += declare_dependency(
    sources: 'level_zero.c',
    dependencies: level_zero_loader.partial_dependency(compile_args: true, includes: true),
  )
endif

libxpu = shared_library(
  'xpu',
  'attach.c',
  'commands.c',
  'connection.c',
  'dlpack.c',
  'lend.c',
  '../../src/base/packet.c',
  '../../src/base/scalar_type.c',
  '../../src/base/user_socket.c',
  include_directories: '../../src',
  dependencies: [dependency('dl'), dependency('threads'), libxpu_drivers],
  gnu_symbol_visibility: 'hidden',
  # Python loads it, and has no sanitizer's runtime.
  override_options: ['b_sanitize=none'],
  soversion: '0',
  install: true,
)
libxpu_dependency = declare_dependency(link_with: libxpu, include_directories: '.')

install_headers('xpu.h')
import('pkgconfig').generate(
  libxpu,
  filebase: 'libxpu',
  name: 'libxpu',
  description: 'Shares memory with a mount of xpufs, and sends it commands',
  version: meson.project_version(),
)

subdir('python/xpufs')
