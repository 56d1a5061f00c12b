/* The CUDA runtime's devices. */
#ifndef CV_EMULATOR_DEVICES_H
#define CV_EMULATOR_DEVICES_H

/* What cudaSetDevice was last given. */
int current_device(void);

#endif
