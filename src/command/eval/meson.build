# Each file of kernels/ becomes a string.
eval_kernels = configuration_data()
foreach name : ['prelude', 'complex', 'random', 'map', 'tiles', 'pad', 'reduce', 'scan', 'merge', 'radix', 'bincount', 'compact']
  text = import('fs').read('kernels' / name + '.cl')
  text = text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  eval_kernels.set(name, text)
endforeach
sources += configure_file(input: 'kernel_sources.c.in', output: 'kernel_sources.c', configuration: eval_kernels)

sources += files(
  'axes.c',
  'calls.c',
  'counting.c',
  'definitions.c',
  'elementwise.c',
  'eval.c',
  'evaluation.c',
  'folding.c',
  'gathering.c',
  'generators.c',
  'joining.c',
  'masks.c',
  'pass.c',
  'products.c',
  'programs.c',
  'reductions.c',
  'rows.c',
  'scratch.c',
  'sorting.c',
  'statistics.c',
  'storing.c',
  'subscripts.c',
  'terms.c',
  'transforms.c',
  'types.c',
  'views.c',
)
