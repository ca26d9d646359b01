// A mark `=> NAME` says that a kernel of that name is tied to its line.
#include <tiles.cuh>

#define DECLARE(name) \
  __global__ void name(int) {}
// __global__ void scale(float *x, int n) {}
const char *text = "__global__ void plain(float *x) { }";
typedef double real;

__global__ void scale(float *x, int n);
__global__ void scale(float *__restrict__ x, int n) {} // => _Z5scalePfi
__global__ void scale(const double x[], unsigned n = 1) {} // => _Z5scalePKdj
__global__ void scale(float *x) {} // => _Z5scalePf

extern "C" {
__global__ void __launch_bounds__((64 * 2), 1)
    plain(real *x) // => plain
{}
}

namespace ocean::deep {
__global__ void mix(int) {} // => _ZN5ocean4deep3mixEi
}
namespace {
void __global__ hidden(void) {} // => _ZN12_GLOBAL__N_16hiddenEv
}
__global__ void mix(int) {} // => _Z3mixi
__global__ void sum_2_gpu(int) {} // => _Z9sum_2_gpui

void launch(float *x) {
  tile<float, 4><<<1, 1>>>(x);
  hidden<<<1, 1>>>();
}
