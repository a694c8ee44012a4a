// Stands in for src/cuda/device/l2_ops.cuh. The simulator has no caches.
#pragma once

#include "device_ops.cuh"

#define FULL_KERNEL(fits) KERNEL

struct bypass_l1 {};

template <class V> DEVICE V load(const V *address, bypass_l1) {
    return load(address, load_policy(false));
}

template <class T> DEVICE void add_in_l2(T *address, T value) {
    store(address, load(address, bypass_l1{}) + value);
}

template <class T> DEVICE void negate_in_l2(T *address) {
    store(address, -load(address, bypass_l1{}));
}
