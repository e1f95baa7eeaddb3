#include "skep/input/inputs.h"
