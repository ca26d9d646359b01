FC = mpif90
FFLAGS = -O2 -g -fopenmp

basin: grid.o halo.o dynamics.o main.o
	$(FC) $(FFLAGS) $^ -o $@

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

halo.o: grid.o
dynamics.o: halo.o
main.o: dynamics.o

clean:
	rm -f basin *.o *.mod

.PHONY: clean
