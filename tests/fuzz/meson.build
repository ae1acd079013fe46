if get_option('fuzzer')
  executable('fuzz-images', 'images.c', dependencies: runtime, link_args: '-fsanitize=fuzzer')
else
  # Compiled all the same, for the warnings and the linter.
  static_library('fuzz-images', 'images.c', dependencies: runtime)
endif
