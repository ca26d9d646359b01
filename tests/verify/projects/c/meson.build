project('relax', 'c')
executable('app', 'main.c', 'relax.c', 'weight.c')
