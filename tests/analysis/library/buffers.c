/* What library calls touch. MPI's handles are spelt as in Open MPI's header. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef struct ompi_datatype_t *MPI_Datatype;
extern struct ompi_predefined_datatype_t ompi_mpi_double, ompi_mpi_byte;
#define MPI_DOUBLE ((MPI_Datatype)(void *)&ompi_mpi_double)
#define MPI_BYTE ((MPI_Datatype)(void *)&ompi_mpi_byte)
#define MPI_IN_PLACE ((void *)1)
int MPI_Send(const void *, int, MPI_Datatype, int, int, int);
int MPI_Recv(void *, int, MPI_Datatype, int, int, int, void *);
int MPI_Allreduce(const void *, void *, int, MPI_Datatype, int, int);
int MPI_Allgather(const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int);
int MPI_Start(int *);
int omp_get_thread_num(void);
void cblas_daxpy(int, double, const double *, int, double *, int);

void halos(int n, double *u, double *v, MPI_Datatype column, int request) {
  for (int t = 0; t < 9; t++) // expect: serial // maps: in u[n - 2:2]
    MPI_Send(&u[n - 2], 2, MPI_DOUBLE, 1, 0, 0);
  for (int t = 0; t < 9; t++) // maps: inout u[n:2]
    MPI_Recv(u + n, 2, MPI_DOUBLE, 1, 0, 0, 0);
  for (int t = 0; t < 9; t++) // maps: in u[0:3]
    MPI_Send(u, 3 * sizeof *u, MPI_BYTE, 1, 0, 0);
  for (int t = 0; t < 9; t++) // maps: inout u[0:4]
    MPI_Allreduce(MPI_IN_PLACE, u, 4, MPI_DOUBLE, 0, 0);
  for (int t = 0; t < 9; t++) // maps: in u[0:4]; inout ? v
    MPI_Allgather(u, 4, MPI_DOUBLE, v, 4, MPI_DOUBLE, 0);
  for (int t = 0; t < 9; t++) // maps: in ? u
    MPI_Send(u, 1, column, 1, 0, 0);
  for (int t = 0; t < 9; t++) // maps: gap
    MPI_Start(0);
}

void files(double *u, double *v) {
  for (int t = 0; t < 9; t++) // maps: in u[1:5]
    fwrite(u + 1, sizeof *u, 5, 0);
  for (int t = 0; t < 9; t++) // maps: inout u[0:5]
    fread(u, sizeof *u, 5, 0);
}

void threads(int n, int *owner) {
  for (int i = 0; i < n; i++) // expect: unknown
    owner[i] = omp_get_thread_num();
}

void scratch(int n, double *restrict out, const double *restrict x, double *restrict y) {
  for (int i = 0; i < n; i++) { // expect: parallel
    double row[8] = {0};
    cblas_daxpy(8, i, x, 1, row, 1);
    out[i] = row[7];
  }
  for (int i = 0; i < n; i++) // expect: unknown
    cblas_daxpy(8, i, x, 1, y + i, 1);
}
