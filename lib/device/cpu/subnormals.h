/* Kernels take subnormal numbers as zero, on every thread alike: they are slow, and of no use to training. */
#ifndef CV_DEVICE_CPU_SUBNORMALS_H
#define CV_DEVICE_CPU_SUBNORMALS_H

/* For the calling thread. Returns the mode to restore. */
unsigned cv_cpu_flush_subnormals(void);
void cv_cpu_restore_mode(unsigned mode);

#endif
