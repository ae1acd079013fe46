client = executable('scale', '../../docs/examples/clients/scale.c')

foreach name : ['examples', 'remote']
  test(
    name,
    find_program('../mount/run'),
    args: [meson.project_build_root(), '../manual' / name],
    depends: [xpufs, watchdog, workers, client],
    protocol: 'tap',
    suite: 'manual',
    timeout: 1800,
    is_parallel: false,
  )
endforeach
