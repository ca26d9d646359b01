FLAGS = -fopenacc
app: main.o left/step.o right/step.o
	gcc $(FLAGS) $^ -o $@
%.o: %.c
	gcc $(FLAGS) -c $< -o $@
