sources += files(
  'build.c',
  'cache.c',
  'choice.c',
  'compilation.c',
  'document.c',
  'edition.c',
  'globals.c',
  'includes.c',
  'members.c',
  'module.c',
  'program.c',
  'recipe.c',
)
