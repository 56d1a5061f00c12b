/* Layers: each is an argument table and a function that records ops. None has a backward pass or device code. */
#ifndef CV_LAYERS_H
#define CV_LAYERS_H

#include "layers/draws.h"
#include "layers/layer.h"
#include "layers/registry.h"
#include "yaml/yaml.h"

#endif
