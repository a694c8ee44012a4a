/* The GPUs' identities, and how CUDA_VISIBLE_DEVICES numbers them. */
#pragma once

enum { UUID_BYTES = 16 };

int visible_count(void);
/* The physical GPU behind a CUDA index, or NO_GPU. */
int visible_gpu(int device);
void gpu_uuid(int gpu, unsigned char uuid[UUID_BYTES]);
