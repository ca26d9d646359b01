CFLAGS = -O2

app: main.o relax.o weight.o
	$(CC) -o $@ $^
