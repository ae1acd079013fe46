sources += files(
  'build.c',
  'cache.c',
  'choice.c',
  'document.c',
  'edition.c',
  'globals.c',
  'includes.c',
  'members.c',
  'module.c',
  'program.c',
  'recipe.c',
)
