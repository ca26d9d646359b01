#pragma once
template <typename T, int N = 2>
__global__ void tile(T *x) {} // => _Z4tileIfLi4EEvPT_ tile
