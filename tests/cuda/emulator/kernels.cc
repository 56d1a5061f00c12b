// The product's kernels as host code.
#include "cuda/emulator/keywords.h"

#include "device/cuda/kernels.cu" // NOLINT(bugprone-suspicious-include)
