foreach name : ['arrays', 'commands', 'descriptors', 'evaluations', 'expressions', 'images', 'numbers', 'tables']
  if get_option('fuzzer')
    executable('fuzz-' + name, name + '.c', dependencies: runtime, link_args: '-fsanitize=fuzzer')
  else
    # Compiled all the same, for the warnings and the linter.
    static_library('fuzz-' + name, name + '.c', dependencies: runtime)
  endif
endforeach
